"""What an orchestrator and Prometheus ask."""

import asyncio
from contextlib import suppress

from anyio import to_thread
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from waggle.model.errors import StoreError
from waggle.web.errors import Refusal
from waggle.web.team.request_info import refusal_response, visit_of
from waggle.web.team.tenants import Tenants, hiding_store_errors

_PROBE_SECONDS = 3


class Health:
    def __init__(self, tenants: Tenants, registry: CollectorRegistry) -> None:
        self._tenants, self._registry = tenants, registry
        self._probe: asyncio.Task[bool] | None = None

    def routes(self) -> list[Route]:
        return [
            Route("/health/live", self._live),
            Route("/health/ready", self._ready),
            Route("/metrics", self._metrics),
        ]

    async def _live(self, request: Request) -> Response:
        visit_of(request.scope).operation = "health"
        return JSONResponse({"status": "live"})

    def _store_answers(self) -> bool:
        with suppress(StoreError), hiding_store_errors():
            self._tenants.store.admin.tenant("")
            return True
        return False

    async def _ready(self, request: Request) -> Response:
        visit_of(request.scope).operation = "health"
        # Callers share one probe, since this route has no key and no rate limit.
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(to_thread.run_sync(self._store_answers))
        probe, models = self._probe, self._tenants.models
        await asyncio.wait([probe], timeout=_PROBE_SECONDS)
        store = "ready" if probe.done() and probe.result() else "unavailable"
        model = "ready" if models.get(0) else "unavailable" if models.failure else "loading"
        # Without the model, search goes on with keywords.
        enough = {"strict": ["ready"], "normal": ["ready", "unavailable"], "fast": [model]}
        ready = store == "ready" and model in enough[self._tenants.settings.startup_mode]
        report = {"status": "ready" if ready else "not_ready", "store": store, "model": model}
        return JSONResponse(report, 200 if ready else 503)

    async def _metrics(self, request: Request) -> Response:
        """Serves the metrics to the operator's key only, since they cover every tenant."""
        visit = visit_of(request.scope)
        visit.operation, key = "metrics", visit.key
        operator = self._tenants.settings.default_tenant_id
        if key and not (key.tenant_id == operator and "admin:read" in key.scopes):
            message = "Metrics need an admin:read key of the tenant in WAGGLE_DEFAULT_TENANT_ID."
            return refusal_response(request.scope, Refusal(403, "insufficient_scope", message))
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
