"""The built page and its files, which need no token, and the headers that fence them in."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waggle.web.errors import Refusal

_BUNDLE = Path(__file__).with_name("bundle")
_PAGES = ("", "context", "inbox", "memories", "proposals", "activity", "graph", "files", "agent")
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

router = APIRouter(include_in_schema=False)


class StrictHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)


def _page() -> FileResponse:
    return FileResponse(_BUNDLE / "index.html", media_type="text/html")


for _name in _PAGES:
    router.add_api_route(f"/{_name}", _page, methods=["GET", "HEAD"])


@router.get("/assets/{name}")
def asset(name: str) -> FileResponse:
    path = next((each for each in _BUNDLE.glob("assets/*") if each.name == name), None)
    if path is None:
        raise Refusal(404, "not_found", "No such file. Reload the page.")
    for_ever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(path, headers=for_ever, media_type=_MEDIA_TYPES.get(path.suffix))


@router.get("/mode")
async def mode(request: Request) -> str:
    """The page needs this before it has a token."""
    return str(request.app.state.mode)
