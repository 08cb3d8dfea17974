"""What the clause tagger sees: character sequences, the model's vectors, shape and context."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from waggle.capture.models.network import DIMENSION
from waggle.embedding.base import Floats, unit
from waggle.text.clauses import Clause

_TERMS_OF_A_NOD = 2
_LIST_ITEM = re.compile(r"(?:[-*•]|\**\w[.)])\**\s|案\w")


@dataclass(frozen=True, slots=True)
class Clauses:
    """A message's own clauses, without code, logs or quotations."""

    role: str
    text: str
    clauses: Sequence[Clause]
    passage_numbers: Sequence[int]
    terms: Sequence[frozenset[str]]
    vectors: Floats
    """Each clause's vector beside its passage's. Zeros where the known model did not read it."""
    has_pasted: bool

    def clause_text(self, number: int) -> str:
        return self.text[self.clauses[number].start : self.clauses[number].end]

    def only(self, numbers: list[int]) -> "Clauses":
        """Makes these clauses a message of their own."""
        first, *rest = (self.clauses[at] for at in numbers)
        own = self.vectors[numbers, :DIMENSION]
        return replace(
            self,
            clauses=[first._replace(opens_sentence=True, opens_line=True), *rest],
            passage_numbers=[self.passage_numbers[at] for at in numbers],
            terms=[self.terms[at] for at in numbers],
            vectors=np.hstack([own, np.broadcast_to(unit(own.sum(axis=0)), own.shape)]),
        )


def shapes(turn: Clauses) -> Floats:
    """Each clause's length, punctuation and place in its message."""
    count, rows = len(turn.clauses), []
    sentence_asks = False
    for at in reversed(range(count)):
        clause, text = turn.clauses[at], turn.clause_text(at)
        ends_sentence = at + 1 == count or turn.clauses[at + 1].opens_sentence
        if ends_sentence:
            sentence_asks = text[-1] in "?？"
        rows.append(
            (
                turn.role == "user",
                turn.has_pasted,
                clause.opens_sentence,
                clause.opens_line,
                ends_sentence,
                sentence_asks,
                at == 0,
                at + 1 == count,
                np.log1p(count) / 2,
                np.log1p(len(text.encode())) / 4,
                min(len(turn.terms[at]), 8) / 4,
                clause.opens_line and _LIST_ITEM.match(text) is not None,
            )
        )
    return np.array(rows[::-1], np.float32)


def likeness(turn: Clauses, other: Clauses | None) -> Floats:
    """How far a neighbouring message says what each clause says: by terms, and by meaning."""
    rows = np.zeros((len(turn.clauses), 5), np.float32)
    if other is not None and other.clauses:
        other_terms = frozenset().union(*other.terms)
        shared = np.array([len(each & other_terms) for each in turn.terms])
        rows[:, 0] = 1
        rows[:, 1] = shared / np.array([len(each) + 1 for each in turn.terms])
        rows[:, 2] = np.minimum(shared, 6) / 3
        rows[:, 3] = (turn.vectors[:, :DIMENSION] @ other.vectors[:, :DIMENSION].T).max(axis=1)
        rows[:, 4] = (turn.vectors[:, DIMENSION:] @ other.vectors[:, DIMENSION:].T).max(axis=1)
    return rows


def neighbours(turns: Sequence[Clauses], at: int) -> tuple[int | None, int | None]:
    """The message that this one answers, and the reply to it: the other side's, and adjacent."""

    def other_side(number: int) -> int | None:
        there = 0 <= number < len(turns) and turns[number].clauses
        return number if there and turns[number].role != turns[at].role else None

    # What a person says next is no part of what the assistant said.
    return other_side(at - 1), other_side(at + 1) if turns[at].role == "user" else None


def informative_neighbours(turns: Sequence[Clauses], at: int) -> tuple[int | None, int | None]:
    """As `neighbours`, without a reply as short as "OK.", which shows nothing."""
    before, after = neighbours(turns, at)
    nods = after is not None and len(frozenset().union(*turns[after].terms)) <= _TERMS_OF_A_NOD
    return before, None if nods else after
