"""Tenants, keys and audit events, each kept as one JSON record. The protocol documents them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import Any, TypeAlias

from pydantic import TypeAdapter

from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.stores.admin import EventField
from waggle.stores.sqlite.grants import SqliteGrants

_TENANT = TypeAdapter(Tenant)
_KEY = TypeAdapter(ApiKey)
_EVENT = TypeAdapter(AuditEvent)
RECORDS: Mapping[str, TypeAdapter[Any]] = {
    "tenants": _TENANT,
    "api_keys": _KEY,
    "audit_events": _EVENT,
}
"""What each table's `record` column holds."""


Transact: TypeAlias = Callable[[Callable[[Connection], Any], bool], Any]
"""Runs a function of the connection as one transaction, which writes if the flag is set."""


class SqliteAdmin:
    def __init__(self, transact: Transact) -> None:
        self._transact = transact
        self.grants = SqliteGrants(self._column, self._change)

    def _column(self, statement: str, *values: Any) -> list[str]:
        rows = self._transact(lambda db: db.execute(statement, values).fetchall(), False)
        return [value for (value,) in rows]

    def _change(self, statement: str, *rows: Sequence[Any]) -> int:
        return int(self._transact(lambda db: db.executemany(statement, rows).rowcount, True))

    def tenant_ids(self) -> list[str]:
        return self._column("SELECT id FROM tenants UNION SELECT tenant FROM projects ORDER BY 1")

    def tenant(self, tenant_id: str) -> Tenant | None:
        found = self._column("SELECT record FROM tenants WHERE id = ?", tenant_id)
        return next(map(_TENANT.validate_json, found), None)

    def put_tenant(self, tenant: Tenant) -> None:
        self._change("REPLACE INTO tenants VALUES (?,?)", (tenant.id, _json(_TENANT, tenant)))

    def key(self, key_id: str) -> ApiKey | None:
        found = self._column("SELECT record FROM api_keys WHERE id = ?", key_id)
        return next(map(_KEY.validate_json, found), None)

    def keys(self, tenant_id: str) -> list[ApiKey]:
        found = self._column("SELECT record FROM api_keys WHERE tenant = ?", tenant_id)
        return sorted(map(_KEY.validate_json, found), key=lambda key: key.created_at)

    def put_key(self, key: ApiKey) -> None:
        row = (key.id, key.tenant_id, _json(_KEY, key))
        self._change("REPLACE INTO api_keys VALUES (?,?,?)", row)

    def put_events(self, events: Sequence[AuditEvent]) -> None:
        rows = [(one.id, one.tenant_id, one.at.timestamp(), _json(_EVENT, one)) for one in events]
        self._change("REPLACE INTO audit_events VALUES (?,?,?,?)", *rows)

    def events(
        self,
        tenant_id: str,
        matching: Mapping[EventField, str] | None = None,
        limit: int | None = None,
    ) -> list[AuditEvent]:
        wanted = matching or {}
        found = self._column(
            "SELECT record FROM audit_events WHERE tenant = ?"
            f"{' AND json_extract(record, ?) = ?' * len(wanted)}"
            " ORDER BY at DESC, rowid DESC LIMIT ?",
            tenant_id,
            *(part for name, value in wanted.items() for part in (f"$.{name}", value)),
            -1 if limit is None else limit,
        )
        return list(map(_EVENT.validate_json, found))

    def drop_events(self, tenant_id: str, before: datetime) -> int:
        statement = "DELETE FROM audit_events WHERE tenant = ? AND at < ?"
        return self._change(statement, (tenant_id, before.timestamp()))


def _json(adapter: TypeAdapter[Any], record: object) -> str:
    return adapter.dump_json(record).decode()
