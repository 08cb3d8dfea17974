"""Measures how what arrives from teammates is compared, and what `sync` and the start hook cost."""

import json
import os
import subprocess
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import median

from benchmarks import datasets
from benchmarks.harness import arguments, environment, print_table, scratch_home
from waggle.engine import TeamRecord, text_digest
from waggle.exchange.team_files import file_name, file_text
from waggle.model.times import now
from waggle.repo.checkout import TEAM_FOLDER
from waggle.text.assertions import agreement_key, assertions

RUNS = 5
PARTS = ("cache", "queue", "billing", "search", "login", "export", "ledger")


def _verdict(one: str, other: str) -> str:
    if agreement_key(one) == agreement_key(other):
        return "merged"
    pairs = ((a, b) for a in assertions(one) for b in assertions(other))
    return "conflict" if any(a.topic == b.topic and a.contradicts(b) for a, b in pairs) else ""


def _errors(name: str, projects: Sequence[Sequence[datasets.Json]], field: str) -> list[object]:
    """A fact and its replacement should clash, and two facts that hold at the end should not."""
    clashing, holding = list[str](), list[str]()
    for facts in projects:
        texts = {each["key"]: each[field] for each in facts if each.get("type") != "question"}
        replaced = {each["key"]: each["replaced_by"] for each in facts if each.get("replaced_by")}
        pairs = ((old, new) for old, new in replaced.items() if old in texts and new in texts)
        clashing += [_verdict(texts[old], texts[new]) for old, new in pairs]
        last = [text for key, text in texts.items() if key not in replaced]
        holding += [_verdict(*pair) for pair in combinations(last, 2)]
    return [
        name,
        f"{len(clashing) - clashing.count('conflict')} of {len(clashing)}",
        f"{holding.count('conflict')} of {len(holding):,}",
        [*clashing, *holding].count("merged"),
    ]


def measure_errors(data: Path) -> None:
    tidy = [each.facts for each in datasets.conversations(data)]
    labels = sorted((data / "public" / "conversations").glob("*.labels.json"))
    real = [datasets.read_json(each)["facts"] for each in labels]
    print_table(
        ("Facts", "Clashes missed", "False conflicts", "False merges"),
        [_errors("Invented projects", tidy, "summary"), _errors("Real projects", real, "text")],
    )


def _write(folder: Path, number: int) -> None:
    """Every tenth memory replaces the one before it."""
    part = PARTS[number % len(PARTS)]
    content = f"The {part} of service{number} retries {number % 9} times before it alerts."
    replaces = [("supersedes", f"m-{number - 1:012x}")] if number % 10 == 9 else []
    record = TeamRecord(
        id=f"m-{number:012x}",
        content=content,
        date=now(),
        reason=f"Incident {number} showed that the {part} recovers by itself.",
        tags=(part,),
        links=frozenset(replaces),
        wording=text_digest(content),
    )
    (folder / file_name(record.id)).write_text(file_text(record), encoding="utf-8")


def measure_time(command: str, count: int) -> list[object]:
    with scratch_home() as home:
        (folder := home / "shop" / TEAM_FOLDER).mkdir(parents=True)
        subprocess.run(["git", "init", "-q", "-b", "main", home / "shop"], check=True)
        start = json.dumps({"session_id": "one", "cwd": str(home / "shop")})

        def seconds(*given: str) -> float:
            before = os.times()
            subprocess.run(
                [command, *given],
                input=start,
                text=True,
                cwd=home / "shop",
                env=environment(home),
                stdout=subprocess.DEVNULL,
                check=True,
            )
            after = os.times()
            return sum(after[2:4]) - sum(before[2:4])

        def with_a_new_file(number: int, *given: str) -> float:
            _write(folder, number)
            return seconds(*given)

        sync, hook = ("sync", "--yes"), ("hook", "start", "--client", "claude-code")
        for number in range(count):
            _write(folder, number)
        first = seconds(*sync)
        seconds("forget", "m-000000000000")
        seconds(*sync)
        idle, unchanged = (median(seconds(*each) for _ in range(RUNS)) for each in (sync, hook))
        # The hook leaves a large folder to this command, whose time it does not report.
        reading = ("hook", "read-team-folder")
        changed = median(with_a_new_file(count + run, *reading) for run in range(RUNS))
        folder.rename(home / "elsewhere")
        seconds(*hook)
        without = median(seconds(*hook) for _ in range(RUNS))
    return [f"{count:,}", first, idle, without, unchanged, changed]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--memories", type=int, nargs="*", default=[200, 5000])
    given = parser.parse_args()
    measure_errors(given.data)
    print("Processor seconds of the whole command:\n")
    print_table(
        ("Memories", "First sync", "Idle sync", "Hook, no folder", "Unchanged", "Reading a pull"),
        [measure_time(given.command, each) for each in given.memories],
    )


if __name__ == "__main__":
    main()
