"""Tries to lose a write: writers killed at random, a full disk and corrupt pages.

    python -m benchmarks.stress [--kills 200] [--pages 200] [--seed 1]

It exits with 1 unless every acknowledged write survives, or is lost to damage that is reported.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from waggle import NewMessage, Settings, Waggle, WaggleError
from waggle.engine.admin.salvage import salvage
from waggle.model.errors import NotFoundError, StaleReadError, StoreError
from waggle.stores.sqlite.salvage import damage
from waggle.stores.sqlite.schema import PAGE_SIZE

WRITERS = 8
PROJECT = "stress"
# A little more than the log holds, so that moving it into the file runs out of room too.
DISK_BYTES = 9_000_000
_MODULE = [sys.executable, "-m", "benchmarks.stress"]
_ROOT = Path(__file__).parent.parent
_MOUNTED = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]

Acknowledged = tuple[str, str, str]
"""What was done, to which id, with which text."""


class LostWriteError(Exception):
    pass


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise LostWriteError(otherwise)


def opened(path: Path) -> Waggle:
    return Waggle(Settings(db_path=path, model="deterministic", project=PROJECT), folder=None)


def corrected(waggle: Waggle, shared_id: str, text: str) -> str:
    """Replaces the version that holds, and reads again if another writer was quicker."""
    while True:
        holding = [each.id for each in waggle.history(shared_id).versions if each.holds]
        with suppress(StaleReadError):
            return waggle.remember(text, supersedes=holding).memory.id


def writes(waggle: Waggle, name: str, shared_id: str) -> Iterator[Acknowledged]:
    """Notes, messages, deletions, and corrections of one memory that every writer corrects."""
    chance = random.Random(name)
    for number in count():
        text = f"Entry {name}n{number}" + " and more" * chance.choice([1, 5, 30, 1200])
        kind = chance.choices(["note", "message", "correction", "deletion"], [5, 2, 2, 1])[0]
        if kind == "message":
            waggle.observe([NewMessage("tool", text, f"{name}n{number}")], session_id=name)
            yield kind, f"{name}n{number}", text
        elif kind == "correction":
            yield kind, corrected(waggle, shared_id, text), text
        elif kind == "deletion":
            yield kind, waggle.forget(waggle.remember(text).memory.id).id, ""
        else:
            yield kind, waggle.remember(text).memory.id, text


def stored_texts(waggle: Waggle) -> dict[str, str]:
    project_id = waggle.choose().project.id
    messages = waggle.read(lambda tx: {m.id: m.text for m in tx.scan_messages(project_id)})
    return messages | {each.id: each.content for each in waggle.memories(include_superseded=True)}


def missing(path: Path, acknowledged: Sequence[Acknowledged]) -> list[Acknowledged]:
    """A deletion counts as missing if the memory is back."""
    with opened(path) as waggle:
        texts = stored_texts(waggle)
    return [each for each in acknowledged if texts.get(each[1], "") != each[2]]


def verify(path: Path, acknowledged: Sequence[Acknowledged], shared_id: str) -> None:
    require(not damage(path), f"The file is damaged: {damage(path)}")
    lost = missing(path, acknowledged)
    require(not lost, f"Acknowledged and gone: {[each[:2] for each in lost]}")
    with opened(path) as waggle:
        everything = waggle.memories(include_superseded=True)
        chain = [m for m in everything if m.id == shared_id or m.supersedes or m.superseded_by]
        require(sum(each.holds for each in chain) == 1, "A correction was left half done.")
        for kind, key, text in acknowledged[-40:]:
            if kind in ("note", "message"):
                found = waggle.search(text.split()[1], limit=50).results
                require(key in {each.record.id for each in found}, f"{key} is not indexed.")


def started(path: Path) -> str:
    with opened(path) as waggle:
        return waggle.remember("The memory that everyone corrects").memory.id


def run_writer(path: Path, name: str, shared_id: str) -> None:
    with opened(path) as waggle:
        for acknowledged in writes(waggle, name, shared_id):
            print(json.dumps(acknowledged), flush=True)


def killed_writers(folder: Path, kills: int, seed: int) -> str:
    path, chance, names = folder / "waggle.db", random.Random(seed), count()
    shared_id = started(path)

    def start() -> tuple[subprocess.Popen[bytes], Path]:
        name = f"s{seed}w{next(names)}"
        with (log := folder / f"{name}.log").open("wb") as output:
            command = [*_MODULE, "--writer", str(path), name, shared_id]
            return subprocess.Popen(command, stdout=output, cwd=_ROOT), log

    running: list[tuple[subprocess.Popen[bytes], Path]] = []
    try:
        left = kills
        while left:
            running += [start() for _ in range(WRITERS - len(running))]
            # All must be at work: a process that is still importing has nothing to lose.
            while not all(log.stat().st_size for _, log in running):
                require(all(each.poll() is None for each, _ in running), "A writer failed.")
                time.sleep(0.01)
            for victim in chance.sample(running, min(left, chance.randint(WRITERS // 2, WRITERS))):
                time.sleep(chance.uniform(0, 0.1))
                require(victim[0].poll() is None, "A writer failed.")
                victim[0].kill()
                victim[0].wait()
                running.remove(victim)
                left -= 1
    finally:
        for process, _ in running:
            process.kill()
            process.wait()
    # What follows the last line break was cut off by the kill.
    lines = [line for log in folder.glob("*.log") for line in log.read_text().split("\n")[:-1]]
    verify(path, [tuple(json.loads(each)) for each in lines], shared_id)
    return f"{kills} kills among {WRITERS} writers: all {len(lines):,} acknowledged writes survive"


def _fill_disk(folder: Path, seed: int, room: int, mounted: bool) -> str:
    import resource

    def set_full(full: bool) -> None:
        if mounted:
            (folder / "ballast").write_bytes(bytes(room * full))
        else:
            hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
            resource.setrlimit(resource.RLIMIT_FSIZE, (room if full else hard, hard))

    path, acknowledged, refusals = folder / "waggle.db", [], 0
    shared_id = started(path)
    set_full(True)
    with opened(path) as waggle:
        while refusals < 20:
            try:
                for each in writes(waggle, f"s{seed}d{refusals}", shared_id):
                    acknowledged.append(each)
            except StoreError as error:
                require("space" in str(error), f"The cause is not named: {error}")
                refusals += 1
        set_full(False)
        acknowledged.append(next(writes(waggle, f"s{seed}after", shared_id)))
    verify(path, acknowledged, shared_id)
    return (
        f"{refusals} writes refused with their cause, all {len(acknowledged):,} acknowledged ones "
        "survive, and writing resumes without a restart"
    )


def full_disk(folder: Path, seed: int, room: int = DISK_BYTES) -> str:
    """On a small file system of its own where Linux allows one, or else under a size limit."""
    if os.name == "nt":
        return "not run on Windows"
    command = [*_MODULE, "--seed", str(seed), "--room", str(room), "--fill", str(folder)]
    how = "A limit on file size"
    mount = f'mount -t tmpfs -o size={2 * room} none "$0" && exec "$@"'
    trial = [*_MOUNTED, mount, str(folder), "true"]
    if shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0:
        command, how = [*trial[:-1], *command, "--mounted"], "A full tmpfs"
    done = subprocess.run(command, capture_output=True, text=True, cwd=_ROOT)
    require(done.returncode == 0, done.stderr)
    return f"{how}: {done.stdout.strip()}"


def _is_noticed(path: Path) -> bool:
    """Using a damaged store may work or be refused, but never fails in another way."""
    with opened(path) as waggle, suppress(NotFoundError):
        try:
            stored_texts(waggle)
            waggle.search("entry and more")
        except StoreError as error:
            require("salvage" in str(error), f"No way back is named: {error}")
    return bool(damage(path))


def corrupt_pages(folder: Path, pages: int, seed: int, size: int = 150) -> str:
    """Overwrites one page in each copy of a store: the first, and then others at random."""
    sound, chance = folder / "sound.db", random.Random(seed)
    shared_id = started(sound)
    with opened(sound) as waggle:
        stream = writes(waggle, f"s{seed}", shared_id)
        acknowledged = [next(stream) for _ in range(size)]
    data, outcomes, most = sound.read_bytes(), Counter[str](), 0
    others = range(1, len(data) // PAGE_SIZE)
    for page in [0, *chance.sample(others, min(pages - 1, len(others)))]:
        bad = chance.choice([bytes(PAGE_SIZE), chance.randbytes(PAGE_SIZE)])
        with TemporaryDirectory(dir=folder) as scratch:
            path = Path(scratch, "waggle.db")
            path.write_bytes(data[: page * PAGE_SIZE] + bad + data[(page + 1) * PAGE_SIZE :])
            if not _is_noticed(path):
                verify(path, acknowledged, shared_id)
                outcomes["harmless"] += 1
                continue
            named = set(salvage(Settings(db_path=path)).lost)
            require(not damage(path), f"Page {page}: the rebuilt store is damaged.")
            lost = missing(path, acknowledged)
            unnamed = {key for kind, key, _ in lost if kind != "message"} - named
            require(not unnamed, f"Page {page}: lost and not named: {unnamed}")
            outcomes["lossy" if lost else "whole"] += 1
            most = max(most, len(lost))
    return (
        f"{outcomes.total()} of {len(others) + 1} pages overwritten in turn: "
        f"{outcomes['harmless']} cost no write and were not reported, {outcomes['whole']} were "
        f"reported and salvaged with every write, and {outcomes['lossy']} were reported and cost "
        f"at most {most} of {size} writes, with each lost memory named"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--room", type=int, default=DISK_BYTES, help="the disk's free bytes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--writer", nargs=3, help=argparse.SUPPRESS)
    parser.add_argument("--fill", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--mounted", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.writer:
        run_writer(Path(given.writer[0]), *given.writer[1:])
    elif given.fill:
        print(_fill_disk(given.fill, given.seed, given.room, given.mounted))
    else:
        for trial in (
            lambda folder: killed_writers(folder, given.kills, given.seed),
            lambda folder: full_disk(folder, given.seed, given.room),
            lambda folder: corrupt_pages(folder, given.pages, given.seed),
        ):
            with TemporaryDirectory(prefix="waggle-stress-") as folder:
                print(f"{trial(Path(folder))}.", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (LostWriteError, WaggleError) as error:
        sys.exit(f"FAILED: {error}")
