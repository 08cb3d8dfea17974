"""Copies of a whole SQLite store, made and brought back while others use it."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from waggle.exchange.errors import BadFileError
from waggle.exchange.files import explained, read_bytes, replacing
from waggle.model.errors import InvalidInputError, StoreBusyError, StoreError
from waggle.model.times import now
from waggle.stores.protocol import LOCK_WAIT_SECONDS
from waggle.stores.sqlite import schema
from waggle.stores.sqlite.connections import is_stale, open_to_read, open_to_write
from waggle.stores.sqlite.salvage import damage
from waggle.stores.sqlite.store import DAMAGED

_STEP_WAIT_SECONDS = 5


def dated_beside(path: Path, word: str) -> Path:
    return path.with_name(f"{path.stem}.{word}-{now().astimezone():%Y%m%d-%H%M%S-%f}{path.suffix}")


def _reading(path: Path) -> closing[sqlite3.Connection]:
    return closing(open_to_read(path, _STEP_WAIT_SECONDS))


def _copy(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS

    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
            raise StoreBusyError("The database is locked by another process. Try again.")

    source.backup(target, progress=give_up_if_locked)
    if is_stale(source):
        raise StoreBusyError("Another process wrote to the database meanwhile. Try again.")


def refuse_to_replace(output: Path) -> None:
    with explained("write", output):
        taken = output.exists()
    if taken and read_bytes(output, 1):
        raise InvalidInputError(f"{output} exists. Choose another name.")


def back_up(store: Path, output: Path) -> None:
    """Copies every tenant into one consistent file. It never replaces a file."""
    if not store.is_file():
        raise InvalidInputError(f"There is no store at {store} yet, and so nothing to back up.")
    refuse_to_replace(output)
    with replacing(output) as draft:
        try:
            with _reading(store) as source, closing(sqlite3.connect(draft)) as target:
                if not schema.checked_version(source, store):
                    raise InvalidInputError(f"{store} is empty, so there is nothing to back up.")
                # A network share cannot hold the shared memory that WAL mode otherwise needs.
                target.execute("PRAGMA locking_mode = EXCLUSIVE")
                _copy(source, target)
                target.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            cause = DAMAGED if damage(store) else f"could not be copied: {error}. Check the disk"
            raise StoreError(f"{store} {cause}.") from error
        if damage(draft):
            raise StoreError(f"{store} {DAMAGED}.")


def check(backup: Path) -> None:
    read_bytes(backup, 1)
    try:
        with _reading(backup) as connection:
            (application,) = connection.execute("PRAGMA application_id").fetchone()
            if application == schema.APPLICATION_ID:
                schema.checked_version(connection, backup)
                if not damage(backup):
                    return
    except sqlite3.Error:
        pass
    raise BadFileError(
        f"{backup} is damaged, or is not a file that `waggle-mcp backup` wrote. An .abhi file or "
        "a database of the original goes in with `waggle-mcp import`."
    )


def _is_sound(store: Path) -> bool:
    try:
        with _reading(store) as connection:
            return bool(schema.checked_version(connection, store)) and not damage(store)
    except sqlite3.OperationalError as error:
        raise StoreError(f"{store} cannot be read: {error}. Check it and its folder.") from error
    except sqlite3.DatabaseError:
        return False


def restore(backup: Path, store: Path) -> Path | None:
    """Makes the store equal to the backup. Returns where its earlier state is kept."""
    check(backup)
    if backup.resolve() == store.resolve():
        raise InvalidInputError(f"{backup} is the store itself. Give a backup.")
    earlier = dated_beside(store, "before-restore") if store.exists() else None
    with explained("write", store):
        if earlier and _is_sound(store):
            back_up(store, earlier)
        elif earlier:
            for ending in ("", "-wal", "-shm"):
                if (damaged := Path(f"{store}{ending}")).exists():
                    damaged.replace(f"{earlier}{ending}")
        store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        store.touch(mode=0o600)
    try:
        # Through SQLite and not by renaming, so that running servers see the change.
        with (
            _reading(backup) as source,
            closing(open_to_write(store, _STEP_WAIT_SECONDS)) as target,
        ):
            _copy(source, target)
            target.execute("PRAGMA journal_mode = WAL")
    except sqlite3.Error as error:
        raise StoreError(f"{store} could not be written: {error}. Check the disk.") from error
    return earlier
