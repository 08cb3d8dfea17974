"""Who may call a data route. This runs before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from waggle.engine.api import Waggle

BODY_BYTES = 8 * 2**20
FILE_BYTES = 256 * 2**20


class Refusal(HTTPException):
    """An answer that is not a success. `message` names the cause and the mend."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, message, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        self.code = code


@dataclass(frozen=True, slots=True)
class Access:
    """What one request may use. The `actor` of `waggle` is named in the activity log."""

    waggle: Waggle
    can_write: bool = True
    why_not: str = "This key may only read. Use a key with the graph:write scope."
    body_bytes: int = BODY_BYTES
    file_bytes: int = FILE_BYTES
    """The largest `.abhi` upload. With 0 there is no import."""


Admit: TypeAlias = Callable[[Request], Access]
"""Raises `Refusal(401, …)` for a request without a valid token. It runs in a worker thread."""


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def require_same_origin(request: Request) -> None:
    """The scheme is left out, since a proxy in front may end TLS."""
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        raise Refusal(403, "foreign_origin", "Another site may not use this workspace.")


def _limited(request: Request, most: int) -> Request:
    refusal = Refusal(
        413, "payload_too_large", f"The request is over {most // 1024:,} KiB. Send less at once."
    )
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise refusal
        return message

    return Request(request.scope, receive)


class GuardedRoute(APIRoute):
    """Every data route is one of these, so none can be added without the checks."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            require_same_origin(request)
            access: Access = await run_in_threadpool(request.app.state.admit, request)
            if "write" in self.tags and not access.can_write:
                raise Refusal(403, "read_only", access.why_not)
            if "upload" in self.tags and not access.file_bytes:
                raise Refusal(403, "no_uploads", "This server takes no files. Load it privately.")
            request.state.access = access
            most = access.file_bytes if "upload" in self.tags else access.body_bytes
            return await handle(_limited(request, most))

        return guarded


async def _access(request: Request) -> Access:
    access: Access = request.state.access
    return access


async def _waggle(request: Request) -> Waggle:
    return (await _access(request)).waggle


Granted: TypeAlias = Annotated[Access, Depends(_access)]
Caller: TypeAlias = Annotated[Waggle, Depends(_waggle)]
