"""Transactions. Neo4j lets a reader see each commit as it lands, and writers interleave.

So every tenant has a `Ledger` node. A writer locks it, and counts itself there. A reader compares
the counts before and after its work, and if a record changed meanwhile, works again under the lock.
"""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from neo4j import ManagedTransaction, unit_of_work
from neo4j.exceptions import DriverError, Neo4jError

from waggle.model.errors import StoreBusyError, StoreError
from waggle.settings import Settings
from waggle.stores.admin import Admin
from waggle.stores.neo4j import schema
from waggle.stores.neo4j.admin import Neo4jAdmin
from waggle.stores.neo4j.connection import Connection
from waggle.stores.neo4j.cypher import Cypher
from waggle.stores.neo4j.records import Neo4jRecords
from waggle.stores.neo4j.search import Neo4jSearch
from waggle.stores.neo4j.vector_indexes import VectorIndexes, drop_all
from waggle.stores.protocol import LOCK_WAIT_SECONDS, Transaction, WriteTransaction

T = TypeVar("T")
logger = logging.getLogger(__name__)

_COUNTS = (
    "OPTIONAL MATCH (l:Ledger {tenant: $tenant})"
    f" RETURN {schema.VERSION}, coalesce(l.writes, 0), coalesce(l.last_rewrite, 0)"
)
_LOCK = (
    "MERGE (l:Ledger {tenant: $tenant}) ON CREATE SET l.writes = 0"
    f" SET l.writes = l.writes + $writes RETURN {schema.VERSION}, l.writes"
)
# A SET that reads its own property takes a second lock, which the next writer in line holds.
_NOTE_REWRITE = "MATCH (l:Ledger {tenant: $tenant}) SET l.last_rewrite = $revision"
_GIVE_UP = (
    "SHOW TRANSACTIONS YIELD transactionId AS waiting, metaData, status"
    " WHERE metaData.waggle = $mark AND status STARTS WITH 'Blocked'"
    " TERMINATE TRANSACTIONS waiting YIELD message RETURN message"
)
_GIVE_UP_POLL_SECONDS = 0.25
_LEAST_PATIENCE_SECONDS = 0.5
_CLEARED = (
    *("ApiKey", "AuditEvent", "Shelf", "Thread", "Passage", "Proposal", "Memory", "Message"),
    *("Activity", "Tombstone", "Project", "Tenant"),
)


class _OvertakenError(Exception):
    """A writer changed what a reader was reading."""


class Neo4jTransaction(Neo4jRecords, Neo4jSearch):
    def __init__(self, cypher: Cypher) -> None:
        Neo4jRecords.__init__(self, cypher)
        Neo4jSearch.__init__(self, cypher)


class Neo4jStore:
    def __init__(self, settings: Settings, *, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self._connection = Connection(settings, max(lock_wait, _LEAST_PATIENCE_SECONDS))
        self._vector_indexes = VectorIndexes(self._connection)
        self._lock_wait = lock_wait
        # A process's writers queue here, so that only one of them holds a connection to wait.
        self._queues: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def admin(self) -> Admin:
        return Neo4jAdmin(self._connection)

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        def attempt(tx: ManagedTransaction) -> T:
            cypher = Cypher(tx, tenant)
            ((version, writes, last_rewrite),) = cypher.rows(_COUNTS)
            schema.check_version(version)
            try:
                result = self._worked(cypher, work)
            except (DriverError, Neo4jError) as error:
                if str(getattr(error, "code", "")).endswith("EntityNotFound"):
                    raise _OvertakenError from error
                raise
            except Exception as error:
                # Even a new record can trip work that saw only a part of it.
                if cypher.rows(_COUNTS)[0][1] != writes:
                    raise _OvertakenError from error
                raise
            if cypher.rows(_COUNTS)[0][2] != last_rewrite:
                raise _OvertakenError
            return result

        with suppress(_OvertakenError), self._connection.session() as session:
            return session.execute_read(attempt)
        return self._locked(tenant, work, writes=0)

    def write(self, tenant: str, work: Callable[[WriteTransaction], T]) -> T:
        return self._locked(tenant, work, writes=1)

    def clear(self) -> None:
        """Removes every tenant, keys first, in many transactions. A restore begins with this."""
        with self._connection.session() as session:
            for label in _CLEARED:
                statement = f"MATCH (n:{label}) WITH n LIMIT 2000 DETACH DELETE n RETURN count(*)"
                while session.execute_write(lambda tx, text: tx.run(text).value()[0], statement):
                    pass
            drop_all(session)

    def close(self) -> None:
        self._vector_indexes.stop()
        self._connection.close()

    def _worked(self, cypher: Cypher, work: Callable[[WriteTransaction], T]) -> T:
        transaction = Neo4jTransaction(cypher)
        result = work(transaction)
        self._vector_indexes.build_soon(transaction.wanted_indexes)
        return result

    def _locked(self, tenant: str, work: Callable[[WriteTransaction], T], writes: int) -> T:
        mark = secrets.token_hex(8)

        @unit_of_work(metadata={"waggle": mark})
        def attempt(tx: ManagedTransaction, deadline: float) -> T:
            with self._giving_up(mark, deadline):
                version, revision = tx.run(_LOCK, tenant=tenant, writes=writes).values()[0]
            schema.check_version(version)
            cypher = Cypher(tx, tenant, revision, self._connection)
            result = self._worked(cypher, work)
            if cypher.has_rewritten:
                cypher.rows(_NOTE_REWRITE, revision=revision)
            return result

        queue, began = self._queues[tenant], time.monotonic()
        if not queue.acquire(timeout=self._lock_wait):
            raise StoreBusyError("Neo4j is busy with other writes. Try again.", rolled_back=True)
        try:
            patience = self._lock_wait - (time.monotonic() - began)
            # The first session may migrate the database, which is no waiting for a lock.
            with self._connection.session() as session:
                return session.execute_write(attempt, time.monotonic() + patience)
        finally:
            queue.release()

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
