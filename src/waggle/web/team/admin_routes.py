"""Retention, OAuth grants and the audit log of the caller's own tenant."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from waggle.engine import Admin, EventField, audit, grants, retention
from waggle.replies import team
from waggle.web.access import Caller, GuardedRoute
from waggle.web.team.request_info import visit_of
from waggle.web.team.tenants import hiding_store_errors


async def _discreet() -> AsyncIterator[None]:
    with hiding_store_errors():
        yield


router = APIRouter(
    prefix="/api/admin",
    route_class=GuardedRoute,
    tags=["admin"],
    dependencies=[Depends(_discreet)],
)


class PolicyChange(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    enabled: bool | None = None
    retention_days: int | None = None
    prune_interval_hours: int | None = None


class Pruning(BaseModel):
    # A misspelt dry_run must not erase anything.
    model_config = ConfigDict(extra="forbid")
    dry_run: bool = False
    batch_size: int = retention.BATCH


def _admin(request: Request) -> Admin:
    admin: Admin = request.app.state.admin
    return admin


@router.get("/retention")
def retention_status(waggle: Caller, request: Request) -> dict[str, Any]:
    return team.policy_json(retention.policy(_admin(request), waggle.settings, waggle.tenant))


@router.put("/retention", tags=["write"])
def set_retention(waggle: Caller, request: Request, change: PolicyChange) -> dict[str, Any]:
    retention.set_policy(
        _admin(request),
        waggle.tenant,
        visit_of(request.scope).caller.id,
        change.enabled,
        change.retention_days,
        change.prune_interval_hours,
    )
    return retention_status(waggle, request)


@router.post("/retention/prune", tags=["write"])
def prune_retention(
    waggle: Caller,
    request: Request,
    query: Annotated[Pruning, Query()],
    body: Pruning | None = None,
) -> dict[str, Any]:
    run = retention.prune(
        waggle,
        _admin(request),
        visit_of(request.scope).caller.id,
        dry_run=query.dry_run or (body or query).dry_run,
        batch_size=(body or query).batch_size,
    )
    return team.run_json(run)


@router.get("/retention/runs")
def list_retention_runs(waggle: Caller, request: Request, limit: int = 20) -> list[dict[str, Any]]:
    runs = retention.runs(_admin(request), waggle.tenant, limit)
    return [team.run_json(each) for each in runs]


@router.get("/grants")
def list_grants(waggle: Caller, request: Request) -> list[dict[str, Any]]:
    return [team.grant_json(*each) for each in grants.of_tenant(_admin(request), waggle.tenant)]


@router.delete("/grants/{grant_id}", tags=["write"])
def revoke_grant(waggle: Caller, request: Request, grant_id: str) -> dict[str, Any]:
    actor = visit_of(request.scope).caller.id
    grant = grants.revoke(_admin(request), grant_id, actor, waggle.tenant)
    return {"grant_id": grant.id, "status": "revoked"}


@router.get("/audit-events")
def list_audit_events(
    waggle: Caller,
    request: Request,
    limit: int = audit.EVENTS_LISTED,
    type: str = "",
    actor_id: str = "",
    resource_id: str = "",
    resource_type: str = "",
    status: str = "",
) -> list[dict[str, Any]]:
    matching: dict[EventField, str] = {
        "event_type": type,
        "actor_id": actor_id,
        "resource_id": resource_id,
        "resource_type": resource_type,
        "status": status,
    }
    request.app.state.upkeep.save_events()
    events = audit.events(_admin(request), waggle.tenant, matching, limit)
    return [team.event_json(each) for each in events]
