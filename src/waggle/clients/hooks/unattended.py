"""Tells a run that a script started from a person's conversation. No client has a field for it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from waggle.clients.hooks.caller import caller
from waggle.clients.hooks.event import Event
from waggle.exchange.transcripts.formats import FORMATS, is_headless_claude
from waggle.exchange.transcripts.opencode_prompts import is_scripted

_PROGRAMS = {"gemini-cli": "gemini", "copilot": "copilot"}
_SERVES_A_PERSON = {"-i", "--prompt-interactive", "--acp", "--experimental-acp"}
_MOST_ANCESTORS = 4
_PS_SECONDS = 1


class Process(NamedTuple):
    arguments: list[str]
    parent: int
    reads_a_terminal: bool = True


def _process(pid: int) -> Process:
    if sys.platform == "linux":
        folder = Path(f"/proc/{pid}")
        parent = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])
        arguments = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")
        stdin = str((folder / "fd" / "0").readlink())
        return Process(arguments, parent, stdin.startswith(("/dev/pts/", "/dev/tty", "/dev/con")))
    else:  # noqa: RET505 (mypy skips only a branch for another platform)
        command = ["/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(pid)]
        done = subprocess.run(command, capture_output=True, timeout=_PS_SECONDS, check=True)
        number, *words = os.fsdecode(done.stdout).split()
        return Process(words, int(number))


def _ancestors() -> Iterator[Process]:
    """The processes above this one, as far as they can be seen. On Windows there are none."""
    pid = caller().parent
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        for _ in range(_MOST_ANCESTORS if os.name == "posix" else 0):
            yield (process := _process(pid))
            pid = process.parent


def _runs(process: Process, program: str) -> bool:
    """Whether it is this program, by itself or under Node."""
    words = [Path(each).stem for each in process.arguments if not each.startswith("-")]
    return program in words[: 2 if words and words[0].startswith("node") else 1]


def _was_started_headless(program: str) -> bool:
    for process in (each for each in _ancestors() if _runs(each, program)):
        flags = {each.partition("=")[0] for each in process.arguments}
        # Gemini CLI also takes a prompt from a pipe. Editors talk to Copilot through one.
        is_piped = program == "gemini" and not process.reads_a_terminal
        return bool(flags & {"-p", "--prompt"} or is_piped) and not flags & _SERVES_A_PERSON
    return False


def is_unattended(event: Event) -> bool:
    match event.client.name:
        case "claude-code":
            return is_headless_claude(caller().environment.get("CLAUDE_CODE_ENTRYPOINT"))
        case "codex" if event.transcript:
            from waggle.exchange.transcripts.codex_files import header_of

            header = FORMATS["codex"](header_of(event.transcript))
            return bool(header and header.scripted)
        case "codex":
            # `exec --ephemeral`, and the desktop app's hidden tasks.
            return event.payload.get("transcript_path", "") is None
        case "cursor":
            return event.payload.get("is_background_agent") is True
        case "opencode":
            return is_scripted(event.text("prompt"), event.payload.get("permission"))
        case name:
            return name in _PROGRAMS and _was_started_headless(_PROGRAMS[name])
