"""OpenCode 1 and 2 read the same files."""

from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import (
    HOOK_SECONDS,
    Client,
    SetupTarget,
    instructions,
    packaged_text,
    skill,
)

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit, Json

NAME = "opencode"


def _user_folder(place: SetupTarget) -> Path:
    # On macOS and Windows too.
    return place.folder("XDG_CONFIG_HOME", place.home / ".config") / NAME


def database(place: SetupTarget) -> Path:
    """The file that has all of the person's conversations."""
    data = place.folder("XDG_DATA_HOME", place.home / ".local" / "share") / NAME
    return data / place.folder("OPENCODE_DB", Path("opencode.db"))


def _servers(place: SetupTarget, folder: Path) -> list["Edit"]:
    from waggle.clients.config.opencode import LocalServer

    standard = place.launch.entry()
    entry = {"type": "local", "command": [standard["command"], *standard["args"]]}
    entry |= {"environment": standard["env"]} if "env" in standard else {}
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    used = commented if commented.exists() and not plain.exists() else plain
    return [LocalServer(each, entry, "mcp", wanted=each == used) for each in (plain, commented)]


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Instructions
    from waggle.clients.config.opencode import Plugin, plugin_source

    project = place.project
    folder = project or _user_folder(place)
    # OpenCode refuses two plugins with one id.
    settings = {
        "id": "waggle-project" if project else "waggle",
        "program": place.launch.program,
        "seconds": HOOK_SECONDS,
    }
    plugin = plugin_source(packaged_text("opencode-plugin.js"), settings)
    # A new AGENTS.md would stop OpenCode 1 from reading CLAUDE.md.
    agents, claude = folder / "AGENTS.md", (project or place.home / ".claude") / "CLAUDE.md"
    return [
        *_servers(place, folder),
        Plugin((project / ".opencode" if project else folder) / "plugins" / "waggle.js", plugin),
        skill(place.base / ".agents"),
        Instructions(agents, instructions(), wanted=agents.exists() or not claude.exists()),
    ]


def _output(_: str, context: str) -> "Json":
    return {"context": context}


CLIENT = Client(
    NAME,
    "OpenCode",
    _edits,
    lambda place: [_user_folder(place), database(place)],
    commands=["opencode", "opencode2"],
    aliases=["open-code"],
    output=_output,
    shows_messages=True,
)
