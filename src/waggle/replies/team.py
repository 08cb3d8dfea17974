"""Tenants, keys, retention and audit events as JSON, for the commands and the HTTP routes."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from waggle.model.team import ApiKey, AuditEvent, Grant, RetentionPolicy, Tenant
from waggle.model.times import now


def _json(**fields: Any) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in fields.items()
    }


def tenant_json(tenant: Tenant) -> dict[str, Any]:
    return _json(tenant_id=tenant.id, name=tenant.name, created_at=tenant.created_at)


def key_json(key: ApiKey, last_used_at: datetime | None = None) -> dict[str, Any]:
    return _json(
        api_key_id=key.id,
        tenant_id=key.tenant_id,
        name=key.name,
        status=key.status_at(now()),
        scopes=list(key.scopes),
        created_at=key.created_at,
        created_by=key.created_by,
        expires_at=key.expires_at,
        revoked_at=key.revoked_at,
        last_used_at=last_used_at,
    )


def policy_json(policy: RetentionPolicy) -> dict[str, Any]:
    return _json(**asdict(policy))


def run_json(run: AuditEvent) -> dict[str, Any]:
    status = "completed" if run.status == "success" else run.status
    return _json(
        run_id=run.id, tenant_id=run.tenant_id, status=status, completed_at=run.at, **run.details
    )


def grant_json(grant: Grant, key: ApiKey) -> dict[str, Any]:
    return _json(
        grant_id=grant.id,
        api_key_id=key.id,
        name=key.name,
        client_name=grant.request.client_name,
        redirect_host=grant.request.host,
        scopes=list(grant.request.scopes),
        created_at=grant.created_at,
        renewed_at=grant.renewed_at,
        expires_at=grant.expires_at,
    )


def event_json(event: AuditEvent) -> dict[str, Any]:
    return _json(
        event_id=event.id,
        tenant_id=event.tenant_id,
        created_at=event.at,
        event_type=event.event_type,
        actor_id=event.actor_id,
        status=event.status,
        resource_type=event.resource_type,
        resource_id=event.resource_id,
        metadata=dict(event.details),
    )
