"""Reads OpenCode's `opencode.db`, and gives the tables of its two versions one shape."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from waggle.exchange import json_lines
from waggle.model.errors import InvalidInputError

_SESSION_TABLES = {"session": 1, "session_v2": 2}
_MESSAGES = {
    1: "SELECT id, NULL FROM message WHERE session_id = ? ORDER BY time_created, id",
    2: "SELECT id, type FROM session_message WHERE session_id = ? ORDER BY seq",
}
_DATA = {
    1: "SELECT data FROM message WHERE id = ?",
    2: "SELECT data FROM session_message WHERE id = ?",
}
_PARTS = {
    1: "SELECT data FROM part WHERE message_id = ? ORDER BY id",
    # Only a reply that is still being written has them here.
    2: "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal",
}


class Session(NamedTuple):
    id: str
    folder: str
    permission: object
    undone_from: object
    """The id of the first message that `/undo` took back."""
    version: int


class Message(NamedTuple):
    id: str
    role: object
    fields: Mapping[str, Any]
    parts: list[dict[str, Any]]
    undone: bool


def is_database(path: Path) -> bool:
    return path.name.lower().startswith("opencode") and path.suffix.lower() == ".db"


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        self.unreadable_rows = 0
        if self._tables.isdisjoint(_SESSION_TABLES):
            raise InvalidInputError("It is not OpenCode's database: it has no sessions.")

    def _parsed(self, column: object) -> Any:
        if column is None:
            return None
        with suppress(ValueError, InvalidInputError):
            return json_lines.loaded(str(column).encode())
        self.unreadable_rows += 1
        return None

    def sessions(self, only: str = "") -> list[Session]:
        """Oldest first, without sub-agents."""
        found: dict[str, tuple[str, Session]] = {}
        for table in filter(self._tables.__contains__, _SESSION_TABLES):
            columns = "id, directory, permission, revert, printf('%020d', time_created)"
            query = f"SELECT {columns} FROM {table} WHERE parent_id IS NULL AND ? IN ('', id)"
            rows = self._db.execute(query, (only,))
            for key, folder, permission, revert, at in rows:
                # OpenCode 2 copies the sessions of OpenCode 1, but not what was undone in them.
                if key in found and not self._went_on_in_version_2(key):
                    continue
                undone = self._parsed(revert)
                first = undone.get("messageID") if isinstance(undone, dict) else None
                rules, version = self._parsed(permission), _SESSION_TABLES[table]
                found[key] = at, Session(str(key), str(folder), rules, first, version)
        return [session for _, session in sorted(found.values(), key=lambda each: each[0])]

    def _went_on_in_version_2(self, session_id: object) -> bool:
        query = (
            "SELECT 1 FROM session_message WHERE session_id = :id AND type = 'user'"
            " AND id NOT IN (SELECT id FROM message WHERE session_id = :id)"
        )
        return self._db.execute(query, {"id": session_id}).fetchone() is not None

    def messages(self, session: Session, latest: int = 0) -> Iterator[Message]:
        """All of them, or only the `latest`."""
        rows = self._db.execute(_MESSAGES[session.version], (session.id,)).fetchall()
        keys = [key for key, _ in rows]
        kept = keys.index(session.undone_from) if session.undone_from in keys else len(keys)
        for at, (key, kind) in list(enumerate(rows))[-latest:]:
            for (data,) in self._db.execute(_DATA[session.version], (key,)):
                if isinstance(fields := self._parsed(data), dict):
                    parts = [e for e in self._parts(session, key, fields) if isinstance(e, dict)]
                    yield Message(str(key), kind or fields.get("role"), fields, parts, at >= kept)

    def _parts(self, session: Session, key: object, fields: Mapping[str, Any]) -> list[object]:
        match fields:
            case {"text": str(text)}:
                return [{"type": "text", "text": text}]
            case {"content": [_, *_] as parts}:
                return list(parts)
        if session.version == 2 and "session_part" not in self._tables:
            return []
        return [self._parsed(data) for (data,) in self._db.execute(_PARTS[session.version], (key,))]


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """Opens it for reading only, since OpenCode may be at work in it."""
    try:
        address = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            # One state of the file, however long the reading takes.
            connection.execute("BEGIN")
            yield Database(connection)
    except sqlite3.Error as error:
        raise InvalidInputError(f"It cannot be read as OpenCode's database: {error}.") from error
