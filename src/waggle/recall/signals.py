"""The signals that the ranking weighs. Their names are what `search --explain` prints."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import POSITION_BITS, Passage
from waggle.model.records import LASTING_CHANCE, Memory
from waggle.recall.candidates import CONTEXT, Pool, name_words
from waggle.recall.matching import ABSENT, Matches, Rows
from waggle.recall.periods import Period
from waggle.recall.query import Query
from waggle.text.terms import index_terms, word_terms

Signals: TypeAlias = dict[str, NDArray[Any]]

_ASKS_WHEN = re.compile(
    r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:day|date|month|year)|いつ", re.I
)
_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|often|old|big|large|fast|soon|far)\b"
    r"|いくつ|いくら|どのくらい|どれくらい|何[分秒日回件人時]",
    re.I,
)
_TIME_TERMS = frozenset(
    index_terms(
        "yesterday today tomorrow tonight ago last next since recently week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday"
    )
)
_AMOUNT = re.compile(r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten|twice)\b")
_OWN_TERMS = frozenset(["i", "my", "we", "our"])
_ASKS_FOR_TYPE = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in (
        ("goal", r"\b(?:goal|aim|objective|target|deadline|milestone|trying to|success)|目標|目指"),
        ("question", r"\b(?:undecided|unresolved|open questions?|still open|to decide)|未定|未決"),
        ("constraint", r"\b(?:constraints?|rules?|allowed|forbidden)\b|制約|禁止|ルール"),
        ("preference", r"\b(?:prefer|style|convention)|好み|規約"),
    )
}
_LONG_TEXT_TERMS = 150
_REPLY_PASSAGES = 4
_FAR_BEHIND = 6.0
_DAY = 86_400
# People tell of a thing for some days after it happened.
_DAYS_OF_TELLING = 5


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


def long_text_share(passages: Sequence[Passage]) -> float:
    """Rates how long the texts are: near 1 for articles and agents' replies, 0 for terse talk."""
    return float(np.mean([min(each.length / _LONG_TEXT_TERMS, 1) ** 2 for each in passages]))


def _with_replies(pool: Pool) -> Rows:
    """Each candidate's row, and those of the reply to it that the pool has."""
    passages = [*pool.candidates, *pool.context]
    row_at = {passage.address: row for row, passage in enumerate(passages)}
    groups = []
    for row, passage in enumerate(pool.candidates):
        after = (row_at.get(passage.address + step) for step in range(1, _REPLY_PASSAGES + 1))
        known = (each for each in after if each is not None)
        groups.append([row, *takewhile(lambda each: passages[each].role != "user", known)])
    return padded(groups)


def _wording_signals(query: Query, passages: Sequence[Passage]) -> Signals:
    terms = [each.terms.split() for each in passages]

    def holding(wanted: frozenset[str]) -> NDArray[np.bool_]:
        return np.array([not wanted.isdisjoint(each) for each in terms])

    nothing = np.zeros(len(terms))
    return {
        "tells_when": holding(_TIME_TERMS) if _ASKS_WHEN.search(query.text) else nothing,
        "tells_amount": _amounts(query, passages),
        "identifiers": _identifiers(query, passages),
        "about_self": holding(_OWN_TERMS),
        "length": np.log1p([min(len(each), 60) for each in terms]) - 3,
    }


def _identifiers(query: Query, passages: Sequence[Passage]) -> NDArray[Any]:
    """The share of the query's identifiers that stand there exactly as written."""
    wanted = [
        f" {terms[0]} "
        for word in query.words
        if word.isascii() and "'" not in word and not word.isalnum() and (terms := word_terms(word))
    ]
    found = [sum(term in f" {each.terms} " for term in wanted) for each in passages]
    return np.array([each / (len(wanted) or 1) for each in found])


def _amounts(query: Query, passages: Sequence[Passage]) -> NDArray[Any]:
    asks = _ASKS_AMOUNT.search(query.text) is not None
    return np.array([asks and _AMOUNT.search(each.terms) is not None for each in passages])


