"""What one hook leaves for the next: turns that wait, what was shown, and what went wrong.

It has a file of its own, because it is needed most when the store is locked or broken.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.transcripts.turns import Turn, storable
from waggle.model.times import now
from waggle.settings import waggle_home
from waggle.text.quoting import one_line, shorten

ANY_STORE = ""
"""The destination of a turn that arrived while the settings could not be read."""

_LOCK_WAIT_SECONDS = 1.0
_ABANDONED_SECONDS = 3600
_SHOWN_KEPT_SECONDS = 30 * 24 * 3600
_SAME_START_SECONDS = 5
_FAILURE_CHARS = 500
_TURN = "client, session, folder, id, prompt, asked_at, reply, answered_at"
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT, destination, client, session, folder, id,
    prompt, asked_at, reply, answered_at, due REAL, failures INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS edits (turn, path, UNIQUE (turn, path));
CREATE TABLE IF NOT EXISTS shown (session, id, at REAL, PRIMARY KEY (session, id));
CREATE TABLE IF NOT EXISTS briefs (session PRIMARY KEY, mark, at REAL);
CREATE TABLE IF NOT EXISTS runs (client PRIMARY KEY, at);
CREATE TABLE IF NOT EXISTS failure (only PRIMARY KEY, at, hook, message, count);
"""


class Waiting(NamedTuple):
    number: int
    turn: Turn


class Failure(NamedTuple):
    at: str
    hook: str
    message: str
    times: int


def state_path() -> Path:
    return waggle_home() / "hooks.db"


def _waiting(row: tuple[int, str, str, str, str, str, str, str, str]) -> Waiting:
    number, client, session, folder, turn_id, prompt, asked, reply, answered = row
    asked_at, answered_at = map(datetime.fromisoformat, (asked, answered))
    return Waiting(
        number, Turn(client, session, folder, turn_id, prompt, asked_at, reply, answered_at)
    )


class State:
    def __init__(self) -> None:
        path = state_path()
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        self._db = sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Two clients may run the same hook at once, and must not both find a turn missing."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def keep(self, turn: Turn, destination: str, *, finished: bool) -> None:
        """An unfinished turn waits for its reply, but not for ever."""
        self._db.execute(
            f"INSERT INTO turns (destination, {_TURN}, due) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(destination, turn.client, turn.session_id, turn.folder, turn.id),
                *(turn.prompt, turn.asked_at.isoformat(), turn.reply, turn.answered_at.isoformat()),
                0 if finished else time.time() + _ABANDONED_SECONDS,
            ),
        )

    def unanswered(self, session: str) -> Waiting | None:
        row = self._db.execute(
            f"SELECT number, {_TURN} FROM turns WHERE session = ? AND due > 0 ORDER BY number DESC",
            (session,),
        ).fetchone()
        return _waiting(row) if row else None

    def note_edits(self, session: str, paths: Iterable[str]) -> None:
        """They belong to the turn that waits for its reply. Without one, nothing is kept."""
        if (asked := self.unanswered(session)) and asked.turn.prompt:
            rows = [(asked.number, storable(each)) for each in paths]
            self._db.executemany("INSERT OR IGNORE INTO edits VALUES (?, ?)", rows)

    def edits(self, number: int) -> tuple[str, ...]:
        rows = self._db.execute("SELECT path FROM edits WHERE turn = ? ORDER BY rowid", (number,))
        return tuple(each for (each,) in rows)

    def answer(self, number: int, reply: str) -> None:
        self._db.execute(
            "UPDATE turns SET reply = ?, answered_at = ?, due = 0 WHERE number = ?",
            (reply, now().isoformat(), number),
        )

    def stop_expecting(self, session: str, but: tuple[str, str] = ("", "")) -> None:
        """Prompts will get no reply any more, except the one with this id and text."""
        self._db.execute(
            "UPDATE turns SET due = 0, answered_at = ?"
            " WHERE session = ? AND due > 0 AND (id, prompt) != (?, ?)",
            (now().isoformat(), session, *but),
        )

    def next_due(self, destination: str, after: int, most_failures: float) -> Waiting | None:
        row = self._db.execute(
            f"SELECT number, {_TURN} FROM turns WHERE destination IN (?, ?) AND due < ?"
            " AND number > ? AND failures <= ? ORDER BY number",
            (destination, ANY_STORE, time.time(), after, most_failures),
        ).fetchone()
        return _waiting(row) if row else None

    def count_due(self) -> dict[str, int]:
        """By destination."""
        query = "SELECT destination, count(*) FROM turns WHERE due < ? GROUP BY destination"
        return dict(self._db.execute(query, (time.time(),)))

    def drop(self, number: int) -> None:
        self._db.execute("DELETE FROM turns WHERE number = ?", (number,))
        self._db.execute("DELETE FROM edits WHERE turn = ?", (number,))

    def postpone(self, number: int) -> None:
        self._db.execute("UPDATE turns SET failures = failures + 1 WHERE number = ?", (number,))

    def shown(self, session: str) -> set[str]:
        rows = self._db.execute("SELECT id FROM shown WHERE session = ?", (session,))
        return {each for (each,) in rows}

    def claim(self, session: str, ids: Iterable[str]) -> set[str]:
        """Marks memories as shown, and returns those that no other hook had marked."""
        statement = "INSERT OR IGNORE INTO shown VALUES (?, ?, ?)"
        with self.alone():
            return {
                each
                for each in ids
                if self._db.execute(statement, (session, each, time.time())).rowcount
            }

    def claim_brief(self, session: str, mark: str) -> bool:
        """False if another hook has just given the same one. Else nothing counts as shown."""
        moment, old = time.time(), time.time() - _SHOWN_KEPT_SECONDS
        with self.alone():
            if self._db.execute(
                "SELECT 1 FROM briefs WHERE session = ? AND mark = ? AND at > ?",
                (session, mark, moment - _SAME_START_SECONDS),
            ).fetchone():
                return False
            self._db.execute("REPLACE INTO briefs VALUES (?, ?, ?)", (session, mark, moment))
            self._db.execute("DELETE FROM briefs WHERE at < ?", (old,))
            self._db.execute("DELETE FROM shown WHERE session = ? OR at < ?", (session, old))
        return True

    def owe_brief(self, session: str) -> None:
        self._db.execute("REPLACE INTO briefs VALUES (?, NULL, ?)", (session, time.time()))

    def owes_brief(self, session: str) -> bool:
        query = "SELECT 1 FROM briefs WHERE session = ? AND mark IS NULL"
        return self._db.execute(query, (session,)).fetchone() is not None

    def note_run(self, client: str) -> None:
        self._db.execute("REPLACE INTO runs VALUES (?, ?)", (client, _this_second()))

    def last_runs(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT client, at FROM runs"))

    def note_failure(self, hook: str, message: str) -> None:
        self._db.execute(
            "REPLACE INTO failure VALUES (1, ?, ?, ?, 1 + ifnull((SELECT count FROM failure), 0))",
            (_this_second(), hook, shorten(one_line(storable(message)), _FAILURE_CHARS)),
        )

    def last_failure(self) -> Failure | None:
        row = self._db.execute("SELECT at, hook, message, count FROM failure").fetchone()
        return Failure(*row) if row else None

    def clear_failure(self) -> None:
        self._db.execute("DELETE FROM failure")


def _this_second() -> str:
    return now().isoformat(timespec="seconds")
