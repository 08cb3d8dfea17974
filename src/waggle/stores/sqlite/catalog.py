"""Keeps a shelf's catalog in step with the file, row by row.

A passage's row id is its shelf's number, shifted, plus its slot in the catalog. Every change to a
row raises its revision, and a dropped passage leaves an empty row, so catching up reads only the
rows that changed.
"""

import sqlite3

import numpy as np

from waggle.model.passages import Passage
from waggle.stores.catalog import Catalog
from waggle.stores.sqlite.rows import SLOT_BITS

_ROWS_AT_ONCE = 4096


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
