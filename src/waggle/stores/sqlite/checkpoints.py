"""Moves the write-ahead log into the file, out of reach of SQLite's WAL-reset bug.

Before 3.51.3, a checkpoint that starts just as another connection's write begins the log anew
marks pages as moved that never were: https://sqlite.org/wal.html#walresetbug. So nobody may write
during a checkpoint. SQLite's own modes do not ensure that: the automatic one takes no write lock,
and FULL, RESTART and TRUNCATE go on without it when it is busy. Here one connection holds the write
lock while a second does the checkpoint. The checkpoint at closing is safe, because only the last
connection does it, under an exclusive lock on the file.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from waggle.stores.sqlite.connections import LOG_BYTES, log_of, open_to_write
from waggle.stores.sqlite.schema import PAGE_SIZE

_PAUSE_SECONDS = 0.005
# Its header and the file's first page, which some systems write twice.
_EMPTY_LOG_BYTES = 3 * PAGE_SIZE


def identity(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


@contextmanager
def _write_lock(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


class Log:
    """The log of the file that `connection` has just opened."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self._log, self._opened = log_of(path), identity(path)

    def shorten(self) -> None:
        """Checkpoints a long log after a commit. If it cannot now, a later commit does."""
        with suppress(sqlite3.DatabaseError, OSError):
            if self._log.stat().st_size > LOG_BYTES:
                self.checkpoint()

    def empty(self, seconds: float) -> bool:
        """Removes every earlier state of a page. Returns whether that worked in the time."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                if self.checkpoint() and self._begin_anew():
                    return True
            except (sqlite3.DatabaseError, OSError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                    return False
            if time.monotonic() > deadline:
                return False
            time.sleep(_PAUSE_SECONDS)

    def checkpoint(self) -> bool:
        """Copies the log into the file, and says if that was all. Readers can hold some back."""
        with _write_lock(self._connection), closing(open_to_write(self._path, 0)) as second:
            if identity(self._path) != self._opened:
                raise FileNotFoundError("The lock is on a file that has been replaced.")
            busy, frames, moved = second.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        return bool(not busy and frames == moved)

    def _begin_anew(self) -> bool:
        """Writes once after a whole checkpoint, which starts the log again and cuts it."""
        self._connection.execute("PRAGMA journal_size_limit = 0")
        try:
            with _write_lock(self._connection):
                (version,) = self._connection.execute("PRAGMA user_version").fetchone()
                self._connection.execute(f"PRAGMA user_version = {version}")
        finally:
            self._connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        return self._log.stat().st_size < _EMPTY_LOG_BYTES
