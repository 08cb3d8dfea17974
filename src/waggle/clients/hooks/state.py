"""What one hook leaves for the next: turns that wait, what was shown, and what went wrong.

It has a file of its own, because it is needed most when the store is locked or broken.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from waggle.clients.hooks.caller import caller
from waggle.clients.hooks.clones import Clones
from waggle.clients.hooks.notices import Notices
from waggle.clients.hooks.shown import Shown
from waggle.clients.hooks.waiting import Turns
from waggle.exchange.transcripts.turns import storable
from waggle.model.times import now
from waggle.settings import hooks_path
from waggle.text.quoting import one_line, shorten

_LOCK_WAIT_SECONDS = 1.0
_SCRIPT_KEPT_SECONDS = 30 * 24 * 3600
_FAILURE_CHARS = 500
_TO_THE_MINUTE = len("2000-01-01T00:00")
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT, destination, client, session, folder, id,
    prompt, asked_at, reply, answered_at, due REAL, tries INTEGER DEFAULT 0);
CREATE INDEX IF NOT EXISTS turns_of_session ON turns (session, due);
CREATE TABLE IF NOT EXISTS edits (turn, path, UNIQUE (turn, path));
CREATE TABLE IF NOT EXISTS positions (turn, side, branch, commits, PRIMARY KEY (turn, side));
CREATE TABLE IF NOT EXISTS scripted (turn PRIMARY KEY);
CREATE TABLE IF NOT EXISTS rewound (turn PRIMARY KEY);
CREATE TABLE IF NOT EXISTS main_checkouts (turn PRIMARY KEY, folder);
CREATE TABLE IF NOT EXISTS scripted_sessions (session PRIMARY KEY, at REAL);
CREATE TABLE IF NOT EXISTS shown (session, id, at REAL, PRIMARY KEY (session, id));
CREATE TABLE IF NOT EXISTS briefs (session PRIMARY KEY, mark, at REAL);
CREATE TABLE IF NOT EXISTS background (destination PRIMARY KEY, at REAL);
CREATE TABLE IF NOT EXISTS clones (destination, clone, synced, PRIMARY KEY (destination, clone));
CREATE TABLE IF NOT EXISTS team_folders (
    destination, folder, stamp, news, waiting, idle, PRIMARY KEY (destination, folder));
CREATE TABLE IF NOT EXISTS notices (session, folder, text, at REAL);
CREATE TABLE IF NOT EXISTS runs (client PRIMARY KEY, at);
CREATE TABLE IF NOT EXISTS failure (only PRIMARY KEY, at, hook, message, count);
"""


class Failure(NamedTuple):
    at: str
    hook: str
    message: str
    times: int


def set_aside_if_damaged() -> Path | None:
    """Makes room for a new file, and returns where the old one went."""
    path = hooks_path()
    with closing(sqlite3.connect(path, _LOCK_WAIT_SECONDS)) as connection:
        try:
            if connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return None
        except sqlite3.OperationalError:  # Locked or out of reach, which may pass.
            return None
        except sqlite3.DatabaseError:
            pass
    return path.replace(path.with_suffix(".damaged"))


def _created(path: Path) -> Path:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    return path


class _Connection(sqlite3.Connection):
    def execute(self, statement: str, values: Any = (), /) -> sqlite3.Cursor:
        # A server that was suspended would otherwise answer a later prompt with an old reply.
        if caller().has_taken_over():
            raise TimeoutError("The hook has done this itself.")
        return super().execute(statement, values)


class State:
    def __init__(self, *, in_memory: bool = False) -> None:
        path = ":memory:" if in_memory else _created(hooks_path())
        self._db = sqlite3.connect(
            path, _LOCK_WAIT_SECONDS, isolation_level=None, factory=_Connection
        )
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise
        self.turns, self.shown = Turns(self._db), Shown(self._db)
        self.clones, self.notices = Clones(self._db), Notices(self._db)

    def close(self) -> None:
        self._db.close()

    def note_run(self, client: str) -> None:
        """Notes the time, but only once a minute, since each write waits for the disk."""
        moment = _this_second()
        if self.last_runs().get(client, "")[:_TO_THE_MINUTE] != moment[:_TO_THE_MINUTE]:
            self._db.execute("REPLACE INTO runs VALUES (?, ?)", (client, moment))

    def note_script(self, session: str) -> None:
        """Remembers that no person is in this conversation, which Cursor says only at its start."""
        moment = now().timestamp()
        self._db.execute("REPLACE INTO scripted_sessions VALUES (?, ?)", (session, moment))
        old = moment - _SCRIPT_KEPT_SECONDS
        self._db.execute("DELETE FROM scripted_sessions WHERE at < ?", (old,))

    def is_a_script(self, session: str) -> bool:
        query = "SELECT 1 FROM scripted_sessions WHERE session = ?"
        return self._db.execute(query, (session,)).fetchone() is not None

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
