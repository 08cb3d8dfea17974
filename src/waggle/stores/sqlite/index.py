"""The search index of a transaction. The protocol documents each method.

FTS5 holds the posting lists. Each term carries its shelf's number, so a search reads one project's
lists only, and BM25 uses that project's statistics instead of the whole file's.
"""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from waggle.model.passages import POSITION_BITS, IndexPartition, Passage, SearchFilter
from waggle.stores.reads import Hits, TermCounts
from waggle.stores.sqlite.catalogs import Catalogs
from waggle.stores.sqlite.rows import AMONG, SLOT_BITS, listed

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from waggle.stores.sqlite.catalog import SqliteCatalog

_SELECT = (
    "SELECT owner, start, stop, terms, said_at, retired_at, session_id, agent_id, role, speaker,"
    " asks, claim, model, vector, tokens, address FROM passages JOIN passage_details USING (id)"
    " WHERE shelf = ? AND owner != ''"
)
_NO_SHELF = 0
_PASSAGES_KEPT = 4000


def _shelved(shelf: int, terms: str) -> str:
    return f"{shelf}:" + terms.replace(" ", f" {shelf}:")


class SqliteIndex:
    def __init__(self, connection: sqlite3.Connection, tenant: str, catalogs: Catalogs) -> None:
        self._db = connection
        self._tenant = tenant
        self._catalogs = catalogs
        self._numbers: dict[IndexPartition, int] = {}
        self._caught_up: dict[int, SqliteCatalog] = {}

    def _number(self, shelf: IndexPartition) -> int:
        if shelf not in self._numbers:
            row = self._db.execute(
                "SELECT number FROM projects WHERE tenant = ? AND id = ?",
                (self._tenant, shelf.project_id),
            ).fetchone()
            if row is None:
                return _NO_SHELF
            self._numbers[shelf] = 2 * row[0] + (shelf.kind == "memory")
        return self._numbers[shelf]

    def _catalog(self, shelf: IndexPartition, model: str = "", dimension: int = 0) -> SqliteCatalog:
        number = self._number(shelf)
        catalog = self._caught_up.get(number)
        if catalog is None or model not in ("", catalog.model):
            catalog = self._caught_up[number] = self._catalogs.get(
                self._db, number, model, dimension
            )
        return catalog

    def add_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        number = self._number(shelf)
        (last_id,) = self._db.execute(
            "SELECT max(id) FROM passages WHERE id BETWEEN ? AND ?",
            (number << SLOT_BITS, ((number + 1) << SLOT_BITS) - 1),
        ).fetchone()
        next_id = number << SLOT_BITS if last_id is None else last_id + 1
        addressed: list[Passage] = []
        for session_id, group in groupby(
            passages, lambda each: each.session_id if shelf.kind == "message" else ""
        ):
            run = list(group)
            thread, length = self._db.execute(
                "INSERT INTO threads (shelf, session_id, length) VALUES (?,?,?)"
                " ON CONFLICT DO UPDATE SET length = length + excluded.length"
                " RETURNING number, length",
                (number, session_id, len(run)),
            ).fetchone()
            first = (thread << POSITION_BITS) + length - len(run)
            addressed += [each._replace(address=first + at) for at, each in enumerate(run)]
        rows = dict(enumerate(addressed, next_id))
        self._put(number, rows)
        self._put_keywords(number, rows)

    def replace_passages(self, shelf: IndexPartition, passages: Sequence[Passage]) -> None:
        number = self._number(shelf)
        by_address = {each.address: each for each in passages}
        stored = self._db.execute(
            "SELECT id, address, terms FROM passages JOIN passage_details USING (id)"
            f" WHERE shelf = ? AND address {AMONG} ORDER BY id",
            (number, listed(by_address)),
        ).fetchall()
        reworded = [row for row in stored if row[2] != by_address[row[1]].terms]
        self._db.executemany(
            "INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', ?, ?)",
            [(row_id, _shelved(number, terms)) for row_id, _, terms in reworded if terms],
        )
        self._put(number, {row_id: by_address[address] for row_id, address, _ in stored})
        self._put_keywords(number, {row_id: by_address[address] for row_id, address, _ in reworded})

    def drop_passages(self, shelf: IndexPartition, addresses: Collection[int]) -> None:
        empty = Passage("", 0, 0, "", 0.0, math.inf)
        self.replace_passages(shelf, [empty._replace(address=each) for each in addresses])

    def _put(self, number: int, rows: Mapping[int, Passage]) -> None:
        self._caught_up.pop(number, None)
        (revision,) = self._db.execute(
            "SELECT coalesce(max(revision), 0) + 1 FROM passages WHERE shelf = ?", (number,)
        ).fetchone()
        self._db.executemany(
            "INSERT OR REPLACE INTO passages VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
            (
                (
                    *(row_id, number, each.address, revision, each.owner, each.length),
                    *(each.said_at, each.retired_at, each.session_id, each.agent_id),
                    *(each.speaker, each.model, each.vector),
                )
                for row_id, each in rows.items()
            ),
        )
        self._db.executemany(
            "INSERT OR REPLACE INTO passage_details VALUES (?,?,?,?,?,?,?,?)",
            (
                (
                    *(row_id, each.start, each.end, each.role),
                    *(each.asks, each.claim, each.terms, each.tokens),
                )
                for row_id, each in rows.items()
            ),
        )

    def _put_keywords(self, number: int, rows: Mapping[int, Passage]) -> None:
        self._db.executemany(
            "INSERT INTO keywords (rowid, terms) VALUES (?, ?)",
            ((row_id, _shelved(number, each.terms)) for row_id, each in rows.items() if each.terms),
        )

    def _passages(self, shelf: IndexPartition, rest: str, *values: object) -> list[Passage]:
        rows = self._db.execute(f"{_SELECT} {rest}", (self._number(shelf), *values))
        return list(map(Passage._make, rows))

    def passages_at(self, shelf: IndexPartition, addresses: Collection[int]) -> list[Passage]:
        catalog = self._caught_up.get(self._number(shelf))
        kept = catalog.passages_read if catalog else {}
        if len(kept) > _PASSAGES_KEPT:
            kept.clear()
        if missing := [each for each in addresses if each not in kept]:
            found = self._passages(shelf, f"AND address {AMONG}", listed(missing))
            kept.update(dict.fromkeys(missing))
            kept.update((each.address, each) for each in found)
        return [passage for each in sorted(set(addresses)) if (passage := kept[each])]

    def passages_of(self, shelf: IndexPartition, owners: Collection[str]) -> list[Passage]:
        found = self._passages(shelf, f"AND owner {AMONG}", listed(owners))
        return sorted(found, key=lambda passage: passage.address)

    def passages_unread_by(
        self, shelf: IndexPartition, model: str | None, limit: int
    ) -> list[Passage]:
        if model is None:
            return self._passages(shelf, "AND model = '' LIMIT ?", limit)
        # Two ranges, because "!=" would walk the whole index.
        before = self._passages(shelf, "AND model < ? LIMIT ?", model, limit)
        return before or self._passages(shelf, "AND model > ? LIMIT ?", model, limit)

    def count_passages(self, shelf: IndexPartition) -> dict[str, int]:
        statement = (
            "SELECT model, count(*) FROM passages WHERE shelf = ? AND owner != '' GROUP BY 1"
        )
        return dict(self._db.execute(statement, (self._number(shelf),)))

    def _instances(self, number: int, term: str) -> NDArray[np.int64]:
        import numpy as np

        (joined,) = self._db.execute(
            "SELECT group_concat(doc - ?) FROM postings WHERE term = ?",
            (number << SLOT_BITS, _shelved(number, term)),
        ).fetchone()
        return np.fromstring(joined or "", np.int64, sep=",")

    def term_counts(self, shelf: IndexPartition, terms: Collection[str]) -> TermCounts:
        catalog = self._catalog(shelf)
        return catalog.term_counts(terms, partial(self._instances, catalog.shelf))

    def keyword_candidates(
        self, shelf: IndexPartition, scope: SearchFilter, terms: Mapping[str, float], limit: int
    ) -> Hits:
        catalog = self._catalog(shelf)
        return catalog.matching(terms, partial(self._instances, catalog.shelf), scope, limit)

    def vector_candidates(
        self,
        shelf: IndexPartition,
        scope: SearchFilter,
        model: str,
        vector: NDArray[np.float32],
        limit: int,
    ) -> Hits:
        return self._catalog(shelf, model, len(vector)).nearest(vector, scope, limit)
