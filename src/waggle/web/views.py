"""The engine's records as the workspace shows them."""

from datetime import datetime

from waggle.engine import MERGED, CitedMessage, is_from_a_document
from waggle.model.records import (
    HOLDS_AGAIN_AFTER,
    KEPT,
    REWORDED_AS,
    Activity,
    Memory,
    Proposal,
    Relation,
)
from waggle.model.results import Change, Erasure, Undone
from waggle.replies.changes import change_json
from waggle.replies.erasing import leftover_json
from waggle.replies.json_shapes import memory_json, relation_json
from waggle.text.quoting import shorten
from waggle.web import schemas

LISTED_CHARS = 2000
_CONTEXT_CHARS = 400


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def whole(memory: Memory) -> schemas.Memory:
    own = {
        "label": memory.label,
        "version": memory.version,
        "created_at": memory.created_at.isoformat(),
        "conversations": sorted(
            {memory.session_id, *(e.session_id for e in memory.evidence)} - {""}
        ),
        "kept": bool(memory.metadata.get(KEPT)),
        "holds_again_after": str(memory.metadata.get(HOLDS_AGAIN_AFTER) or ""),
        "reworded_as": str(memory.metadata.get(REWORDED_AS) or ""),
        "document": memory.anchors[0].target
        if memory.anchors and is_from_a_document(memory)
        else "",
    }
    return schemas.Memory.model_validate({"content": ""} | memory_json(memory) | own)


def listed(memory: Memory) -> schemas.Memory:
    shown = whole(memory)
    shown.content = shorten(shown.content, LISTED_CHARS)
    shown.reason = shorten(shown.reason, LISTED_CHARS)
    return shown


def change(made: Change) -> schemas.Change:
    return schemas.Change.model_validate(change_json(made))


def undone(done: Undone) -> schemas.Undone:
    others = [listed(each) for each in done.others]
    return schemas.Undone(action=done.action, memory=whole(done.memory), others=others)


def erasure(done: Erasure) -> schemas.Erasure:
    return schemas.Erasure(
        dry_run=done.dry_run,
        memories=[listed(each) for each in done.memories],
        relations=[relation(each) for each in done.relations],
        proposals=[shorten(each.proposed_content, LISTED_CHARS) for each in done.proposals],
        blanked_messages=done.blanked_messages,
        waiting_turns=done.waiting_turns,
        holding_again=[listed(each) for each in done.holding_again],
        dependents=[listed(each) for each in done.dependents],
        versions=[listed(each) for each in done.versions],
        left=[schemas.Leftover.model_validate(leftover_json(each)) for each in done.left],
    )


def relation(stored: Relation) -> schemas.Relation:
    own = {
        "note": shorten(stored.resolution_note, LISTED_CHARS),
        "merged": MERGED in stored.metadata,
    }
    return schemas.Relation.model_validate(relation_json(stored) | own)


def activity(entry: Activity) -> schemas.Activity:
    return schemas.Activity(
        id=entry.id,
        at=entry.at.isoformat(),
        actor=entry.actor,
        action=entry.action,
        subject_id=entry.subject_id,
        other_id=entry.other_id,
    )


def proposal(stored: Proposal, target: Memory, project: str, person: str) -> schemas.Proposal:
    return schemas.Proposal(
        proposal_id=stored.id,
        status=stored.status,
        project_id=project,
        target=schemas.Target(
            memory_id=target.id,
            current_content=target.content,
            current_reason=target.reason,
            version=target.created_at.isoformat(),
        ),
        proposed_content=stored.proposed_content,
        reason=stored.reason,
        evidence_ids=list(stored.evidence_ids),
        proposed_by=schemas.Proposer(
            type="human" if stored.proposed_by == person else "agent", id=stored.proposed_by
        ),
        created_at=stored.created_at.isoformat(),
        reviewed_at=_time(stored.reviewed_at),
        reviewed_by=stored.reviewed_by or None,
        review_note=stored.review_note or None,
        approved_content=stored.approved_content or None,
        applied_at=_time(stored.applied_at),
        result_memory_id=stored.result_memory_id or None,
    )


def _around_quotes(text: str) -> str:
    if len(text) <= 2 * _CONTEXT_CHARS:
        return text
    return f"{text[:_CONTEXT_CHARS]} […] {text[-_CONTEXT_CHARS:]}"


def turn(said: CitedMessage) -> schemas.Turn:
    """Cuts a message at its cited spans, since JavaScript counts characters another way."""
    message, pieces, at = said.message, [], 0
    for start, end in said.spans:
        start, end = max(start, at), max(end, at)
        pieces += [(_around_quotes(message.text[at:start]), False), (message.text[start:end], True)]
        at = end
    pieces.append((_around_quotes(message.text[at:]), False))
    return schemas.Turn(
        session_id=message.session_id,
        role=message.role,
        speaker=message.speaker,
        timestamp=message.timestamp.isoformat(),
        pieces=[schemas.Piece(text=text, cited=cited) for text, cited in pieces if text],
    )
