"""Finds the claims of a conversation: plain statements, and what the tagger notices besides."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.capture import thresholds
from waggle.capture.extract.claim import Claim, Span, with_reason
from waggle.capture.extract.noticed import noticed_claims
from waggle.capture.extract.plain import PlainStatement, lasting_chance, plain_statements
from waggle.capture.extract.prompt_score import settling_odds
from waggle.capture.extract.restatements import with_echoes
from waggle.capture.extract.sentences import Prompt, read_prompt
from waggle.capture.models.tagger import Tags
from waggle.capture.models.tagger_inputs import Clauses, neighbours


def _overlap(span: Span, at: int, statement: PlainStatement) -> bool:
    return span.turn == at and span.start < statement.end and statement.start < span.end


def _of_plain(turn: Clauses, at: int, tags: Tags | None, statement: PlainStatement) -> Claim:
    claimed = turn.text[statement.start : statement.reason_start].rstrip()
    spans = [Span(at, statement.start, statement.start + len(claimed))]
    spans += [Span(at, statement.reason_start, statement.end)] * bool(statement.reason)
    own = [
        n for n, each in enumerate(turn.clauses) if statement.start <= each.start < statement.end
    ]
    changes = float(tags.changes[own].max()) if tags and own else 0.0
    return Claim(
        *(at, statement.node_type, statement.content, 1.0, changes, tuple(spans)),
        reason=statement.reason,
        plain=True,
    )


def _likeliest(prompt: Prompt, noticed: Sequence[Claim]) -> list[Claim]:
    """Keeps the few noticed claims of a message that are likeliest to last."""
    settling = settling_odds(prompt) if noticed else 0.0

    def lasts(span: Span) -> float:
        own = (e for e in prompt.sentences if e.start < span.end and span.start < e.end)
        return max((lasting_chance(prompt, each, settling) for each in own), default=0.0)

    scored = [replace(each, lasts=lasts(each.spans[0])) for each in noticed]
    return sorted(scored, key=lambda each: -each.lasts)[: thresholds.MOST_NOTICED_A_MESSAGE]


def _with_plain(
    turns: Sequence[Clauses], at: int, tags: Tags | None, noticed: Sequence[Claim]
) -> list[Claim]:
    """Adds a message's plain statements, each in place of what the tagger made of its words."""
    turn = turns[at]
    statements = plain_statements(prompt := read_prompt(turn.text))

    def is_taken(span: Span) -> bool:
        return any(_overlap(span, at, each) for each in statements)

    def surely_explains(span: Span) -> bool:
        own = [n for n, each in enumerate(turn.clauses) if span.start <= each.start < span.end]
        return bool(tags and own and tags.of("why")[own].min() >= thresholds.PLAIN_REASON)

    claims = []
    for statement in statements:
        claim = _of_plain(turn, at, tags, statement)
        twin = next((each for each in noticed if _overlap(each.spans[0], at, statement)), None)
        for span in twin.spans[1:] if twin and not claim.reason else ():
            if span.turn == at and not is_taken(span) and surely_explains(span):
                claim = with_reason(turns, claim, span)
        claims.append(claim)
    others = [each for each in noticed if not is_taken(each.spans[0])]
    for claim in _likeliest(prompt, others):
        free = tuple(each for each in claim.spans if not is_taken(each))
        claims.append(claim if free == claim.spans else replace(claim, reason="", spans=free))
    return sorted(claims, key=lambda each: each.spans[0].start)


def find_claims(turns: Sequence[Clauses], tags: Sequence[Tags | None]) -> list[Claim]:
    """The claims in one session's turns. Only a person's own words or acceptance make one."""
    found = []
    for at in range(len(turns)):
        if turns[at].role != "user":
            continue
        claims = _with_plain(turns, at, tags[at], noticed_claims(turns, tags, at))
        after = neighbours(turns, at)[1]
        if claims and after is not None and (replied := tags[after]) is not None:
            claims = with_echoes(turns, replied, after, claims)
        found += claims
    return found
