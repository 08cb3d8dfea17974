"""The catalogs that an open store keeps. NumPy is imported with the first of them."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.stores.sqlite.catalog import SqliteCatalog

_SHELVES_KEPT = 16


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
        from waggle.stores.sqlite.catalog import SqliteCatalog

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
