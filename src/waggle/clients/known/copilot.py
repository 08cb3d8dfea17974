"""VS Code and Copilot CLI share one agent, and its files."""

from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import (
    HOOK_SECONDS,
    Client,
    SetupTarget,
    instructions,
    nested_output,
    skill,
)
from waggle.clients.known.claude_code import EVENTS

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit, Json

NAME = "copilot"


def user_folder(place: SetupTarget) -> Path:
    return place.folder("COPILOT_HOME", place.home / ".copilot")


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, Instructions, Server

    project, entry = place.project, {"type": "stdio"} | place.launch.entry()
    folder = project / ".github" if project else user_folder(place)
    editor = project / ".vscode" if project else place.applications / "Code" / "User"
    hooks = {
        theirs: {
            "type": "command",
            "command": place.hook(ours, NAME, "powershell"),
            "timeoutSec": HOOK_SECONDS,
        }
        for theirs, ours in (EVENTS | {"PreCompact": "compact"}).items()
    }
    return [
        Server(project / ".mcp.json" if project else folder / "mcp-config.json", entry),
        # VS Code's older agent reads only its own file.
        Server(editor / "mcp.json", entry, "servers", wanted=editor.is_dir()),
        Hooks(folder / "hooks" / "waggle.json", hooks, required={"version": 1}),
        skill(place.base / ".agents"),
        Instructions(
            project / "AGENTS.md" if project else folder / "copilot-instructions.md", instructions()
        ),
    ]


def _output(event: str, context: str) -> "Json | None":
    """Gives the context twice: the CLI reads the top-level key, the older agent the nested."""
    nested = nested_output(event, context)
    return nested and {"additionalContext": context, **nested}


CLIENT = Client(
    NAME,
    "VS Code and Copilot",
    _edits,
    lambda place: [user_folder(place), place.applications / "Code"],
    commands=["code", "copilot"],
    aliases=["vscode", "vs-code", "code", "copilot-cli"],
    output=_output,
    shows_messages=True,
    input_mark="timestamp",
)
