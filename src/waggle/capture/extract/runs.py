"""Groups a message's tagged clauses into runs: one run for each claim, reason or restatement."""

from collections.abc import Sequence

import numpy as np

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.models.tagger import Tags, tag, type_chances
from waggle.capture.models.tagger_inputs import Clauses
from waggle.embedding.base import Floats

_TERMS_OF_A_WHOLE_CLAIM = 2

Run = list[int]


def claim_chances(turn: Clauses, tags: Tags) -> Floats:
    exponent = 1.0 if turn.vectors.any() else thresholds.EXPONENT_WITHOUT_VECTORS
    return np.asarray(tags.of("claim") ** exponent, np.float32)


def explains(turn: Clauses, tags: Tags, at: int) -> bool:
    return bool(tags.of("why")[at] >= thresholds.REASON) or wording.is_a_reason(
        turn.clause_text(at)
    )


def _adjacent(turn: Clauses, at: int) -> bool:
    """Whether nothing but spaces lies between this clause and the one before."""
    return not turn.text[turn.clauses[at - 1].end : turn.clauses[at].start].strip()


def _leans_back(turn: Clauses, at: int) -> bool:
    """Whether it needs the clause before: after "failed charges:", or as "then we give up"."""
    if turn.clauses[at].opens_sentence or not turn.terms[at - 1]:
        return False
    return wording.leads_in(turn.clause_text(at - 1)) or wording.goes_on(turn.clause_text(at))


def _continues(turn: Clauses, tags: Tags, at: int) -> bool:
    """Whether a clause goes on with the one before. In doubt it does: half a claim misleads."""
    if turn.clauses[at].opens_sentence:
        return bool(tags.continues[at] > thresholds.CONTINUES_ACROSS_SENTENCES)
    fragment = min(len(turn.terms[at - 1]), len(turn.terms[at])) < _TERMS_OF_A_WHOLE_CLAIM
    in_doubt = tags.continues[at] > thresholds.CONTINUES and not turn.clause_text(at - 1).endswith(
        ";"
    )
    return fragment or _leans_back(turn, at) or bool(in_doubt)


def runs_of(turn: Clauses, tags: Tags, members: Sequence[bool]) -> list[Run]:
    runs: list[Run] = []
    for at in np.flatnonzero(members).tolist():
        if runs and runs[-1][-1] == at - 1 and _adjacent(turn, at) and _continues(turn, tags, at):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs


def _leaves_open(tags: Tags, part: Clauses) -> bool:
    text = part.text[part.clauses[0].start : part.clauses[-1].end]
    return type_chances(tags.weights, text)["question"] > 0.5


def _with_fragments_joined(turn: Clauses, tags: Tags, runs: list[Run]) -> list[Run]:
    """Joins a run that is no claim by itself, like "that's the number", to its neighbour."""
    alone = [turn.only(run) for run in runs]
    standing = [
        float(claim_chances(part, own).max()) if own else 0.0
        for part, own in zip(alone, tag(tags.weights, alone), strict=True)
    ]
    least = min(thresholds.STANDS_ALONE, max(standing))
    left_open = [_leaves_open(tags, part) for part in alone]
    joined: list[tuple[Run, bool]] = []
    for number, run in enumerate(runs):
        stands = standing[number] >= least
        touches = joined and joined[-1][0][-1] == run[0] - 1 and _adjacent(turn, run[0])
        # What follows an open question says why it is open.
        apart = stands and joined and joined[-1][1] and not left_open[number - 1]
        if touches and not turn.clauses[run[0]].opens_line and not apart:
            joined[-1] = (joined[-1][0] + run, stands or joined[-1][1])
        else:
            joined.append((run, stands))
    return [run for run, stands in joined if stands]


def claim_runs(turn: Clauses, tags: Tags, chances: Floats) -> list[Run]:
    """Every sure claim, or else the likeliest possible one."""
    reasons = tags.of("why")
    free = np.array([not wording.is_a_reason(turn.clause_text(at)) for at in range(len(chances))])
    best = float((chances * free).max())
    if best < (
        thresholds.POSSIBLE_CLAIM
        if len(chances) <= thresholds.CLAUSES_OF_A_SHORT_MESSAGE
        else thresholds.POSSIBLE_CLAIM_IN_A_LONG_MESSAGE
    ):
        return []
    members = (
        (chances >= min(thresholds.JOINS_A_CLAIM, best))
        & free
        & ((chances > reasons) | (chances == best))
    )
    for at in reversed(range(1, len(chances))):
        pair = slice(at - 1, at + 1)
        if members[pair].any() and reasons[pair].max() < 0.5 and _leans_back(turn, at):
            members[pair] = free[pair]
    runs = [
        run
        for run in runs_of(turn, tags, members.tolist())
        # Words that end in a colon only introduce something pasted.
        if chances[run].max() >= min(best, thresholds.CLAIM)
        and turn.clause_text(run[-1])[-1] not in ":："
    ]
    return _with_fragments_joined(turn, tags, runs) if len(runs) > 1 else runs
