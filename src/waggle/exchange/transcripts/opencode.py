"""Picks what was said out of one of OpenCode's sessions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from waggle.exchange.transcripts.dialogs import Call, Result
from waggle.exchange.transcripts.formats import Line
from waggle.exchange.transcripts.opencode_database import Message, Session
from waggle.exchange.transcripts.opencode_prompts import is_scripted, typed_words
from waggle.exchange.transcripts.own_words import plan_in
from waggle.exchange.transcripts.tool_calls import files_of
from waggle.repo.checkout import checkout_at

_EDITING = ("edit", "write", "patch", "apply_patch")
_APPROVED = re.compile(r"The plan at ([^\0\n]+) has been approved, you can now edit files\.")


def _time(times: object, *keys: str) -> str | None:
    for key in keys:
        if isinstance(times, dict) and isinstance(times.get(key), int | float):
            with suppress(ValueError, OverflowError, OSError):
                return datetime.fromtimestamp(times[key] / 1000, UTC).isoformat()
    return None


def _texts(message: Message, *, synthetic: bool = False) -> list[str]:
    """A synthetic text is OpenCode's own, or a plugin's."""
    return [
        text
        for part in message.parts
        if part.get("type") == "text" and isinstance(text := part.get("text"), str)
        if bool(part.get("synthetic")) == synthetic and not part.get("ignored")
    ]


def _prompt(session: Session, message: Message) -> Iterator[Line]:
    at, sent = _time(message.fields.get("time"), "created"), "\n".join(_texts(message))
    if sent.strip():
        typed, scripted = typed_words(sent, session.folder), is_scripted(sent, session.permission)
        line = Line("user" if typed else "notice", typed, at, message.id)
        yield line._replace(scripted=scripted, rewound=message.undone)
    for approved in filter(None, map(_APPROVED.match, _texts(message, synthetic=True))):
        plan = plan_in(checkout_at(session.folder).top / Path(approved[1]), "plans")
        call = Call(message.id, "plan_exit", None)
        yield Line("assistant", at=at, calls=(call,), results=(Result(call.id, plan),))


def _tool(call_id: str, part: Mapping[str, Any]) -> Line | None:
    state, name = part.get("state"), str(part.get("tool") or part.get("name"))
    # A plan's approval is read from the message that follows, which names its file.
    if not isinstance(state, dict) or name == "plan_exit":
        return None
    given = state.get("input")
    if isinstance(given, dict) and name != "question":
        given = given.get("patchText") or {"file_path": given.get("filePath") or given.get("path")}
    call = Call(call_id, name, given)
    at = _time(state.get("time"), "end") or _time(part.get("time"), "completed")
    if state.get("status") == "error":
        result, edited = Result(call.id, "", state.get("error"), failed=True), []
    elif state.get("status") == "completed":
        result = Result(call.id, "", state.get("metadata"))
        edited = files_of(given) if name in _EDITING else []
    else:
        return None
    return Line("assistant", at=at, edited=tuple(edited), calls=(call,), results=(result,))


def _reply(message: Message) -> Iterator[Line]:
    tools = [each for each in message.parts if each.get("type") == "tool"]
    # With tools it is complete only after any dialog, which its words came before.
    at = _time(message.fields.get("time"), *["completed"] * (not tools), "created")
    yield Line("assistant", "\n".join(_texts(message)), at)
    # Some providers give every call the same id.
    yield from filter(None, (_tool(f"{message.id}-{n}", each) for n, each in enumerate(tools)))


def lines_of(session: Session, messages: Iterable[Message]) -> Iterator[Line]:
    yield Line("header", session_id=session.id, folder=session.folder)
    for message in messages:
        if message.role == "user":
            yield from _prompt(session, message)
        elif message.role == "assistant" and message.fields.get("summary") is not True:
            yield from _reply(message)
