"""Runs a reader's program apart from the conversation, within limits of time and output."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from waggle.clients.known import claude_code
from waggle.model.errors import WaggleError
from waggle.repo.consent import READER_VARIABLE
from waggle.text.quoting import one_line
from waggle.text.secrets import redact

ANSWER_SECONDS = 600
OUTPUT_BYTES = 16_000_000

WINDOWS = os.name == "nt"
_POLL_SECONDS = 0.1
_COMPLAINT_CHARS = 400
SYSTEM_PROMPT = "Answer the message in the form that it asks for."
# Variables that start so tie a process to the conversation, editor or repository around it.
_PARENTS_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_CLI_IDE_",
    "GEMINI_CLI_IN_SHELL",
    "GEMINI_CLI_NESTED_SESSION",
    "GEMINI_CWD",
    "GEMINI_PLANS_DIR",
    "GEMINI_PROJECT_DIR",
    "GEMINI_SESSION_ID",
    "GIT_DIR",
    "GIT_WORK_TREE",
)


class ReaderError(WaggleError):
    code = "reader_failed"


@dataclass(frozen=True)
class Run:
    """One question to a reader, in an empty folder that it runs in."""

    title: str
    client: str
    command: tuple[str, ...]
    folder: Path
    started: float = field(default_factory=time.monotonic)

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def output(self, *arguments: str, prompt: str = "", **variables: str) -> str:
        """Runs the reader's program to its end."""
        # Files cannot fill up and block as pipes do, nor be held open by a stray child.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            process = subprocess.Popen(
                [*self.command, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self._environment(variables),
                start_new_session=True,
            )
            try:
                status = self._wait(process, stdout, stderr)
            except BaseException:
                _end_with_children(process)
                raise
            if status == 0:
                return _text(stdout)
            # Codex repeats the prompt on stderr, and Claude Code complains on stdout.
            complaint = _text(stderr).replace(f"\n{prompt.strip()}\n", "\n")
            if self.client == claude_code.NAME or not complaint.strip():
                complaint += _text(stdout)
            raise self._failure(status, complaint)

    def _environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_PARENTS_VARIABLES)
        }
        return {**kept, **variables, READER_VARIABLE: "1", "PWD": str(self.folder)}

    def _wait(self, process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> int:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if sum(os.fstat(each.fileno()).st_size for each in outputs) > OUTPUT_BYTES:
                raise ReaderError(
                    f"{self.title} wrote more than {OUTPUT_BYTES:,} bytes. "
                    "Use a reader that prints only its answer."
                )
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() > self.started + ANSWER_SECONDS:
                raise ReaderError(
                    f"{self.title} timed out after {ANSWER_SECONDS} seconds. "
                    "Check that it answers in a terminal, then try again."
                )

    def _failure(self, status: int, complaint: str) -> ReaderError:
        # A secret that is cut first would no longer be recognised.
        said = redact(one_line(redact(complaint[-100 * _COMPLAINT_CHARS :])))
        if len(said) > _COMPLAINT_CHARS:
            said = "…" + said[-_COMPLAINT_CHARS:]
        mend = "Run it in a terminal to see what it needs."
        if self.client:
            mend = "Start it in a terminal, and check that it is signed in and up to date."
        ending = f': "{said}"' if said else ""
        return ReaderError(f"{self.title} exited with status {status}{ending}. {mend}")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(OUTPUT_BYTES).decode(errors="replace")


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def as_message(prompt: str) -> str:
    """Prefixes a prompt that starts with a slash, which a client would take for a command."""
    return f"Message:\n{prompt}" if prompt.lstrip("\ufeff \t\r\n").startswith("/") else prompt
