"""What a team's server needs from a database beside memories. `Database.admin` provides it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal, Protocol, TypeAlias

from waggle.model.team import ApiKey, AuditEvent, Grant, Tenant

EventField: TypeAlias = Literal["event_type", "actor_id", "status", "resource_type", "resource_id"]


class Grants(Protocol):
    """OAuth grants, with the same promises as `Admin`."""

    def get(self, grant_id: str) -> Grant | None: ...

    def of_key(self, key_id: str) -> list[Grant]:
        """The oldest first."""

    def add(self, grant: Grant) -> None: ...

    def advance(self, grant: Grant) -> bool:
        """Stores it only over the revision before its own. Of racing calls, one returns true."""

    def drop(self, ids: Collection[str]) -> None: ...


class Admin(Protocol):
    """Each call is one transaction, durable on return. `put` inserts or replaces by id.

    Reads see every write that has returned, on any server: a revoked key must fail at once.
    """

    @property
    def grants(self) -> Grants: ...

    def tenant_ids(self) -> list[str]:
        """Every tenant that has a record here or a project, sorted."""

    def tenant(self, tenant_id: str) -> Tenant | None: ...

    def put_tenant(self, tenant: Tenant) -> None: ...

    def key(self, key_id: str) -> ApiKey | None: ...

    def keys(self, tenant_id: str) -> list[ApiKey]:
        """The oldest first."""

    def put_key(self, key: ApiKey) -> None: ...

    def put_events(self, events: Sequence[AuditEvent]) -> None: ...

    def events(
        self,
        tenant_id: str,
        matching: Mapping[EventField, str] | None = None,
        limit: int | None = None,
    ) -> list[AuditEvent]:
        """Those whose fields equal all of `matching`, the newest first."""

    def drop_events(self, tenant_id: str, before: datetime) -> int:
        """Returns how many there were."""
