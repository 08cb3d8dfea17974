"""Keeps what was redacted or marked private out of the rest of its conversation.

Hooks and the MCP server are processes of their own, so the digests are in a file beside the store.
Their key is in another, and is deleted with the last digest. Neither is in any backup or export.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from waggle.engine.core.secret_tracker import KEY_BYTES, SecretTracker, Trace, values_of
from waggle.model import limits
from waggle.model.errors import StoreError
from waggle.model.records import DEFAULT_SESSION
from waggle.settings import Settings
from waggle.text.markers import REDACTED
from waggle.text.secrets import Redaction, asks_for_secret, in_conversation, redact, redaction

T = TypeVar("T")

KEPT_SECONDS = 7 * 24 * 3600
"""After its last turn, for a conversation whose client never says that it has ended."""
RECENT_SECONDS = 24 * 3600
"""A write that names no conversation may come from any that had a turn this recently."""
MOST_TRACES = 100_000
_LOCK_WAIT_SECONDS = 2.0
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS traces (session, digest, length, marker, UNIQUE (session, digest));
CREATE TABLE IF NOT EXISTS sessions (session PRIMARY KEY, at REAL);
CREATE TABLE IF NOT EXISTS asked (session PRIMARY KEY);
"""
_PROSE = frozenset(
    (
        *("content", "reason", "label", "tags", "resolution_note"),
        *("text", "user_message", "assistant_response"),
    )
)


def _with_prose(given: Any, change: Callable[[str], str], prose: bool, depth: int = 0) -> Any:
    """Changes the prose in nested values. What is too long or deep is left to be refused."""
    if isinstance(given, str):
        return change(given) if prose and len(given) <= limits.TEXT_CHARS else given
    if depth < limits.DEPTH and isinstance(given, list | tuple):
        return [_with_prose(each, change, prose, depth + 1) for each in given]
    if depth < limits.DEPTH and isinstance(given, dict):
        return {k: _with_prose(each, change, k in _PROSE, depth + 1) for k, each in given.items()}
    return given


