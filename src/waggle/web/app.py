"""The workspace as an ASGI application, given a way to tell who is calling."""

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from waggle.web import (
    brief_routes,
    errors,
    file_routes,
    graph_routes,
    page,
    review_routes,
    schemas,
    webmcp_routes,
)
from waggle.web.access import Admit


def workspace_app(admit: Admit, mode: schemas.Mode) -> FastAPI:
    """The page and its data routes. `admit` gives each data request its `Waggle`, or refuses it."""
    app = FastAPI(
        title="Waggle",
        openapi_url=None,
        redirect_slashes=False,
        responses={"default": {"model": schemas.Failure, "description": "A failure"}},
    )
    app.state.admit, app.state.mode = admit, mode
    app.state.instruction_files = brief_routes.InstructionFiles()
    for routes in (graph_routes, brief_routes, review_routes, webmcp_routes, file_routes, page):
        app.include_router(routes.router)
    for kind in errors.EXPECTED:
        app.add_exception_handler(kind, errors.failure_response)
    app.add_middleware(page.StrictHeaders)
    if mode != "local":
        app.add_middleware(GZipMiddleware, compresslevel=5)
    return app
