"""Runs a session on standard input and output, and leaves when the client does."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TextIO

from pydantic_core import from_json, to_json

from waggle.exchange.json_lines import MOST_TOKENS, has_too_many_tokens
from waggle.mcp.server import Json, Methods, ProtocolError
from waggle.mcp.session import INVALID_REQUEST, PARSE_ERROR, Session

# Room for the largest call that the engine takes, with every character escaped.
LINE_CHARS = 100_000_000
_EDGE_CHARS = 300
_ID = r'"id": ?(-?\d{1,18}|"[\w .:-]*")'
# Python's clients write the id before the parameters, and TypeScript's after them.
_FIRST_ID, _LAST_ID = re.compile(rf"\A\{{[^{{]*?{_ID}"), re.compile(rf"{_ID}[^}}]*\}}\s*\Z")


def _next_line(wire: TextIO) -> tuple[str, bool]:
    """Reads a line, or only the two ends of one that is too long."""
    line = wire.readline(LINE_CHARS)
    is_whole = len(line) < LINE_CHARS or line.endswith("\n")
    if is_whole and not has_too_many_tokens(line.encode()):
        return line, True
    start, end = line[:_EDGE_CHARS], line[-_EDGE_CHARS:]
    while not end.endswith("\n") and (line := wire.readline(2**20)):
        end = (end + line)[-_EDGE_CHARS:]
    return start + end, False


def _id_at_an_end(line: str) -> object:
    """The id of a request that cannot be parsed, so that its client does not wait for ever."""
    found = _FIRST_ID.search(line[:_EDGE_CHARS]) or _LAST_ID.search(line[-_EDGE_CHARS:])
    with suppress(ValueError):
        return json.loads(found[1]) if found else None
    return None


def _parsed(line: str, *, is_whole: bool) -> Json:
    if not is_whole:
        raise ProtocolError(
            INVALID_REQUEST,
            f"The request is over {LINE_CHARS:,} characters or {MOST_TOKENS:,} JSON tokens. "
            "Send less at once.",
        )
    try:
        message = from_json(line) if line.strip() else {}
    except ValueError as error:
        raise ProtocolError(PARSE_ERROR, f"The request is not valid JSON: {error}") from error
    if not isinstance(message, dict):
        raise ProtocolError(INVALID_REQUEST, "Send one JSON object a line.")
    return message


def _leave() -> NoReturn:
    # Threads may be inside the model or the network, and none can be interrupted. Acknowledged
    # writes are on disk, and the store discards an unfinished one.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(0)


def run_on_pipes(methods: Methods, on_listed: Callable[[], None] = lambda: None) -> NoReturn:
    """`on_listed` runs once the client has the tools, which ends its wait for the server."""
    # Children and stray prints must reach neither pipe. On Windows, a child would hang.
    incoming = os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace")
    outgoing, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2 if sys.stderr else os.open(os.devnull, os.O_WRONLY), 1)

    def send(message: Json) -> None:
        line = to_json({"jsonrpc": "2.0", **message}, inf_nan_mode="null") + b"\n"
        try:
            with sending:
                outgoing.write(line)
                outgoing.flush()
        except OSError:
            _leave()
        if "tools" in message.get("result", ()):
            on_listed()

    session = Session(methods, send)
    with suppress(KeyboardInterrupt, OSError):
        while (read := _next_line(incoming))[0]:
            line, is_whole = read
            try:
                session.receive(_parsed(line, is_whole=is_whole))
            except ProtocolError as error:
                session.refuse(_id_at_an_end(line), error)
    _leave()
