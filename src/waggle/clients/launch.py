"""How a client starts this installation of Waggle."""

import filecmp
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, TypeAlias

Shell: TypeAlias = Literal["sh", "powershell", "cmd"]

COMMAND = "waggle-mcp"
_HOOK = re.compile(r"""(?:& )?((?:'[^']*'|"[^"]*"|[^\s'"])++)( -m waggle)? hook(?: |$)""")
_PLAIN_WORD = re.compile(r"[\w.:/-]+", re.ASCII)
# PowerShell ends a string at a typographic quote too.
_POWERSHELL_QUOTE = "(['‘’‚‛])"


def this_program() -> tuple[str, ...]:
    """Finds this installation's command. The first on the PATH may be another product."""
    started = Path(sys.argv[0]).absolute()
    folders = [str(started.parent)] if started.stem in ("waggle", COMMAND) else []
    for folder in (*folders, sysconfig.get_path("scripts")):
        program = Path(folder, COMMAND + (".exe" if os.name == "nt" else ""))
        if program.is_file():
            return (str(program),)
    return (sys.executable, "-m", "waggle")


def hook_program(command: str) -> str | None:
    """The program of a shell command, if it is one of our hooks."""
    if not (found := _HOOK.match(command)):
        return None
    program = re.sub(rf"{_POWERSHELL_QUOTE}\1", r"\1", found[1].replace("'\"'\"'", "'")).strip(
        "'\""
    )
    return program if found[2] or PureWindowsPath(program).stem in ("waggle", COMMAND) else None


@dataclass(frozen=True)
class Launch:
    program: tuple[str, ...] = field(default_factory=this_program)
    env: Mapping[str, str] = field(default_factory=dict)

    def is_started_by(self, command: str) -> bool:
        """Whether the command is this program, or an installer's link to it or copy of it."""
        found = shutil.which(command)
        return found is not None and filecmp.cmp(found, self.program[0], shallow=False)

    def entry(self) -> dict[str, Any]:
        """The standard entry for an MCP client."""
        command, *arguments = self.program
        entry = {"command": command, "args": [*arguments, "serve", "--transport", "stdio"]}
        return entry | ({"env": dict(self.env)} if self.env else {})

    def hook(self, event: str, client: str, shell: Shell, *, windows: bool) -> str:
        """Writes a hook as one line for a shell."""
        # Every shell on Windows takes forward slashes, and Git Bash would eat the others.
        program = self.program[0].replace("\\", "/") if windows else self.program[0]
        if shell == "sh":
            program = shlex.quote(program)
        elif shell == "cmd":
            program = self._for_cmd(program)
        elif not _PLAIN_WORD.fullmatch(program):
            program = "& '{}'".format(re.sub(_POWERSHELL_QUOTE, r"\1\1", program))
        return " ".join([program, *self.hook_arguments(event, client)])

    def hook_arguments(self, event: str, client: str) -> list[str]:
        return [*self.program[1:], "hook", event, "--client", client]

    def _for_cmd(self, program: str) -> str:
        """Avoids quotes where it can, since Antigravity passes them on as part of the name."""
        if _PLAIN_WORD.fullmatch(program):
            return program.replace("/", "\\")
        return COMMAND if self.is_started_by(COMMAND) else '"{}"'.format(program.replace("/", "\\"))
