"""What was remembered from a turn, until a hook can tell the person."""

import time

from waggle.clients.hooks.table import StateTable
from waggle.model.turns import Turn

_KEPT_SECONDS = 24 * 3600


class Notices(StateTable):
    def keep(self, turn: Turn, text: str) -> None:
        row = (turn.session_id, turn.folder, text, time.time())
        self._db.execute("INSERT INTO notices VALUES (?, ?, ?, ?)", row)

    def take(self, session: str, folder: str | None = None) -> list[str]:
        """Removes and returns a conversation's notices, and with `folder`, all that are from it."""
        mine, old = "session = :session OR folder = :folder", "at < :old"
        given = {"session": session, "folder": folder, "old": time.time() - _KEPT_SECONDS}
        if not self._db.execute(f"SELECT 1 FROM notices WHERE {mine} OR {old}", given).fetchone():
            return []
        with self.alone():
            self._db.execute(f"DELETE FROM notices WHERE {old}", given)
            rows = self._db.execute(f"DELETE FROM notices WHERE {mine} RETURNING at, text", given)
            return [text for _, text in sorted(rows)]
