"""The signals that the ranking weighs. Their names are what `search --explain` prints."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import POSITION_BITS, Passage
from waggle.model.records import LASTING_CHANCE, Memory
from waggle.recall.candidates import CONTEXT, Pool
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
_OWN_TERMS = re.compile(r" (?:i|my|we|our) ")
_TERMS_OF_A_YES, _TERMS_OF_A_LONG_TEXT = 12, 150
_SHARPNESS = 15
_PASSAGES_NEARBY = 6
_SAME_WORDS = 0.9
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
    addresses = np.array([each.address for each in (*pool.candidates, *pool.context)])
    wanted, order = addresses[: len(pool.candidates), None] + (0, *CONTEXT), addresses.argsort()
    rows = order[addresses.searchsorted(wanted, sorter=order).clip(max=len(order) - 1)]
    return np.where(addresses[rows] == wanted, rows, ABSENT)


def _tells_when(query: Query, passages: Sequence[Passage]) -> NDArray[Any]:
    if not _ASKS_WHEN.search(query.text):
        return np.zeros(len(passages))
    return np.array([not _TIME_TERMS.isdisjoint(each.terms.split()) for each in passages])


def _identifiers(query: Query, passages: Sequence[Passage]) -> NDArray[Any]:
    """The share of the query's identifiers that stand there exactly as written."""
    wanted = [
        f" {terms[0]} "
        for word in query.words
        if word.isascii() and "'" not in word and not word.isalnum() and (terms := word_terms(word))
    ]
    if not wanted:
        return np.zeros(len(passages))
    found = [sum(term in f" {each.terms} " for term in wanted) for each in passages]
    return np.array([each / len(wanted) for each in found])


def _amounts(query: Query, passages: Sequence[Passage]) -> NDArray[Any]:
    if not _ASKS_AMOUNT.search(query.text):
        return np.zeros(len(passages))
    return np.array([_AMOUNT.search(each.terms) is not None for each in passages])


def _among_the_others(
    addresses: NDArray[np.int64], owners: Sequence[str], rough: NDArray[Any], matches: Matches
) -> Signals:
    """What the other candidates say of each. `rough` is a first score of how well they match."""
    count = len(addresses)
    numbers: dict[str, int] = {}
    messages = np.array([numbers.setdefault(each, len(numbers)) for each in owners])
    of_another = messages[:, None] != messages
    leads = np.exp(_SHARPNESS * (rough - rough.max()))
    leads /= leads.sum()
    sessions, likeness = addresses >> POSITION_BITS, matches.likeness(count)
    closeness = np.exp(-np.abs(addresses[:, None] - addresses) / _PASSAGES_NEARBY)
    # What all the candidates have in common tells none of them apart.
    common, cosines = likeness.mean(axis=1), matches.cosines[:count]
    apart = cosines - cosines.mean() - common + common.mean()
    lengths = np.sqrt((likeness.diagonal() - 2 * common + common.mean()).clip(0.1))
    return {
        "meaning_apart": apart / lengths * (likeness.diagonal() > 0),
        "tokens_standing_out": matches.tokens_standing_out(count),
        "commonplace": common - common.mean(),
        "like_the_best": likeness @ leads,
        "session": ((sessions[:, None] == sessions) * rough).max(axis=1),
        "nearby": (closeness * of_another) @ leads,
        "repeated": np.log1p(((likeness > _SAME_WORDS) & of_another).sum(axis=1)),
        "one_of_many_parts": np.log(np.bincount(messages))[messages],
    }


