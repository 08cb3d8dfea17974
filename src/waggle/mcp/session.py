"""One client's conversation with the server on stdio, in either generation of the protocol.

The SDK is not used here: importing it takes longer than all the rest of a first answer, and a
quarter of the server's memory. `tests/mcp/test_protocol.py` holds these answers to the SDK's.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count

from waggle import __version__
from waggle.mcp.guidance import INSTRUCTIONS
from waggle.mcp.server import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    SLOW_METHODS,
    Json,
    Methods,
    ProtocolError,
)
from waggle.mcp.workspace import Roots, RootsWantedError

logger = logging.getLogger(__name__)

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""These begin with `initialize`."""
STATELESS_VERSIONS = ("2026-07-28",)
"""In these, each request carries its version and the client's capabilities."""
PARSE_ERROR, INVALID_REQUEST, _UNSUPPORTED_VERSION = -32700, -32600, -32022

_VERSION, _CAPABILITIES, _SERVER = (
    f"io.modelcontextprotocol/{name}"
    for name in ("protocolVersion", "clientCapabilities", "serverInfo")
)
_IDENTITY = {"name": "waggle", "version": __version__}
_OFFER = {
    "capabilities": {
        "prompts": {"listChanged": False},
        "resources": {"listChanged": False, "subscribe": False},
        "tools": {"listChanged": False},
    },
    "instructions": INSTRUCTIONS,
}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}
_ROOTS_SECONDS = 3.0
_WORKERS = 40


def is_id(value: object) -> bool:
    return type(value) in (int, str)


class Session:
    """Takes the client's messages from one thread, and calls `send` from many."""

    def __init__(self, methods: Methods, send: Callable[[Json], None]) -> None:
        self._methods, self._send = methods, send
        self._workers = ThreadPoolExecutor(_WORKERS, "waggle-call")
        self._awaited: dict[object, bool] = {}
        """The ids of the calls that are running and not cancelled."""
        self._questions: dict[object, Future[object]] = {}
        self._question_ids = count(1)
        self._capabilities: Json | None = None
        """The client's, once it has sent `initialize`."""

    def refuse(self, request_id: object, error: ProtocolError) -> None:
        data = {} if error.data is None else {"data": error.data}
        fault = {"code": error.code, "message": str(error), **data}
        self._send({"id": request_id if is_id(request_id) else None, "error": fault})

    def receive(self, message: Json) -> None:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as n}}:
                self._awaited.pop(n, None)
            case {"method": str(method)} if method.startswith("notifications/"):
                pass
            case {"id": request_id, "method": _}:
                self._request(request_id, message)
            case {"id": int(number)} if question := self._questions.pop(number, None):
                question.set_result(message.get("result"))

    def _request(self, request_id: object, message: Json) -> None:
        method, params = message["method"], message.get("params")
        is_shaped = isinstance(method, str) and isinstance(params, dict | None)
        if not (is_shaped and is_id(request_id) and message.get("jsonrpc") == "2.0"):
            self.refuse(request_id, ProtocolError(INVALID_REQUEST, "Invalid request"))
            return
        self._awaited[request_id] = True
        if method in SLOW_METHODS:
            self._workers.submit(self._respond, request_id, method, params or {})
        else:
            self._respond(request_id, method, params or {})

    def _respond(self, request_id: object, method: str, params: Json) -> None:
        meta = params.get("_meta")
        is_stateless = method != "initialize" and isinstance(meta, dict) and _VERSION in meta
        try:
            try:
                result = (self._stateless if is_stateless else self._with_handshake)(method, params)
            finally:
                # Before the answer leaves, since a client may then use the id again.
                is_awaited = self._awaited.pop(request_id, False)
            if is_awaited:
                self._send({"id": request_id, "result": result})
        except ProtocolError as error:
            self.refuse(request_id, error)
        except Exception:
            logger.exception("A request failed.")
            self.refuse(request_id, ProtocolError(INTERNAL_ERROR, "Internal server error"))

    def _with_handshake(self, method: str, params: Json) -> Json:
        match method, params:
            case "ping", _:
                return {}
            case "initialize", {"protocolVersion": str(version), "capabilities": dict(given)}:
                self._capabilities = given
                version = version if version in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": version, "serverInfo": _IDENTITY, **_OFFER}
        if method == "initialize" or self._capabilities is None:
            raise ProtocolError(
                INVALID_PARAMS,
                "Begin with initialize, its protocolVersion and capabilities, or give "
                f"{_VERSION} and {_CAPABILITIES} in each request's _meta.",
            )
        has_roots = self._capabilities.get("roots") is not None
        return self._methods.answer(method, params, self._ask_for_roots if has_roots else list)

    def _ask_for_roots(self) -> list[str]:
        number = next(self._question_ids)
        question = self._questions[number] = Future()
        self._send({"id": number, "method": "roots/list"})
        try:
            return _addresses(question.result(_ROOTS_SECONDS))
        except TimeoutError:
            self._questions.pop(number, None)
            return []

    def _stateless(self, method: str, params: Json) -> Json:
        version, capabilities = params["_meta"][_VERSION], params["_meta"].get(_CAPABILITIES)
        if not (isinstance(version, str) and isinstance(capabilities, dict)):
            raise ProtocolError(INVALID_PARAMS, f"_meta needs {_VERSION} and {_CAPABILITIES}.")
        if version not in STATELESS_VERSIONS:
            versions = {"supported": STATELESS_VERSIONS, "requested": version}
            raise ProtocolError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
        has_roots = capabilities.get("roots") is not None
        roots: Roots = partial(_roots_sent_with, params) if has_roots else list
        stamp = {"resultType": "complete", "_meta": {_SERVER: _IDENTITY}}
        caching = {} if method in ("tools/call", "prompts/get") else _NOT_CACHED
        if method == "server/discover":
            return {"supportedVersions": STATELESS_VERSIONS, **_OFFER, **caching, **stamp}
        try:
            return self._methods.answer(method, params, roots) | caching | stamp
        except RootsWantedError:
            wanted = {"roots": {"method": "roots/list"}}
            return stamp | {"resultType": "input_required", "inputRequests": wanted}


def _roots_sent_with(params: Json) -> list[str]:
    if not (given := params.get("inputResponses")):
        raise RootsWantedError
    return _addresses(given.get("roots")) if isinstance(given, dict) else []


def _addresses(answer: object) -> list[str]:
    match answer:
        case {"roots": list(roots)}:
            given = (each.get("uri") for each in roots if isinstance(each, dict))
            return [each for each in given if isinstance(each, str)]
    return []
