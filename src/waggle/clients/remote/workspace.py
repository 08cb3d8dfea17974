"""Serves the team's workspace on loopback, and adds the saved key so that no browser holds it."""

import secrets
from urllib.error import HTTPError
from urllib.request import Request as Outgoing

from fastapi import FastAPI, Request, Response
from starlette.concurrency import run_in_threadpool

from waggle.clients.remote.server import TeamServer
from waggle.engine import KEY_FORM
from waggle.web import errors, page
from waggle.web.access import FILE_BYTES, bearer_token, require_same_origin
from waggle.web.bodies import read_body
from waggle.web.local import only_loopback_names

_PASSED_ON = ("content-type", "time-zone", "x-passphrase")


def _passed_on(server: TeamServer, request: Outgoing) -> Response:
    try:
        reply = server.open(request)
    except HTTPError as error:
        with error:
            return Response(error.read(), error.code, media_type="application/json")
    with reply:
        is_file = reply.headers.get_content_type() == "application/octet-stream"
        kind = "application/octet-stream" if is_file else "application/json"
        return Response(reply.read(), reply.status, media_type=kind)


def relay_app(server: TeamServer, token: str) -> FastAPI:
    """The link's `token` stands for the saved key. A key that a person types goes on as it is."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.mode = "local"

    @app.api_route("/api/{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
    async def relay(request: Request) -> Response:
        require_same_origin(request)
        key = bearer_token(request)
        if secrets.compare_digest(key.encode(), token.encode()):
            key = server.settings.api_key
        elif not KEY_FORM.fullmatch(key):
            raise errors.Refusal(401, "unauthorized", "Open the link that `waggle-mcp ui` printed.")
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        path, query = (request.scope[each].decode() for each in ("raw_path", "query_string"))
        if path == "/api/session" and not query:
            query = server.query()
        body = await read_body(request, FILE_BYTES)
        outgoing = Outgoing(
            f"{server.url}{path}?{query}",
            body or None,
            headers | {"Authorization": f"Bearer {key}"},
            method=request.method,
        )
        return await run_in_threadpool(_passed_on, server, outgoing)

    app.include_router(page.router)
    for kind in errors.EXPECTED:
        app.add_exception_handler(kind, errors.failure_response)
    app.add_middleware(page.StrictHeaders)
    only_loopback_names(app)
    return app