def message_signals(
    query: Query, period: Period | None, pool: Pool, around: Rows, matches: Matches
) -> Signals:
    candidates, count = pool.candidates, len(pool.candidates)
    own, with_earlier, before, after = around[:, :1], around[:, :3], around[:, 2], around[:, 3]
    rows = [(e.asks, e.claim, e.role == "user") for e in (*candidates, *pool.context)]
    asks, claims, from_user = np.array([*rows, (0, 0, 0)], np.float32).T
    lengths = matches.lengths
    prompt, reply = from_user[:count], 1 - from_user[:count]
    addresses = np.array([each.address for each in candidates])
    positions = addresses % (1 << POSITION_BITS)
    keywords, meaning, tokens = matches.keywords(own), matches.meaning(own), matches.tokens(own)
    coverage = matches.coverage(own)
    long = np.minimum(lengths[:count] / _TERMS_OF_A_LONG_TEXT, 1)
    rough = tokens + meaning / 2 + keywords * (0.05 if query.embedding else 0.5)
    return _among_the_others(addresses, [each.owner for each in candidates], rough, matches) | {
        "keywords": _relative(keywords),
        "coverage": coverage,
        "identifiers": _identifiers(query, candidates),
        "meaning": meaning,
        "tokens": tokens,
        "tokens_with_earlier": matches.tokens(with_earlier),
        "tokens_with_context": matches.tokens(around),
        "coverage_with_context": matches.coverage(around),
        # The agent's reply often has the words that the person's own message lacks.
        "tokens_with_reply": matches.tokens(around[:, ::3]) * prompt,
        "meaning_of_a_reply": meaning * reply,
        "answers_question": asks[before] * matches.tokens(around[:, 2:3]),
        "first_stage": np.array(pool.first_scores),
        "speaker_named": np.array([each.speaker in query.speakers for each in candidates]),
        "in_period": _in_period([each.said_at for each in candidates], period),
        "tells_when": _tells_when(query, candidates),
        "tells_amount": _amounts(query, candidates),
        "about_self": np.array([bool(_OWN_TERMS.search(f" {e.terms} ")) for e in candidates]),
        "asks": asks[:count],
        "opens_session": positions < 2,
        "late_in_session": np.log1p(np.minimum(positions, 100)) / 3,
        "not_from_user": reply,
        "states_claim": claims[:count] * prompt,
        "repeats_claim": claims[:count] * reply,
        "follows_claim": claims[before] * prompt,
        "got_a_short_answer": reply * from_user[after] * (lengths[after] < _TERMS_OF_A_YES),
        "length": np.log1p(np.minimum(lengths[:count], 60)) - 3,
        "long": long,
        # Long texts that nobody replies to say for themselves what they are about.
        "coverage_of_articles": coverage * (0 if reply.any() else long.mean() ** 2),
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
    groups: tuple[Rows, Rows],
    matches: Matches,
) -> Signals:
    """Computes each memory's signals. `groups` are its own rows, and all that lead to it."""
    own, with_past = groups
    vouched_for = np.array([not each.is_guess for each in memories])
    lasts = np.array([_lasts(each) for each in memories])
    meaning, tokens = matches.meaning(own), matches.tokens(own)
    tokens_with_past = matches.tokens(with_past)
    lengths = np.log1p([min(each.length, 60) for each in passages]) - 3
    return {
        "memory": np.ones(len(own)),
        "established": np.array([each.established for each in memories]),
        "vouched_for": vouched_for,
        "lasts": lasts,
        "is_an_acceptance": np.array([_is_an_acceptance(each) for each in memories]),
        "said_again": np.log([len({e.session_id for e in m.evidence}) or 1 for m in memories]),
        "coverage": matches.coverage(own),
        "keywords_with_past": matches.keywords(with_past),
        "coverage_with_past": matches.coverage(with_past),
        "identifiers": _identifiers(query, passages),
        "meaning": meaning,
        "meaning_if_it_lasts": meaning * (1 + lasts),
        "meaning_with_past": matches.meaning(with_past),
        "meaning_of_all": matches.joint_meaning(with_past),
        "tokens": tokens,
        "tokens_with_past": tokens_with_past,
        # What an agent or a person wrote names its subject, and needs its evidence less.
        "meaning_if_vouched_for": meaning * vouched_for,
        "tokens_if_vouched_for": tokens * vouched_for,
        "keywords_if_vouched_for": matches.keywords(own) * vouched_for,
        "length_if_vouched_for": lengths * vouched_for,
        "tells_amount": _amounts(query, passages),
        "length": lengths,
        "in_period": _in_period([each.said_at for each in passages], period),
    }


def evidence_signals(
    behind: Sequence[float], best: Mapping[str, float], vouched_for: NDArray[Any]
) -> Signals:
    """Places memories beside the `best` message, whose own score they start from."""
    evidence, each = -np.minimum(behind, _FAR_BEHIND), np.ones(len(behind))
    return {
        "evidence_if_captured": evidence * ~vouched_for,
        "evidence_if_vouched_for": evidence * vouched_for,
        **{name: value * each for name, value in best.items()},
    }
