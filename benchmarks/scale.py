"""How time, memory and the file grow with the messages, and how quickly a process starts."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Awaitable, Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from benchmarks import datasets, harness
from benchmarks.datasets import Json, Project

SIZES = (600, 6_000, 10_000, 100_000)
QUESTIONS = 100
WRITES_TIMED = 2_000
STARTS = 7
BARE_IMPORT = "from mcp.server import MCPServer"
HANDSHAKE = (
    b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",'
    b'"capabilities":{},"clientInfo":{"name":"benchmark","version":"1"}}}\n'
)


def endless(projects: list[Project]) -> Iterator[Json]:
    """The same conversations again and again, in new sessions and never in quite the same words."""
    for lap in count():
        for project in projects:
            for message in project.messages:
                session = f"{lap}.{project.name}.{message['session_id']}"
                year = f"{2023 + lap}-01{message['timestamp'][7:8]}01{message['timestamp'][10:]}"
                yield message | {
                    "session_id": session,
                    "text": f"{message['text']} ({lap})",
                    "timestamp": year,
                }


async def milliseconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000


async def query_time(server: harness.Server, project: str, questions: list[str]) -> float:
    return median(
        [
            await milliseconds(server.call("query_graph", query=q, project=project))
            for q in questions
        ]
    )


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
    python = str(Path(command).with_name(Path(sys.executable).name))
    runs = {
        "Bare import of the SDK's server": (
            [python, "-c", f"{BARE_IMPORT}; print(flush=True)"],
            b"",
        ),
        "Handshake": ([command, "serve"], HANDSHAKE),
        "`search` in a new process": ([command, "search", question, "--project", "large"], b""),
    }
    laps = [
        [seconds_to_first_line(run, home, given) for run, given in runs.values()]
        for _ in range(STARTS)
    ]
    times = [median(each) for each in zip(*laps, strict=True)]
    return [(name, taken, taken / times[0]) for name, taken in zip(runs, times, strict=True)]


async def main(command: str, data: Path, sizes: list[int]) -> None:
    projects = datasets.locomo(data)
    questions = [each.text for each in projects[0].questions[:QUESTIONS]]
    messages, written, rows, starts = endless(projects), 0, [], []
    with harness.scratch_home() as home:
        async with harness.serve(command, home) as writer:
            await writer.feed(Project("small", list(islice(endless(projects), SIZES[0])), []))
            for size in sizes:
                timed = min(WRITES_TIMED, size - written)
                untimed = list(islice(messages, size - written - timed))
                for at in harness.progress(
                    range(0, len(untimed), WRITES_TIMED), f"Writing {size:,}"
                ):
                    await writer.feed(Project("large", untimed[at : at + WRITES_TIMED], []))
                write = await milliseconds(
                    writer.feed(Project("large", list(islice(messages, timed)), []))
                )
                written = size
                async with harness.serve(command, home) as reader:
                    large, small = [
                        await query_time(reader, name, questions) for name in ("large", "small")
                    ]
                    await writer.call(
                        "observe_conversation",
                        user_message=f"Is zebra{size} here?",
                        project="large",
                    )
                    after_write = await query_time(reader, "large", [f"zebra{size}"])
                    resident = max(p.memory_info().rss for p in psutil.Process().children()) / 1e6
                stored = sum(each.stat().st_size for each in (home / ".waggle").glob("*.db"))
                figures = (
                    write / timed,
                    large,
                    small,
                    after_write,
                    resident,
                    stored / 1000 / (size + SIZES[0]),
                )
                rows.append((f"{size:,}", *(f"{each:.1f}" for each in figures)))
                print(rows[-1], file=sys.stderr)
                if size == SIZES[2]:
                    starts = start_up_rows(command, home, questions[0])
    header = (
        "Messages",
        "Write, ms a message",
        "Query, ms",
        "Query of a 600-message project beside it, ms",
    )
    harness.print_table(
        (*header, "Query after another process wrote, ms", "Resident, MB", "File, kB a message"),
        rows,
    )
    harness.print_table(("At 10,000 messages", "Seconds", "Ratio"), starts)


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    given = parser.parse_args()
    asyncio.run(main(given.command, given.data, given.sizes))
