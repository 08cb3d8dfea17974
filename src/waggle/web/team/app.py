"""Puts the team's server together as one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import cast

from anyio import to_thread
from fastapi import FastAPI
from prometheus_client import CollectorRegistry
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from waggle.mcp.server import offered_tools
from waggle.model.errors import ForbiddenError
from waggle.model.team import KeyScope
from waggle.web.access import Access, Admit
from waggle.web.app import workspace_app
from waggle.web.errors import Refusal
from waggle.web.team import admin_routes, laptop_routes, project_routes
from waggle.web.team.background_jobs import BackgroundJobs
from waggle.web.team.gate import POLL_PATH, Gate, allowed_origins
from waggle.web.team.health import Health
from waggle.web.team.mcp_route import McpRoute
from waggle.web.team.monitoring import Monitoring
from waggle.web.team.oauth.issuer import Issuer
from waggle.web.team.oauth.routes import oauth_routes
from waggle.web.team.parts import Parts
from waggle.web.team.rate_limits import RateLimits
from waggle.web.team.request_info import visit_of
from waggle.web.team.tenants import Tenants

UPLOAD_BYTES = 32 * 2**20
_SPARE_THREADS = 40
_MEMORY_PATHS = tuple(f"/api/graph/{name}" for name in ("nodes", "restore", "confirm"))


def _admit(tenants: Tenants, rates: RateLimits, request: Request) -> Access:
    """Checks that the key has the scope that the route's tags ask for."""
    visit, route = visit_of(request.scope), request.scope["route"]
    visit.operation, visit.audited = f"api.{route.name}", request.scope["path"] != POLL_PATH
    area, writes = "admin" if "admin" in route.tags else "graph", "write" in route.tags
    try:
        visit.require(cast(KeyScope, f"{area}:{'write' if writes else 'read'}"))
    except ForbiddenError as error:
        raise Refusal(403, error.code, str(error)) from None
    if request.scope["path"] in _MEMORY_PATHS:
        visit.memory_id = request.query_params.get("id", "")
    if writes:
        rates.write(visit)
    most, query = tenants.settings.max_payload_bytes, request.query_params
    waggle = tenants.for_visit(visit, query)
    # Pruning and merging projects are for admin:write alone to allow.
    waggle.may_review |= area == "admin"
    return Access(
        waggle,
        can_write=f"{area}:write" in visit.caller.scopes,
        body_bytes=most,
        file_bytes=max(most, UPLOAD_BYTES),
        audit_memory=partial(setattr, visit, "memory_id"),
    )


def team_routes(admit: Admit) -> FastAPI:
    """Every route but `/mcp`, the health routes and the metrics."""
    app = workspace_app(admit, "team")
    app.state.parts = Parts()
    for routes in (admin_routes, laptop_routes, project_routes):
        app.include_router(routes.router)
    return app


def team_app(tenants: Tenants) -> ASGIApp:
    """Builds the application, which closes `tenants` when it stops."""
    settings = tenants.settings
    rates, upkeep, registry = RateLimits(settings), BackgroundJobs(tenants), CollectorRegistry()
    mcp = McpRoute(tenants, rates, offered_tools(settings.tools, files=False))
    workspace = team_routes(partial(_admit, tenants, rates))
    workspace.state.admin, workspace.state.upkeep = tenants.store.admin, upkeep

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        threads = to_thread.current_default_thread_limiter()
        threads.total_tokens = settings.max_concurrent_requests + _SPARE_THREADS
        tenants.models.get(patience=0)
        upkeep.start()
        async with mcp.manager.run():
            yield
        await to_thread.run_sync(upkeep.stop)
        await to_thread.run_sync(tenants.close)

    table = [Route("/mcp", mcp), *Health(tenants, registry).routes()]
    issuer = Issuer.of(settings.public_url) if settings.public_url else None
    table += oauth_routes(issuer, tenants, rates) if issuer else []
    router = Router(table, redirect_slashes=False, default=workspace, lifespan=lifespan)
    app: ASGIApp = Gate(router, tenants, rates, issuer)
    if origins := allowed_origins(settings):
        app = CORSMiddleware(
            app,
            origins,
            allow_methods=["GET", "POST"] if issuer else ["POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "WWW-Authenticate"],
        )
    return Monitoring(app, registry, upkeep)
