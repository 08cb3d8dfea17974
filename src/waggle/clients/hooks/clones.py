"""Which clones a person has run `sync` in, and how each team folder stood when it was last read."""

from typing import NamedTuple

from waggle.clients.hooks.table import StateTable
from waggle.repo.checkout import Checkout
from waggle.repo.git_files import common_folder
from waggle.repo.marks import clone_mark


class Reading(NamedTuple):
    stamp: str = ""
    news: str = ""
    """What it brought, until the person has been told."""
    waiting: str = ""
    """What only `sync` can do."""
    idle: str = ""
    """As JSON, how things stood when `sync` last had nothing more to do."""


def _clone(checkout: Checkout) -> str:
    """Identifies a clone: the same for its worktrees and after a rename, new for a new one."""
    mark = clone_mark(common_folder(checkout.top)) if checkout.has_git else None
    return mark or str(checkout.top)


class Clones(StateTable):
    def is_synced(self, store: str, checkout: Checkout) -> bool:
        query = "SELECT 1 FROM clones WHERE destination = ? AND clone = ? AND synced"
        return self._db.execute(query, (store, _clone(checkout))).fetchone() is not None

    def note_synced(self, store: str, checkout: Checkout) -> None:
        self._db.execute("REPLACE INTO clones VALUES (?, ?, 1)", (store, _clone(checkout)))

    def claim_introduction(self, store: str, checkout: Checkout) -> bool:
        """True the first time that it is asked of a clone."""
        statement = "INSERT OR IGNORE INTO clones VALUES (?, ?, 0)"
        return bool(self._db.execute(statement, (store, _clone(checkout))).rowcount)

    def last_reading(self, store: str, checkout: Checkout) -> Reading:
        query = f"SELECT {', '.join(Reading._fields)} FROM team_folders"
        query += " WHERE destination = ? AND folder = ?"
        return Reading(*self._db.execute(query, (store, bytes(checkout.top))).fetchone() or ())

    def note_reading(self, store: str, checkout: Checkout, reading: Reading) -> None:
        statement = "REPLACE INTO team_folders VALUES (?, ?, ?, ?, ?, ?)"
        self._db.execute(statement, (store, bytes(checkout.top), *reading))
