"""Who may call a data route. This runs before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from waggle.engine import Waggle
from waggle.web.bodies import read_body, replayed
from waggle.web.errors import Refusal

BODY_BYTES = 8 * 2**20
FILE_BYTES = 256 * 2**20


@dataclass(frozen=True, slots=True)
class Access:
    """What one request may use. The `actor` of `waggle` is named in the activity log."""

    waggle: Waggle
    can_write: bool = True
    why_not: str = "This workspace may only be read."
    body_bytes: int = BODY_BYTES
    file_bytes: int = FILE_BYTES
    """The largest `.abhi` upload. With 0 there is no import."""
    audit_memory: Callable[[str], None] = lambda _: None
    """Names the memory of a request whose address does not, for a team's audit log."""


Admit: TypeAlias = Callable[[Request], Access]
"""Raises `Refusal(401, …)` for a request without a valid token. It runs in a worker thread."""


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def require_same_origin(request: Request) -> None:
    """Refuses another site's request. It ignores the scheme, since a proxy may end TLS."""
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        raise Refusal(403, "foreign_origin", "Another site may not use this workspace.")


class GuardedRoute(APIRoute):
    """Checks the origin, the caller and the body's size. Every data route is one of these."""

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
            body = await read_body(request, most)
            return await handle(Request(request.scope, replayed(body, request.receive)))

        return guarded


async def _access(request: Request) -> Access:
    access: Access = request.state.access
    return access


async def _waggle(request: Request) -> Waggle:
    return (await _access(request)).waggle


Granted: TypeAlias = Annotated[Access, Depends(_access)]
Caller: TypeAlias = Annotated[Waggle, Depends(_waggle)]
