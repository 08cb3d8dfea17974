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
from waggle.clients.known.claude_code import EVENTS

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit

NAME = "codex"
_LONGEST_END_SECONDS = 3


def user_folder(place: SetupTarget) -> Path:
    return place.folder("CODEX_HOME", place.home / ".codex")


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, Instructions
    from waggle.clients.config.toml import TomlServer

    folder = place.project / ".codex" if place.project else user_folder(place)
    hooks = {
        theirs: grouped(
            place.hook(ours, NAME, "powershell"),
            _LONGEST_END_SECONDS if ours == "end" else HOOK_SECONDS,
        )
        for theirs, ours in EVENTS.items()
    }
    hooks["PostToolUse"] = grouped(place.hook("file", NAME, "powershell"), matcher="apply_patch")
    override = (place.project or folder) / "AGENTS.override.md"
    return [
        TomlServer(folder / "config.toml", place.launch.entry()),
        Hooks(folder / "hooks.json", hooks),
        skill(place.base / ".agents"),
        Instructions(override, instructions(), wanted=override.exists()),
        Instructions(override.with_name("AGENTS.md"), instructions(), wanted=not override.exists()),
    ]


CLIENT = Client(
    NAME,
    "Codex",
    _edits,
    lambda place: [user_folder(place)],
    commands=["codex"],
    advice="Open /hooks and trust Waggle's hooks. Until then Codex skips them without a word.",
    shows_messages=True,
    runs_headless=True,
    input_mark="turn_id",
)
