"""What a client's description is made of. Each module in `known/` holds one.

Every hook loads the descriptions, so they import what only setup needs where it is used.
"""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit, Json, Skill
    from waggle.clients.launch import Launch, Shell

HOOK_SECONDS = 10


def packaged_text(name: str) -> str:
    return (Path(__file__).parent / "texts" / name).read_text(encoding="utf-8")


def instructions() -> str:
    return packaged_text("instructions.md")


def skill(base: Path) -> "Skill":
    from waggle.clients.config.edits import NAME, Skill

    return Skill(base / "skills" / NAME / "SKILL.md", packaged_text("SKILL.md"))


def nested_output(event: str, context: str) -> "Json | None":
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def _this_installation() -> "Launch":
    from waggle.clients.launch import Launch

    return Launch()


@dataclass(frozen=True)
class SetupTarget:
    """The machine, and the project where setup is for only one."""

    launch: "Launch" = field(default_factory=_this_installation)
    project: Path | None = None
    home: Path = field(default_factory=Path.home)
    system: str = sys.platform
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)

    @property
    def base(self) -> Path:
        return self.project or self.home

    def folder(self, variable: str, default: Path) -> Path:
        return Path(self.environment.get(variable) or default)

    @property
    def applications(self) -> Path:
        """Where desktop applications keep their settings."""
        if self.system == "darwin":
            return self.home / "Library" / "Application Support"
        if self.system == "win32":
            return self.folder("APPDATA", self.home / "AppData" / "Roaming")
        return self.folder("XDG_CONFIG_HOME", self.home / ".config")

    def hook(self, event: str, client: str, windows_shell: "Shell") -> str:
        windows = self.system == "win32"
        return self.launch.hook(event, client, windows_shell if windows else "sh", windows=windows)

    def hook_without_shell(self, event: str, client: str) -> "Json":
        """A hook's `command` and `args` on Windows, where no one quoting suits every shell.

        Elsewhere it is a line for `sh`, which other clients that run these hooks understand too.
        """
        if self.system != "win32":
            return {"command": self.hook(event, client, "sh")}
        arguments = self.launch.hook_arguments(event, client)
        return {"command": self.launch.program[0], "args": arguments}


def grouped(command: "str | Json", timeout: int = HOOK_SECONDS, **group: str) -> "Json":
    start = {"command": command} if isinstance(command, str) else command
    return {**group, "hooks": [{"type": "command", **start, "timeout": timeout}]}


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    edits: Callable[[SetupTarget], Sequence["Edit"]]
    traces: Callable[[SetupTarget], Sequence[Path]]
    """Any of these shows that it is installed."""
    commands: Sequence[str] = ()
    """And so does any of these on the PATH."""
    aliases: Sequence[str] = ()
    advice: str = ""
    """What the user must still do before hooks run."""

    output: Callable[[str, str], "Json | None"] = nested_output
    """What a hook prints, given the client's name for the event and the text for the model."""
    shows_messages: bool = False
    """It shows a hook's `systemMessage` to the person."""
    runs_headless: bool = False
    """`waggle-mcp distill` can use it as its reader."""
    hears_prompt_hook: bool = True
    """Without that, its first tool call of a turn brings what the prompt would have."""
    drops_start_context: Sequence[str] = ()
    """The sources of a start after which the hook's text never reaches the model."""
    forgets_context: bool = False
    """What a hook adds lasts for only one call of the model."""
    folder_variable: str = ""
    """Names the project's folder in a hook's environment."""
    input_mark: str = ""
    """A key of its hook input that gives it away when it runs hooks written for Claude Code."""

    def is_installed(self, place: SetupTarget) -> bool:
        import shutil

        path = place.environment.get("PATH", "")
        return any(map(os.path.exists, self.traces(place))) or any(
            shutil.which(each, path=path) for each in self.commands
        )
