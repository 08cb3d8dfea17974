"""The local store: one SQLite file that many processes share."""

from waggle.stores.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
