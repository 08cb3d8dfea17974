"""Cuts a person's own words into sentences, and run-on sentences into their main clauses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from waggle.capture.extract import wording
from waggle.text.clauses import Clause, split_passages
from waggle.text.terms import content_terms

_OPENS_A_MAIN_CLAUSE = re.compile(
    r"(?:(?:and|but|also|so|then|plus) )*(?:please|pls|(?:can|could|would) you|go ahead|now |also "
    r"|always|from now on|going forward|make sure|remember|keep in mind|let'?s|let me|fix |redo"
    r"|revert|undo|commit |run the|add |never (?:\S+ ){5})|(?:あと|それと|另外|顺便)",
    re.IGNORECASE,
)
_WRAPPED_CHARS = range(68, 102)
_OPENS_A_REASON = re.compile(
    r"(?:because|since|cuz|bc|coz|otherwise|cause(?= (?:it|we|i|you|they|that)\b)) |因[为為]", re.I
)


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    words: str
    """As typed, less openers such as "ok so"."""
    reason_start: int
    """Where its reason begins, or its end if it gives none."""


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    sentences: Sequence[Sentence]
    has_pasted: bool


def is_main_clause(text: str) -> bool:
    """Whether it opens as a request or a rule does, and so explains nothing."""
    return bool(_OPENS_A_MAIN_CLAUSE.match(text)) or text.lower().startswith(("never ", "don't "))


def _is_wrapped(text: str, before: Clause, clause: Clause) -> bool:
    """Whether an editor broke the line here, in mid-sentence."""
    line = text[max(0, before.end - _WRAPPED_CHARS.stop) : before.end].rpartition("\n")[2]
    return (
        len(line) in _WRAPPED_CHARS
        and text.count("\n", before.end, clause.start) == 1
        and (line[-1].isalpha() or line[-1] == ",")
        and text[clause.start].islower()
        and line.lstrip("-* ")[:1].isupper()
    )


def _starts_anew(text: str, before: Clause, clause: Clause) -> bool:
    between = text[before.end : clause.start]
    if between.strip() or (clause.opens_sentence and not _is_wrapped(text, before, clause)):
        return True
    earlier = text[before.start : before.end]
    return (
        bool(earlier.endswith(";") or _OPENS_A_MAIN_CLAUSE.match(text, clause.start, clause.end))
        and not wording.leads_in(earlier)
        and len(content_terms(earlier)) > 1
    )


def _sentence(text: str, clauses: Sequence[Clause]) -> Sentence:
    start, end = clauses[0].start, clauses[-1].end
    reasons = (each.start for each in clauses[1:] if _OPENS_A_REASON.match(text, each.start))
    return Sentence(start, end, wording.claim_wording(text[start:end]), next(reasons, end))


def read_prompt(text: str) -> Prompt:
    clauses = [clause for passage in split_passages(text) for clause in passage]
    own = [] if wording.reads_as_document(text) else [each for each in clauses if each.own]
    groups = [own[:1]] if own else []
    for before, clause in pairwise(own):
        if _starts_anew(text, before, clause):
            groups.append([])
        groups[-1].append(clause)
    return Prompt(text, [_sentence(text, each) for each in groups], len(own) < len(clauses))
