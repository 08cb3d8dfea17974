"""The signals that the ranking weighs. Their names are what `search --explain` prints."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import POSITION_BITS, Passage
from waggle.recall.candidates import CONTEXT, Pool, name_words
from waggle.recall.matching import ABSENT, Matches, Rows
from waggle.recall.periods import Period
from waggle.recall.query import Query
from waggle.text.terms import index_terms

Signals: TypeAlias = dict[str, NDArray[Any]]

_ASKS_WHEN = re.compile(
    r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:day|date|month|year)|いつ", re.I
)
_ASKS_AMOUNT = re.compile(r"\bhow (?:many|much|long|often|old|big|fast)\b|いくつ|いくら", re.I)
_TIME_TERMS = frozenset(
    index_terms(
        "yesterday today tomorrow tonight ago last next since recently week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday"
    )
)
_NUMBER_TERMS = frozenset(index_terms("two three four five six seven eight nine ten twice"))
_OWN_TERMS = frozenset(["i", "my", "we", "our"])
_OTHER_TERMS = frozenset(["you", "your"])
_DAY = 86_400
# People tell of a thing for some days after it happened.
_DAYS_OF_TELLING = 5
_FEEDBACK_PASSAGES = 4


def _relative(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(values / max(float(values.max(initial=0)), 1e-6))


def _in_period(times: Sequence[float], period: Period | None) -> NDArray[Any]:
    if period is None:
        return np.zeros(len(times))
    said = np.array(times)
    late, early = said - period.end.timestamp(), period.start.timestamp() - said
    return np.asarray(np.exp(-late.clip(0) / (_DAYS_OF_TELLING * _DAY) - early.clip(0) / _DAY))


def around_rows(pool: Pool) -> Rows:
    """Each candidate's row and its context's, where the context's rows follow the candidates'."""
    passages = [*pool.candidates, *pool.context]
    row_at = {passage.address: row for row, passage in enumerate(passages)}
    return padded(
        [
            [row, *(row_at.get(passage.address + distance, ABSENT) for distance in CONTEXT)]
            for row, passage in enumerate(pool.candidates)
        ]
    )


def message_signals(
    query: Query, period: Period | None, pool: Pool, around: Rows, matches: Matches
) -> Signals:
    passages = [*pool.candidates, *pool.context]
    own, before, after, with_earlier = around[:, :1], around[:, 2:3], around[:, 3:], around[:, :3]
    asks = np.array([*(each.asks for each in passages), False], np.float32)
    terms = [each.terms.split() for each in pool.candidates]
    tokens, keywords = matches.tokens(own), matches.keywords(own)
    leaders = np.argsort(-(tokens + matches.meaning(own) + keywords))[:_FEEDBACK_PASSAGES]
    asks_when, asks_amount = _ASKS_WHEN.search(query.text), _ASKS_AMOUNT.search(query.text)
    tells_time = np.array([not _TIME_TERMS.isdisjoint(each) for each in terms])
    return {
        "keywords": _relative(keywords),
        "coverage": matches.coverage(own),
        "meaning": matches.meaning(own),
        "tokens": tokens,
        "tokens_with_earlier": matches.tokens(with_earlier),
        "tokens_with_context": matches.tokens(around),
        "coverage_with_context": matches.coverage(around),
        "meaning_before": matches.meaning(before),
        "meaning_after": matches.meaning(after),
        "keywords_before": matches.keywords(before),
        "answers_question": asks[before[:, 0]] * matches.tokens(before),
        "like_the_best": matches.vectors[own[:, 0]]
        @ matches.vectors[leaders].sum(axis=0)
        / _FEEDBACK_PASSAGES,
        "first_stage": np.array(pool.first_scores),
        "session": np.array(pool.session_scores),
        "speaker_named": np.array(
            [
                not pool.speaker_words.isdisjoint(name_words(each.speaker))
                for each in pool.candidates
            ]
        ),
        "in_period": _in_period([each.said_at for each in pool.candidates], period),
        "tells_time": tells_time,
        "tells_when": tells_time & bool(asks_when),
        "tells_amount": np.array(
            [
                bool(asks_amount) and any(t.isdigit() or t in _NUMBER_TERMS for t in each)
                for each in terms
            ]
        ),
        "length": np.log1p([min(len(each), 60) for each in terms]) - 3,
        "asks": asks[own[:, 0]],
        "about_self": np.array([not _OWN_TERMS.isdisjoint(each) for each in terms]),
        "about_listener": np.array([not _OTHER_TERMS.isdisjoint(each) for each in terms]),
        "opens_session": np.array(
            [each.address % (1 << POSITION_BITS) < 2 for each in pool.candidates]
        ),
        "from_assistant": np.array([each.role != "user" for each in pool.candidates]),
        "states_claim": np.array([each.claim for each in pool.candidates]),
    }


def padded(groups: Sequence[Sequence[int]]) -> Rows:
    width = max(map(len, groups), default=0) or 1
    rows = [[*group, *[ABSENT] * (width - len(group))] for group in groups]
    return np.array(rows, np.intp).reshape(-1, width)


def memory_signals(
    period: Period | None,
    passages: Sequence[Passage],
    groups: tuple[Rows, Rows, Rows],
    matches: Matches,
) -> Signals:
    """`groups` are each memory's own rows, those with its evidence, and those with its past."""
    own, with_evidence, with_past = groups
    return {
        "memory": np.ones(len(own)),
        "keywords": _relative(matches.keywords(with_past)),
        "coverage": matches.coverage(own),
        "coverage_with_evidence": matches.coverage(with_evidence),
        "meaning": matches.meaning(own),
        "meaning_with_past": matches.meaning(with_past),
        "tokens": matches.tokens(own),
        "tokens_with_past": matches.tokens(with_past),
        "in_period": _in_period([each.said_at for each in passages], period),
    }
