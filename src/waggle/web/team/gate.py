"""What a request passes before any route sees it: host, origin, key, rate, room and time."""

import asyncio
from collections.abc import Collection
from fnmatch import fnmatchcase
from ipaddress import ip_address

from anyio import to_thread
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waggle.engine.tenancy import key_for
from waggle.model.errors import StoreError
from waggle.model.times import now
from waggle.settings import Settings
from waggle.web.access import Refusal, bearer_token
from waggle.web.team.rates import Rates
from waggle.web.team.tenants import Tenants, discreetly
from waggle.web.team.visit import refusal_response, try_later, visit_of

POLL_PATH = "/api/revision"
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_WAITING_PER_PLACE = 8
_WAIT_SECONDS = 10


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_name(authority: str) -> str:
    """Without a scheme or port, which people often add in the setting."""
    host = authority.lower().rpartition("://")[2].rstrip("/")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def allowed_origins(settings: Settings) -> list[str]:
    return [each.lower().rstrip("/") for each in settings.allowed_origins]


def _allowed_hosts(settings: Settings) -> Collection[str]:
    if settings.allowed_hosts or is_loopback(settings.http_host):
        return {*map(_host_name, settings.allowed_hosts), *_LOOPBACK_NAMES, settings.http_host}
    return ["*"]


def _needs_key(request: Request) -> bool:
    path: str = request.scope["path"]
    if path == "/metrics":
        proxied = "x-forwarded-for" in request.headers or "forwarded" in request.headers
        return proxied or not is_loopback(visit_of(request.scope).address)
    return path == "/mcp" or path.startswith("/api/")


class Gate:
    def __init__(self, app: ASGIApp, tenants: Tenants, rates: Rates) -> None:
        self._app, self._tenants, self._rates = app, tenants, rates
        self._settings = settings = tenants.settings
        self._hosts, self._origins = _allowed_hosts(settings), allowed_origins(settings)
        self._places = asyncio.Semaphore(settings.max_concurrent_requests)
        self._inside = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        try:
            # Probes come by address, and learn nothing.
            if not scope["path"].startswith("/health/"):
                self._check_names(request)
            await (self._in_time if _needs_key(request) else self._app)(scope, receive, send)
        except Refusal as refusal:
            await refusal_response(scope, refusal)(scope, receive, send)

    def _check_names(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not any(fnmatchcase(_host_name(host), each) for each in self._hosts):
            raise Refusal(
                421, "unknown_host", "This server has another name. See WAGGLE_ALLOWED_HOSTS."
            )
        allowed = (f"http://{host}", f"https://{host}", *self._origins)
        if origin is not None and origin.lower() not in allowed:
            raise Refusal(
                403, "foreign_origin", "That site may not call here. See WAGGLE_ALLOWED_ORIGINS."
            )

    async def _in_time(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A thread cannot be stopped, so late work keeps its place while its caller is let go."""
        started = late = False

        async def send_unless_late(message: Message) -> None:
            nonlocal started
            if not late:
                started = True
                await send(message)

        seconds = self._settings.request_timeout_seconds
        work = asyncio.create_task(self._admit(scope, receive, send_unless_late))
        await asyncio.wait([work], timeout=seconds)
        if not (work.done() or started):
            late = True
            message = (
                f"No answer within {seconds} s. A write may still finish, and repeating it is "
                "safe. Try again, or send less at once."
            )
            refusal = try_later(503, "timeout", message, 5)
            await refusal_response(scope, refusal)(scope, receive, send)
            await asyncio.gather(work, return_exceptions=True)
        else:
            await work

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        busy = try_later(503, "server_busy", "The server is full. Try again in a moment.", 1)
        if self._inside >= self._settings.max_concurrent_requests * (1 + _WAITING_PER_PLACE):
            raise busy
        self._inside += 1
        try:
            await to_thread.run_sync(self._identify, Request(scope))
            try:
                async with asyncio.timeout(
                    min(_WAIT_SECONDS, self._settings.request_timeout_seconds / 2)
                ):
                    await self._places.acquire()
            except TimeoutError:
                raise busy from None
            try:
                await self._app(scope, receive, send)
            finally:
                self._places.release()
        finally:
            self._inside -= 1

    def _identify(self, request: Request) -> None:
        visit = visit_of(request.scope)
        secret = request.headers.get("x-api-key", "").strip() or bearer_token(request)
        try:
            with discreetly():
                visit.key = key_for(self._tenants.store.admin, secret)
        except StoreError as error:
            raise try_later(503, error.code, str(error), 2) from None
        status = visit.key.status_at(now()) if visit.key else "not known here"
        if status == "active":
            (self._rates.poll if request.scope["path"] == POLL_PATH else self._rates.request)(visit)
            return
        self._rates.failure(visit)
        visit.operation, visit.audited = "api_key.refused", visit.key is not None
        raise Refusal(
            401,
            "unauthorized",
            f"This key is {status}. Ask whoever runs the server for a new one."
            if secret
            else "Send an API key, as X-API-Key or as a bearer token.",
        )
