"""What each conversation has been shown, and whether it still needs the brief."""

import time
from collections.abc import Iterable

from waggle.clients.hooks.table import StateTable

_SHOWN_KEPT_SECONDS = 30 * 24 * 3600
_SAME_START_SECONDS = 5


class Shown(StateTable):
    def ids(self, session: str) -> set[str]:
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
        """Notes the brief as given, and nothing else as shown. False if a hook just gave it."""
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

    def take_back(self, session: str, since: float) -> None:
        """Unmarks what was marked since then, because it never reached the conversation."""
        given = (session, since)
        with self.alone():
            self._db.execute("DELETE FROM shown WHERE session = ? AND at >= ?", given)
            self._db.execute("UPDATE briefs SET mark = NULL WHERE session = ? AND at >= ?", given)

    def owe_brief(self, session: str, *, unless_just_given: bool = False) -> None:
        moment = time.time()
        self._db.execute(
            "INSERT INTO briefs VALUES (:session, NULL, :now)"
            " ON CONFLICT DO UPDATE SET mark = NULL, at = :now"
            " WHERE NOT :unless OR at < :recent",
            {
                "session": session,
                "now": moment,
                "unless": unless_just_given,
                "recent": moment - _SAME_START_SECONDS,
            },
        )

    def owes_brief(self, session: str) -> bool:
        query = "SELECT 1 FROM briefs WHERE session = ? AND mark IS NULL"
        return self._db.execute(query, (session,)).fetchone() is not None