class Withheld:
    """Each conversation's secrets, as digests. Thread-safe; without settings, only in memory."""

    def __init__(self, settings: Settings | None) -> None:
        self._path = settings and Path(f"{settings.db_path.absolute()}-withheld")
        self._key_path = Path(f"{self._path}-key")
        self._memory: sqlite3.Connection | None = None
        self._memory_key = b""
        self._lock = threading.Lock()

    def said(self, session_id: str, texts: Sequence[str]) -> list[str]:
        """Cleans a conversation's texts of their own secrets and of its earlier ones."""
        session = redact(session_id)
        asked = bool(texts) and self._swap_asked(session, asks_for_secret(texts[-1]))
        redactions = in_conversation(texts, asked=asked)
        return self._clean(session, redactions, any_recent=session_id == DEFAULT_SESSION)

    def stated(self, session_id: object, *values: Any) -> list[Any]:
        """Cleans what an agent writes, which seldom knows the id of its conversation.

        Of a dictionary, only the fields that hold prose are changed.
        """
        texts: list[str] = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        _with_prose(values, collect, prose=True)
        session = session_id if isinstance(session_id, str) and session_id.isprintable() else ""
        session, redactions = redact(session or DEFAULT_SESSION), list(map(redaction, texts))
        cleaned: Iterator[str] = iter(self._clean(session, redactions, any_recent=True))
        return list(_with_prose(values, lambda _: next(cleaned), prose=True))

    def secrets_of(self, session_id: str) -> SecretTracker | None:
        """What recognises the conversation's secrets, without its private passages."""

        def work(db: sqlite3.Connection) -> SecretTracker | None:
            rows = db.execute(
                "SELECT digest, length, marker FROM traces WHERE session = ? AND marker = ?",
                (redact(session_id), REDACTED),
            ).fetchall()
            return SecretTracker(self._key(create=False), map(Trace._make, rows)) if rows else None

        return self._transact(work) if self._holds_any() else None

    def end(self, session_id: str) -> None:
        def work(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM sessions WHERE session = ?", (redact(session_id),))
            self._sweep(db)

        if self._holds_any():
            self._transact(work)

    def _swap_asked(self, session: str, asks: bool) -> bool:
        """Notes whether the last message asks for a secret. Returns what was noted before."""

        def work(db: sqlite3.Connection) -> bool:
            before = db.execute("DELETE FROM asked WHERE session = ?", (session,)).rowcount
            if asks:
                db.execute("INSERT INTO asked VALUES (?)", (session,))
                db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?)", (session, time.time()))
                self._key(create=True)
            return bool(before)

        return (asks or self._holds_any()) and self._transact(work)

    def _clean(self, session: str, redactions: Sequence[Redaction], any_recent: bool) -> list[str]:
        values = values_of(redactions)
        if not (values or self._holds_any()):
            return [each.text for each in redactions]

        def work(db: sqlite3.Connection) -> SecretTracker:
            self._sweep(db)
            key, moment = self._key(create=bool(values)), time.time()
            if traces := SecretTracker(key).learn(values):
                db.executemany(
                    "REPLACE INTO traces VALUES (?, ?, ?, ?)", [(session, *t) for t in traces]
                )
                db.execute("REPLACE INTO sessions VALUES (?, ?)", (session, moment))
                db.execute(
                    "DELETE FROM traces WHERE rowid <= (SELECT max(rowid) FROM traces) - ?",
                    (MOST_TRACES,),
                )
            elif session != DEFAULT_SESSION:
                # The default one stands for many conversations, and would never end.
                db.execute("UPDATE sessions SET at = ? WHERE session = ?", (moment, session))
            rows = db.execute(
                "SELECT digest, length, marker FROM sessions JOIN traces USING (session)"
                " WHERE session = ? OR (? AND at > ?)",
                (session, any_recent, moment - RECENT_SECONDS),
            )
            return SecretTracker(key, map(Trace._make, rows))

        echoes = self._transact(work)
        return [echoes.blanked(each.text) for each in redactions]

    def _holds_any(self) -> bool:
        return os.path.exists(self._key_path) if self._path else bool(self._memory_key)  # noqa: PTH110

    def _sweep(self, db: sqlite3.Connection) -> None:
        db.execute("DELETE FROM sessions WHERE at < ?", (time.time() - KEPT_SECONDS,))
        if db.total_changes:
            db.execute("DELETE FROM traces WHERE session NOT IN (SELECT session FROM sessions)")
            db.execute("DELETE FROM asked WHERE session NOT IN (SELECT session FROM sessions)")
        if not db.execute("SELECT 1 FROM sessions").fetchone():
            self._memory_key = b""
            if self._path:
                self._key_path.unlink(missing_ok=True)

    def _key(self, *, create: bool) -> bytes:
        """Reads or makes the digests' key, under the write lock so that there is only one."""
        key = self._memory_key
        if self._path:
            with suppress(FileNotFoundError):
                key = self._key_path.read_bytes()[:KEY_BYTES]
        if not key and create:
            key = os.urandom(KEY_BYTES)
            if self._path:
                self._key_path.touch(mode=0o600)
                self._key_path.write_bytes(key)
            else:
                self._memory_key = key
        return key

    def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def attempt(db: sqlite3.Connection) -> T:
            db.executescript(_SCHEMA)
            with db:
                db.execute("BEGIN IMMEDIATE")
                return work(db)

        def in_file(path: Path) -> T:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            with closing(sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None)) as db:
                return attempt(db)

        with self._lock:
            if not self._path:
                self._memory = self._memory or sqlite3.connect(
                    ":memory:", isolation_level=None, check_same_thread=False
                )
                return attempt(self._memory)
            try:
                try:
                    return in_file(self._path)
                except sqlite3.OperationalError:
                    raise
                except sqlite3.DatabaseError:
                    # Damaged. What it held cannot be had back, and writing must go on.
                    self._path.unlink()
                    return in_file(self._path)
            except (OSError, sqlite3.Error) as error:
                raise StoreError(
                    f"{self._path} cannot be written ({error}). It keeps secrets from being "
                    "repeated. Make its folder writable, or try again."
                ) from error
