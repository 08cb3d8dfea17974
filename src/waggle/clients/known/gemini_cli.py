from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import (
    HOOK_SECONDS,
    Client,
    SetupTarget,
    grouped,
    instructions,
    skill,
)

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit

NAME = "gemini-cli"
_EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
_FILE_TOOLS = "^(read_file|write_file|replace)$"
_MILLISECONDS = HOOK_SECONDS * 1000


def user_home(place: SetupTarget) -> Path:
    return place.folder("GEMINI_CLI_HOME", place.home)


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, Instructions, Server

    base = place.project or user_home(place)
    folder = base / ".gemini"

    def command(event: str) -> str:
        return place.hook(event, NAME, "powershell")

    hooks = {theirs: grouped(command(ours), _MILLISECONDS) for theirs, ours in _EVENTS.items()}
    hooks["AfterTool"] = grouped(command("file"), _MILLISECONDS, matcher=_FILE_TOOLS)
    # With the trigger "auto" it fires before every call of the model, compressing or not.
    hooks["PreCompress"] = grouped(command("compact"), _MILLISECONDS, matcher="manual")
    return [
        Server(folder / "settings.json", place.launch.entry()),
        Hooks(folder / "settings.json", hooks),
        skill(base / ".agents"),
        Instructions((place.project or folder) / "GEMINI.md", instructions()),
    ]


CLIENT = Client(
    NAME,
    "Gemini CLI",
    _edits,
    # The folder alone may be Antigravity's.
    lambda place: [user_home(place) / ".gemini" / "settings.json"],
    commands=["gemini"],
    aliases=["gemini"],
    advice="Trust the project's folder. In any other, Gemini CLI starts no server.",
    shows_messages=True,
    runs_headless=True,
    drops_start_context=["clear"],
    folder_variable="GEMINI_PROJECT_DIR",
)