def message_signals(
    query: Query, period: Period | None, pool: Pool, around: Rows, matches: Matches
) -> Signals:
    candidates = pool.candidates
    own, before, after, with_earlier = around[:, :1], around[:, 2:3], around[:, 3:], around[:, :3]
    asks = np.array([*(each.asks for each in (*candidates, *pool.context)), False], np.float32)
    sessions, positions = np.divmod([each.address for each in candidates], 1 << POSITION_BITS)
    keywords, meaning = matches.keywords(own), matches.meaning(own)
    tokens_with_earlier = matches.tokens(with_earlier)
    long, claims = long_text_share(candidates), np.array([each.claim for each in candidates])
    not_from_user = np.array([each.role != "user" for each in candidates])
    with_reply = _with_replies(pool)
    # A rough score, to find each session's best match.
    rough = tokens_with_earlier + 0.3 * meaning + 0.1 * keywords
    return _wording_signals(query, candidates) | {
        "keywords": _relative(keywords),
        # Long passages say for themselves what they are about, and need their neighbours less.
        "keywords_of_long_text": _relative(keywords) * long,
        "coverage_of_long_text": matches.coverage(own) * long,
        "meaning": meaning,
        "tokens": matches.tokens(own),
        "tokens_with_earlier": tokens_with_earlier,
        "tokens_with_context": matches.tokens(around),
        "coverage_with_context": matches.coverage(around),
        "meaning_earlier": matches.meaning(around[:, 1:3]),
        "meaning_after": matches.meaning(after),
        "answers_question": asks[before[:, 0]] * matches.tokens(before),
        "commonplace": matches.commonness(own),
        "first_stage": np.array(pool.first_scores),
        "session": ((sessions[:, None] == sessions) * rough).max(axis=1),
        "speaker_named": np.array(
            [not pool.speaker_words.isdisjoint(name_words(each.speaker)) for each in candidates]
        ),
        "in_period": _in_period([each.said_at for each in candidates], period),
        "asks": asks[own[:, 0]],
        "opens_session": positions < 2,
        "not_from_user": not_from_user,
        "words_of_a_reply": not_from_user * np.log1p([each.length for each in candidates]) / 3,
        # The agent's reply often has the words that the person's own message lacks.
        "tokens_with_reply": matches.tokens(with_reply) * ~not_from_user,
        "coverage_with_reply": matches.coverage(with_reply) * ~not_from_user,
        "meaning_with_reply": matches.joint_meaning(with_reply) * ~not_from_user,
        "states_claim": claims,
        "states_claim_of_long_text": claims * long,
        "not_from_user_of_long_text": not_from_user * long,
        "length_of_long_text": np.log1p([each.length for each in candidates]) * long,
    }


def padded(groups: Sequence[Sequence[int]]) -> Rows:
    width = max(map(len, groups), default=0) or 1
    rows = [[*group, *[ABSENT] * (width - len(group))] for group in groups]
    return np.array(rows, np.intp).reshape(-1, width)


def _lasts(memory: Memory) -> float:
    """Scores from -1 for a claim that capture all but doubts to 0 for one that it does not."""
    chance = memory.metadata.get(LASTING_CHANCE)
    if memory.established or not isinstance(chance, float):
        return 0.0
    return math.log10(min(max(chance, 1e-3), 1)) / 3


def _is_an_acceptance(memory: Memory) -> bool:
    """Whether capture took its words from the suggestion before a person's yes."""
    first, *others = memory.evidence or (None,)
    return memory.is_guess and any(first and e.said_at < first.said_at for e in others)


def memory_signals(
    query: Query,
    period: Period | None,
    memories: Sequence[Memory],
    passages: Sequence[Passage],
    groups: tuple[Rows, Rows, Rows],
    matches: Matches,
    long: float,
) -> Signals:
    """Computes each memory's signals. `groups` are its rows: own, with evidence, with past.

    `long` is the `long_text_share` of the messages that the memories compete with.
    """
    own, with_evidence, with_past = groups
    asked_for = {kind for kind, pattern in _ASKS_FOR_TYPE.items() if pattern.search(query.text)}
    vouched_for = np.array([not each.is_guess for each in memories])
    return {
        "memory": np.ones(len(own)),
        "keywords": _relative(matches.keywords(with_past)),
        "established": np.array([each.established for each in memories]),
        "memory_of_long_text": np.full(len(own), long),
        "noticed_of_long_text": np.array([long * (not each.established) for each in memories]),
        "lasts": np.array([_lasts(each) for each in memories]),
        "is_an_acceptance": np.array([_is_an_acceptance(each) for each in memories]),
        "said_again": np.log([len({e.session_id for e in m.evidence}) or 1 for m in memories]),
        "vouched_for": vouched_for,
        # What an agent or a person wrote names its subject, and needs its evidence less.
        "meaning_if_vouched_for": matches.meaning(own) * vouched_for,
        "tokens_if_vouched_for": matches.tokens(own) * vouched_for,
        "keywords_if_vouched_for": matches.keywords(own) * vouched_for,
        "tokens_with_past_if_vouched_for": matches.tokens(with_past) * vouched_for,
        "length_if_vouched_for": np.log1p([each.length for each in passages]) * vouched_for,
        "keywords_with_past": matches.keywords(with_past),
        "coverage_with_past": matches.coverage(with_past),
        "coverage": matches.coverage(own),
        "coverage_with_evidence": matches.coverage(with_evidence),
        "meaning": matches.meaning(own),
        "meaning_with_past": matches.meaning(with_past),
        "meaning_of_all": matches.joint_meaning(with_past),
        "tokens": matches.tokens(own),
        "tokens_with_past": matches.tokens(with_past),
        "commonplace": matches.commonness(own),
        "type_asked_for": np.array([each.node_type in asked_for for each in memories]),
        "still_open": np.array([each.node_type == "question" for each in memories]),
        "tells_amount": _amounts(query, passages),
        "identifiers": _identifiers(query, passages),
        "length": np.log1p([min(each.length, 60) for each in passages]) - 3,
        "in_period": _in_period([each.said_at for each in passages], period),
    }


def evidence_signals(behind: Sequence[float], vouched_for: NDArray[Any]) -> Signals:
    """How well each memory's messages answer, from 1 for the best message to 0."""
    score = 1 - np.minimum(behind, _FAR_BEHIND) / _FAR_BEHIND
    return {"evidence": score, "evidence_if_vouched_for": score * vouched_for}
