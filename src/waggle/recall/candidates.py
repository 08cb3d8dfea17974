"""The first stage: the store's keyword and vector hits, fused into a pool worth a closer look."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from waggle.embedding.base import Floats
from waggle.model.passages import POSITION_BITS, IndexPartition, Passage, SearchFilter
from waggle.recall.periods import Period
from waggle.recall.query import Query
from waggle.stores.protocol import Transaction
from waggle.stores.reads import RETIRED_SHARE, Hits

CONTEXT = (-2, -1, 1)
"""The neighbours that help to read a message: what it answers, and the reply to it."""

_HITS_PER_CANDIDATE = 4
_VECTOR_SHARE = 0.9
_LEAST_COSINE_BESIDE = 0.2
_PERIOD_BONUS = 0.5
_SPEAKER_BONUS = 0.6
_SESSION_SHARE = 0.5
# How much of a hit's score goes to the passage at each distance after it.
_SPREAD = {0: 1.0, 1: 0.5, 2: 0.4, -1: 0.3, -2: 0.2}


@dataclass(frozen=True, slots=True)
class Pool:
    candidates: Sequence[Passage] = ()
    context: Sequence[Passage] = ()
    """The candidates' neighbours that are not candidates themselves."""
    first_scores: Sequence[float] = ()
    speaker_words: frozenset[str] = field(default_factory=frozenset)
    """The query's words that name a speaker, in lower case."""


def name_words(name: str) -> list[str]:
    return name.lower().replace("'s", "").split()


def _search(
    tx: Transaction, partition: IndexPartition, scope: SearchFilter, query: Query, limit: int
) -> list[tuple[Hits, Floats]]:
    """Runs each search, and brings its hits' scores to a common scale."""
    found = []
    if query.embedding is not None:
        hits = tx.vector_candidates(partition, scope, query.model, query.embedding.vector, limit)
        if len(hits.scores):
            above_last = hits.scores - hits.scores.min() + np.float32(0.01)
            found.append((hits, above_last * (_VECTOR_SHARE / above_last.max())))
    hits = tx.keyword_candidates(partition, scope, query.terms_in_any_script, limit)
    if len(hits.scores):
        found.append((hits, hits.scores / hits.scores.max()))
    return found


def closest(
    tx: Transaction, partition: IndexPartition, scope: SearchFilter, query: Query, count: int
) -> list[Passage]:
    """The few best hits of each kind, for a partition that is searched beside the project's."""
    hits = tx.keyword_candidates(partition, scope, query.terms_in_any_script, count)
    addresses = set(hits.addresses.tolist())
    if query.embedding is not None:
        hits = tx.vector_candidates(partition, scope, query.model, query.embedding.vector, count)
        addresses.update(hits.addresses[hits.scores >= _LEAST_COSINE_BESIDE].tolist())
    return tx.passages_at(partition, addresses) if addresses else []


def _sum_by(
    addresses: NDArray[np.int64], scores: Floats
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    distinct, places = np.unique(addresses, return_inverse=True)
    return distinct, np.bincount(places, scores).astype(np.float64)


def _speakers_named(query: Query, speakers: Collection[str]) -> dict[str, set[str]]:
    asked = set(name_words(" ".join(query.words)))
    return {name: named for name in speakers if (named := asked.intersection(name_words(name)))}


def gather(
    tx: Transaction,
    partition: IndexPartition,
    scope: SearchFilter,
    query: Query,
    period: Period | None,
    size: int,
) -> Pool:
    found = _search(tx, partition, scope, query, size * _HITS_PER_CANDIDATE)
    if period is not None:
        since, until = period.start.timestamp(), min(scope.until, period.end.timestamp())
        within = _search(tx, partition, replace(scope, since=since, until=until), query, size // 2)
        found += [(hits, (scores + 1) * _PERIOD_BONUS) for hits, scores in within]
    if not found:
        return Pool()
    hit_addresses = np.concatenate([hits.addresses for hits, _ in found])
    hit_scores = np.concatenate([scores for _, scores in found])
    retired = hit_addresses[np.concatenate([hits.retired for hits, _ in found])]
    speakers = [speaker for hits, _ in found for speaker in hits.speakers]

    is_talk = partition.kind == "message"
    spread = _SPREAD if is_talk else {0: 1.0}
    addresses, scores = _sum_by(
        np.concatenate([hit_addresses + distance for distance in spread]),
        np.concatenate([hit_scores * share for share in spread.values()]),
    )
    sessions, places = np.unique(addresses >> POSITION_BITS, return_inverse=True)
    session_best = np.zeros(len(sessions))
    np.maximum.at(session_best, places, scores)
    session_scores = session_best[places] / session_best.max()
    scores = scores + _SESSION_SHARE * session_scores
    if named := _speakers_named(query, set(speakers)):
        bonus = np.zeros(len(addresses))
        bonus[np.searchsorted(addresses, hit_addresses)] = [
            _SPEAKER_BONUS if speaker in named else -_SPEAKER_BONUS for speaker in speakers
        ]
        scores += bonus

    order = np.argsort(-scores, kind="stable")
    is_retired = np.isin(addresses[order], retired)
    chosen = np.concatenate([order[~is_retired][:size], order[is_retired][: size // RETIRED_SHARE]])
    wanted = dict(zip(addresses[chosen].tolist(), chosen.tolist(), strict=True))
    around = {address + distance for address in wanted for distance in CONTEXT if is_talk}
    passages = [
        each for each in tx.passages_at(partition, around.union(wanted)) if scope.admits(each)
    ]
    candidates = [each for each in passages if each.address in wanted]
    kept = [wanted[each.address] for each in candidates]
    return Pool(
        candidates=candidates,
        context=[each for each in passages if each.address not in wanted],
        first_scores=(scores[kept] / scores.max()).tolist(),
        speaker_words=frozenset(word for words in named.values() for word in words),
    )
