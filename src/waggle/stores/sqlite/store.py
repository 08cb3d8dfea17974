"""The connection: opening the file safely, transactions, waiting for locks, and errors."""

import logging
import random
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from waggle.model.errors import StoreBusyError, StoreError
from waggle.model.permissions import may_not_write
from waggle.stores.protocol import LOCK_WAIT_SECONDS, Transaction, WriteTransaction
from waggle.stores.sqlite import schema
from waggle.stores.sqlite.catalogs import Catalogs
from waggle.stores.sqlite.checkpoints import Log, identity
from waggle.stores.sqlite.connections import (
    empty_snapshot,
    is_stale,
    log_of,
    open_to_read,
    open_to_write,
)
from waggle.stores.sqlite.index import SqliteIndex
from waggle.stores.sqlite.records import SqliteRecords

if TYPE_CHECKING:
    from waggle.stores.admin import Admin

T = TypeVar("T")
logger = logging.getLogger(__name__)

_BUSY_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
# The first with RETURNING, and with an upsert that names no columns.
_OLDEST_SQLITE = (3, 35)
_STATEMENT_WAIT_SECONDS = 0.05
DAMAGED = (
    "is damaged or is not a database. Run `waggle-mcp salvage` to keep all that is still "
    "readable, or restore a backup"
)
_CAUSES = {
    sqlite3.SQLITE_READONLY: "is read-only. Make the file and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it is a file that you may write",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}


def _code(error: sqlite3.DatabaseError) -> int:
    if code := getattr(error, "sqlite_errorcode", 0):
        # The only value of the header that SQLite does not call corrupt when it is.
        return sqlite3.SQLITE_NOTADB if "unsupported file format" in str(error) else code & 0xFF
    # SQLite handed the row over, and it is neither UTF-8 nor a record.
    unreadable = isinstance(error, sqlite3.DataError | sqlite3.OperationalError)
    return sqlite3.SQLITE_CORRUPT if unreadable else 0


class _ChangedMeanwhileError(sqlite3.OperationalError):
    sqlite_errorcode = sqlite3.SQLITE_BUSY


def _stand_in(path: Path) -> sqlite3.Connection:
    """Opens a store that may not be written. What the file lacks is made up in memory."""
    copy = empty_snapshot(path)
    if path.exists():
        with ExitStack() as opened:
            file = opened.enter_context(closing(open_to_read(path, _STATEMENT_WAIT_SECONDS)))
            if schema.checked_version(file, path) == len(schema.MIGRATIONS):
                opened.pop_all()
                copy.close()
                return file
            file.backup(copy)
    schema.migrate(copy, path)
    copy.execute("PRAGMA query_only = ON")
    return copy


class SqliteTransaction(SqliteRecords, SqliteIndex):
    def __init__(self, connection: sqlite3.Connection, tenant: str, catalogs: Catalogs) -> None:
        SqliteRecords.__init__(self, connection, tenant)
        SqliteIndex.__init__(self, connection, tenant, catalogs)
        self.connection = connection


