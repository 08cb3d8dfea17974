"""What the judge sees of a later statement beside an earlier one, each feature under its name."""

import math
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.capture.compare.rarity import bucket
from waggle.capture.compare.statements import Statement
from waggle.embedding.base import token_similarities
from waggle.model.records import Memory

Features: TypeAlias = dict[str, float]

_SAME_SITTING_SECONDS = 6 * 3600
_ALIKE_TOKENS = 0.45
_AGAINST_RIVALS = (
    *("meaning", "best_meaning", "labels_overlap", "talk_overlap"),
    *("tokens_best", "tokens_of_earlier", "talk_tokens_best"),
)


def _word_overlap(
    name: str, later: frozenset[str], earlier: frozenset[str], rarity: Mapping[str, float]
) -> Features:
    shared = [rarity[term] for term in later & earlier]
    total = sum(shared)
    ours, theirs = sum(map(rarity.__getitem__, later)), sum(map(rarity.__getitem__, earlier))
    return {
        f"{name}_overlap": total / math.sqrt((ours + 1) * (theirs + 1)),
        f"{name}_share_of_later": total / (ours + 0.5),
        f"{name}_share_of_earlier": total / (theirs + 0.5),
        f"{name}_rarest_shared": max(shared, default=0.0),
    }


def _token_overlap(name: str, later: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> Features:
    ours = theirs = [0.0]
    if len(later) and len(earlier):
        similarities = token_similarities(later, earlier)
        ours, theirs = (sorted(similarities.max(axis=side).tolist()) for side in (1, 0))
    best = [*ours[-4:], *theirs[-4:]]
    return {
        f"{name}_best": sum(best) / len(best),
        f"{name}_of_later": sum(ours) / len(ours),
        f"{name}_of_earlier": sum(theirs) / len(theirs),
        f"{name}_share_alike": sum(each > _ALIKE_TOKENS for each in theirs) / len(theirs),
    }


def swaps(later: Sequence[str], earlier: Sequence[str]) -> list[tuple[str, ...]]:
    """The later words that stand where the earlier statement has others."""
    steps = SequenceMatcher(None, earlier, later, autojunk=False).get_opcodes()
    return [tuple(later[start:end]) for kind, _, _, start, end in steps if kind == "replace"]


def _alignment(later: Sequence[str], earlier: Sequence[str]) -> Features:
    """Describes where two wordings differ: a new value at the end, another subject earlier."""
    steps = SequenceMatcher(None, earlier, later, autojunk=False).get_opcodes()
    same = sum(end - start for kind, start, end, _, _ in steps if kind == "equal")
    swapped = [(earlier[a:b], later[c:d]) for kind, a, b, c, d in steps if kind == "replace"]
    numbers = sum(all(any(u[0].isdigit() for u in side) for side in each) for each in swapped)
    first, last = (steps[at][0] if steps else "" for at in (0, -1))
    opening = steps[0][2] if first == "equal" else 0
    details = {
        "opens_alike": first == "equal",
        "opens_swapped": first == "replace",
        "ends_alike": last == "equal",
        "ends_swapped": last == "replace",
        "ends_with_more": last == "insert",
        "no_swap": not swapped,
        "one_swap": len(swapped) == 1,
        "swapped_words": min(len(swapped) - numbers, 2),
        "only_a_number_swapped": len(swapped) == numbers == 1,
        "shared_opening": opening / (len(earlier) + 1e-9),
        # "Worker 1 …" and "Worker 2 …": a number that follows the first word names the subject.
        "numbered_subjects": opening == 1
        and all(len(each) > 3 and each[1][0].isdigit() for each in (later, earlier)),
    }
    ratio = 2 * same / (len(later) + len(earlier) + 1e-9)
    return {"aligned": ratio} | {name: ratio * value for name, value in details.items()}


def differs_quietly(later: Statement, earlier: Statement) -> bool:
    """Whether each has words of its own, and no number or word of change shows a correction."""
    own_words = bool(later.terms - earlier.with_label and earlier.terms - later.with_talk)
    return own_words and not later.says_replaces and later.numbers == earlier.numbers


def same_sitting(later: Memory, earlier: Memory) -> bool:
    apart = (later.last_said - earlier.last_said).total_seconds()
    return later.session_id == earlier.session_id and apart < _SAME_SITTING_SECONDS


def _of_one(side: str, own: Statement, other: Statement) -> Features:
    return {
        f"{side}_terms": math.log1p(len(own.terms)),
        f"{side}_own_terms": math.log1p(len(own.terms - other.with_label)),
        f"{side}_negated": own.negated,
        f"{side}_is_rule": own.is_rule,
        f"{side}_excludes": own.excludes,
        f"{side}_sounds_like_a_change": own.changes,
        f"{side}_is_open": own.is_open,
        f"{side}_withdraws": own.withdraws,
        f"{side}_has_label": bool(own.memory.label),
    }


def _of_pair(later: Statement, earlier: Statement, rarity: Mapping[str, float]) -> Features:
    cosines = (later.talk_vectors @ earlier.talk_vectors.T).ravel().tolist()
    quiet = differs_quietly(later, earlier)
    other_subjects = (
        later.subject not in earlier.with_label and earlier.subject not in later.with_talk
    )
    return {
        "meaning": cosines[0],
        "best_meaning": max(cosines),
        "mean_meaning": sum(cosines) / len(cosines),
        "has_vectors": cosines[0] != 0,
        **_word_overlap("words", later.terms, earlier.terms, rarity),
        **_word_overlap("labels", later.with_label, earlier.with_label, rarity),
        **_word_overlap("talk", later.with_talk, earlier.with_talk, rarity),
        **_word_overlap("talk_on_earlier", later.with_talk, earlier.terms, rarity),
        **_token_overlap("tokens", later.tokens, earlier.tokens),
        **_token_overlap("talk_tokens", later.talk_tokens, earlier.talk_tokens),
        **_alignment(later.sequence, earlier.sequence),
        **_of_one("later", later, earlier),
        **_of_one("earlier", earlier, later),
        "differs_quietly": quiet,
        "quiet_and_no_change": quiet * (1 - later.changes),
        "quiet_rules": quiet and later.is_rule and earlier.is_rule,
        "quiet_on_other_subjects": quiet and other_subjects,
        "other_subjects": other_subjects,
        "both_have_numbers": bool(later.numbers and earlier.numbers),
        "one_has_numbers": bool(later.numbers) != bool(earlier.numbers),
        "shared_number": bool(later.numbers & earlier.numbers),
        "shared_unit": bool(later.units & earlier.units),
        "opposite_signs": later.negated != earlier.negated,
        "says_also": later.adds,
        "says_instead": later.says_replaces,
        "same_sitting": same_sitting(later.memory, earlier.memory),
        "in_cjk": later.in_cjk,
    }


def pair_features(
    pairs: Sequence[tuple[Statement, Statement]], rarities: NDArray[Any]
) -> list[Features]:
    """Computes the features of each (later, earlier) pair. One statement is in every pair."""
    terms = list(frozenset().union(*(each.with_talk for pair in pairs for each in pair)))
    rarity = dict(zip(terms, rarities[[bucket(term) for term in terms]].tolist(), strict=True))
    rows = [_of_pair(later, earlier, rarity) for later, earlier in pairs]
    for name in _AGAINST_RIVALS:
        second, best = sorted([0.0, *(row[name] for row in rows)])[-2:]
        for row in rows:
            row[f"{name}_over_rivals"] = row[name] - (second if row[name] >= best else best)
    ages = [(earlier.memory.last_said, earlier.memory.created_at) for _, earlier in pairs]
    for row, age in zip(rows, ages, strict=True):
        row["latest_rival"] = age == max(ages)
    return rows
