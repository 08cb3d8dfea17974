"""Finds the project of a client that started the server outside it, by asking for its roots."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from anyio import from_thread, to_thread
from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from waggle.repo.identity import is_not_a_project

if TYPE_CHECKING:
    from waggle.engine import Waggle

T = TypeVar("T")

_ANSWER_SECONDS = 3.0
_ROOTS = "roots"


class RootsWantedError(Exception):
    """Has the client call again with its roots, as the protocol of 2026-07-28 requires."""


async def _roots(context: ServerRequestContext[Any]) -> list[str]:
    session = context.session
    if not session.client_capabilities or session.client_capabilities.roots is None:
        return []
    given = (context.params or {}).get("inputResponses")
    if not (given or session.can_send_request):
        raise RootsWantedError
    try:
        if given:
            answer = types.ListRootsResult.model_validate(given.get(_ROOTS))
        else:
            with anyio.fail_after(_ANSWER_SECONDS):
                answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, TimeoutError, ValidationError):
        return []
    return [url2pathname(urlsplit(str(each.uri)).path) for each in answer.roots]


async def in_a_thread(work: Callable[..., T], *arguments: object) -> T | types.InputRequiredResult:
    """Runs a request's work, which may call `workspace`."""
    try:
        # A write is one transaction, so a call that nobody waits for may be left to itself.
        return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True)
    except RootsWantedError:
        return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})


def workspace(folder: str, context: ServerRequestContext[Any]) -> str:
    """The folder, or if that is no project, the first root, as in the hooks."""
    if not is_not_a_project(Path(os.path.realpath(folder))):
        return folder
    # Asked for each call, since one server may outlive a workspace.
    return next(filter(os.path.isdir, from_thread.run(_roots, context)[:1]), folder)


def in_workspace(waggle: "Waggle", context: ServerRequestContext[Any]) -> "Waggle":
    started = waggle.finder.folder
    if started and (folder := Path(workspace(str(started.path), context))) != started.path:
        return waggle.at(folder)
    return waggle
