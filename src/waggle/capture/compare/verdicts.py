"""Turns the judge's chances and the rules into verdicts, which lean against retiring anything."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from waggle.capture import thresholds
from waggle.capture.compare.features import pair_features
from waggle.capture.compare.rules import Effect, amends, effect_of_wording
from waggle.capture.compare.statements import Statement
from waggle.capture.models.judge import Chances, judge
from waggle.capture.models.network import load_weights
from waggle.text.terms import is_cjk, subject_terms, words

Outcome: TypeAlias = Literal["replaces", "challenges", "same"]

_MOST_CHARS = 500
_SUBJECT_WORDS = 4


class Verdict(NamedTuple):
    later: Statement
    earlier: Statement
    outcome: Outcome
    chance: float

    @property
    def why(self) -> str:
        later, earlier = self.later, self.earlier
        said = words(f"{later.memory.content[:_MOST_CHARS]} {later.memory.label}")
        shared = [
            word.lower()
            for word in said
            if not is_cjk(word) and earlier.with_talk.intersection(subject_terms(word)[:1])
        ]
        subject = ", ".join(list(dict.fromkeys(shared))[:_SUBJECT_WORDS])
        if later.withdraws:
            kind = "withdraws it"
        elif earlier.memory.node_type == "question":
            kind = "answers it"
        elif later.numbers and earlier.numbers and later.numbers != earlier.numbers:
            kind = "gives another number"
        elif later.negated != earlier.negated:
            kind = "says the opposite"
        else:
            kind = "speaks of a change" if later.says_replaces else "makes another choice"
        about = f" ({subject})" if subject else ""
        return f"Said later on the same subject{about}, and {kind}. Confidence {self.chance:.2f}."


def may_replace(later: Statement, earlier: Statement) -> bool:
    """Whether standing allows it: only an established memory replaces an established one."""
    return later.memory.established or not earlier.memory.established


def _bars(later: Statement, earlier: Statement, effect: Effect | None) -> tuple[float, float]:
    """The chances from which the likeliest rival is replaced, and challenged."""
    if effect == "named":
        return thresholds.REPLACES_WHAT_IT_NAMES, thresholds.REPLACES_WHAT_IT_NAMES
    if earlier.memory.established:
        on_one_subject = not later.terms.isdisjoint(earlier.terms)
        bar = thresholds.REPLACES_ESTABLISHED if on_one_subject else 2.0
        return bar, thresholds.CHALLENGES_ESTABLISHED
    if earlier.memory.node_type == "question":
        return thresholds.CHALLENGES, thresholds.CHALLENGES  # It claims nothing that could be lost.
    return thresholds.REPLACES, thresholds.CHALLENGES


def _outcome(
    later: Statement, earlier: Statement, chances: Chances, effect: Effect | None, first: bool
) -> Outcome | None:
    replaces, challenges = _bars(later, earlier, effect)
    if not first:
        replaces = max(replaces, thresholds.REPLACES_A_SECOND)
        challenges = max(challenges, thresholds.CHALLENGES_A_SECOND)
    allowed = may_replace(later, earlier)
    if effect == "replaces":
        return "replaces" if allowed else "challenges"
    if effect == "side by side":
        return None
    if chances.replaces >= max(replaces, chances.same):
        return "replaces" if allowed and effect != "at most a doubt" else "challenges"
    if effect == "at least a doubt" and first:
        return "challenges"
    if chances.same >= thresholds.SAYS_THE_SAME:
        return "same"
    return "challenges" if chances.replaces >= challenges else None


def _in_one_message(one: Statement, other: Statement) -> bool:
    ours, theirs = one.memory.evidence, other.memory.evidence
    return bool(ours and theirs) and ours[0].message_key == theirs[0].message_key


def verdicts(pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
    """Judges each (later, earlier) pair. Returns the related ones, the likeliest first.

    One statement is in all the pairs.
    """
    if not pairs:
        return []
    weights = load_weights("judge")
    judged = zip(pairs, judge(weights, pair_features(pairs, weights["rarities"])), strict=True)
    latest = max(pairs, key=lambda pair: pair[1].memory.created_at)[1]
    found: list[Verdict] = []
    for (later, earlier), chances in sorted(judged, key=lambda each: -each[1].replaces):
        effect = effect_of_wording(later, earlier)
        if effect == "replaces" and earlier is not latest and amends(later, earlier):
            continue  # A bare number names no subject, so it can only mean the last thing said.
        # One claim seldom replaces two, unless they were said together.
        first = (
            not found or found[0].outcome == "same" or _in_one_message(found[0].earlier, earlier)
        )
        if outcome := _outcome(later, earlier, chances, effect, first):
            chance = chances.same if outcome == "same" else chances.replaces
            found.append(Verdict(later, earlier, outcome, 1.0 if effect == "replaces" else chance))
    return found
