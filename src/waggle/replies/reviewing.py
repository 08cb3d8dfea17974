"""Replies for a person: what waits for them, what they changed, and what a turn changed."""

from collections.abc import Sequence
from typing import NamedTuple

from waggle.model.records import Memory, Proposal, Verdict
from waggle.model.results import Conflict, Inbox, Observation, Reviewed
from waggle.replies import json_shapes, lines
from waggle.replies.budget import Reply, proposal_forms
from waggle.replies.json_shapes import Json
from waggle.text.quoting import one_line, shorten, wrap

_TOLD_OF_A_TURN = 3
_TOLD_CHARS = 100
_SHORT_ID = 10
_HEADINGS = {
    "keep": "Kept",
    "dismiss": "Dismissed; `waggle-mcp undo ID` takes that back",
    "drop": "Tried, and dropped",
    "confirm": "Still holds",
    "pin": "Pinned",
    "unpin": "Unpinned",
}


class Delivered(NamedTuple):
    ids: Sequence[str] = ()
    """Of the memories that came of a turn."""
    notice: str = ""


def _lines(heading: str, memories: Sequence[Memory]) -> list[str]:
    body = [line for each in memories for line in lines.memory_lines(each, quotes=False)]
    return [f"## {heading}", *body] if body else []


def _pair(conflict: Conflict) -> Json:
    sides = (json_shapes.memory_json(each) for each in (conflict.source, conflict.target))
    return json_shapes.conflict_json(conflict, *sides)


def inbox_reply(inbox: Inbox) -> Reply:
    data = {
        "challenges": [_pair(each) for each in inbox.challenges],
        "conflicts": [_pair(each) for each in inbox.conflicts],
        "proposals": [
            json_shapes.proposal_json(each) | {"memory": json_shapes.memory_json(target)}
            for each, target in inbox.proposals
        ],
        "branches": [json_shapes.memory_json(each) for each in inbox.branches],
        "promotions": [
            json_shapes.memory_json(each.memory) | {"projects": list(each.projects)}
            for each in inbox.promotions
        ],
        "needs_review": [json_shapes.memory_json(each) for each in inbox.needs_review],
        "noticed": [json_shapes.memory_json(each) for each in inbox.noticed],
    }
    challenged = list({each.target.id: each.target for each in inbox.challenges}.values())
    proposed = [line for each, _ in inbox.proposals for line in next(proposal_forms(each)).lines]
    body = [
        *_lines("May have changed: keep the side that holds", challenged),
        *_lines("In conflict", [m for each in inbox.conflicts for m in (each.source, each.target)]),
        *(["## Proposed", *proposed] if proposed else []),
        *_lines("Its branch is gone: keep it if the work landed, else dismiss it", inbox.branches),
        *_lines(
            "Said in several projects: correct it with --personal, or --no-personal",
            [each.memory for each in inbox.promotions],
        ),
        *_lines("Flagged for a look", inbox.needs_review),
        *_lines("Only noticed: keep or dismiss", inbox.noticed),
    ]
    return Reply(data, wrap(body or [lines.notice_line("Nothing waits for review.")]))


def _reviewed_reply(heading: str, reviewed: Reviewed) -> Reply:
    sections = {
        "memories": (heading, reviewed.memories),
        "superseded": ("Replaced by it", reviewed.superseded),
        "holding_again": ("Holds again", reviewed.holding_again),
    }
    return Reply(
        {name: list(map(json_shapes.memory_json, each)) for name, (_, each) in sections.items()},
        wrap([line for each in sections.values() for line in _lines(*each)]),
    )


def _quoted(text: str) -> str:
    return f'"{one_line(shorten(text, _TOLD_CHARS)).rstrip(".。")}"'


def _where(memory: Memory) -> str:
    paths = one_line(shorten(", ".join(memory.applies_to), _TOLD_CHARS))
    return " for all your projects" if memory.personal else paths and f" for {paths}"


def _turn_notice(observation: Observation) -> str:
    """What a client shows the person after a turn. What is only noticed is not worth a line."""
    replaced = {each.id: each for each in observation.superseded}
    told = []
    for memory in observation.stored:
        # A repeat adds evidence to what the person was told of before.
        is_new = len({each.message_key for each in memory.evidence if each.role == "user"}) <= 1
        if memory.established and memory.holds and is_new:
            old = [
                _quoted(replaced[each].content) for each in memory.supersedes if each in replaced
            ]
            instead = f" in place of {old[0]}" if old else ""
            instead += f", on the branch {one_line(memory.branch)} until it lands" * bool(
                memory.branch
            )
            told.append(
                f"Waggle remembered {_quoted(memory.content)}{_where(memory)}{instead}. "
                f"Take it back: waggle-mcp dismiss {memory.id[:_SHORT_ID]}"
            )
    told += [
        f"Waggle: {_quoted(each.content)} may have changed. Settle it: waggle-mcp review"
        for each in observation.challenged
        if each.established
    ]
    told += [
        f"Waggle proposed {_quoted(each.proposed_content)}. Decide: waggle-mcp review"
        for each in observation.proposals
    ]
    if more := len(told[_TOLD_OF_A_TURN:]):
        told[_TOLD_OF_A_TURN:] = [f"And {more} more: waggle-mcp changes"]
    return "\n".join(told)


def delivered(observation: Observation | None) -> Delivered:
    if observation is None:
        return Delivered()
    ids = [each.id for each in observation.stored if each.established]
    return Delivered(ids, _turn_notice(observation))


def verdict_reply(verdict: Verdict, outcome: Reviewed | Proposal) -> Reply:
    if isinstance(outcome, Proposal):
        return Reply(json_shapes.proposal_json(outcome), f"The proposal is {outcome.status}.")
    return _reviewed_reply(_HEADINGS[verdict], outcome)
