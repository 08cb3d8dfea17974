"""Finds the project of a client that started the server outside it, by asking for its roots."""

import os
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from anyio import from_thread
from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from waggle.repo.identity import is_not_a_project

if TYPE_CHECKING:
    from waggle.engine.api import Waggle

_ANSWER_SECONDS = 3.0


async def _roots(context: ServerRequestContext[Any]) -> list[str]:
    session = context.session
    offered = session.client_capabilities and session.client_capabilities.roots is not None
    if not (offered and session.can_send_request):
        return []
    try:
        with anyio.fail_after(_ANSWER_SECONDS):
            answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, TimeoutError, ValidationError):
        return []
    return [url2pathname(urlsplit(str(each.uri)).path) for each in answer.roots]


def workspace(folder: str, context: ServerRequestContext[Any]) -> str:
    """The folder, or if that is no project, the first root, as in the hooks. For worker threads."""
    if not is_not_a_project(Path(os.path.realpath(folder))):
        return folder
    # Asked for each call, since one server may outlive a workspace.
    return next(filter(os.path.isdir, from_thread.run(_roots, context)[:1]), folder)


def in_workspace(waggle: "Waggle", context: ServerRequestContext[Any]) -> "Waggle":
    from waggle.engine.core.projects import ProjectFinder

    started = waggle.finder.folder
    if started and (folder := Path(workspace(str(started.path), context))) != started.path:
        waggle = copy(waggle)
        waggle.folder, waggle.finder = folder, ProjectFinder(folder, waggle.settings.project)
    return waggle
