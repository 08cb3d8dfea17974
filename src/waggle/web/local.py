"""The workspace on a person's own machine: loopback only, behind the token in its link."""

import os
import secrets
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from starlette.middleware.trustedhost import TrustedHostMiddleware

from waggle.engine.api import Waggle
from waggle.model.errors import SettingsError
from waggle.web.access import Access, Refusal, bearer_token
from waggle.web.app import workspace_app

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8686
PERSON = "workspace"


def only_loopback_names(app: FastAPI) -> None:
    """A site that points its own name at 127.0.0.1 still sends that name as the Host."""
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])


def local_app(waggle: Waggle, token: str) -> FastAPI:
    def admit(request: Request) -> Access:
        if not secrets.compare_digest(bearer_token(request).encode(), token.encode()):
            raise Refusal(401, "unauthorized", "Open the link that `waggle-mcp ui` printed.")
        return Access(waggle)

    app = workspace_app(admit, "local")
    only_loopback_names(app)
    return app


def _bound(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port))
    # asyncio skips this for such a socket, and each reply would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port it takes the usual one, so that bookmarks last, or else any that is free."""
    if port is None:
        with suppress(OSError):
            return _bound(host, USUAL_PORT)
    try:
        return _bound(host, port or 0)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise SettingsError(
            f"Cannot listen on {host}:{port or 0}: {cause}. Choose another --port or --host."
        ) from error


def run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
