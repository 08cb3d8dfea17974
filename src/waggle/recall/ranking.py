"""Scores a project's messages and memories for one query, and says which are relevant at all."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from waggle.embedding.base import Floats
from waggle.model.passages import IndexPartition, Kind, Passage, SearchFilter
from waggle.model.records import Memory
from waggle.recall.candidates import Pool, closest, gather, is_between_people
from waggle.recall.matching import Matches, Rows, match
from waggle.recall.periods import find_period
from waggle.recall.query import Query, with_speakers_apart
from waggle.recall.signals import (
    Signals,
    around_rows,
    evidence_signals,
    memory_signals,
    message_signals,
    padded,
)
from waggle.recall.weights import Weighed, weight_set
from waggle.stores.protocol import TermCounts, Transaction

# Between people, an answer is more often in pieces, and in other words.
_MESSAGE_POOL, _POOL_BETWEEN_PEOPLE = 56, 80
_MEMORY_POOL = 16
_POOL_BESIDE = 3
# A result needs a telling term or this cosine. A reply needs one result with much more.
_LEAST_MEANING = 0.13
_TERMS_OF_A_NOD, _LEAST_MEANING_OF_A_NOD = 3, 0.35
# Among more passages, nonsense finds a closer one by chance.
_LEAST_SUPPORT, _SUPPORT_PER_DOUBLING, _MOST_SUPPORT_NEEDED = 0.16, 0.015, 0.33
_LEAST_SUPPORT_FOR_UNKNOWN_WORDS = 0.5
_TOKENS_BELOW_COSINE = 0.04
_STRONG_SUPPORT, _STRONG_PER_MISSING_TERM, _STRONG_COVERAGE = 0.3, 0.07, 0.12
_TERMS_OF_A_FULL_QUERY = 3
_UNKNOWN_WORDS_FRAGMENTATION = 2.0


class MemoryTexts(NamedTuple):
    """A memory, and the passages through which it can be found."""

    memory: Memory
    own: Sequence[Passage]
    evidence: Sequence[Passage]
    past: Sequence[Passage]
    """The wording of what it replaced."""
    behind: float
    """How far the best of its messages scores below the best of all."""


@dataclass(frozen=True, slots=True)
class Scored:
    weighed: Weighed
    relevant: Sequence[bool]
    strong: Sequence[bool]
    supported: bool
    """Whether any of them shows that the project knows something about the query."""


class Ranking:
    def __init__(
        self,
        tx: Transaction,
        project_id: str,
        query: Query,
        scope: SearchFilter,
        now: datetime,
        wanted: int,
    ) -> None:
        self._tx, self._project_id, self._scope, self._wanted = tx, project_id, scope, wanted
        self._now, self._between_people = now, False
        self.query = query
        self.period = find_period(query.text, now, self._last_said)

    def _last_said(self) -> datetime:
        latest = self._counts.last_said_at
        return (
            min(self._now, datetime.fromtimestamp(latest, self._now.tzinfo))
            if latest
            else self._now
        )

    @cached_property
    def _counts(self) -> TermCounts:
        memories, messages = (
            self._tx.term_counts(IndexPartition(self._project_id, kind), self.query.terms)
            for kind in ("memory", "message")
        )
        return TermCounts(
            memories.passages + messages.passages,
            memories.total_length + messages.total_length,
            max(memories.last_said_at, messages.last_said_at),
            {term: count + messages.holding[term] for term, count in memories.holding.items()},
            messages.speakers,
        )

    @cached_property
    def _of_messages(self) -> Query:
        return with_speakers_apart(self.query, self._counts.speakers)

    def pool(self, kind: Kind) -> Pool:
        messages = _POOL_BETWEEN_PEOPLE if len(self._counts.speakers) > 1 else _MESSAGE_POOL
        size = max(_MEMORY_POOL if kind == "memory" else messages, self._wanted * 3 // 2)
        return gather(
            self._tx,
            IndexPartition(self._project_id, kind),
            self._scope,
            self.query if kind == "memory" else self._of_messages,
            self.period,
            size,
        )

    def closest_memories(self, project_id: str) -> list[Passage]:
        """Passages of another project's memories, to be scored with this one's."""
        size = max(_POOL_BESIDE, self._wanted // 4)
        return closest(
            self._tx, IndexPartition(project_id, "memory"), self._scope, self.query, size
        )

    def messages(self, pool: Pool) -> Scored:
        matches = match(self._of_messages, [*pool.candidates, *pool.context], self._counts)
        around = around_rows(pool)
        signals = message_signals(self._of_messages, self.period, pool, around, matches)
        # A message without a match of its own counts only as the answer to one that asks.
        asked = np.array([*(each.asks for each in (*pool.candidates, *pool.context)), False])
        before = around[:, 2]
        with_question = np.column_stack(
            [around[:, 0], np.where(asked[before], before, around[:, 0])]
        )
        # "Done." is a little like everything.
        curt = matches.lengths[: len(pool.candidates)] <= _TERMS_OF_A_NOD
        least = np.where(curt, _LEAST_MEANING_OF_A_NOD, _LEAST_MEANING)
        self._between_people = is_between_people([*pool.candidates, *pool.context])
        return self._scored(self._weighed("message", signals), matches, with_question, least)

    def memories(self, texts: Sequence[MemoryTexts], best_message: Mapping[str, float]) -> Scored:
        rows: dict[Passage, int] = {}

        def numbered(*groups: Sequence[Passage]) -> list[int]:
            return [rows.setdefault(each, len(rows)) for group in groups for each in group]

        groups = (
            padded([numbered(each.own) for each in texts]),
            padded([numbered(each.own, each.evidence, each.past) for each in texts]),
        )
        matches = match(self.query, list(rows), self._counts)
        memories, passages = [each.memory for each in texts], [each.own[0] for each in texts]
        signals = memory_signals(self.query, self.period, memories, passages, groups, matches)
        behind = [each.behind for each in texts]
        signals |= evidence_signals(behind, best_message, signals["vouched_for"])
        signals["guess_between_people"] = ~signals["vouched_for"] & self._between_people
        return self._scored(self._weighed("memory", signals), matches, groups[-1])

    def _weighed(self, kind: Kind, signals: Signals) -> Weighed:
        return Weighed(weight_set(kind, self.query, self._between_people), signals)

    def _scored(
        self,
        weighed: Weighed,
        matches: Matches,
        groups: Rows,
        least_meaning: float | NDArray[np.float64] = _LEAST_MEANING,
    ) -> Scored:
        on_subject, meaning = matches.on_subject(groups), matches.meaning(groups)
        relevant = on_subject | (meaning >= least_meaning)
        # "What happened last week?" has no subject but its period.
        in_period = (weighed.signals["in_period"] >= 1) & self.query.asks_only_for_period
        coverage = on_subject * matches.coverage(groups)
        support = meaning + coverage
        embedding, supported = self.query.embedding, on_subject
        if embedding is not None:
            unknown = embedding.fragmentation > _UNKNOWN_WORDS_FRAGMENTATION
            by_size = _LEAST_SUPPORT + _SUPPORT_PER_DOUBLING * math.log2(self._counts.passages or 1)
            least = (
                _LEAST_SUPPORT_FOR_UNKNOWN_WORDS if unknown else min(by_size, _MOST_SUPPORT_NEEDED)
            )
            by_terms_alone = self.query.in_cjk | ~matches.embedded(groups)
            # One sentence of a long passage can match well, though the whole is about other things.
            by_tokens = matches.tokens(groups) >= least - _TOKENS_BELOW_COSINE
            supported = (support >= least) | (on_subject & by_terms_alone) | by_tokens
        return Scored(
            weighed,
            relevant=(relevant | in_period).tolist(),
            strong=self._strong(matches, groups, coverage).tolist(),
            supported=bool((supported | in_period).any()),
        )

    def _strong(self, matches: Matches, groups: Rows, coverage: Floats) -> NDArray[np.bool_]:
        # One shared word, as in "go on", says little however much of the query it is.
        words = coverage * min(1.0, (len(self.query.telling) - 1) / _TERMS_OF_A_FULL_QUERY)
        meaning = np.maximum(matches.joint_meaning(groups), matches.meaning(groups) - 0.1)
        # A prompt as short as "try again" is near to anything.
        missing = max(0, _TERMS_OF_A_FULL_QUERY + 1 - len(self.query.telling))
        by_meaning = meaning + words / 2 >= _STRONG_SUPPORT + _STRONG_PER_MISSING_TERM * missing
        return np.where(matches.embedded(groups), by_meaning, words >= _STRONG_COVERAGE)
