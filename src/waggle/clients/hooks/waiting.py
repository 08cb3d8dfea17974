"""The turns that wait for their reply, or for the store."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from waggle.clients.hooks.table import StateTable
from waggle.engine import SecretTracker
from waggle.exchange.transcripts.turns import storable
from waggle.model.errors import TooLargeError
from waggle.model.records import Position
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.identity import Folder
from waggle.settings import Settings

ANY_STORE = ""
"""The destination of a turn that arrived while the settings could not be read."""

BACKLOG_BYTES = 256_000_000
_ABANDONED_SECONDS = 3600
_BACKGROUND_SILENCE_SECONDS = 120
_TURN = "client, session, folder, id, prompt, asked_at, reply, answered_at"


def destination(settings: Settings) -> str:
    """Names the store that a turn is meant for, since projects may have their own settings."""
    return f"{settings.store_name} {settings.project}".strip()


class Waiting(NamedTuple):
    number: int
    tries: int
    turn: Turn


class Turns(StateTable):
    def _waiting(self, row: tuple[Any, ...]) -> Waiting:
        number, tries, client, session, folder, turn_id, prompt, asked, reply, answered = row
        asked_at, answered_at = map(datetime.fromisoformat, (asked, answered))
        turn = Turn(client, session, folder, turn_id, prompt, asked_at, reply, answered_at)
        query = "SELECT side, branch, commits FROM positions WHERE turn = ?"
        sides = {
            side: Position(branch, tuple(commits.split()))
            for side, branch, commits in self._db.execute(query, (number,))
        }
        turn = replace(turn, began_on=sides.get("began"), ended_on=sides.get("ended"))
        scripted, rewound = (
            bool(self._db.execute(f"SELECT 1 FROM {table} WHERE turn = ?", (number,)).fetchone())
            for table in ("scripted", "rewound")
        )
        return Waiting(number, tries, replace(turn, scripted=scripted, rewound=rewound))

    def _note_position(self, number: int | None, side: str, position: Position | None) -> None:
        if position and position.branch:
            row = (number, side, position.branch, " ".join(position.commits))
            self._db.execute("REPLACE INTO positions VALUES (?, ?, ?, ?)", row)

    def keep(self, turn: Turn, destination: str, *, finished: bool) -> None:
        """Adds a turn. An unfinished one waits for its reply, but not for ever."""
        (size,) = self._db.execute(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if size > BACKLOG_BYTES:
            raise TooLargeError(
                f"Over {BACKLOG_BYTES:,} bytes of turns wait to be stored, so no more are kept. "
                "Run `waggle-mcp doctor --fix`."
            )
        kept = self._db.execute(
            f"INSERT INTO turns (destination, {_TURN}, due) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(destination, turn.client, turn.session_id, turn.folder, turn.id),
                *(turn.prompt, turn.asked_at.isoformat(), turn.reply, turn.answered_at.isoformat()),
                0 if finished else time.time() + _ABANDONED_SECONDS,
            ),
        )
        self._note_position(kept.lastrowid, "began", turn.began_on)
        self._note_position(kept.lastrowid, "ended", turn.ended_on)
        self._note_edits(kept.lastrowid, turn.edited)
        if (folder := Folder(Path(turn.folder))).root != folder.top:
            row = (kept.lastrowid, bytes(folder.root))
            self._db.execute("INSERT INTO main_checkouts VALUES (?, ?)", row)
        if turn.rewound:
            self._db.execute("INSERT INTO rewound VALUES (?)", (kept.lastrowid,))
        if turn.scripted:
            self._db.execute("INSERT INTO scripted VALUES (?)", (kept.lastrowid,))

    def unanswered(self, session: str) -> Waiting | None:
        row = self._db.execute(
            f"SELECT number, tries, {_TURN} FROM turns WHERE session = ? AND due > 0"
            " ORDER BY number DESC",
            (session,),
        ).fetchone()
        return self._waiting(row) if row else None

    def note_edits(self, session: str, paths: Iterable[str]) -> None:
        """Adds files to the turn that waits for its reply. Without one, nothing is kept."""
        if (asked := self.unanswered(session)) and asked.turn.prompt:
            self._note_edits(asked.number, paths)

    def _note_edits(self, number: int | None, paths: Iterable[str]) -> None:
        rows = [(number, storable(each)) for each in paths]
        self._db.executemany("INSERT OR IGNORE INTO edits VALUES (?, ?)", rows)

    def edits(self, number: int) -> tuple[str, ...]:
        rows = self._db.execute("SELECT path FROM edits WHERE turn = ? ORDER BY rowid", (number,))
        return tuple(each for (each,) in rows)

    def to_store(self, waiting: Waiting) -> Turn:
        """The turn with its edits. If its worktree has gone, the main checkout has the project."""
        turn = replace(waiting.turn, edited=self.edits(waiting.number))
        query = "SELECT folder FROM main_checkouts WHERE turn = ?"
        main = self._db.execute(query, (waiting.number,)).fetchone()
        if main and not Folder(Path(turn.folder)).is_repository:
            return replace(turn, folder=os.fsdecode(main[0]))
        return turn

    def answer(self, number: int, reply: str, position: Position | None = None) -> None:
        """Adds the reply, unless the prompt was withheld or erased: it may repeat that."""
        self._db.execute(
            "UPDATE turns SET reply = iif(prompt = '', '', ?), answered_at = ?, due = 0"
            " WHERE number = ?",
            (reply, now().isoformat(), number),
        )
        self._note_position(number, "ended", position)

    def reword(self, number: int, was: str, prompt: str) -> None:
        """Replaces the prompt, unless it was erased meanwhile."""
        statement = "UPDATE turns SET prompt = ? WHERE number = ? AND prompt = ?"
        if prompt != was:
            self._db.execute(statement, (prompt, number, was))

    def with_secrets(self) -> dict[int, list[str]]:
        """The prompt and reply as they should be, of each turn that holds a secret."""
        rows = self._db.execute("SELECT number, session, prompt, reply FROM turns ORDER BY number")
        sessions: dict[str, SecretTracker] = defaultdict(SecretTracker)
        return {
            number: cleaned
            for number, session, *texts in rows
            if (cleaned := sessions[session].clean(texts)) != texts
        }

    def remove_secrets(self) -> None:
        statement = "UPDATE turns SET prompt = ?, reply = ? WHERE number = ?"
        with self.alone():
            self._db.executemany(statement, [(*v, k) for k, v in self.with_secrets().items()])

    def stop_expecting(self, session: str, but: tuple[str, str] = ("", "")) -> None:
        """Stops waiting for replies, except to the prompt with this id and text."""
        self._db.execute(
            "UPDATE turns SET due = 0, answered_at = ?"
            " WHERE session = ? AND due > 0 AND (id, prompt) != (?, ?)",
            (now().isoformat(), session, *but),
        )

    def due(self, destination: str, most_tries: int) -> Iterator[Waiting]:
        """Yields turns, oldest first, reading each afresh since other hooks work meanwhile."""
        number = 0
        while row := self._db.execute(
            f"SELECT number, tries, {_TURN} FROM turns WHERE destination IN (?, ?) AND due < ?"
            " AND number > ? AND tries < ? ORDER BY number LIMIT 1",
            (destination, ANY_STORE, time.time(), number, most_tries),
        ).fetchone():
            number = row[0]
            yield self._waiting(row)

    def count_due(self) -> dict[str, int]:
        """Counts the turns that are ready to store, by destination."""
        query = "SELECT destination, count(*) FROM turns WHERE due < ? GROUP BY destination"
        return dict(self._db.execute(query, (time.time(),)))

    def drop(self, number: int) -> None:
        with self.alone():
            self._db.execute("DELETE FROM turns WHERE number = ?", (number,))
            for table in ("edits", "positions", "scripted", "rewound", "main_checkouts"):
                self._db.execute(f"DELETE FROM {table} WHERE turn = ?", (number,))

    def count_try(self, number: int, step: int) -> None:
        self._db.execute("UPDATE turns SET tries = tries + ? WHERE number = ?", (step, number))

    def claim_background(
        self, destination: str, silence: float = _BACKGROUND_SILENCE_SECONDS
    ) -> bool:
        """Takes on these turns. False while another process is at work on them."""
        silent = time.time() - silence
        with self.alone():
            statement = "DELETE FROM background WHERE destination = ? AND at < ?"
            self._db.execute(statement, (destination, silent))
            statement = "INSERT OR IGNORE INTO background VALUES (?, ?)"
            return bool(self._db.execute(statement, (destination, time.time())).rowcount)

    def keep_background(self, destination: str) -> None:
        self._db.execute("REPLACE INTO background VALUES (?, ?)", (destination, time.time()))

    def end_background(self, destination: str) -> None:
        self._db.execute("DELETE FROM background WHERE destination = ?", (destination,))
