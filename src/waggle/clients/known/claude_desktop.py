from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.description import Client, SetupTarget

if TYPE_CHECKING:
    from waggle.clients.config.edits import Edit


def _folders(place: SetupTarget) -> list[Path]:
    """Lists where its settings may be. The Windows package's own folder comes first."""
    local = place.folder("LOCALAPPDATA", place.home / "AppData" / "Local")
    packages = sorted(local.glob("Packages/Claude_*")) if place.system == "win32" else []
    roots = [*(each / "LocalCache" / "Roaming" for each in packages), place.applications]
    return [each / "Claude" for each in roots]


def _edits(place: SetupTarget) -> list["Edit"]:
    from waggle.clients.config.edits import Server

    return [
        Server(folder / "claude_desktop_config.json", place.launch.entry(), wanted=not number)
        for number, folder in enumerate([] if place.project else _folders(place))
    ]


CLIENT = Client("claude-desktop", "Claude Desktop", _edits, _folders, aliases=["desktop"])
