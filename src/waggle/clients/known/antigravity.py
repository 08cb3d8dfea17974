from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import HOOK_SECONDS, Client, SetupTarget, instructions, skill

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit

NAME = "antigravity"
_EVENTS = {"PreInvocation": "start", "Stop": "stop"}


def _traces(place: SetupTarget) -> list[Path]:
    return [place.home / ".gemini" / "config", *place.home.glob(".gemini/antigravity*")]


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Hooks, Instructions, Server

    project, shared = place.project, place.home / ".gemini"
    folder = project / ".agents" if project else shared / "config"
    hooks = {
        theirs: {
            "type": "command",
            "command": place.hook(ours, NAME, "cmd"),
            "timeout": HOOK_SECONDS,
        }
        for theirs, ours in _EVENTS.items()
    }
    before_2_0 = shared / "antigravity" / "mcp_config.json"
    older = Server(before_2_0, place.launch.entry(), wanted=before_2_0.parent.is_dir())
    return [
        Server(folder / "mcp_config.json", place.launch.entry()),
        *([] if project else [older]),
        Hooks(folder / "hooks.json", hooks, key="waggle"),
        skill(folder),
        Instructions(project / "AGENTS.md" if project else shared / "GEMINI.md", instructions()),
    ]


CLIENT = Client(
    NAME,
    "Antigravity",
    _edits,
    _traces,
    commands=["agy"],
    output=lambda _, context: {"injectSteps": [{"ephemeralMessage": context}]} if context else {},
    forgets_context=True,
    input_mark="conversationId",
)
