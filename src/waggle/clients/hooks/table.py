"""What the parts of the hooks' file share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


class StateTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Takes the write lock, since two clients may run the same hook at once."""
        if self._db.in_transaction:
            yield
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield
