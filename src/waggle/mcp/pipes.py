"""Runs a server on standard input and output, and leaves when the client does."""

import json
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from waggle.exchange.json_lines import MOST_TOKENS, has_too_many_tokens

# Room for the largest call that the engine takes, with every character escaped.
LINE_CHARS = 100_000_000
_EDGE_CHARS = 300
_ID = r'"id": ?(-?\d{1,18}|"[\w .:-]*")'
# Python's clients write the id before the parameters, and TypeScript's after them.
_FIRST_ID, _LAST_ID = re.compile(rf"\A\{{[^{{]*?{_ID}"), re.compile(rf"{_ID}[^}}]*\}}\s*\Z")


class _Requests(anyio.AsyncFile[str]):
    """Standard input with a limit on a line, which the SDK's own reader lacks."""

    send: Callable[[SessionMessage], Awaitable[None]]

    def _next(self) -> tuple[str, bool]:
        """Reads a line, or only the two ends of one that is too long."""
        line = self.wrapped.readline(LINE_CHARS)
        is_whole = len(line) < LINE_CHARS or line.endswith("\n")
        if is_whole and not has_too_many_tokens(line.encode()):
            return line, True
        start, end = line[:_EDGE_CHARS], line[-_EDGE_CHARS:]
        while not end.endswith("\n") and (line := self.wrapped.readline(2**20)):
            end = (end + line)[-_EDGE_CHARS:]
        return start + end, False

    async def readline(self) -> str:
        while True:
            line, whole = await to_thread.run_sync(self._next)
            if whole:
                return line
            await self.send(SessionMessage(_too_long(line)))


def _too_long(ends: str) -> types.JSONRPCError:
    found, request_id = _FIRST_ID.search(ends) or _LAST_ID.search(ends), None
    with suppress(ValueError):
        request_id = json.loads(found[1]) if found else None
    message = (
        f"The request is over {LINE_CHARS:,} characters or {MOST_TOKENS:,} JSON tokens. "
        "Send less at once."
    )
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)


def _leave() -> NoReturn:
    # Threads may be inside the model, the network or a read of standard input, and none can be
    # interrupted. Acknowledged writes are on disk, and the store discards an unfinished one.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(0)


def run_on_pipes(server: Server[Any]) -> NoReturn:
    async def run() -> None:
        # As the SDK does: children must not inherit a pipe that is being read, or Windows hangs.
        wire = os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        async with stdio_server(requests := _Requests(wire)) as (incoming, outgoing):
            requests.send = outgoing.send
            try:
                await server.run(incoming, outgoing, server.create_initialization_options())
            except anyio.get_cancelled_exc_class():
                # Output broke, and the transport would now wait for input for ever.
                _leave()
        _leave()

    with suppress(KeyboardInterrupt):
        try:
            anyio.run(run)
        except* OSError:
            pass  # The client has gone.
    _leave()
