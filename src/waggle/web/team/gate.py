"""What a request passes before any route sees it: host, origin, key, rate, size, room, time."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from ipaddress import ip_address

from anyio import to_thread
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waggle.engine import grants, key_for
from waggle.model.errors import StoreError
from waggle.model.times import PERSONS_ZONE, now
from waggle.model.zones import ZONE_HEADER, zone_named
from waggle.settings import Settings
from waggle.web.access import bearer_token
from waggle.web.bodies import read_body, replayed
from waggle.web.errors import Refusal, refusal_for
from waggle.web.team.oauth.issuer import Issuer
from waggle.web.team.rate_limits import RateLimits
from waggle.web.team.request_info import refusal_response, visit_of
from waggle.web.team.tenants import Tenants, hiding_store_errors

POLL_PATH = "/api/revision"
_UPLOAD_PATH = "/api/graph/import"
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
WAITING_PER_PLACE = 8
WAIT_SECONDS = 10


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_name(authority: str) -> str:
    """Strips a scheme or port, which people often add in the setting."""
    host = authority.lower().rpartition("://")[2].rstrip("/")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def allowed_origins(settings: Settings) -> list[str]:
    return [each.lower().rstrip("/") for each in settings.allowed_origins]


def _allowed_hosts(settings: Settings) -> Collection[str]:
    if settings.allowed_hosts or is_loopback(settings.http_host):
        named = filter(None, (*settings.allowed_hosts, settings.public_url))
        return {*map(_host_name, named), *_LOOPBACK_NAMES, settings.http_host}
    return ["*"]


def _needs_key(request: Request) -> bool:
    path: str = request.scope["path"]
    if path == "/metrics":
        proxied = "x-forwarded-for" in request.headers or "forwarded" in request.headers
        names = (visit_of(request.scope).address, _host_name(request.headers.get("host", "")))
        return proxied or not all(map(is_loopback, names))
    return path == "/mcp" or path.startswith("/api/")


def _busy() -> Refusal:
    return Refusal(503, "server_busy", "The server is full. Try again in a moment.", retry_after=1)


class Gate:
    def __init__(
        self, app: ASGIApp, tenants: Tenants, rates: RateLimits, issuer: Issuer | None
    ) -> None:
        self._app, self._tenants, self._rates, self._issuer = app, tenants, rates, issuer
        self._settings = settings = tenants.settings
        self._hosts, self._origins = _allowed_hosts(settings), allowed_origins(settings)
        self._places = asyncio.Semaphore(settings.max_concurrent_requests)
        self._inside = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        PERSONS_ZONE.set(zone_named(request.headers.get(ZONE_HEADER, "")))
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
        """Runs a request, and lets its caller go at the timeout. Late work keeps its place."""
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
            refusal = Refusal(503, "timeout", message, retry_after=5)
            await refusal_response(scope, refusal)(scope, receive, send)
            await asyncio.gather(work, return_exceptions=True)
        else:
            await work

    @contextmanager
    def _room(self) -> Iterator[None]:
        if self._inside >= self._settings.max_concurrent_requests * (1 + WAITING_PER_PLACE):
            raise _busy()
        self._inside += 1
        try:
            yield
        finally:
            self._inside -= 1

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, settings = Request(scope, receive), self._settings
        with self._room():
            await to_thread.run_sync(self._identify, request)
        # A slow sender holds no place. Only a file is too large to keep while it waits for one.
        if scope["path"] != _UPLOAD_PATH:
            receive = replayed(await read_body(request, settings.max_payload_bytes), receive)
        with self._room():
            try:
                async with asyncio.timeout(min(WAIT_SECONDS, settings.request_timeout_seconds / 2)):
                    await self._places.acquire()
            except TimeoutError:
                raise _busy() from None
            try:
                await self._app(scope, receive, send)
            finally:
                self._places.release()

    def _identify(self, request: Request) -> None:
        visit = visit_of(request.scope)
        secret = request.headers.get("x-api-key", "").strip() or bearer_token(request)
        # A token is for /mcp alone.
        issuer = self._issuer if request.scope["path"] == "/mcp" else None
        admin = self._tenants.store.admin
        try:
            with hiding_store_errors():
                visit.key = key_for(admin, secret)
                if issuer and (found := grants.caller_for(admin, secret, issuer.resource)):
                    visit.grant_id, visit.key = found[0].id, found[1]
        except StoreError as error:
            raise refusal_for(error) from None
        status = visit.key.status_at(now()) if visit.key else "not known here"
        if status == "active":
            (self._rates.poll if request.scope["path"] == POLL_PATH else self._rates.request)(visit)
            return
        # An OAuth client starts with no token, and shares its address with many others.
        if secret or not issuer:
            self._rates.failure(visit)
        visit.operation, visit.audited = "api_key.refused", visit.key is not None
        message = f"This key is {status}. Ask whoever runs the server for a new one."
        if not secret:
            message = "Send an API key, as X-API-Key or as a bearer token."
        elif issuer and not visit.key:
            message = "This key or token is not known here, or no longer. Sign in again."
        refusal = Refusal(401, "unauthorized", message)
        if issuer:
            refusal.headers = {"WWW-Authenticate": issuer.challenge(had_token=bool(secret))}
        raise refusal
