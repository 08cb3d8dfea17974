"""Runs one tenant's statements in one transaction."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from neo4j import ManagedTransaction

from waggle.model.batches import batches
from waggle.stores.neo4j.connection import Connection
from waggle.stores.neo4j.properties import Codec, R

ROWS_AT_ONCE = 1000
NO_LIMIT = 2**31 - 1


class Cypher:
    def __init__(
        self,
        tx: ManagedTransaction,
        tenant: str,
        revision: int = 0,
        aside: Connection | None = None,
    ) -> None:
        """A writer gives `aside`, through which it reads what is committed."""
        self._tx, self._tenant, self._aside = tx, tenant, aside
        self.order = count(revision << 32)
        """Rises through all of a tenant's writes. A record keeps its number as `written`."""
        self.has_rewritten = False
        """Whether a record that readers may have seen was changed or removed."""

    def rows(self, statement: str, /, **values: Any) -> list[list[Any]]:
        """Runs a statement, which is given `$tenant`."""
        return self._tx.run(statement, values, tenant=self._tenant).values()

    def column(self, statement: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(statement, **values)]

    def committed(self, statement: str, /, **values: Any) -> list[Any]:
        """Like `column`, but blind to this transaction's own writes."""
        if self._aside is None:
            return self.column(statement, **values)
        with self._aside.session() as session:
            return session.run(statement, values).value()

    def records(self, codec: Codec[R], statement: str, /, **values: Any) -> list[R]:
        return [codec.record(each) for each in self.column(statement, **values)]

    def put(self, statement: str, rows: Iterable[dict[str, Any]], then: str = "") -> None:
        """Writes rows. `statement` merges each `row` as `n`, which keeps its place in the order."""
        for batch in batches(rows):
            numbered = [row | {"written": next(self.order)} for row in batch]
            (replaced,) = self.column(
                f"UNWIND $rows AS row {statement} WITH n, row, n.written AS before"
                " SET n += row SET n.written = coalesce(before, row.written)"
                f" WITH n, row, before {then} RETURN count(before)",
                rows=numbered,
            )
            self.has_rewritten |= replaced > 0
