"""OAuth grants, each kept as one JSON record. The protocol documents each method."""

from collections.abc import Callable, Collection
from typing import Any

from pydantic import TypeAdapter

from waggle.model.team import Grant

_GRANT = TypeAdapter(Grant)


def _row(grant: Grant) -> dict[str, Any]:
    record = _GRANT.dump_json(grant).decode()
    return {"id": grant.id, "key_id": grant.key_id, "revision": grant.revision, "record": record}


class Neo4jGrants:
    def __init__(self, column: Callable[..., list[Any]], read: Callable[..., list[Any]]) -> None:
        """Both run a statement on the leader, `read` in one round trip."""
        self._column, self._read = column, read

    def get(self, grant_id: str) -> Grant | None:
        found = self._read("MATCH (n:Grant {id: $id}) RETURN n.record", id=grant_id)
        return next(map(_GRANT.validate_json, found), None)

    def of_key(self, key_id: str) -> list[Grant]:
        found = self._column("MATCH (n:Grant {key_id: $id}) RETURN n.record", id=key_id)
        return sorted(map(_GRANT.validate_json, found), key=lambda grant: grant.created_at)

    def add(self, grant: Grant) -> None:
        self._column("MERGE (n:Grant {id: $row.id}) ON CREATE SET n = $row", row=_row(grant))

    def advance(self, grant: Grant) -> bool:
        # The first SET takes the node's lock, so that the revision is read after a rival's commit.
        # The record is already ours if the driver runs a committed transaction again.
        statement = (
            "MATCH (n:Grant {id: $row.id}) SET n.lock = true REMOVE n.lock"
            " WITH n WHERE n.revision = $row.revision - 1 OR n.record = $row.record"
            " SET n = $row RETURN n.id"
        )
        return bool(self._column(statement, row=_row(grant)))

    def drop(self, ids: Collection[str]) -> None:
        self._column("MATCH (n:Grant) WHERE n.id IN $ids DELETE n", ids=list(ids))
