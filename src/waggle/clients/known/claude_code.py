from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import Client, SetupTarget, grouped, instructions, skill

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit

NAME = "claude-code"
EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "SessionEnd": "end",
}
FILE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|apply_patch"


def user_folder(place: SetupTarget) -> Path:
    return place.folder("CLAUDE_CONFIG_DIR", place.home / ".claude")


def _user_servers(place: SetupTarget) -> Path:
    return place.folder("CLAUDE_CONFIG_DIR", place.home) / ".claude.json"


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, RuleFile, Server

    folder = place.project / ".claude" if place.project else user_folder(place)
    servers = place.project / ".mcp.json" if place.project else _user_servers(place)
    hooks = {
        theirs: grouped(place.hook_without_shell(ours, NAME)) for theirs, ours in EVENTS.items()
    }
    hooks["PostToolUse"] = grouped(place.hook_without_shell("file", NAME), matcher=FILE_TOOLS)
    return [
        Server(servers, {"type": "stdio"} | place.launch.entry()),
        Hooks(folder / "settings.json", hooks),
        skill(folder),
        # A new CLAUDE.md would stop it from reading the project's AGENTS.md.
        RuleFile(folder / "rules" / "waggle.md", instructions()),
    ]


CLIENT = Client(
    NAME,
    "Claude Code",
    _edits,
    lambda place: [user_folder(place), _user_servers(place)],
    commands=["claude"],
    aliases=["claude"],
    advice="Trust the project's folder when it asks.",
    shows_messages=True,
    runs_headless=True,
    folder_variable="CLAUDE_PROJECT_DIR",
)
