"""OAuth grants, each kept as one JSON record. The protocol documents each method."""

from collections.abc import Callable, Collection

from pydantic import TypeAdapter

from waggle.model.team import Grant

_GRANT = TypeAdapter(Grant)


class SqliteGrants:
    def __init__(self, column: Callable[..., list[str]], change: Callable[..., int]) -> None:
        self._column, self._change = column, change

    def get(self, grant_id: str) -> Grant | None:
        found = self._column("SELECT record FROM grants WHERE id = ?", grant_id)
        return next(map(_GRANT.validate_json, found), None)

    def of_key(self, key_id: str) -> list[Grant]:
        found = self._column("SELECT record FROM grants WHERE key_id = ?", key_id)
        return sorted(map(_GRANT.validate_json, found), key=lambda grant: grant.created_at)

    def add(self, grant: Grant) -> None:
        row = (grant.id, grant.key_id, _GRANT.dump_json(grant).decode())
        self._change("INSERT INTO grants VALUES (?,?,?)", row)

    def advance(self, grant: Grant) -> bool:
        statement = (
            "UPDATE grants SET record = ? WHERE id = ? AND json_extract(record, '$.revision') = ?"
        )
        row = (_GRANT.dump_json(grant).decode(), grant.id, grant.revision - 1)
        return self._change(statement, row) == 1

    def drop(self, ids: Collection[str]) -> None:
        self._change("DELETE FROM grants WHERE id = ?", *([each] for each in ids))
