"""Measures the processor time that branches add to a search and to each hook.

Every store has one project's conversations and the same stated rules and replacements. The first
made them all on the default branch, and the others made some on branches. Runs alternate.
"""

import json
import resource
import shutil
import statistics
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import datasets, harness
from benchmarks.scope import own_seconds, turn_inputs
from waggle import NewMessage, Settings, Waggle

REPLACEMENTS = 100
CASES = {
    "None": {},
    "10 on 5 branches": {f"feature{number}": 2 for number in range(5)},
    "The same, after a pull": {f"feature{number}": 2 for number in range(5)},
    "100 on develop": {"develop": REPLACEMENTS},
}
HOOK_RUNS, SEARCH_LAPS = 7, 5


def opened(home: Path) -> Waggle:
    return Waggle(Settings(db_path=home / ".waggle/waggle.db"), folder=home / "shop")


def git(home: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    subprocess.run(["git", *identity, "-C", home / "shop", *arguments], check=True)


def commit(home: Path, name: str) -> None:
    (home / "shop" / f"{name}.txt").write_text(f"{name} changed\n")
    git(home, "add", "-A")
    git(home, "commit", "-qm", name)


def start_repository(home: Path) -> None:
    (home / "shop").mkdir()
    git(home, "init", "-qb", "main")
    git(home, "remote", "add", "origin", "https://example.com/shop.git")
    commit(home, "start")


def replace_on(home: Path, branches: dict[str, int]) -> None:
    """Leaves the last branch checked out."""
    with opened(home) as waggle:
        rules = [f"The limit of queue {number} is " for number in range(REPLACEMENTS)]
        waiting = [(each, waggle.remember(f"{each}5").memory.id) for each in rules]
        for branch, count in ({"main": REPLACEMENTS - sum(branches.values())} | branches).items():
            git(home, "switch", "-q", *(["-c", branch, "main"] if branch != "main" else [branch]))
            for rule, memory_id in (waiting.pop() for _ in range(count)):
                waggle.update(memory_id, content=f"{rule}8")
                commit(home, memory_id)
        waggle.remember("The setup is done")


def pull(home: Path, name: str) -> None:
    git(home, "switch", "-q", "main")
    commit(home, name)
    git(home, "switch", "-q", "-")


def hook_seconds(command: str, home: Path, hook: str, session: str, **fields: object) -> float:
    payload = {"session_id": session, "cwd": str(home / "shop")} | fields
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output(
        [command, "hook", hook], input=json.dumps(payload).encode(), env=harness.environment(home)
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    given = harness.arguments(__doc__).parse_args()
    project = datasets.conversations(given.data)[0]
    questions = [each.text for each in project.questions]
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        homes = {case: stack.enter_context(harness.scratch_home()) for case in CASES}
        first, *others = homes.values()
        for home in homes.values():
            start_repository(home)
        with opened(first) as waggle:
            waggle.observe([NewMessage(**each) for each in project.messages])
            waggle.reindex()
        for home in others:
            shutil.copytree(first / ".waggle", home / ".waggle")
        for case, home in homes.items():
            replace_on(home, CASES[case])
        pulling = homes["The same, after a pull"]
        pull(pulling, "pulled")
        engines = {case: stack.enter_context(opened(home)) for case, home in homes.items()}
        for lap, question, case in product(range(SEARCH_LAPS + 1), questions, CASES):
            seconds = own_seconds(partial(engines[case].search, question))
            samples["Search"][case] += [seconds] if lap else []
        for (number, question), case in product(enumerate(questions * 2), CASES):
            engines[case].remember(f"Note {number}", node_type="note")
            seconds = own_seconds(partial(engines[case].search, question))
            samples["Search, the first after a write"][case].append(seconds)
        for number in range(HOOK_RUNS):
            pull(pulling, f"pulled{number}")
            for case, home in homes.items():
                prompt, touched = questions[number % len(questions)], home / "shop" / "start.txt"
                for hook, fields in turn_inputs(prompt, touched).items():
                    seconds = hook_seconds(given.command, home, hook, f"s{number}", **fields)
                    samples[f"{hook} hook"][case].append(seconds)
    rows = []
    for what, by_case in samples.items():
        without, *rest = (statistics.median(by_case[case]) for case in CASES)
        rows.append([what, f"{1000 * without:.1f} ms", *(f"{e / without - 1:+.0%}" for e in rest)])
    harness.print_table(["Median processor time", *CASES], rows)


if __name__ == "__main__":
    main()
