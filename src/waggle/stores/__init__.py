"""Storage behind one protocol. The rules live above it, in the engine."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from waggle.model.errors import InvalidInputError, SettingsError
from waggle.settings import Settings
from waggle.stores.protocol import LOCK_WAIT_SECONDS, Database

if TYPE_CHECKING:
    from waggle.stores.neo4j import Neo4jStore
    from waggle.stores.remains import Rebuild

T = TypeVar("T")


def open_store(settings: Settings, *, lock_wait: float = LOCK_WAIT_SECONDS) -> Database:
    """`lock_wait` is how many seconds a transaction waits for other writers."""
    if settings.backend == "sqlite":
        from waggle.stores.sqlite import SqliteStore

        return SqliteStore(settings.db_path, lock_wait=lock_wait)
    return open_neo4j(settings, lock_wait=lock_wait)


def open_neo4j(settings: Settings, *, lock_wait: float = LOCK_WAIT_SECONDS) -> "Neo4jStore":
    if find_spec("neo4j") is None:
        raise SettingsError(
            "Neo4j's driver is not installed. Install Waggle again with its `neo4j` extra, "
            "as in `pip install '.[neo4j]'`."
        )
    from waggle.stores.neo4j import Neo4jStore

    return Neo4jStore(settings, lock_wait=lock_wait)


def replace_damaged_store(settings: Settings, rebuild: "Rebuild[T]") -> tuple[Path, T]:
    """Returns where the damaged store is kept, and what `rebuild` returned."""
    if settings.backend != "sqlite":
        raise InvalidInputError("Only a SQLite store can be salvaged. Restore a backup of Neo4j.")
    from waggle.stores.sqlite.replacing import replace_damaged

    return replace_damaged(settings.db_path.resolve(), rebuild)
