"""What a team's server keeps beside memories: tenants, keys, grants and audit logs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias
from urllib.parse import urlsplit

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
class GrantRequest:
    """What an OAuth client asked for, as far as a person agreed."""

    client_id: str
    client_name: str
    redirect_uri: str
    named_redirect_uri: bool
    """Whether the request gave it, so that the request for a token must too."""
    code_challenge: str
    resource: str
    scopes: tuple[str, ...]

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).netloc


@dataclass(frozen=True, slots=True)
class Grant:
    """An OAuth client's access through a key. It has digests of its code and latest tokens."""

    id: str
    tenant_id: str
    key_id: str
    request: GrantRequest
    created_at: datetime
    expires_at: datetime
    code_digest: str = field(repr=False)
    access_digest: str = field(default="", repr=False)
    refresh_digest: str = field(default="", repr=False)
    family_digest: str = field(default="", repr=False)
    access_scopes: tuple[str, ...] = ()
    renewed_at: datetime | None = None
    revoked_at: datetime | None = None
    revision: int = 0

    def is_live_at(self, moment: datetime) -> bool:
        return self.revoked_at is None and moment < self.expires_at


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
