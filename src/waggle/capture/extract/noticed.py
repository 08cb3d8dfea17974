"""Assembles the tagger's clauses into claims: stated, accepted or withdrawn, with reasons."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.extract.claim import Claim, span_of, text_of, with_reason
from waggle.capture.extract.offers import Offer, accepted, offers_in, picks_one
from waggle.capture.extract.runs import Run, claim_chances, claim_runs, explains, runs_of
from waggle.capture.extract.stance import holds_back
from waggle.capture.models.tagger import Tags, type_chances
from waggle.capture.models.tagger_inputs import Clauses, neighbours
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import normalise

_CLAUSES_OF_AN_ANSWER = 4
# The tagger tells a question by its opening words, and these have none.
_ASKS_IN_CJK = lazy_pattern(
    r"(?:何|なに|ど[れのこ]|どっち|どちら|いつ|なぜ|什[么麼]|哪|多少)[^。]{0,40}\?$|っけね?\W{0,3}$"
)


def _stated(turns: Sequence[Clauses], at: int, tags: Tags, run: Run, chance: float) -> Claim:
    span = span_of(turns, at, run)
    types = type_chances(tags.weights, text_of(turns, span))
    if _ASKS_IN_CJK.search(normalise(text_of(turns, span))):
        types["question"] = 1.0
    return Claim(
        turn=at,
        node_type=max(types, key=types.__getitem__),
        content=wording.claim_wording(text_of(turns, span)),
        chance=chance,
        changes=max(float(tags.changes[run].max()), float(tags.of("retract").max())),
        spans=(span,),
        open_question=types["question"],
    )


def _offered_clauses(turn: Clauses, tags: Tags, offer: Offer) -> Run:
    """Finds an offer's clauses: to its last likely one, then to a sentence's end or a reason."""
    likely = tags.of("offer") >= min(thresholds.JOINS_A_CLAIM, offer.chance)
    last = max((at for at in offer.clauses if likely[at]), default=offer.clauses[0])
    while last + 1 in offer.clauses and not turn.clauses[last + 1].opens_sentence:
        if explains(turn, tags, last + 1) and not wording.leads_in(turn.clause_text(last)):
            break
        last += 1
    return list(range(offer.clauses[0], last + 1))


def _held_back(turns: Sequence[Clauses], at: int, tags: Tags) -> bool:
    """Whether the answer's first clauses, up to any claim of its own, decline the offer."""
    claims = tags.of("claim")[:_CLAUSES_OF_AN_ANSWER] >= thresholds.CLAIM
    last = next((n for n in range(1, len(claims)) if claims[n]), len(claims)) - 1
    return holds_back(text_of(turns, span_of(turns, at, [0, last])))


def _acceptance(
    turns: Sequence[Clauses], tags: Sequence[Tags | None], at: int
) -> tuple[Run, Claim] | None:
    own, (before, after) = tags[at], neighbours(turns, at)
    if own is None or before is None or (offered := tags[before]) is None:
        return None
    chance = float(own.of("accept").max())
    if chance < thresholds.ACCEPTS_BY_NAME:
        return None
    accepting = np.flatnonzero(own.of("accept") >= min(thresholds.JOINS_A_CLAIM, chance)).tolist()
    rest = [
        n
        for n in range(accepting[-1] + 1, len(own.labels))[:1]
        if own.of("claim")[n] < thresholds.JOINS_A_CLAIM
    ]
    words = text_of(turns, span_of(turns, at, [0, *accepting, *rest]))
    offers = offers_in(turns[before], offered)
    if not picks_one(offers, words) and (chance < thresholds.ACCEPTS or _held_back(turns, at, own)):
        return None
    offer = accepted(offers, turns[before], words, None if after is None else turns[after])
    if offer is None:
        return None
    kept = _offered_clauses(turns[before], offered, offer)
    span = span_of(turns, before, kept)
    content, changes = (
        wording.offer_wording(text_of(turns, span)),
        float(offered.changes[kept].max()),
    )
    spans = (span_of(turns, at, accepting), span)
    claim = Claim(at, "decision", content, max(chance, thresholds.CLAIM), changes, spans)
    following = range(kept[-1] + 1, len(offered.labels))[:2]
    if why := [
        n
        for n in following
        if explains(turns[before], offered, n) and not turns[before].clauses[n].opens_line
    ]:
        claim = with_reason(turns, claim, span_of(turns, before, why))
    return accepting, claim


def _with_reasons(
    turns: Sequence[Clauses], at: int, tags: Tags, placed: list[tuple[Run, Claim]]
) -> list[Claim]:
    turn, claims = turns[at], [claim for _, claim in placed]
    claimed = {clause for run, _ in placed for clause in run}
    members = [n not in claimed and explains(turn, tags, n) for n in range(len(turn.clauses))]
    for reason in runs_of(turn, tags, members):
        # A reason between two claims belongs to the one in its sentence, or else the earlier.
        leads = reason[-1] + 1 < len(turn.clauses) and turn.clauses[reason[0]].opens_sentence
        leads = leads and not turn.clauses[reason[-1] + 1].opens_sentence
        distances = [
            reason[0] - run[-1] if run[-1] < reason[0] else run[0] - reason[-1] + 0.5 - leads
            for run, _ in placed
        ]
        if min(distances) < thresholds.FARTHEST_REASON:
            nearest = distances.index(min(distances))
            claims[nearest] = with_reason(turns, claims[nearest], span_of(turns, at, reason))
    return claims


def noticed_claims(turns: Sequence[Clauses], tags: Sequence[Tags | None], at: int) -> list[Claim]:
    turn, own = turns[at], tags[at]
    if own is None:
        return []
    chances = claim_chances(turn, own)
    runs = claim_runs(turn, own, chances)[: thresholds.MOST_CLAIMS_A_MESSAGE]
    placed = [(run, _stated(turns, at, own, run, float(chances[run].max()))) for run in runs]
    sure = [(run, claim) for run, claim in placed if claim.chance >= thresholds.CLAIM]
    retracting = [int(own.of("retract").argmax())]
    if acceptance := _acceptance(turns, tags, at):
        placed = [acceptance, *(each for each in sure if set(each[0]).isdisjoint(acceptance[0]))]
    elif own.of("accept").max() >= thresholds.ACCEPTS and _held_back(turns, at, own):
        placed = sure  # A refusal names what it refuses, and that must not replace anything.
    elif not sure and own.of("retract").max() >= thresholds.RETRACTS:
        claim = _stated(turns, at, own, retracting, 0.0)
        placed = [(retracting, replace(claim, changes=1.0, withdraws=True))]
    return _with_reasons(turns, at, own, placed) if placed else []
