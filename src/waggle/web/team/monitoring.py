"""Gives every request its log line, its metrics and, if it touched data, its audit event."""

import logging
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waggle.model.records import new_id
from waggle.model.team import AuditEvent
from waggle.model.times import now
from waggle.web.team.background_jobs import BackgroundJobs
from waggle.web.team.request_info import RequestInfo

logger = logging.getLogger(__name__)

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_ROUTINE = ("health", "metrics", "api.revision")


def _outcome(visit: RequestInfo) -> str:
    if visit.status in (401, 403) or visit.error == "insufficient_scope":
        return "denied"
    return "failed" if visit.error or visit.status >= 400 else "success"


def _event(visit: RequestInfo) -> AuditEvent:
    details = {"request_id": visit.id, "ip_address": visit.address, "error": visit.error}
    details["grant_id"] = visit.grant_id
    # Only success shows that it is a memory's id, and not any text that the caller sent.
    memory_id = visit.memory_id if _outcome(visit) == "success" else ""
    return AuditEvent(
        new_id("e"),
        visit.caller.tenant_id,
        now(),
        visit.operation,
        visit.caller.id,
        _outcome(visit),
        "memory" if memory_id else "",
        memory_id,
        {name: value for name, value in details.items() if value},
    )


class Monitoring:
    """Logs and measures requests. No metric has a label for a tenant, project or key."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, upkeep: BackgroundJobs) -> None:
        self._app, self._upkeep = app, upkeep
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "waggle_requests",
            "Requests that have ended.",
            ("operation", "status", "error"),
            registry=registry,
        )
        self._seconds = Histogram(
            "waggle_request_duration_seconds",
            "How long requests took, waiting included.",
            ("operation",),
            registry=registry,
            buckets=_BUCKETS,
        )
        self._open = Gauge("waggle_requests_in_flight", "Running or waiting.", registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        visit = scope["waggle.visit"] = RequestInfo(
            scope["client"][0] if scope.get("client") else ""
        )

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                visit.status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"] = visit.id
                headers.setdefault("Cache-Control", "no-store")
                if scope["scheme"] == "https":
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        started = time.perf_counter()
        try:
            with self._open.track_inprogress():
                await self._app(scope, receive, send_marked)
        finally:
            visit.error = visit.error or scope.get("state", {}).get("error", "")
            self._record(visit, time.perf_counter() - started)

    def _record(self, visit: RequestInfo, seconds: float) -> None:
        self._requests.labels(visit.operation, visit.status, visit.error).inc()
        self._seconds.labels(visit.operation).observe(seconds)
        if visit.audited:
            self._upkeep.note(_event(visit))
        fields = {
            "request_id": visit.id,
            "operation": visit.operation,
            "status": visit.status,
            "error": visit.error,
            "duration_ms": round(seconds * 1000, 1),
            "tenant_id": visit.key.tenant_id if visit.key else "",
            "api_key_id": visit.key.id if visit.key else "",
            "ip_address": visit.address,
        }
        routine = visit.operation in _ROUTINE and visit.status < 400
        logger.log(logging.DEBUG if routine else logging.INFO, "request", extra={"fields": fields})