class SqliteStore:
    """Opens the file on first use and again after a failure, so mending it needs no restart."""

    def __init__(self, path: Path, *, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self.path = path.absolute()
        self._lock_wait = lock_wait
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._log: Log | None = None
        """`None` while the file is open only for reading."""
        self._opened: tuple[int, int] | None = None
        self._catalogs = Catalogs()

    @property
    def admin(self) -> "Admin":
        from waggle.stores.sqlite.admin import SqliteAdmin  # It loads pydantic; hooks need not.

        return SqliteAdmin(
            lambda work, writes: self._patiently(
                lambda: self._transact("", lambda tx: work(tx.connection), writes=writes)
            )
        )

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        return self._patiently(lambda: self._transact(tenant, work, writes=False))

    def write(self, tenant: str, work: Callable[[WriteTransaction], T]) -> T:
        return self._patiently(lambda: self._transact(tenant, work, writes=True))

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._log = None
        self._catalogs.clear()

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """Waits for other processes outside the thread lock, so that readers here go on."""
        deadline = time.monotonic() + self._lock_wait
        while True:
            with self._lock:
                try:
                    return attempt()
                except sqlite3.DatabaseError as error:
                    if (code := _code(error)) not in _BUSY_CODES:
                        self._disconnect()
                        cause = _CAUSES.get(code, f"failed: {error}")
                        raise StoreError(
                            f"The database {self.path} {cause}.", rolled_back=True
                        ) from error
                except OSError as error:
                    raise StoreError(
                        f"The database {self.path} cannot be opened: {error.strerror}. "
                        "Set WAGGLE_DB_PATH to a file that you may write."
                    ) from error
            if time.monotonic() > deadline:
                raise StoreBusyError(
                    f"The database {self.path} is locked by another process. "
                    "Try again, or close the program that holds it.",
                    rolled_back=True,
                )
            time.sleep(random.uniform(0.002, 0.02))

    def _transact(self, tenant: str, work: Callable[[SqliteTransaction], T], *, writes: bool) -> T:
        connection = self._connected(writes=writes)
        transaction = SqliteTransaction(connection, tenant, self._catalogs)
        changes_before = connection.total_changes
        connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] > len(schema.MIGRATIONS):
                schema.checked_version(connection, self.path)
            result = work(transaction)
            if transaction.has_erased:
                # FTS5 only marks entries as deleted until it merges its segments.
                connection.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
            connection.commit()
        except BaseException as error:
            connection.rollback()
            if connection.total_changes != changes_before:
                self._catalogs.clear()
            if not (isinstance(error, Exception) and is_stale(connection)):
                raise
            raise _ChangedMeanwhileError from error
        if is_stale(connection):
            raise _ChangedMeanwhileError
        if self._log and writes:
            self._tidy(self._log, has_erased=transaction.has_erased)
        return result

    def _tidy(self, log: Log, *, has_erased: bool) -> None:
        # The log still holds the pages as they were before an erasure.
        if not has_erased:
            log.shorten()
        elif not log.empty(self._lock_wait):
            logger.warning(
                "Deleted text stays in %s until its other readers finish and the disk has room.",
                log_of(self.path),
            )

    def _connected(self, *, writes: bool) -> sqlite3.Connection:
        if self._connection and (
            # The file was moved away or replaced, and what went into it would never be read.
            identity(self.path) != self._opened
            or is_stale(self._connection)
            or (writes and not self._log)
        ):
            self._disconnect()
        if not self._connection:
            try:
                self._connection = self._connect()
                self._log = Log(self._connection, self.path)
            except (sqlite3.DatabaseError, OSError) as error:
                if writes or not may_not_write(error) or self.path.is_dir():
                    raise
                self._opened = identity(self.path)
                self._connection = _stand_in(self.path)
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Waggle needs 3.35 or later. "
                "Install Waggle with a newer Python, such as one that uv provides."
            )
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            # SQLite gives the log and the shared memory file the same permissions.
            self.path.touch(mode=0o600, exist_ok=False)
        self._opened = identity(self.path)
        if log_of(self.path).exists():
            # Closing a writable connection would fold the log into a file that may not be ours.
            with closing(open_to_read(self.path, _STATEMENT_WAIT_SECONDS)) as peek:
                schema.checked_version(peek, self.path)
        connection = open_to_write(self.path, _STATEMENT_WAIT_SECONDS)
        try:
            version = schema.checked_version(connection, self.path)
            if version == 0:
                self.path.chmod(0o600)
                connection.execute(f"PRAGMA page_size = {schema.PAGE_SIZE}")
            # Also for an old file: a backup that was copied into place has no log yet.
            connection.execute("PRAGMA journal_mode = WAL")
            if version < len(schema.MIGRATIONS):
                connection.execute("BEGIN IMMEDIATE")
                schema.migrate(connection, self.path)
                connection.commit()
        except BaseException:
            connection.close()
            raise
        return connection
