"""What a team's server keeps beside memories: tenants, their keys and their audit logs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

KeyScope: TypeAlias = Literal[
    "graph:read", "graph:write", "graph:review", "admin:read", "admin:write"
]


@dataclass(frozen=True, slots=True)
class Tenant:
    """Where a retention field is `None`, the server's setting of that name holds."""

    id: str
    name: str
    created_at: datetime
    retention_enabled: bool | None = None
    retention_days: int | None = None
    retention_prune_interval_hours: int | None = None


@dataclass(frozen=True, slots=True)
class ApiKey:
    """The id is unique among all tenants. Only a digest of the key itself is kept."""

    id: str
    tenant_id: str
    name: str
    digest: str = field(repr=False)
    scopes: tuple[KeyScope, ...]
    created_at: datetime
    created_by: str = ""
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    def status_at(self, moment: datetime) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= moment else "active"


@dataclass(frozen=True, slots=True)
class AuditEvent:
    """Who did what, in names, ids and counts: never a memory's text. A retention run is one too."""

    id: str
    tenant_id: str
    at: datetime
    event_type: str
    actor_id: str
    status: str = "success"
    resource_type: str = ""
    resource_id: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Anything that JSON can hold."""


@dataclass(frozen=True, slots=True)
class RetentionPolicy:
    """A tenant's own choices, completed from the server's settings."""

    tenant_id: str
    enabled: bool
    retention_days: int
    prune_interval_hours: int
    last_pruned_at: datetime | None
    next_due_at: datetime | None
