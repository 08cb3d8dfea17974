"""A partition's filter columns and vectors in memory, and the searches that both stores run."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import SearchFilter
from waggle.stores.reads import RETIRED_SHARE, Hits, TermCounts, bm25_weight

FindTerm: TypeAlias = Callable[[str], NDArray[np.int64]]
"""Lists the slot of each instance of a term. Those of one slot come together."""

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
_POSTINGS_KEPT = 512
_NO_POSTINGS = (np.zeros(0, np.int64), np.zeros(0, np.float32))
# Beyond this many vectors, their sign bits choose the ones that are scored exactly.
_SCORED_EXACTLY = 1200


def _largest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]


def _sign_words(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    whole_words = vectors.shape[-1] // 64 * 64
    return np.packbits(vectors[..., :whole_words] > 0, axis=-1).view(np.uint64)


def _counted(instances: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Counts a term's instances in each slot, which come as one run."""
    is_last = np.ones(len(instances), bool)
    is_last[:-1] = instances[1:] != instances[:-1]
    ends = is_last.nonzero()[0]
    counts = ends + 1
    counts[1:] -= ends[:-1] + 1
    return instances[ends], counts


class Catalog:
    """Each passage has a slot in the arrays. It holds the vectors of one model."""

    def __init__(self, model: str, dimension: int) -> None:
        self.model = model
        self.size = self.passages = self.total_length = 0
        self.last_said_at = 0.0
        self._speakers: frozenset[str] = frozenset()
        self._postings: dict[str, tuple[NDArray[np.int64], NDArray[np.float32]]] = {}
        self._codes: dict[str, int] = {}
        self._names: list[str] = []
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(0, kind) for name, kind in _COLUMNS.items()
        }
        self._vectors = np.zeros((0, dimension), np.int8)
        self._signs = np.zeros((dimension // 64, 0), np.uint64)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def take(self, slots: NDArray[np.int64], rows: Sequence[Sequence[Any]]) -> None:
        """Fills slots. A row has the values of `_COLUMNS`, and ends with the vector itself."""
        *plain, sessions, agents, speakers, present, blobs = zip(*rows, strict=True)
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
        self.last_said_at = float(self["said_at"].max(initial=0.0))
        if self._speakers or any(speakers):
            heard = np.bincount(self["speaker"][self["present"]]).nonzero()[0]
            self._speakers = frozenset(self._names[code] for code in heard.tolist()) - {""}
        self._postings.clear()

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
        dots = self._vectors.take(slots, axis=0).astype(np.float32) @ vector
        scores[slots] = dots / self["vector_length"][slots]
        return self.best(wanted, scores, scope, limit)

    def _postings_of(
        self, term: str, find: FindTerm
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The slots that hold the term, and its BM25 weight in each, without the rarity."""
        if term not in self._postings:
            if len(self._postings) > _POSTINGS_KEPT:
                self._postings.clear()
            if not len(instances := find(term)):
                return self._postings.setdefault(term, _NO_POSTINGS)
            slots, counts = _counted(instances)
            relative = self["length"][slots] * (self.passages / max(self.total_length, 1))
            self._postings[term] = slots, bm25_weight(counts.astype(np.float32), relative)
        return self._postings[term]

    def term_counts(self, terms: Collection[str], find: FindTerm) -> TermCounts:
        holding = {term: len(self._postings_of(term, find)[0]) for term in terms}
        return TermCounts(
            self.passages, self.total_length, self.last_said_at, holding, self._speakers
        )

    def matching(
        self, terms: Mapping[str, float], find: FindTerm, scope: SearchFilter, limit: int
    ) -> Hits:
        counts, scores = self.term_counts(terms, find), np.zeros(self.size, np.float32)
        for term, factor in terms.items():
            slots, weights = self._postings_of(term, find)
            scores[slots] += weights * (factor * counts.rarity(term))
        return self.best(scores > 0, scores, scope, limit)
