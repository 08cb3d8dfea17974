"""What extraction gives: a claim, with the spans of messages that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from waggle.capture.extract import wording
from waggle.capture.models.tagger_inputs import Clauses
from waggle.model.records import NodeType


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
    plain: bool = False
    lasts: float = 0.0
    """The linear models' chance that it outlasts its task."""


def span_of(turns: Sequence[Clauses], at: int, clauses: Sequence[int]) -> Span:
    return Span(at, turns[at].clauses[clauses[0]].start, turns[at].clauses[clauses[-1]].end)


def text_of(turns: Sequence[Clauses], span: Span) -> str:
    return turns[span.turn].text[span.start : span.end]


def with_reason(turns: Sequence[Clauses], claim: Claim, span: Span) -> Claim:
    reason = "; ".join(filter(None, (claim.reason, wording.reason_wording(text_of(turns, span)))))
    return replace(claim, reason=reason, spans=(*claim.spans, span))
