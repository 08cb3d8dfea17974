"""Measures the processor time that personal memory and paths add to a search and to each hook.

Two stores have one project's conversations and the same stated rules. In one, 10 of the rules are
personal and 100 are for 20 packages; in the other, all are the whole project's. Runs alternate.
"""

import json
import resource
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import datasets, harness
from waggle import NewMessage, Settings, Waggle

PERSONAL = [
    "Always use British spelling in comments and docs",
    "Never use emoji in commit messages",
    "Prefer small commits that each pass the tests",
    "Answer briefly, and lead with the result",
    "Never force push to a shared branch",
    "Ask before adding a dependency",
    "Write type annotations on every function",
    "Prefer ripgrep over grep",
    "Run the linter before committing",
    "Never leave commented-out code",
]
SETTINGS = ["request timeout", "retry limit", "page size", "cache lifetime", "worker count"]
PACKAGES = [f"packages/part{number}" for number in range(20)]
HOOK_RUNS, SEARCH_LAPS = 15, 5


def opened(home: Path) -> Waggle:
    return Waggle(Settings(db_path=home / ".waggle/waggle.db"), folder=home / "shop" / PACKAGES[0])


def build(project: datasets.Project, plain: Path, scoped: Path) -> None:
    for home, package in product((plain, scoped), PACKAGES):
        (home / "shop" / package).mkdir(parents=True)
    for home in (plain, scoped):
        subprocess.run(["git", "init", "-q", home / "shop"], check=True)
        remote = ["remote", "add", "origin", "https://example.com/shop.git"]
        subprocess.run(["git", "-C", home / "shop", *remote], check=True)
    with opened(plain) as waggle:
        waggle.observe([NewMessage(**each) for each in project.messages])
        waggle.reindex()
    shutil.copytree(plain / ".waggle", scoped / ".waggle")
    for home in (plain, scoped):
        with opened(home) as waggle:
            for rule in PERSONAL:
                waggle.remember(rule, node_type="constraint", personal=home == scoped)
            for number, (package, setting) in enumerate(product(PACKAGES, SETTINGS)):
                paths = [package] if home == scoped else []
                waggle.remember(f"The {setting} is {number + 2}", applies_to=paths)


def hook_seconds(command: str, home: Path, hook: str, session: str, **fields: object) -> float:
    payload = {"session_id": session, "cwd": str(home / "shop" / PACKAGES[0])} | fields
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output(
        [command, "hook", hook], input=json.dumps(payload).encode(), env=harness.environment(home)
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def own_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def turn_inputs(prompt: str, touched: Path) -> dict[str, dict[str, object]]:
    """Each hook's input for one turn, in which the agent reads a file."""
    return {
        "start": {},
        "prompt": {"prompt": prompt},
        "file": {"tool_name": "Read", "tool_input": {"file_path": str(touched)}},
        "stop": {"last_assistant_message": "I have looked it up."},
    }


def main() -> None:
    given = harness.arguments(__doc__).parse_args()
    project = datasets.conversations(given.data)[0]
    questions = [each.text for each in project.questions]
    samples: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        homes = [stack.enter_context(harness.scratch_home()) for _ in range(2)]
        build(project, *homes)
        engines = {home: stack.enter_context(opened(home)) for home in homes}
        for lap, question, home in product(range(SEARCH_LAPS + 1), questions, homes):
            seconds = own_seconds(partial(engines[home].search, question))
            samples["search"][home] += [seconds] if lap else []
        for number, home in product(range(HOOK_RUNS), homes):
            touched = home / "shop" / PACKAGES[number + 1] / "main.ts"
            for hook, fields in turn_inputs(questions[number % len(questions)], touched).items():
                seconds = hook_seconds(given.command, home, hook, f"s{number}", **fields)
                samples[f"{hook} hook"][home].append(seconds)
    rows = []
    for case, by_home in samples.items():
        without, with_scope = (statistics.median(by_home[home]) for home in homes)
        added = f"{with_scope / without - 1:+.0%}"
        rows.append([case, f"{1000 * without:.1f}", f"{1000 * with_scope:.1f}", added])
    harness.print_table(["Median processor time", "Without, ms", "With, ms", "Added"], rows)


if __name__ == "__main__":
    main()
