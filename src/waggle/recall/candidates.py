"""The first stage: the store's keyword and vector hits, fused into a pool worth a closer look."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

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

_HITS_PER_CANDIDATE, _READ_PER_CANDIDATE = 4, 2
_VECTOR_SHARE = 0.9
_LEAST_COSINE_BESIDE = 0.2
_PERIOD_BONUS = 0.5
_SPEAKER_BONUS = 0.6
_SESSION_SHARE = 0.5
_CLAIM_BONUS = 1.5
_MOST_COPIES = 4
_LENGTH_BONUS, _TERMS_OF_A_FULL_MESSAGE = 0.5, 60
# How much of a hit's score goes to the passage at each distance after it.
_DISTANCES = np.array([0, 1, 2, -1, -2])[:, None]
_SPREAD = np.array([1.0, 0.5, 0.4, 0.3, 0.2], np.float32)[:, None]


@dataclass(frozen=True, slots=True)
class Pool:
    candidates: Sequence[Passage] = ()
    context: Sequence[Passage] = ()
    """The candidates' neighbours that are not candidates themselves."""
    first_scores: Sequence[float] = ()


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


def _first_scores(
    found: Sequence[tuple[Hits, Floats]], speakers: Collection[str], *, is_talk: bool
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Scores the hits, and in a conversation their neighbours. The addresses come in order."""
    hit_addresses = np.concatenate([hits.addresses for hits, _ in found])
    hit_scores = np.concatenate([scores for _, scores in found])
    if not is_talk:
        return _sum_by(hit_addresses, hit_scores)
    addresses, scores = _sum_by(
        (hit_addresses + _DISTANCES).ravel(), (hit_scores * _SPREAD).ravel()
    )
    sessions = addresses >> POSITION_BITS
    opens = np.concatenate([[True], sessions[1:] != sessions[:-1]])
    session_best = np.maximum.reduceat(scores, opens.nonzero()[0])
    scores += session_best[opens.cumsum() - 1] * (_SESSION_SHARE / session_best.max())
    if speakers:
        said_by = (speaker for hits, _ in found for speaker in hits.speakers)
        bonus = np.zeros(len(addresses))
        bonus[np.searchsorted(addresses, hit_addresses)] = [
            _SPEAKER_BONUS if each in speakers else -_SPEAKER_BONUS for each in said_by
        ]
        scores += bonus
    return addresses, scores


def is_between_people(passages: Iterable[Passage]) -> bool:
    return len({each.speaker for each in passages} - {""}) > 1


def _likeliest(messages: Sequence[Passage], score_at: Mapping[int, float], count: int) -> list[int]:
    """Chooses addresses by their hits, and by how likely each is to answer any question at all."""
    if is_between_people(messages):
        lengths = np.minimum([each.length for each in messages], _TERMS_OF_A_FULL_MESSAGE)
        worth = _LENGTH_BONUS * np.log1p(lengths)
    else:
        worth = _CLAIM_BONUS * np.array([each.claim * (each.role == "user") for each in messages])
    worth += [score_at[each.address] for each in messages]
    copies: dict[str, int] = {}
    first, surplus = list[int](), list[int]()
    # Of equal ones the later comes first. A prompt that is typed every day must not fill the pool.
    for each in map(messages.__getitem__, worth.argsort(kind="stable")[::-1].tolist()):
        copies[each.terms] = copies.get(each.terms, 0) + 1
        (first if copies[each.terms] <= _MOST_COPIES else surplus).append(each.address)
    return [*first, *surplus][:count]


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
    is_talk = partition.kind == "message"
    addresses, scores = _first_scores(found, query.speakers, is_talk=is_talk)
    is_hit, is_retired = np.zeros((2, len(addresses)), bool)
    for hits, _ in found:
        places = np.searchsorted(addresses, hits.addresses)
        is_hit[places], is_retired[places] = True, hits.retired

    def read(wanted: Collection[int]) -> list[Passage]:
        passages = tx.passages_at(partition, wanted)
        return passages if scope.admits_all else list(filter(scope.admits, passages))

    order = np.argsort(-scores, kind="stable")
    holding, most = order[~is_retired[order]], size * _READ_PER_CANDIDATE if is_talk else size
    retired = order[is_retired[order]][: size // RETIRED_SHARE]
    # The hits count by themselves too, since in short conversations most neighbours do not exist.
    chosen = np.concatenate([holding[:most], holding[is_hit[holding]][:most], retired])
    score_at = dict(zip(addresses[chosen].tolist(), scores[chosen].tolist(), strict=True))
    candidates, context = read(score_at), []
    if is_talk:
        history = set(addresses[retired].tolist())
        messages = [each for each in candidates if each.address not in history]
        kept = history.union(_likeliest(messages, score_at, size))
        candidates = [each for each in candidates if each.address in kept]
        context = read({address + distance for address in kept for distance in CONTEXT} - kept)
    best = float(scores.max())
    return Pool(candidates, context, [score_at[each.address] / best for each in candidates])
