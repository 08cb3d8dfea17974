"""Assembles tagged clauses into claims, each with its reason and the spans that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from waggle.capture import wording
from waggle.capture.features import Turn, neighbours
from waggle.capture.network import DIMENSION
from waggle.capture.offers import accepted, offers_in
from waggle.capture.tagger import Tags, type_chances
from waggle.model.records import NodeType

SURE = 0.45
"""From this chance on a claim is kept. Below it, only if it clearly replaces a memory."""
POSSIBLE = 0.06
_JOINS = 0.3
_CONTINUES, _CONTINUES_ACROSS_SENTENCES = 0.06, 0.35
_TERMS_OF_A_WHOLE_CLAIM = 2
_SURE_OF_ANOTHER = 0.62
_REASON = 0.25
_ECHO = 0.3
_ECHO_MARGIN = 0.25
_ACCEPTS = 0.33
_RETRACTS = 0.35
_MOST_CLAIMS = 40
_LONGEST_LABEL = 200


class Span(NamedTuple):
    turn: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Claim:
    turn: int
    node_type: NodeType
    content: str
    chance: float
    changes: float
    """The chance, from its wording alone, that it changes something."""
    spans: tuple[Span, ...]
    reason: str = ""
    label: str = ""
    """The assistant's restatement, which often names a subject that the person left unsaid."""
    open_question: float = 0.0
    withdraws: bool = False
    """It takes something back and states nothing new."""


def _span(turns: Sequence[Turn], at: int, clauses: Sequence[int]) -> Span:
    return Span(at, turns[at].clauses[clauses[0]].start, turns[at].clauses[clauses[-1]].end)


def _text(turns: Sequence[Turn], span: Span) -> str:
    return turns[span.turn].text[span.start : span.end]


def _adjacent(turn: Turn, at: int) -> bool:
    """Whether nothing but spaces lies between this clause and the one before."""
    return not turn.text[turn.clauses[at - 1].end : turn.clauses[at].start].strip()


def _continues(turn: Turn, tags: Tags, at: int) -> bool:
    """Half a claim does not read on its own, so in doubt two clauses join."""
    if turn.clauses[at].opens_sentence:
        return bool(tags.continues[at] > _CONTINUES_ACROSS_SENTENCES)
    fragment = min(len(turn.terms[at - 1]), len(turn.terms[at])) < _TERMS_OF_A_WHOLE_CLAIM
    dependent = wording.goes_on(turn.clause_text(at)) or _leads_in(turn, at - 1)
    return fragment or dependent or bool(tags.continues[at] > _CONTINUES)


