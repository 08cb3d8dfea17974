"""Runs one tenant's statements in one transaction, and logs what they change."""

from itertools import count
from typing import Any

from neo4j import ManagedTransaction, Session

from waggle.stores.neo4j import ledger, pending, schema
from waggle.stores.neo4j.ledger import Changes, LedgerState
from waggle.stores.neo4j.pending import Pending
from waggle.stores.neo4j.properties import Codec, R
from waggle.stores.neo4j.replica import NEVER_READ, Replica

ROWS_AT_ONCE = 1000
NO_LIMIT = 2**31 - 1


class Cypher:
    def __init__(
        self,
        runner: ManagedTransaction | Session,
        tenant: str,
        replica: Replica,
        state: LedgerState | None = None,
    ) -> None:
        """Brings the replica up to the ledger's `state`, which it reads if that is not given."""
        self._runner, self._tenant, self.replica = runner, tenant, replica
        state = self._catch_up(state or self.ledger(replica.revision))
        mark, self._last_rewrite = state.mark, state.last_rewrite
        self.revision = ledger.revision_of(mark)
        """The number of the last write before this transaction."""
        self.order = count((self.revision + 1) << 32)
        """Rises through all of a tenant's writes. A record keeps its number as `written`."""
        self.pending = Pending()
        self.changes = Changes(mark, ledger.next_mark(mark))
        self.has_asked = False
        """Whether it has read more than the replica."""
        self._has_written = self._has_rewritten = self._log_is_behind = self._committed = False

    def ledger(self, known: int = NEVER_READ) -> LedgerState:
        found = self._runner.run(ledger.READ, tenant=self._tenant, known=known)
        return LedgerState(*found.values()[0])

    def _catch_up(self, state: LedgerState) -> LedgerState:
        schema.check_version(state.version)
        replica = self.replica
        if replica.mark not in (None, state.mark):
            if (changes := ledger.changes_since(replica.mark, state)) is None:
                # A commit shows on the ledger a moment before its change does.
                state = self.ledger(replica.revision)
                changes = ledger.changes_since(replica.mark, state)
            replica.forget(changes or Changes(everything=True))
        replica.mark = state.mark
        return state

    def rows(self, statement: str, /, **values: Any) -> list[list[Any]]:
        """Runs a statement, which is given `$tenant` and sees the pending writes."""
        self.send_pending()
        self.has_asked = True
        return self._runner.run(statement, values, tenant=self._tenant).values()

    def column(self, statement: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(statement, **values)]

    def records(self, codec: Codec[R], statement: str, /, **values: Any) -> list[R]:
        return [codec.record(each) for each in self.column(statement, **values)]

    def put(self, merge: str, row: dict[str, Any], then: str = "") -> None:
        """Writes a row at once. `merge` finds or creates its node as `n`."""
        (overwritten,) = self.column(
            f"WITH $row AS row {merge} {pending.OVERWRITE} {then} RETURN count(before)",
            row=row | {"written": next(self.order)},
        )
        self.wrote(rewrites=overwritten > 0)

    def wrote(self, changes: Changes | None = None, *, rewrites: bool = False) -> None:
        """Notes a write that the replica has not been given.

        `rewrites` says that it changed or removed a record which readers may have seen.
        """
        if changes:
            self.changes.add(changes)
            self.replica.forget(changes)
        self._has_rewritten |= rewrites
        self._has_written = self._log_is_behind = True

    def deferred(self, rows: int, *, rewrites: bool = False) -> None:
        """Notes rows that were added to `pending`."""
        self.wrote(rewrites=rewrites)
        self.pending.rows += rows
        if self.pending.rows >= ROWS_AT_ONCE:
            self._send()

    def send_pending(self) -> None:
        if self.pending.rows:
            self._send()

    def finish(self) -> None:
        """Sends all that must precede the commit."""
        while self._log_is_behind:
            self._send()

    def committed(self) -> None:
        self._committed = True
        if self._has_written:
            self.replica.mark = self.changes.mark

    def close(self) -> None:
        """Takes back from the replica what may not have been committed."""
        if self._has_written and not self._committed:
            self.replica.forget(self.changes)
            self.replica.forget_threads()

    def _send(self) -> None:
        sent, self.pending, revision = self.pending, Pending(), self.revision + 1
        ((overwritten, known),) = self._runner.run(
            pending.STATEMENT,
            sent.values(),
            tenant=self._tenant,
            revision=revision,
            mark=self.changes.mark,
            last_rewrite=revision if self._has_rewritten else self._last_rewrite,
            changes=self.changes.to_json(),
            kept=ledger.CHANGES_KEPT,
        ).values()
        self.replica.memories.stale |= sent.guessed.intersection(known)
        self._log_is_behind = bool(overwritten or known) and not self._has_rewritten
        self._has_rewritten |= self._log_is_behind
