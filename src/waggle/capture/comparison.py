"""What the judge sees of a later statement beside an earlier one."""

import math
import zlib
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from numpy.typing import NDArray

from waggle.capture.statements import Statement
from waggle.embedding.base import Floats, token_similarities
from waggle.model.records import Memory

RARITY_BUCKETS = 1 << 16
_SAME_SITTING_SECONDS = 6 * 3600
_ALIKE_TOKENS = (0.3, 0.45, 0.6)
# The first measures are also given relative to the other candidates'.
_COMPARED = 8


def bucket(term: str) -> int:
    return zlib.crc32(term.encode()) % RARITY_BUCKETS


def _word_overlap(
    later: Collection[str], earlier: Collection[str], rarity: dict[str, float]
) -> list[float]:
    shared = [rarity[term] for term in later if term in earlier]
    total, ours, theirs = sum(shared), *(sum(map(rarity.__getitem__, e)) for e in (later, earlier))
    return [
        total / math.sqrt((ours + 1) * (theirs + 1)),
        total / (ours + 0.5),
        total / (theirs + 0.5),
        max(shared, default=0.0),
        math.log1p(total),
    ]


def _token_overlap(later: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> list[float]:
    if not len(later) or not len(earlier):
        return [0.0] * (6 + len(_ALIKE_TOKENS))
    similarities = token_similarities(later, earlier)
    ours, theirs = np.sort(similarities.max(axis=1)), np.sort(similarities.max(axis=0))
    top = (ours[-4:].mean() + theirs[-4:].mean()) / 2
    shares = [np.count_nonzero(theirs > level) / len(theirs) for level in _ALIKE_TOKENS]
    return [top, ours.mean(), theirs.mean(), ours[-1], ours[:2].mean(), theirs[:2].mean(), *shares]


def _alignment(later: Sequence[str], earlier: Sequence[str]) -> list[float]:
    """A new value differs at the end of a sentence; another subject, at its start or twice."""
    steps = SequenceMatcher(None, earlier, later, autojunk=False).get_opcodes()
    same = sum(end - start for kind, start, end, _, _ in steps if kind == "equal")
    swaps = [(earlier[a:b], later[c:d]) for kind, a, b, c, d in steps if kind == "replace"]
    numeric = sum(all(any(u[0].isdigit() for u in side) for side in swap) for swap in swaps)
    ratio = 2 * same / (len(later) + len(earlier) + 1e-9)
    first, last = (steps[at][0] if steps else "" for at in (0, -1))
    opening = steps[0][2] if first == "equal" else 0
    details = [
        first == "equal",
        first == "replace",
        first == "insert",
        last == "equal",
        last == "replace",
        last == "insert",
        not swaps,
        len(swaps) == 1,
        min(numeric, 2),
        min(len(swaps) - numeric, 2),
        len(swaps) == numeric == 1,
        opening / (len(earlier) + 1e-9),
    ]
    return [ratio, *(ratio * each for each in details)]


def same_sitting(later: Memory, earlier: Memory) -> bool:
    apart = (later.last_said - earlier.last_said).total_seconds()
    return later.session_id == earlier.session_id and apart < _SAME_SITTING_SECONDS


def _measures(later: Statement, earlier: Statement, rarity: dict[str, float]) -> list[Any]:
    content = _word_overlap(later.terms, earlier.terms, rarity)
    labelled = _word_overlap(later.with_label, earlier.with_label, rarity)
    talk = _word_overlap(later.with_talk, earlier.with_talk, rarity)
    tokens = _token_overlap(later.tokens, earlier.tokens)
    talk_tokens = _token_overlap(later.talk_tokens, earlier.talk_tokens)
    talk_cosines = later.talk_vectors @ earlier.talk_vectors.T
    new, old = later.memory, earlier.memory
    only_new, only_old = later.terms - earlier.with_label, earlier.terms - later.with_talk
    return [
        talk_cosines[0, 0],
        talk_cosines.max(),
        talk_cosines.mean(),
        labelled[0],
        talk[0],
        tokens[0],
        tokens[2],
        talk_tokens[0],
        *content,
        *labelled[1:],
        *talk[1:],
        tokens[1],
        *tokens[3:],
        *talk_tokens[1:],
        *_alignment(later.sequence, earlier.sequence),
        *(math.log1p(len(each)) for each in (only_new, only_old, later.terms, earlier.terms)),
        bool(later.numbers and earlier.numbers),
        bool(later.numbers) != bool(earlier.numbers),
        bool(later.numbers & earlier.numbers),
        bool(later.units & earlier.units),
        later.negated,
        earlier.negated,
        later.negated != earlier.negated,
        later.adds,
        later.says_replaces,
        later.changes,
        later.withdraws,
        earlier.withdraws,
        bool(new.label),
        bool(old.label),
        new.node_type == old.node_type,
        *(
            old.node_type == kind
            for kind in ("question", "goal", "fact", "preference", "constraint")
        ),
        *(new.node_type == kind for kind in ("question", "goal", "fact", "preference")),
        same_sitting(new, old),
        bool(later.vector.any() and earlier.vector.any()),
    ]


def compare(pairs: Sequence[tuple[Statement, Statement]], rarities: NDArray[Any]) -> Floats:
    """A row for each (later, earlier) pair. One statement is in every pair, with each rival."""
    terms = list(frozenset().union(*(each.with_talk for pair in pairs for each in pair)))
    rarity = dict(zip(terms, rarities[[bucket(term) for term in terms]].tolist(), strict=True))
    rows = np.array([_measures(later, earlier, rarity) for later, earlier in pairs], np.float32)
    compared = rows[:, :_COMPARED]
    ranked = np.sort(np.vstack([compared, np.zeros_like(compared[:1])]), axis=0)
    best_other = np.where(compared >= ranked[-1], ranked[-2], ranked[-1])
    ages = [(earlier.memory.last_said, earlier.memory.created_at) for _, earlier in pairs]
    latest = np.array([each == max(ages) for each in ages], np.float32)
    return np.column_stack([rows, compared - best_other, latest]).astype(np.float32)
