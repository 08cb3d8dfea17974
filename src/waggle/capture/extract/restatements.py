"""Finds where the assistant's reply restates a claim, so that those words end with it."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.capture import thresholds
from waggle.capture.extract import wording
from waggle.capture.extract.claim import Claim, Span, span_of, text_of
from waggle.capture.extract.runs import runs_of
from waggle.capture.models.network import DIMENSION
from waggle.capture.models.tagger import Tags
from waggle.capture.models.tagger_inputs import Clauses
from waggle.text.terms import content_terms

_MOSTLY = 0.6
_LONGEST_LABEL = 200


def with_echoes(turns: Sequence[Clauses], tags: Tags, at: int, claims: list[Claim]) -> list[Claim]:
    """Gives each restatement in the assistant's reply to the claim that it is most like."""
    reply, claims = turns[at], list(claims)

    def likeness(span: Span, run: list[int]) -> float:
        said = turns[span.turn]
        own = [n for n, each in enumerate(said.clauses) if span.start <= each.start < span.end]
        shared = sum(len(said.terms[n] & reply.terms[m]) for n in own for m in run)
        cosines = said.vectors[own, :DIMENSION] @ reply.vectors[run, :DIMENSION].T
        return 0.2 * shared + float(cosines.max())

    clauses = [span_of(turns, at - 1, [n]) for n in range(len(turns[at - 1].clauses))]
    claimed = frozenset(term for claim in claims for term in content_terms(claim.content))
    # "Set to 25 MB." reads like a report, but would outlive the claim just as a restatement would.
    repeats = [len(each & claimed) > max(1, _MOSTLY * len(each)) for each in reply.terms]
    echoes = [
        bool(echo) and not wording.advises(reply.clause_text(n))
        for n, echo in enumerate((tags.of("echo") >= thresholds.ECHO) | repeats)
    ]
    for run in runs_of(reply, tags, echoes)[: thresholds.MOST_CLAIMS_A_MESSAGE]:
        alike = [max(likeness(span, run) for span in claim.spans) for claim in claims]
        if max(alike) + thresholds.ECHO_MARGIN < max(likeness(span, run) for span in clauses):
            continue  # It restates something that was not taken for a claim.
        best, span = alike.index(max(alike)), span_of(turns, at, run)
        label = claims[best].label or wording.claim_wording(text_of(turns, span))
        label = label if len(label) <= _LONGEST_LABEL and not claims[best].plain else ""
        claims[best] = replace(claims[best], label=label, spans=(*claims[best].spans, span))
    return claims
