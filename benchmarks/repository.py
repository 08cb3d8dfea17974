"""Measures what checking anchors adds to a query, in a repository of many files."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.harness import print_table, scratch_home
from waggle import Settings, Waggle
from waggle.stores.sqlite import SqliteStore

MEMORIES, QUERIES = 300, 150
TOPICS = ("cache", "queue", "billing", "search", "login", "export")


def _path(number: int) -> str:
    return f"src/part{number // 500}/module{number}.py"


def _repository(folder: Path, files: int) -> None:
    for number in range(files):
        (path := folder / _path(number)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"value_{line} = {number % MEMORIES}\n" for line in range(40)))
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *identity, "-C", folder, *command], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    files = parser.parse_args().files
    with scratch_home() as home:
        _repository(folder := home / "shop", files)
        store = SqliteStore(home / "waggle.db")
        checking = Waggle(Settings(), folder=folder, store=store)
        # Without a folder no file is read, and everything else is the same.
        blind = Waggle(Settings(), folder=None, store=store, models=checking.models)
        for number in range(MEMORIES):
            claim = f"The {TOPICS[number % len(TOPICS)]} of service {number} retries twice."
            checking.remember(claim, anchors=[f"{_path(number)}:5-15"])
        for number in range(0, MEMORIES, 20):
            (folder / _path(number)).unlink()
            (folder / _path(number + 1)).write_text("changed\n")
        times: dict[Waggle, list[float]] = {blind: [], checking: []}
        for number in range(QUERIES):
            query = f"How often does the {TOPICS[number % len(TOPICS)]} of service {number} retry?"
            for waggle in (blind, checking)[:: 1 if number % 2 else -1]:
                began = time.perf_counter()
                waggle.search(query, project="shop")
                times[waggle].append(1000 * (time.perf_counter() - began))
        checking.close()
    without, with_checks = (statistics.median(each) for each in times.values())
    print_table(
        ("Files", "Median query, ms", "With checks, ms", "Added", "Slowest with checks, ms"),
        [(files, without, with_checks, with_checks / without - 1, max(times[checking]))],
    )


if __name__ == "__main__":
    main()
