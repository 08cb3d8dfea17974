"""The audit log: who did what to a tenant, and when."""

from collections.abc import Mapping
from typing import Any

from waggle.engine.core import inputs
from waggle.model.records import new_id
from waggle.model.team import AuditEvent
from waggle.model.times import now
from waggle.stores.admin import Admin, EventField

EVENTS_LISTED = 100
MOST_EVENTS_LISTED = 10_000


def record(
    admin: Admin, tenant_id: str, event_type: str, actor: str, resource_id: str, **details: Any
) -> AuditEvent:
    """Logs an event. `event_type` starts with the kind of resource: `api_key.created`."""
    kind = event_type.partition(".")[0]
    event = AuditEvent(
        new_id("e"), tenant_id, now(), event_type, actor, "success", kind, resource_id, details
    )
    admin.put_events([event])
    return event


def events(
    admin: Admin, tenant_id: str, matching: Mapping[EventField, str], limit: int = EVENTS_LISTED
) -> list[AuditEvent]:
    """Lists events, the newest first. An empty filter lets everything through."""
    inputs.number(limit, "limit", 1, MOST_EVENTS_LISTED)
    given = {name: inputs.name(value, name).strip() for name, value in matching.items() if value}
    return admin.events(tenant_id, given, limit)
