"""Tenants, keys and audit events. The protocol documents each method."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.stores.admin import EventField
from waggle.stores.neo4j.connection import Connection
from waggle.stores.neo4j.cypher import NO_LIMIT
from waggle.stores.neo4j.grants import Neo4jGrants
from waggle.stores.neo4j.properties import EVENTS, KEYS, TENANTS


class Neo4jAdmin:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.grants = Neo4jGrants(self._column, self._read)

    def _column(self, statement: str, **values: Any) -> list[Any]:
        """Reads from a cluster's leader, since a follower may miss a revocation."""
        with self._connection.session() as session:
            return session.execute_write(lambda tx: tx.run(statement, values).value())

    def _read(self, statement: str, **values: Any) -> list[Any]:
        """The same in one round trip, for what every request asks."""
        return self._connection.retried(lambda session: session.run(statement, values).value())

    def _put(self, label: str, rows: Sequence[Mapping[str, Any]]) -> None:
        statement = f"UNWIND $rows AS row MERGE (n:{label} {{id: row.id}}) SET n = row"
        self._column(statement, rows=rows)

    def tenant_ids(self) -> list[str]:
        statement = (
            "MATCH (n:Tenant) RETURN n.id AS id UNION MATCH (n:Project) RETURN n.tenant AS id"
        )
        return sorted(self._column(statement))

    def tenant(self, tenant_id: str) -> Tenant | None:
        found = self._read("MATCH (n:Tenant {id: $id}) RETURN properties(n)", id=tenant_id)
        return next(map(TENANTS.record, found), None)

    def put_tenant(self, tenant: Tenant) -> None:
        self._put("Tenant", [TENANTS.properties(tenant)])

    def key(self, key_id: str) -> ApiKey | None:
        found = self._read("MATCH (n:ApiKey {id: $id}) RETURN properties(n)", id=key_id)
        return next(map(KEYS.record, found), None)

    def keys(self, tenant_id: str) -> list[ApiKey]:
        found = self._column("MATCH (n:ApiKey {tenant_id: $id}) RETURN properties(n)", id=tenant_id)
        return sorted(map(KEYS.record, found), key=lambda key: key.created_at)

    def put_key(self, key: ApiKey) -> None:
        self._put("ApiKey", [KEYS.properties(key)])

    def put_events(self, events: Sequence[AuditEvent]) -> None:
        rows = [
            EVENTS.properties(event) | {"happened": event.at.timestamp(), "written": written}
            for written, event in enumerate(events, time.time_ns())
        ]
        self._put("AuditEvent", rows)

    def events(
        self,
        tenant_id: str,
        matching: Mapping[EventField, str] | None = None,
        limit: int | None = None,
    ) -> list[AuditEvent]:
        found = self._column(
            "MATCH (n:AuditEvent {tenant_id: $id}) WHERE n.happened IS NOT NULL"
            " AND all(name IN keys($matching) WHERE n[name] = $matching[name])"
            " WITH n ORDER BY n.tenant_id DESC, n.happened DESC, n.written DESC LIMIT $limit"
            " RETURN properties(n)",
            id=tenant_id,
            matching=dict(matching or {}),
            limit=NO_LIMIT if limit is None else limit,
        )
        return list(map(EVENTS.record, found))

    def drop_events(self, tenant_id: str, before: datetime) -> int:
        statement = (
            "MATCH (n:AuditEvent {tenant_id: $id}) WHERE n.happened < $before"
            " DELETE n RETURN count(*)"
        )
        return int(self._column(statement, id=tenant_id, before=before.timestamp())[0])
