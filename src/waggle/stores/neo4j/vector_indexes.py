"""Builds a vector index for each shelf that has grown large, while searches go on without it.

Neo4j 5 cannot filter inside a vector index, so one index for all would let a large project crowd
the others out of the nearest few.
"""

import logging
import threading
from collections.abc import Mapping

from neo4j import Session

from waggle.model.errors import StoreError
from waggle.stores.neo4j import schema
from waggle.stores.neo4j.connection import Connection

logger = logging.getLogger(__name__)

_MOST_DIMENSIONS = 4096
_POLL_SECONDS = 0.5
_STATE = "SHOW VECTOR INDEXES YIELD name, state WHERE name = 'waggle_' + $name RETURN state"
# Under the tenant's lock, which every writer of a shelf takes first.
_MARK_READY = (
    "MATCH (s:Shelf {code: $shelf}) MATCH (l:Ledger {tenant: s.tenant}) SET l.writes = l.writes + 0"
    " WITH s WHERE NOT $name IN s.vector_indexes SET s.vector_indexes = s.vector_indexes + $name"
)


def drop_all(session: Session) -> None:
    ours = "SHOW VECTOR INDEXES YIELD name WHERE name =~ 'waggle_vector_[0-9a-f_]+' RETURN name"
    for name in session.run(ours).value():
        schema.change(session, f"DROP INDEX {name} IF EXISTS")


class VectorIndexes:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._builders: dict[str, threading.Thread] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def build_soon(self, wanted: Mapping[str, tuple[str, int]]) -> None:
        for name, (shelf, dimension) in wanted.items():
            with self._lock:
                running = name in self._builders and self._builders[name].is_alive()
                if not running and dimension <= _MOST_DIMENSIONS:
                    self._builders[name] = threading.Thread(
                        target=self._build, args=(name, shelf, dimension), daemon=True
                    )
                    self._builders[name].start()

    def stop(self) -> None:
        """Stops waiting. Neo4j goes on building, and the next search marks the index as ready."""
        self._stopping.set()
        for builder in list(self._builders.values()):
            builder.join(2 * _POLL_SECONDS)

    def _build(self, name: str, shelf: str, dimension: int) -> None:
        try:
            with self._connection.session() as session:
                schema.change(
                    session,
                    f"CREATE VECTOR INDEX waggle_{name} IF NOT EXISTS FOR (p:Passage) ON p.{name}"
                    f" OPTIONS {{indexConfig: {{`vector.dimensions`: {dimension},"
                    " `vector.similarity_function`: 'cosine',"
                    " `vector.quantization.enabled`: false}}",
                )
                while (state := session.run(_STATE, name=name).value()) == ["POPULATING"]:
                    if self._stopping.wait(_POLL_SECONDS):
                        return
                if state == ["ONLINE"]:
                    session.execute_write(
                        lambda tx: tx.run(_MARK_READY, shelf=shelf, name=name).consume()
                    )
        except StoreError as error:
            logger.warning("A vector index could not be built: %s", error)
