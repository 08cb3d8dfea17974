"""Storage behind one protocol. The rules live above it, in the engine."""

from waggle.settings import Settings
from waggle.stores.protocol import LOCK_WAIT_SECONDS, Store


def open_store(settings: Settings, *, lock_wait: float = LOCK_WAIT_SECONDS) -> Store:
    """`lock_wait` is how many seconds a transaction waits for other writers."""
    from waggle.stores.sqlite import SqliteStore

    return SqliteStore(settings.db_path, lock_wait=lock_wait)
