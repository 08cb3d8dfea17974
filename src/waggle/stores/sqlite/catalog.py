"""Keeps a shelf's catalog in step with the file, row by row.

A passage's row id is its shelf's number, shifted, plus its slot in the catalog. Every change to a
row raises its revision, and a dropped passage leaves an empty row, so catching up reads only the
rows that changed.
"""

import sqlite3

import numpy as np

from waggle.model.passages import Passage
from waggle.stores.catalog import Catalog

SLOT_BITS = 32
_ROWS_AT_ONCE = 4096
_SHELVES_KEPT = 16


class SqliteCatalog(Catalog):
    def __init__(self, shelf: int, model: str, dimension: int) -> None:
        super().__init__(model, dimension)
        self.shelf = shelf
        self.passages_read: dict[int, Passage | None] = {}
        self._revision = 0

    def catch_up(self, connection: sqlite3.Connection) -> None:
        cursor = connection.execute(
            "SELECT revision, id, address, length, said_at, retired_at, session_id, agent_id,"
            " speaker, owner != '', CASE model WHEN ? THEN vector ELSE x'' END"
            " FROM passages WHERE shelf = ? AND revision > ?",
            (self.model, self.shelf, self._revision),
        )
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            slots = np.array([row[1] for row in rows]) - (self.shelf << SLOT_BITS)
            self.take(slots, [row[2:] for row in rows])
            self._revision = max(self._revision, *(row[0] for row in rows))
            if self.passages_read:
                for row in rows:
                    self.passages_read.pop(row[2], None)


class Catalogs:
    """The catalogs of the shelves that were searched last."""

    def __init__(self) -> None:
        self._kept: dict[int, SqliteCatalog] = {}
        self._schema_version = 0

    def clear(self) -> None:
        self._kept.clear()

    def get(
        self, connection: sqlite3.Connection, shelf: int, model: str = "", dimension: int = 0
    ) -> SqliteCatalog:
        # Restoring a backup into the open file changes this, and may reuse revisions.
        (schema_version,) = connection.execute("PRAGMA schema_version").fetchone()
        if schema_version != self._schema_version:
            self._schema_version = schema_version
            self.clear()
        catalog = self._kept.pop(shelf, None)
        if catalog is None or model not in ("", catalog.model):
            catalog = SqliteCatalog(shelf, model, dimension)
        catalog.catch_up(connection)
        self._kept[shelf] = catalog
        if len(self._kept) > _SHELVES_KEPT:
            del self._kept[next(iter(self._kept))]
        return catalog
