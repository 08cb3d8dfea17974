"""Transactions. Neo4j lets a reader see each commit as it lands, and writers interleave.

So a writer locks its tenant's ledger. A reader that needed more than its replica looks at the
ledger again after its work, and if a record changed meanwhile, works again under the lock.
"""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from neo4j import READ_ACCESS, ManagedTransaction, Session, unit_of_work
from neo4j.exceptions import DriverError, Neo4jError

from waggle.model.errors import StoreBusyError, StoreError
from waggle.settings import Settings
from waggle.stores.admin import Admin
from waggle.stores.neo4j import ledger
from waggle.stores.neo4j.admin import Neo4jAdmin
from waggle.stores.neo4j.connection import Connection
from waggle.stores.neo4j.cypher import Cypher
from waggle.stores.neo4j.memories import Neo4jMemories
from waggle.stores.neo4j.replica import Replicas
from waggle.stores.neo4j.search import Neo4jSearch
from waggle.stores.protocol import LOCK_WAIT_SECONDS, Transaction, WriteTransaction

T = TypeVar("T")
logger = logging.getLogger(__name__)

_GIVE_UP = (
    "SHOW TRANSACTIONS YIELD transactionId AS waiting, metaData, status"
    " WHERE metaData.waggle = $mark AND status STARTS WITH 'Blocked'"
    " TERMINATE TRANSACTIONS waiting YIELD message RETURN message"
)
_GIVE_UP_POLL_SECONDS = 0.25
_LEAST_PATIENCE_SECONDS = 0.5
_CLEARED = (
    *("ApiKey", "Grant", "AuditEvent", "Shelf", "Thread", "Passage", "Proposal", "Memory"),
    *("Message", "Activity", "Tombstone", "Project", "Tenant", "Change"),
)


class _OvertakenError(Exception):
    """A writer changed what a reader was reading."""


class Neo4jTransaction(Neo4jMemories, Neo4jSearch):
    """All of the protocol's methods, on one `Cypher`."""


class Neo4jStore:
    def __init__(self, settings: Settings, *, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self._connection = Connection(settings, max(lock_wait, _LEAST_PATIENCE_SECONDS))
        self._replicas = Replicas()
        self._lock_wait = lock_wait
        # A process's writers queue here, so that only one of them holds a connection to wait.
        self._queues: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def admin(self) -> Admin:
        return Neo4jAdmin(self._connection)

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        # Each statement commits by itself: a transaction would isolate nothing. Its bookmark has
        # the next one wait until every commit that it saw a part of is there whole.
        def attempt(session: Session) -> T:
            with self._replicas.lend(tenant) as replica:
                cypher = Cypher(session, tenant, replica)
                try:
                    result = work(Neo4jTransaction(cypher))
                except (DriverError, Neo4jError) as error:
                    if str(getattr(error, "code", "")).endswith("EntityNotFound"):
                        raise _OvertakenError from error
                    raise
                except Exception as error:
                    # Even a new record can trip work that saw only a part of it.
                    if cypher.has_asked and cypher.ledger().mark != replica.mark:
                        raise _OvertakenError from error
                    raise
            if cypher.has_asked and cypher.ledger().last_rewrite > cypher.revision:
                raise _OvertakenError
            return result

        with suppress(_OvertakenError):
            return self._connection.retried(attempt, READ_ACCESS)
        return self.write(tenant, work)

    def write(self, tenant: str, work: Callable[[WriteTransaction], T]) -> T:
        mark, held = secrets.token_hex(8), ExitStack()

        @unit_of_work(metadata={"waggle": mark})
        def attempt(tx: ManagedTransaction, deadline: float) -> tuple[T, Cypher]:
            held.close()  # What an earlier attempt left.
            known = self._replicas.of(tenant).revision
            with self._giving_up(mark, deadline):
                (state,) = tx.run(ledger.LOCK, tenant=tenant, known=known).values()
            replica = held.enter_context(self._replicas.lend(tenant, to_write=True))
            cypher = Cypher(tx, tenant, replica, ledger.LedgerState(*state))
            held.callback(cypher.close)
            result = work(Neo4jTransaction(cypher))
            cypher.finish()
            return result, cypher

        queue, began = self._queues[tenant], time.monotonic()
        if not queue.acquire(timeout=self._lock_wait):
            raise StoreBusyError("Neo4j is busy with other writes. Try again.", rolled_back=True)
        try:
            patience = self._lock_wait - (time.monotonic() - began)
            # The first session may migrate the database, which is no waiting for a lock.
            with self._connection.session() as session, held:
                result, cypher = session.execute_write(attempt, time.monotonic() + patience)
                cypher.committed()
                return result
        finally:
            queue.release()

    def clear(self) -> None:
        """Removes every tenant, keys first, in many transactions. A restore begins with this."""
        with self._connection.session() as session:
            for label in _CLEARED:
                statement = f"MATCH (n:{label}) WITH n LIMIT 2000 DETACH DELETE n RETURN count(*)"
                while session.execute_write(lambda tx, text: tx.run(text).value()[0], statement):
                    pass
            session.execute_write(lambda tx: tx.run(ledger.START_ANEW).consume())

    def close(self) -> None:
        self._replicas.clear()
        self._connection.close()

    @contextmanager
    def _giving_up(self, mark: str, deadline: float) -> Iterator[None]:
        """Ends the marked transaction if it waits for another's lock past the deadline.

        A transaction's own timeout would also cut short a long import that has the lock, or a
        statement that a cold Neo4j is still planning.
        """
        over = threading.Event()

        def watch() -> None:
            try:
                while not over.wait(max(deadline - time.monotonic(), _GIVE_UP_POLL_SECONDS)):
                    with self._connection.session() as session:
                        session.run(_GIVE_UP, mark=mark).consume()
            except StoreError as error:
                logger.warning("A write could not stop waiting for its turn: %s", error)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            over.set()
