"""The workspace as an ASGI application, given a way to tell who is calling."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware

from waggle.model import errors
from waggle.web import file_routes, graph_routes, webmcp_routes
from waggle.web.access import Admit
from waggle.web.schemas import Mode

BUNDLE = Path(__file__).with_name("bundle")
PAGES = ("", "context", "memories", "proposals", "activity", "graph", "files", "agent")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Named here, because the Windows registry may call a script plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = (
    (errors.TooLargeError, 413),
    (errors.NotFoundError, 404),
    (errors.StateError, 409),
    (errors.StoreError | errors.ModelUnavailableError, 503),
)


def _failure(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, code, message = error.status_code, getattr(error, "code", "error"), error.detail
        headers = error.headers
    elif isinstance(error, RequestValidationError):
        status, code = 400, errors.InvalidInputError.code
        first = error.errors()[0]
        message = f"{'.'.join(map(str, first['loc'][1:])) or 'The request'}: {first['msg']}."
    else:
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)
        code, message = getattr(error, "code", "error"), str(error)
    # A message may repeat a name that is not valid Unicode.
    message = message.encode(errors="replace").decode()
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)


async def _with_headers(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await call_next(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _page() -> FileResponse:
    return FileResponse(BUNDLE / "index.html", media_type="text/html")


def _asset(name: str) -> FileResponse:
    path = next((each for each in BUNDLE.glob("assets/*") if each.name == name), None)
    if path is None:
        raise HTTPException(404, "No such file. Reload the page.")
    for_ever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(path, headers=for_ever, media_type=_MEDIA_TYPES.get(path.suffix))


def workspace_app(admit: Admit, mode: Mode) -> FastAPI:
    """The page and its data routes. Another server mounts it at "/", after its own routes.

    `admit` turns each data request into the `Waggle` that it may use, or refuses it.
    """
    app = FastAPI(title="Waggle workspace", openapi_url=None)
    app.state.admit, app.state.mode = admit, mode
    for routes in (graph_routes, webmcp_routes, file_routes):
        app.include_router(routes.router)
    for page in PAGES:
        app.add_api_route(f"/{page}", _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.add_api_route("/assets/{name}", _asset, include_in_schema=False)
    # The page needs this before it has a token.
    app.add_api_route("/mode", lambda: mode, include_in_schema=False)
    for kind in (errors.WaggleError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _failure)
    app.middleware("http")(_with_headers)
    if mode != "local":
        app.add_middleware(GZipMiddleware, compresslevel=5)
    return app
