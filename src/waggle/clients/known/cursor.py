from typing import TYPE_CHECKING

from waggle.clients.description import HOOK_SECONDS, Client, SetupTarget, instructions, skill

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit, Json

NAME = "cursor"
_EVENTS = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "postToolUse": "file",
    "preCompact": "compact",
    "afterAgentResponse": "stop",
    "sessionEnd": "end",
}


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, Instructions, Server

    folder = place.base / ".cursor"
    hooks = {
        theirs: {"command": place.hook(ours, NAME, "powershell"), "timeout": HOOK_SECONDS}
        for theirs, ours in _EVENTS.items()
    }
    entry = place.launch.entry()
    # Cursor starts a server in the home folder, and fills this in.
    entry["args"] = [*entry["args"], "--folder=${workspaceFolder}"]
    return [
        Server(folder / "mcp.json", {"type": "stdio"} | entry),
        Hooks(folder / "hooks.json", hooks, required={"version": 1}),
        skill(place.base / ".agents"),
        *([Instructions(place.project / "AGENTS.md", instructions())] if place.project else []),
    ]


def _output(event: str, context: str) -> "Json":
    if event == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": context} if context else {}


CLIENT = Client(
    NAME,
    "Cursor",
    _edits,
    lambda place: [place.home / ".cursor"],
    commands=["cursor"],
    output=_output,
    hears_prompt_hook=False,
    folder_variable="CURSOR_PROJECT_DIR",
    input_mark="conversation_id",
)
