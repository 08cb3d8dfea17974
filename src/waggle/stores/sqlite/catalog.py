"""A shelf's filter columns and vectors in memory, kept in step with the file row by row.

A passage's row id is its shelf's number, shifted, plus its slot in these arrays. Every change to a
row raises its revision, and a dropped passage leaves an empty row, so catching up reads only the
rows that changed.
"""

import math
import sqlite3
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import Passage, SearchFilter
from waggle.stores.reads import RETIRED_SHARE, Hits

SLOT_BITS = 32
_COLUMNS = {
    "address": np.int64,
    "length": np.float32,
    "said_at": np.float64,
    "retired_at": np.float64,
    "session": np.int32,
    "agent": np.int32,
    "speaker": np.int32,
    "present": np.bool_,
    "vector_length": np.float32,
}
_ROWS_AT_ONCE = 4096
_SHELVES_KEPT = 16
# Beyond this many vectors, their sign bits choose the ones that are scored exactly.
_SCORED_EXACTLY = 1200


def _largest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]


def _sign_words(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    whole_words = vectors.shape[-1] // 64 * 64
    return np.packbits(vectors[..., :whole_words] > 0, axis=-1).view(np.uint64)


class Catalog:
    def __init__(self, shelf: int, model: str, dimension: int) -> None:
        self.shelf, self.model = shelf, model
        self.size = self.passages = self.total_length = 0
        self.last_said_at = 0.0
        self.postings: dict[str, tuple[NDArray[np.int64], NDArray[np.float32]]] = {}
        self.passages_read: dict[int, Passage | None] = {}
        self._revision = 0
        self._codes: dict[str, int] = {}
        self._names: list[str] = []
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(0, kind) for name, kind in _COLUMNS.items()
        }
        self._vectors = np.zeros((0, dimension), np.int8)
        self._signs = np.zeros((dimension // 64, 0), np.uint64)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def catch_up(self, connection: sqlite3.Connection) -> None:
        cursor = connection.execute(
            "SELECT revision, id, address, length, said_at, retired_at, session_id, agent_id,"
            " speaker, owner != '', CASE model WHEN ? THEN vector ELSE x'' END"
            " FROM passages WHERE shelf = ? AND revision > ?",
            (self.model, self.shelf, self._revision),
        )
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            self._take(rows)

    def _take(self, rows: list[tuple[Any, ...]]) -> None:
        revisions, ids, *plain, sessions, agents, speakers, present, blobs = zip(*rows, strict=True)
        slots = np.array(ids) - (self.shelf << SLOT_BITS)
        self._grow(int(slots.max()) + 1)
        columns = self._columns
        self.passages += sum(present) - int(columns["present"][slots].sum())
        self.total_length += sum(plain[1]) - int(columns["length"][slots].sum())

        dimension = self._vectors.shape[1]
        joined = b"".join(blob if len(blob) == dimension else bytes(dimension) for blob in blobs)
        vectors = np.frombuffer(joined, np.int8).reshape(len(rows), dimension)
        floats = vectors.astype(np.float32)
        self._vectors[slots] = vectors
        self._signs[:, slots] = _sign_words(vectors).T
        for name in {*sessions, *agents, *speakers}.difference(self._codes):
            self._codes[name] = len(self._names)
            self._names.append(name)
        codes = [[self._codes[name] for name in names] for names in (sessions, agents, speakers)]
        lengths = np.sqrt(np.einsum("ij,ij->i", floats, floats))
        for column, values in zip(
            columns.values(), (*plain, *codes, present, lengths), strict=True
        ):
            column[slots] = values
        self._revision = max(self._revision, *revisions)
        self.last_said_at = max(self.last_said_at, *plain[2])
        self.postings.clear()
        for address in plain[0]:
            self.passages_read.pop(address, None)

    def _grow(self, size: int) -> None:
        self.size = max(self.size, size)
        if size > len(self._vectors):
            more = size + size // 4 + 64 - len(self._vectors)
            self._columns = {name: np.pad(each, (0, more)) for name, each in self._columns.items()}
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._signs = np.pad(self._signs, ((0, 0), (0, more)))

    def _shortlist(
        self, wanted: NDArray[np.bool_], scores: NDArray[Any], scope: SearchFilter, limit: int
    ) -> NDArray[np.intp]:
        """The best wanted slots within the scope: those that hold, then some retired ones."""
        if scope.since > -math.inf or scope.until < math.inf:
            wanted = wanted & (self["said_at"] >= scope.since) & (self["said_at"] <= scope.until)
        for column, name in (("session", scope.session_id), ("agent", scope.agent_id)):
            if name:
                wanted = wanted & (self[column] == self._codes.get(name, -1))
        retired = self["retired_at"] <= scope.retired_by
        groups = ((wanted & ~retired, limit), (wanted & retired, limit // RETIRED_SHARE + 1))
        found = [(np.flatnonzero(group), count) for group, count in groups]
        return np.concatenate([slots[_largest(scores[slots], count)] for slots, count in found])

    def best(
        self,
        wanted: NDArray[np.bool_],
        scores: NDArray[np.float32],
        scope: SearchFilter,
        limit: int,
    ) -> Hits:
        slots = self._shortlist(wanted, scores, scope, limit)
        retired = self["retired_at"][slots] <= scope.retired_by
        speakers = [self._names[code] for code in self["speaker"][slots].tolist()]
        return Hits(self["address"][slots], scores[slots], retired, speakers)

    def nearest(self, vector: NDArray[np.float32], scope: SearchFilter, limit: int) -> Hits:
        embedded = self["vector_length"] > 0
        if self.size > _SCORED_EXACTLY and len(self._signs):
            agreement = np.zeros(self.size, np.int16)
            for word, column in zip(_sign_words(vector), self._signs, strict=True):
                agreement -= np.bitwise_count(column[: self.size] ^ word)
            slots = self._shortlist(embedded, agreement, scope, min(_SCORED_EXACTLY, 10 * limit))
        else:
            slots = np.flatnonzero(embedded)
        wanted, scores = np.zeros(self.size, bool), np.zeros(self.size, np.float32)
        wanted[slots] = True
        dots = self._vectors[slots].astype(np.float32) @ vector
        scores[slots] = dots / self["vector_length"][slots]
        return self.best(wanted, scores, scope, limit)


class Catalogs:
    """The catalogs of the shelves that were searched last."""

    def __init__(self) -> None:
        self._kept: dict[int, Catalog] = {}
        self._schema_version = 0

    def clear(self) -> None:
        self._kept.clear()

    def get(
        self, connection: sqlite3.Connection, shelf: int, model: str = "", dimension: int = 0
    ) -> Catalog:
        # Restoring a backup into the open file changes this, and may reuse revisions.
        (schema_version,) = connection.execute("PRAGMA schema_version").fetchone()
        if schema_version != self._schema_version:
            self._schema_version = schema_version
            self.clear()
        catalog = self._kept.pop(shelf, None)
        if catalog is None or model not in ("", catalog.model):
            catalog = Catalog(shelf, model, dimension)
        catalog.catch_up(connection)
        self._kept[shelf] = catalog
        if len(self._kept) > _SHELVES_KEPT:
            del self._kept[next(iter(self._kept))]
        return catalog
