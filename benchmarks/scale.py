"""How time, memory and the file grow with the messages, and how quickly a process starts."""

import asyncio
import re
import shutil
import subprocess
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import AsyncExitStack
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from benchmarks import datasets, harness
from benchmarks.datasets import Json, Project
from waggle import NewMessage, Settings, Waggle
from waggle.embedding.base import Embedding
from waggle.embedding.loader import ModelLoader, load_model
from waggle.settings import DEFAULT_MODEL

LAP = re.compile(r"\(\d+\)")
SIZES = (600, 6_000, 10_000, 100_000)
QUESTIONS = 100
BATCH = 2_000
WRITES_TIMED = 700
STARTS = 7
HANDSHAKE = (
    b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",'
    b'"capabilities":{},"clientInfo":{"name":"benchmark","version":"1"}}}\n'
)


def endless(projects: list[Project], first_lap: int = 0) -> Iterator[Json]:
    """The same conversations again and again, in new sessions and never in quite the same words."""
    for lap in count(first_lap):
        for project in projects:
            for message in project.messages:
                session = f"{lap}.{project.name}.{message['session_id']}"
                year = f"{2023 + lap}{message['timestamp'][4:].replace('-02-29', '-02-28')}"
                yield message | {
                    "session_id": session,
                    "text": f"{message['text']} ({lap})",
                    "timestamp": year,
                }


async def milliseconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000


def seconds_to_first_line(command: list[str], home: Path, given: bytes = b"") -> float:
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        command, **pipes, env=harness.environment(home), cwd=home, bufsize=0
    ) as process:
        process.stdin.write(given)
        process.stdout.readline()
        taken = time.perf_counter() - began
        process.communicate()
    return taken


def start_up_rows(command: str, home: Path, question: str) -> list[tuple[object, ...]]:
    runs = {
        "Handshake": ([command, "serve"], HANDSHAKE),
        "`search` in a new process": ([command, "search", question, "--project", "large"], b""),
    }
    laps = [
        [seconds_to_first_line(run, home, given) for run, given in runs.values()]
        for _ in range(STARTS)
    ]
    times = [median(each) for each in zip(*laps, strict=True)]
    return list(zip(runs, times, strict=True))


class Recollecting:
    """Embeds each text once, whatever its lap. Only the untimed building uses it."""

    def __init__(self) -> None:
        self._model = load_model(DEFAULT_MODEL)
        self._known: dict[tuple[str, ...], Embedding] = {}
        self.name, self.dimension = self._model.name, self._model.dimension
        self.understands = self._model.understands

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Embedding]:
        keys = [tuple(LAP.sub("(0)", piece) for piece in pieces) for pieces in texts]
        new = list(set(keys) - self._known.keys())
        self._known.update(zip(new, self._model.embed(new), strict=True))
        return [self._known[key] for key in keys]


def build(projects: list[Project], homes: dict[int, Path]) -> None:
    """Grows one store, and leaves a copy in each home. A small project lies beside the large."""
    messages, written = (NewMessage(**each) for each in endless(projects)), 0
    models = ModelLoader(Recollecting)
    with harness.scratch_home() as growing:
        for size, home in homes.items():
            with Waggle(
                Settings(db_path=growing / "waggle.db"), folder=None, models=models
            ) as store:
                store.observe(
                    [NewMessage(**each) for each in islice(endless(projects), SIZES[0])],
                    project="small",
                )
                for at in harness.progress(range(written, size, BATCH), f"Writing {size:,}"):
                    store.observe(list(islice(messages, min(BATCH, size - at))), project="large")
            shutil.copytree(growing, home / ".waggle")
            written = size


async def in_turn(
    servers: list[harness.Server], calls: list[tuple[str, Json]], what: str
) -> list[float]:
    """Each call goes to every server in turn, so that other load on the machine hits all alike."""
    laps = [
        [await milliseconds(server.call(tool, **given)) for server in servers]
        for tool, given in harness.progress(calls, what)
    ]
    return [median(each) for each in zip(*laps, strict=True)]


def resident_megabytes(home: Path) -> float:
    (process,) = (
        each for each in psutil.Process().children() if Path(each.cwd()) == home.resolve()
    )
    return process.memory_info().rss / 1e6


async def measure(command: str, projects: list[Project], homes: dict[int, Path]) -> None:
    questions = [each.text for each in projects[0].questions[:QUESTIONS]]
    starts = start_up_rows(command, homes[SIZES[2]], questions[0])
    stored = [
        sum(f.stat().st_size for f in home.rglob("*.db")) / 1000 / (size + SIZES[0])
        for size, home in homes.items()
    ]
    fresh = [
        each | {"session_id": f"new.{each['session_id']}"}
        for each in islice(endless(projects[::-1], 100), WRITES_TIMED)
    ]
    async with AsyncExitStack() as stack:
        servers = [
            await stack.enter_async_context(harness.serve(command, home)) for home in homes.values()
        ]
        large, small = [
            await in_turn(
                servers,
                [("query_graph", {"query": q, "project": name}) for q in questions],
                "Asking",
            )
            for name in ("large", "small")
        ]
        after_write = []
        for server, home in zip(servers, homes.values(), strict=True):
            async with harness.serve(command, home) as other:
                laps = []
                for number, question in enumerate(questions[:STARTS]):
                    await other.call(
                        "observe_conversation", user_message=f"Note {number}?", project="large"
                    )
                    laps.append(
                        await milliseconds(
                            server.call("query_graph", query=question, project="large")
                        )
                    )
            after_write.append(median(laps))
        batches = [
            {"project": "large", "messages": fresh[at : at + 100]}
            for at in range(0, WRITES_TIMED, 100)
        ]
        writes = await in_turn(
            servers, [("observe_conversation", each) for each in batches], "Writing"
        )
        resident = [resident_megabytes(home) for home in homes.values()]
    lines = {
        "Query, ms": large,
        "Query of a 600-message project in the same file, ms": small,
        "Query straight after another process wrote, ms": after_write,
        "Bulk write, ms a message": [each / 100 for each in writes],
        "Resident memory, MB": resident,
        "File, kB a message": stored,
    }
    rows = [(name, *(f"{each:.1f}" for each in values)) for name, values in lines.items()]
    harness.print_table(("Messages", *(f"{size:,}" for size in homes)), rows)
    harness.print_table(("At 10,000 messages", "Seconds"), starts)


async def main(command: str, data: Path, stores: Path | None) -> None:
    projects = datasets.locomo(data)
    with harness.scratch_home() as scratch:
        built = {size: (stores or scratch / "built") / str(size) for size in SIZES}
        if not built[SIZES[-1]].exists():
            build(projects, built)
        homes = {size: shutil.copytree(home, scratch / str(size)) for size, home in built.items()}
        await measure(command, projects, homes)


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("--stores", type=Path, help="keep the built stores here, for the next run")
    given = parser.parse_args()
    asyncio.run(main(given.command, given.data, given.stores))
