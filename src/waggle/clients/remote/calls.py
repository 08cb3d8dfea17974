"""Has the team's server run a call: in parts if it is large, and again once it has its answers."""

import hashlib
import json
from dataclasses import asdict, is_dataclass
from datetime import datetime
from typing import Any

from waggle.clients.remote.server import ProxyLimitError, TeamServer
from waggle.model.errors import InvalidInputError, StoreError, TooLargeError
from waggle.model.records import Anchor
from waggle.repo.checkout import Checkout

_SMALL_BYTES = 32_000
"""A server may hang up on a larger body before it has said why, so its limit is asked first."""
_LEAST_PART_BYTES = 256
_ROUNDS = 8
_CONFIRMING = ("confirm", "give_verdict")
_NAMED_BY_THE_CALLER = ("anchor_for", "anchor_named")
"""Their answers hold digests of lines, which the server gets only for what the call names."""


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else list(value)


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=_plain).encode(errors="replace")


def _record(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_record, value))
    return Anchor(**value) if isinstance(value, dict) else value


def _answer(checkout: Checkout, call: str, sent: bytes, asked: list[Any]) -> list[Any] | str:
    """Answers one question: with `[answer]`, `[]` for "as you assumed", or why it cannot."""
    # It brings in every module that declares a question.
    from waggle.repo import anchors, places  # noqa: F401
    from waggle.repo.told_checkout import QUESTIONS

    name, given, assumed = asked
    is_named = name not in _NAMED_BY_THE_CALLER or as_json(given[0])[1:-1] in sent
    if name not in QUESTIONS or not is_named or (name == "renewed" and call not in _CONFIRMING):
        return []
    try:
        answer = json.loads(as_json(QUESTIONS[name](checkout, *map(_record, given))))
    except InvalidInputError as error:
        return str(error).replace(str(checkout.top), checkout.top.name)
    return [] if answer == assumed else [answer]


def _in_parts(server: TeamServer, path: str, body: bytes) -> dict[str, Any]:
    """Sends what the server does not hold yet. Nothing runs until all of it is there."""
    digest = hashlib.sha256(body).hexdigest()
    send = f"/api/laptop/parts/{digest}"
    state = server.call(send, b"")
    size, held = state["part_bytes"], state["held"]
    if len(body) > state["call_bytes"]:
        raise TooLargeError(f"{server.url} takes {state['call_bytes']:,} bytes at most. Send less.")
    setbacks = 0
    while held < len(body):
        try:
            if len(body) <= size:
                return server.call(path, body)
            now_held = server.call(send, body[held : held + size], offset=held)["held"]
        except ProxyLimitError:
            if (size := min(size, len(body)) // 2) < _LEAST_PART_BYTES:
                raise
            continue
        # Another server behind the same name, or one that has restarted, holds less.
        if (setbacks := setbacks + (now_held <= held)) > _ROUNDS * len(body) // size:
            break
        held = now_held
    return server.call(path, {"parts": digest})


def _send(server: TeamServer, path: str, body: bytes) -> dict[str, Any]:
    if len(body) <= _SMALL_BYTES:
        try:
            return server.call(path, body)
        except TooLargeError:
            pass
    return _in_parts(server, path, body)


def run_call(server: TeamServer, name: str, arguments: object) -> Any:
    """Returns the call's result as JSON. The server may ask about the caller's checkout first."""
    sent, checkout, answers = as_json(arguments), server.checkout, dict[str, Any]()
    for _ in range(_ROUNDS):
        told = as_json(answers if checkout else None)
        body = b'{"arguments":%b,"answers":%b}' % (sent, told)
        reply = _send(server, f"/api/laptop/{name}", body)
        asked = reply.get("questions", {}) if checkout else {}
        new = {key: _answer(checkout, name, sent, each) for key, each in asked.items() if checkout}
        if "result" in reply and all(each == [] for each in new.values()):
            return reply["result"]
        answers |= new
    raise StoreError(f"{server.url} did not finish the call. Try again.")
