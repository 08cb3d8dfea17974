"""Finds the project of a client that started the server outside it, by asking for its roots."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit

from waggle.repo.identity import is_not_a_project

if TYPE_CHECKING:
    from waggle.engine import Waggle

Roots: TypeAlias = Callable[[], list[str]]
"""Asks the client for the addresses of its open folders."""


class RootsWantedError(Exception):
    """Has the client call again with its roots, as the protocol of 2026-07-28 requires."""


def workspace(folder: str, roots: Roots) -> str:
    """The folder, or if that is no project, the first root, as in the hooks."""
    # Asked for each call, since one server may outlive a workspace.
    if not is_not_a_project(Path(os.path.realpath(folder))) or not (given := roots()):
        return folder
    from urllib.request import url2pathname

    first = url2pathname(urlsplit(given[0]).path)
    return first if Path(first).is_dir() else folder


def in_workspace(waggle: "Waggle", roots: Roots) -> "Waggle":
    started = waggle.finder.folder
    if started and (folder := Path(workspace(str(started.path), roots))) != started.path:
        return waggle.at(folder)
    return waggle