def _runs(turn: Turn, tags: Tags, members: Sequence[bool]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in np.flatnonzero(members).tolist():
        if runs and runs[-1][-1] == at - 1 and _adjacent(turn, at) and _continues(turn, tags, at):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs


def _leads_in(turn: Turn, at: int) -> bool:
    """Whether the clause only sets the scene for the next: "failed charges:", "when it rains,"."""
    within_sentence = at + 1 < len(turn.clauses) and not turn.clauses[at + 1].opens_sentence
    return within_sentence and bool(turn.terms[at]) and wording.leads_in(turn.clause_text(at))


def _claim_runs(turn: Turn, tags: Tags) -> list[list[int]]:
    chances, reasons = tags.of("claim"), tags.of("why")
    explains = np.array([wording.opens_reason(turn.clause_text(at)) for at in range(len(chances))])
    best = float((chances * ~explains).max())
    members = (chances >= min(_JOINS, best)) & ~explains & ((chances > reasons) | (chances == best))
    for at in range(len(chances) - 1):
        if _leads_in(turn, at) and members[at : at + 2].any() and reasons[at : at + 2].max() < 0.5:
            members[at : at + 2] = ~explains[at : at + 2]
    # Words that end in a colon only introduce something pasted.
    runs = [
        r for r in _runs(turn, tags, members.tolist()) if turn.clause_text(r[-1])[-1] not in ":："
    ]
    least = max(POSSIBLE, min(best, _SURE_OF_ANOTHER))
    return [run for run in runs if chances[run].max() >= least]


def _reason_runs(turn: Turn, tags: Tags, claimed: set[int]) -> list[list[int]]:
    members = [
        at not in claimed and (chance >= _REASON or wording.opens_reason(turn.clause_text(at)))
        for at, chance in enumerate(tags.of("why").tolist())
    ]
    return _runs(turn, tags, members)


def _stated(turns: Sequence[Turn], at: int, tags: Tags, run: list[int]) -> Claim:
    span = _span(turns, at, run)
    types = type_chances(tags.weights, _text(turns, span))
    return Claim(
        turn=at,
        node_type=max(types, key=types.__getitem__),
        content=wording.claim_wording(_text(turns, span)),
        chance=float(tags.of("claim")[run].max()),
        changes=max(float(tags.changes[run].max()), float(tags.of("retract").max())),
        spans=(span,),
        open_question=types["question"],
    )


def _acceptance(
    turns: Sequence[Turn], tags: Sequence[Tags | None], at: int
) -> tuple[int, Claim] | None:
    own, (before, after) = tags[at], neighbours(turns, at)
    if own is None or before is None or (offered := tags[before]) is None:
        return None
    clause = int(own.of("accept").argmax())
    if own.of("accept")[clause] < _ACCEPTS:
        return None
    accepting = np.flatnonzero(own.of("accept") >= _JOINS).tolist()
    words = _span(turns, at, accepting)
    reply = None if after is None else turns[after]
    offers = offers_in(turns[before], offered)
    named = _text(turns, _span(turns, at, range(accepting[-1] + 1)))
    if (offer := accepted(offers, turns[before], named, reply)) is None:
        return None
    # A listed option often goes on with its pros and cons.
    chances = offered.of("offer")
    kept = [
        n for n in offer.clauses if n == offer.clauses[0] or chances[n] >= min(_JOINS, offer.chance)
    ]
    span = _span(turns, before, kept)
    content = wording.offer_wording(_text(turns, span))
    chance, changes = float(own.of("accept")[clause]), float(offered.changes[kept].max())
    claim = Claim(at, "decision", content, max(chance, SURE), changes, (words, span))
    if why := [
        n for n in range(kept[-1] + 1, len(chances))[:2] if _explains(turns[before], offered, n)
    ]:
        claim = _with_reason(turns, claim, _span(turns, before, why))
    return clause, claim


def _explains(turn: Turn, tags: Tags, at: int) -> bool:
    says_why = tags.of("why")[at] >= _REASON or wording.opens_reason(turn.clause_text(at))
    return bool(says_why) and not turn.clauses[at].opens_line


def _with_reason(turns: Sequence[Turn], claim: Claim, span: Span) -> Claim:
    reason = "; ".join(filter(None, (claim.reason, wording.reason_wording(_text(turns, span)))))
    return replace(claim, reason=reason, spans=(*claim.spans, span))


def _claims_of(turns: Sequence[Turn], tags: Sequence[Tags | None], at: int) -> list[Claim]:
    turn, own = turns[at], tags[at]
    if own is None or turn.role != "user":
        return []
    placed = [(run, _stated(turns, at, own, run)) for run in _claim_runs(turn, own)][:_MOST_CLAIMS]
    sure = [(run, claim) for run, claim in placed if claim.chance >= SURE]
    retracting = int(own.of("retract").argmax())
    if acceptance := _acceptance(turns, tags, at):
        placed = [([acceptance[0]], acceptance[1]), *(e for e in sure if acceptance[0] not in e[0])]
    elif not sure and own.of("retract")[retracting] >= _RETRACTS:
        claim = _stated(turns, at, own, [retracting])
        placed = [([retracting], replace(claim, changes=1.0, withdraws=True))]
    claims = [claim for _, claim in placed]
    claimed = {clause for run, _ in placed for clause in run}
    for reason in _reason_runs(turn, own, claimed) if placed else ():
        # A reason between two claims belongs to the one in its sentence, or else the earlier.
        leads = reason[-1] + 1 < len(turn.clauses) and turn.clauses[reason[0]].opens_sentence
        leads = leads and not turn.clauses[reason[-1] + 1].opens_sentence
        distances = [
            reason[0] - run[-1] if run[-1] < reason[0] else run[0] - reason[-1] + 0.5 - leads
            for run, _ in placed
        ]
        if min(distances) < 3:
            nearest = distances.index(min(distances))
            claims[nearest] = _with_reason(turns, claims[nearest], _span(turns, at, reason))
    return claims


def _with_echoes(turns: Sequence[Turn], tags: Tags, at: int, claims: list[Claim]) -> list[Claim]:
    """Gives each restatement in the assistant's reply to the claim that it is most like."""
    reply, claims = turns[at], list(claims)

    def likeness(span: Span, run: list[int]) -> float:
        said = turns[span.turn]
        own = [n for n, each in enumerate(said.clauses) if span.start <= each.start < span.end]
        shared = sum(len(said.terms[n] & reply.terms[m]) for n in own for m in run)
        cosines = said.vectors[own, :DIMENSION] @ reply.vectors[run, :DIMENSION].T
        return 0.2 * shared + float(cosines.max())

    clauses = [_span(turns, at - 1, [n]) for n in range(len(turns[at - 1].clauses))]
    for run in _runs(reply, tags, (tags.of("echo") >= _ECHO).tolist())[:_MOST_CLAIMS]:
        alike = [max(likeness(span, run) for span in claim.spans) for claim in claims]
        if max(alike) + _ECHO_MARGIN < max(likeness(span, run) for span in clauses):
            continue  # It restates something that was not taken for a claim.
        best, span = alike.index(max(alike)), _span(turns, at, run)
        label = claims[best].label or wording.claim_wording(_text(turns, span))
        label = label if len(label) <= _LONGEST_LABEL else ""
        claims[best] = replace(claims[best], label=label, spans=(*claims[best].spans, span))
    return claims


def find_claims(turns: Sequence[Turn], tags: Sequence[Tags | None]) -> list[Claim]:
    """The claims in one session's turns. Only a person's own words or acceptance make one."""
    found = []
    for at in range(len(turns)):
        claims = _claims_of(turns, tags, at)
        after = neighbours(turns, at)[1]
        if claims and after is not None and (replied := tags[after]) is not None:
            claims = _with_echoes(turns, replied, after, claims)
        found += claims
    return found
