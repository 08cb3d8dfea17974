"""The second stage's raw material: how each passage matches each term and token of the query."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from waggle.embedding.base import (
    Embedding,
    Floats,
    stored_tokens,
    stored_vectors,
    token_similarities,
)
from waggle.model.passages import Passage
from waggle.recall.query import Query
from waggle.stores.reads import TermCounts, bm25_weight
from waggle.text.terms import word_terms

T = TypeVar("T", np.float32, np.bool_)
Rows = NDArray[np.intp]
ABSENT = -1
"""The row of a passage that does not exist. Every array ends with a row of zeros for it."""
_LEAST_SPREAD, _MOST_SPREADS = 0.02, 4


@dataclass(frozen=True, slots=True)
class Matches:
    """One row a passage. Each method takes groups of rows, and scores a group as one text."""

    lengths: Floats
    """In terms."""
    term_weights: Floats
    term_shares: Floats
    has_subject: NDArray[np.bool_]
    has_vector: NDArray[np.bool_]
    vectors: Floats
    cosines: Floats
    token_best: Floats
    token_shares: Floats

    def keywords(self, groups: Rows) -> Floats:
        """BM25, as a share of what holding every term once would give."""
        return _weighted(_best(self.term_weights, groups), self.term_shares)

    def coverage(self, groups: Rows) -> Floats:
        """The share of the query's terms that occur, by rarity."""
        return _weighted(np.sign(_best(self.term_weights, groups)), self.term_shares)

    def on_subject(self, groups: Rows) -> NDArray[np.bool_]:
        return _best(self.has_subject, groups)

    def embedded(self, groups: Rows) -> NDArray[np.bool_]:
        return _best(self.has_vector, groups)

    def meaning(self, groups: Rows) -> Floats:
        return _best(self.cosines, groups)

    def joint_meaning(self, groups: Rows) -> Floats:
        """The cosine with the sum of the group's vectors."""
        summed = self.vectors[groups.T].sum(axis=0)
        norms = np.sqrt(np.vecdot(summed, summed))
        return np.asarray(self.cosines[groups].sum(axis=1) / np.maximum(norms, 1), np.float32)

    def tokens(self, groups: Rows) -> Floats:
        """Each query token's closest token, averaged by rarity."""
        return _weighted(_best(self.token_best, groups), self.token_shares)

    def tokens_standing_out(self, count: int) -> Floats:
        """How far each of the first passages matches the query's tokens better than the others."""
        above = self.token_best[:count] - self.token_best[:count].mean(axis=0)
        spread = np.sqrt((above * above).mean(axis=0)) + _LEAST_SPREAD
        return _weighted((above / (_MOST_SPREADS * spread)).clip(0, 1), self.token_shares)

    def likeness(self, count: int) -> Floats:
        """The cosine of each pair of the first passages."""
        return self.vectors[:count] @ self.vectors[:count].T


def _best(values: NDArray[T], groups: Rows) -> NDArray[T]:
    """Each group's largest values. NumPy reduces over the first axis several times faster."""
    taken = values.take(groups.T, axis=0)
    best: NDArray[T] = taken[0] if len(taken) == 1 else np.maximum.reduce(taken)
    return best


def _weighted(values: Floats, shares: Floats) -> Floats:
    return np.asarray(values @ shares, np.float32)


def _shares(weights: Sequence[float]) -> Floats:
    return np.array(weights, np.float32) / np.float32(sum(weights) or 1)


def _term_matches(
    query: Query, passages: Sequence[Passage], lengths: Floats, counts: TermCounts
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each term's BM25 weight in each passage, and which passages are on the query's subject."""
    terms, padded = query.terms, [f" {passage.terms} " for passage in passages] + [""]

    def counted(phrase: str) -> list[int]:
        return list(map(str.count, padded, repeat(phrase)))

    occurrences = np.array([counted(f" {term} ") for term in terms], np.float32)
    occurrences = occurrences.reshape(len(terms), len(padded))
    has_subject = occurrences[[term in query.telling for term in terms]].any(axis=0)
    for own, other in query.respellings:
        if (found := np.array(counted(f" {' '.join(other)} "))).any():
            rows = [term in own for term in terms]
            occurrences[rows] = np.maximum(occurrences[rows], found)
            has_subject |= found > 0
    relative = lengths * np.float32(counts.passages / max(counts.total_length, 1))
    return bm25_weight(occurrences, relative).T.copy(), np.asarray(has_subject)


def _token_best(embedding: Embedding, kept: NDArray[np.bool_], blobs: Sequence[bytes]) -> Floats:
    best = np.zeros((len(blobs), int(kept.sum())), np.float32)
    sizes = np.array([len(blob) for blob in blobs])
    if sizes.any() and kept.any():
        stored = stored_tokens(b"".join(blobs), len(embedding.vector))
        similarities = token_similarities(embedding.tokens[kept], stored)
        starts = (np.cumsum(sizes) - sizes)[sizes > 0] // stored[0].nbytes
        best[sizes > 0] = np.maximum.reduceat(similarities, starts, axis=1).T
    return best


def _token_rarities(query: Query, embedding: Embedding, counts: TermCounts) -> NDArray[np.float64]:
    """A word's rarity, shared among its tokens. It is zero for words that are not searched."""
    rarities = [
        max((counts.rarity(term) for term in word_terms(word) if term in query.terms), default=0.0)
        for word in query.words
    ]
    pieces = embedding.token_pieces
    return np.asarray(np.array([*rarities, 0.0])[pieces] / np.bincount(pieces)[pieces])


def match(query: Query, passages: Sequence[Passage], counts: TermCounts) -> Matches:
    lengths = np.array([*(each.length for each in passages), 0], np.float32)
    vectors = token_best = np.zeros((len(passages) + 1, 0), np.float32)
    cosines, rarities = np.zeros(len(passages) + 1, np.float32), np.zeros(0)
    if (embedding := query.embedding) is not None:
        vector = embedding.vector
        blobs = [each.vector if each.model == query.model else b"" for each in passages]
        vectors = stored_vectors([*blobs, b""], len(vector))
        cosines = vectors @ vector
        rarities = _token_rarities(query, embedding, counts)
        blobs = [each.tokens if each.model == query.model else b"" for each in passages]
        token_best = _token_best(embedding, rarities > 0, [*blobs, b""])
    has_vector = np.vecdot(vectors, vectors) > 0
    term_weights, has_subject = _term_matches(query, passages, lengths, counts)
    term_shares = _shares([factor * counts.rarity(term) for term, factor in query.terms.items()])
    if embedding is not None and (unread := has_subject & ~has_vector).any():
        # A passage without a vector must not lose for that, so its terms stand in for one.
        coverage = np.sign(term_weights) @ term_shares
        share = coverage[unread] / coverage.max(initial=1e-6)
        cosines[unread] = share * cosines.max()
        token_best[unread] = share[:, None] * token_best.max(axis=0)
    return Matches(
        lengths=lengths,
        term_weights=term_weights,
        term_shares=term_shares,
        has_subject=has_subject,
        has_vector=has_vector,
        vectors=vectors,
        cosines=cosines,
        token_best=token_best,
        token_shares=_shares(rarities[rarities > 0].tolist()),
    )
