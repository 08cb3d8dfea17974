"""The two ways to open a store's file: to write it, and only to read it."""

import sqlite3
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from waggle.model.permissions import may_not_write

LOG_BYTES = 8 * 2**20
"""The write-ahead log is checkpointed once it is longer."""

_PRAGMAS = (
    "synchronous = FULL",
    # On macOS a plain fsync leaves the write in the disk's cache. Elsewhere this does nothing.
    "fullfsync = ON",
    "secure_delete = ON",
    "cache_size = -16000",
    # `checkpoints` says why SQLite must not do this by itself.
    "wal_autocheckpoint = 0",
    f"journal_size_limit = {LOG_BYTES}",
)


def address(path: PurePath, options: str) -> str:
    """Makes a file's URI. SQLite refuses a host, so a Windows share's goes into the path."""
    name = path.as_posix().removeprefix("//?/")
    name = f"/{name.removeprefix('UNC')}" if name.startswith("UNC/") else name
    root = "" if name.startswith("/") else "/"
    return f"file://{root}{quote(name, '/:', errors='surrogateescape')}?{options}"


def log_of(path: Path) -> Path:
    """The write-ahead log's path: beside the file, and not beside a link to it."""
    return Path(f"{path.resolve()}-wal")


def open_to_write(path: Path, wait: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, wait, isolation_level=None, check_same_thread=False)
    try:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def _state(path: Path) -> list[tuple[int, int, int]]:
    found = []
    for each in (path, log_of(path)):
        with suppress(FileNotFoundError):
            status = each.stat()
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return found


class Snapshot(sqlite3.Connection):
    """Reads without locks, so what it read counts only if the file has not changed since."""

    path: Path
    state: list[tuple[int, int, int]]


def is_stale(connection: sqlite3.Connection) -> bool:
    return isinstance(connection, Snapshot) and _state(connection.path) != connection.state


def _snapshot(name: str, path: Path, state: list[tuple[int, int, int]]) -> Snapshot:
    connection = sqlite3.connect(
        name, isolation_level=None, check_same_thread=False, factory=Snapshot, uri=True
    )
    connection.path, connection.state = path, state
    return connection


def empty_snapshot(path: Path) -> Snapshot:
    """A database in memory that stands for the file as it is now."""
    return _snapshot(":memory:", path, _state(path))


def open_to_read(path: Path, wait: float) -> sqlite3.Connection:
    """Opens the file without changing it, even where nothing may be written beside it."""
    path = path.absolute()
    connection = sqlite3.connect(
        address(path, "mode=ro"), wait, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        connection.close()
        if not may_not_write(error):
            raise
    else:
        return connection
    # Readers of a file in WAL mode lock a `-shm` file beside it, which could not be made.
    if len(state := _state(path)) < 2:
        return _snapshot(address(path, "immutable=1"), path, state)
    system = "win32" if path.drive else "unix"
    connection = _snapshot(address(path, f"mode=ro&vfs={system}-none"), path, state)
    # This keeps the log's index in memory.
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
