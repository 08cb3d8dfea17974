"""Times the hooks of a working turn as multiples of Python's own start, with a server and without.

Two scratch homes hold the same 300 memories of a repository. The rounds alternate between them.
"""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from itertools import islice, product
from pathlib import Path

from benchmarks import harness

MEMORIES = 300
ROUNDS = 15
FLOOR = 'python -c "import json, sqlite3"'
_PARTS = "billing search checkout shipping returns catalog reviews accounts refunds taxes".split()  # noqa: SIM905
_NEEDS = "queue cache exports logs retries schema alerts backups uploads sessions".split()  # noqa: SIM905
_CHOICES = (("staging", "Redis"), ("production", "Postgres"), ("testing", "SQLite"))
_CLAIMS = list(islice(product(_PARTS, _NEEDS, _CHOICES), MEMORIES))
_EARLIER_TURNS = 30
_REPORT = "I changed `{path}` so that step {step} reads its settings once, and the tests pass. "


def repository(home: Path) -> Path:
    (folder := home / "shop").mkdir()
    for part, need in product(_PARTS, _NEEDS):
        (folder / f"{part}_{need}.py").write_text(f"NAME = '{part} {need}'\n")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        command = ["git", "-C", str(folder), *step]
        subprocess.run(command, env=harness.environment(home), check=True, capture_output=True)
    return folder


async def fill(server: harness.Server) -> None:
    for part, need, (stage, choice) in _CLAIMS:
        content = f"In {stage}, the {need} of {part} use {choice}."
        await server.call("store_node", content=content, anchors=[f"{part}_{need}.py"])


class Client:
    """Runs the hooks as Claude Code does, with a transcript."""

    def __init__(self, command: str, home: Path) -> None:
        self.command, self.home, self.folder = command, home, home / "shop"
        self.environment = harness.environment(home) | {"CLAUDE_PROJECT_DIR": str(self.folder)}
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def _timed(self, case: str, command: list[str], given: str = "") -> str:
        started = time.perf_counter()
        output = subprocess.check_output(
            command, input=given, text=True, env=self.environment, cwd=self.folder
        )
        self.seconds[case].append(time.perf_counter() - started)
        return output

    def _hook(self, case: str, session: str, **fields: object) -> str:
        given = {"session_id": session, "cwd": str(self.folder)} | fields
        command = [self.command, "hook", case.partition(",")[0], "--client", "claude-code"]
        return self._timed(case, command, json.dumps(given))

    def _stop(self, case: str, session: str, prompt: str, reply: str) -> None:
        earlier = [(f"Go on with step {n}.", "Done. " * 200) for n in range(_EARLIER_TURNS)]
        (transcript := self.home / f"{session}.jsonl").write_text(
            "".join(
                json.dumps({"type": role, "message": {"content": text}}) + "\n"
                for turn in (*earlier, (prompt, reply))
                for role, text in zip(("user", "assistant"), turn, strict=True)
            )
        )
        self._hook(case, session, last_assistant_message=reply, transcript_path=str(transcript))

    def _settle(self) -> None:
        """Any command waits for the finishers, which would otherwise slow what is timed next."""
        self._timed("", [self.command, "--version"])

    def round(self, number: int) -> None:
        part, need, (stage, choice) = _CLAIMS[number * 19 % MEMORIES]
        path, session = f"{part}_{need}.py", f"s{number}"
        self._timed(FLOOR, [sys.executable, "-c", "import json, sqlite3"])
        # Without a brief before them, so that these hooks have to search.
        question = f"What do the {need} of {part} use in {stage}?"
        recalled = self._hook("prompt", session, prompt=question)
        behind = self._hook("file", f"f{number}", tool_input={"file_path": path})
        if choice not in recalled or choice not in behind:
            raise RuntimeError(f"The hooks did not recall the memory of {path}.")
        report = "".join(_REPORT.format(path=path, step=step) for step in range(30))
        self._stop("stop, after a long reply", session, question, report)
        decision = f"We chose Kafka for topic {number} of {part} because it keeps the order."
        self._hook("prompt, straight after a long reply", session, prompt=decision)
        self._settle()
        self._stop("stop, after a short reply", session, decision, "Understood.")
        self._hook("prompt, straight after a decision", session, prompt=question)
        self._settle()
        self._hook("start", f"n{number}")


async def rows(command: str) -> list[list[object]]:
    with harness.scratch_home() as home, harness.scratch_home() as other:
        async with harness.serve(command, other, folder=repository(other)) as server:
            await fill(server)
        async with harness.serve(command, home, "normal", repository(home)) as server:
            await fill(server)
            clients = Client(command, home), Client(command, other)
            for number in harness.progress(range(ROUNDS), "Turns"):
                for client in clients:
                    client.round(number)
    floor = statistics.median(each for client in clients for each in client.seconds[FLOOR])
    medians = {
        case: [statistics.median(client.seconds[case]) for client in clients]
        for case in filter(None, clients[0].seconds)
    }
    return [
        [case, *(f"{each / floor:.1f} ({each:.3f} s)" for each in found)]
        for case, found in medians.items()
    ]
