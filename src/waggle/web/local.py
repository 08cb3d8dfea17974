"""The workspace on a person's own machine: loopback only, behind the token in its link."""

import secrets
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from starlette.middleware.trustedhost import TrustedHostMiddleware

from waggle.engine import Waggle
from waggle.model.errors import SettingsError
from waggle.web.access import Access, bearer_token
from waggle.web.app import workspace_app
from waggle.web.errors import Refusal
from waggle.web.sockets import LOOPBACK, listen

USUAL_PORT = 8686
PERSON = "workspace"
_STOP_SECONDS = 5


def only_loopback_names(app: FastAPI) -> None:
    """Refuses any other Host, which a site that points its name at 127.0.0.1 still sends."""
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])


def local_app(waggle: Waggle, token: str) -> FastAPI:
    def admit(request: Request) -> Access:
        if not secrets.compare_digest(bearer_token(request).encode(), token.encode()):
            raise Refusal(401, "unauthorized", "Open the link that `waggle-mcp ui` printed.")
        return Access(waggle)

    app = workspace_app(admit, "local")
    only_loopback_names(app)
    return app


def listen_as_usual(host: str) -> list[socket.socket]:
    """Listens on the usual port, so that bookmarks last, or else on any that is free."""
    with suppress(SettingsError):
        return listen(host, USUAL_PORT)
    return listen(host, 0)


def run(app: FastAPI, listeners: list[socket.socket]) -> None:
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_STOP_SECONDS,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(listeners)
