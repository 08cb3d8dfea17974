"""Times each hook as a client runs it, and counts the tokens that it adds.

For the second table, the store holds one project of the conversations, or with --messages
that many of all of them.
"""

import json
import sqlite3
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import anyio

from benchmarks import datasets, harness, hook_ratios
from waggle.text.tokens import estimate_tokens

UNRELATED = [
    "Rename this variable, please.",
    "Thanks, that works.",
    "Why does this loop never end?",
    "Write a docstring for the function above.",
    "Go on.",
]
TRANSCRIPT_BYTES = 50_000_000


class Hooks:
    def __init__(self, command: str, home: Path, project: str) -> None:
        self.command, self.home = command, home
        self.environment = harness.environment(home) | {"WAGGLE_PROJECT": project}
        self.samples: dict[str, list[tuple[float, int]]] = defaultdict(list)

    def run(self, case: str, hook: str, session: str, **fields: str) -> None:
        payload = json.dumps({"session_id": session, "cwd": str(self.home)} | fields).encode()
        started = time.perf_counter()
        output = subprocess.check_output(
            [self.command, "hook", hook], input=payload, env=self.environment
        )
        seconds = time.perf_counter() - started
        added = json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext")
        self.samples[case].append((seconds, estimate_tokens(added) if added else 0))

    def settle(self) -> None:
        """Any command waits for the stop hook's finisher."""
        subprocess.check_output([self.command, "--version"], env=self.environment)

    def rows(self) -> list[list[object]]:
        rows = []
        for case, samples in self.samples.items():
            seconds, tokens = zip(*samples, strict=True)
            times = [f"{each:.2f}" for each in (statistics.median(seconds), max(seconds))]
            adds = f"{sum(map(bool, tokens))} of {len(tokens)}"
            rows.append([case, *times, adds, round(statistics.mean(tokens)), max(tokens)])
        return rows


def measure(hooks: Hooks, questions: list[str], turns: list[tuple[str, str]]) -> None:
    # Without a brief before it, so that the prompt hook has to search.
    for number, question in enumerate(questions):
        hooks.run("prompt, about the project", "prompt", f"q{number}", prompt=question)
    for number, prompt in enumerate(UNRELATED):
        hooks.run("prompt, unrelated", "prompt", f"u{number}", prompt=prompt)
    for number, (prompt, reply) in enumerate(turns):
        session = f"t{number}"
        hooks.run("start", "start", session)
        hooks.run("prompt, after the brief", "prompt", session, prompt=prompt)
        hooks.run("stop", "stop", session, last_assistant_message=reply)
        hooks.run("end", "end", session)
        hooks.settle()

    transcript = hooks.home / "transcript.jsonl"
    line = json.dumps({"type": "user", "message": {"content": "Go on with the next file. " * 40}})
    transcript.write_text(f"{line}\n" * (TRANSCRIPT_BYTES // len(line)))
    hooks.run("stop, from a 50 MB transcript", "stop", "long", transcript_path=str(transcript))
    hooks.settle()
    with closing(sqlite3.connect(hooks.home / ".waggle" / "waggle.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        hooks.run("prompt, store locked", "prompt", "locked", prompt=questions[0])
        hooks.run("stop, store locked", "stop", "locked", last_assistant_message="Understood.")
        hooks.settle()
        hooks.run("start, store locked", "start", "after")


async def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--messages", type=int, help="fill the project to this many")
    parser.add_argument("--ratios", action="store_true", help="print only the first table")
    given = parser.parse_args()
    print(f"{hook_ratios.MEMORIES} memories; medians of {hook_ratios.ROUNDS}, as multiples.\n")
    ratios = await hook_ratios.rows(given.command)
    harness.print_table(["Hook", "With a server", "With none"], ratios)
    if given.ratios:
        return
    projects = datasets.conversations(given.data)
    project = projects[0]
    pool = [message for each in projects for message in each.messages]
    messages = [
        message | {"id": str(number)}
        for number, message in enumerate(
            islice(cycle(pool), given.messages or len(project.messages))
        )
    ]
    said = [each["text"] for each in projects[-1].messages]
    with harness.scratch_home() as home:
        async with harness.serve(given.command, home) as server:
            await server.feed(replace(project, messages=messages))
        hooks = Hooks(given.command, home, project.name)
        questions = [each.text for each in project.questions][:10]
        measure(hooks, questions, list(zip(said[0:20:2], said[1:20:2], strict=True)))
    print(f"{len(messages):,} messages stored.\n")
    header = ["Hook", "Median s", "Most s", "Adds text", "Mean tokens", "Most tokens"]
    harness.print_table(header, hooks.rows())


if __name__ == "__main__":
    anyio.run(main)
