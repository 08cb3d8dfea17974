"""Records as the JSON that outside programs rely on. Empty fields are left out."""

from datetime import datetime
from typing import Any, TypeAlias

from waggle.model.records import Memory, Message, Proposal, Relation
from waggle.model.results import Conflict
from waggle.text.quoting import shorten

Json: TypeAlias = dict[str, Any]

_LABEL_CHARS = 48
_SOURCE_CHARS = 200
_LATER_CHARS, _CHALLENGES_QUOTED = 200, 2
NOTE_CHARS = 600


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def _filled(**fields: Any) -> Json:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in fields.items()
        if value
    }


def label_of(memory: Memory) -> str:
    return memory.label or shorten(
        " ".join(memory.content[: 4 * _LABEL_CHARS].split()), _LABEL_CHARS
    )


def source_of(memory: Memory) -> str:
    """The file that it was read from, if any."""
    source = memory.metadata.get("source")
    return shorten(source, _SOURCE_CHARS) if isinstance(source, str) else ""


def later_words(memory: Memory) -> tuple[str, ...]:
    """What its latest challenges say."""
    return tuple(shorten(each, _LATER_CHARS) for each in memory.later_words[:_CHALLENGES_QUOTED])


def on_branches(memory: Memory) -> list[Json]:
    """Its latest replacements on other branches. Their words come only if they may hold here."""
    return [
        {"id": each.id, "branch": each.branch, "state": each.state}
        | ({"content": shorten(each.content, _LATER_CHARS)} if each.state == "unknown" else {})
        for each in memory.on_branches[-_CHALLENGES_QUOTED:]
    ]


def memory_json(memory: Memory) -> Json:
    return _filled(
        kind="memory",
        id=memory.id,
        node_type=memory.node_type,
        label=label_of(memory),
        content=memory.content,
        reason=memory.reason,
        tags=memory.tags,
        status=memory.status,
        standing="established" if memory.established else "noticed",
        pinned=memory.pinned,
        personal=memory.personal,
        applies_to=memory.applies_to,
        branch=memory.branch,
        branch_state=memory.branch_state,
        on_branches=on_branches(memory),
        origin=memory.origin,
        source=source_of(memory),
        valid_from=_time(memory.valid_from),
        valid_to=_time(memory.valid_to),
        supersedes=memory.supersedes,
        superseded_by=memory.superseded_by,
        conflicts_with=memory.conflicts_with,
        needs_review=memory.needs_review,
        challenged_by=memory.challenged_by,
        later_words=later_words(memory),
        message_ids=memory.message_ids,
        evidence=[
            _filled(
                session_id=each.session_id,
                message_id=each.message_id,
                role=each.role,
                quote=each.quote,
            )
            for each in memory.evidence
            if each.quote
        ],
        anchors=[{"target": each.target, "state": each.state} for each in memory.anchors],
    )


def message_json(message: Message) -> Json:
    return _filled(
        kind="message",
        id=message.id,
        session_id=message.session_id,
        role=message.role,
        speaker=message.speaker,
        timestamp=_time(message.timestamp),
        text=message.text,
        branch=message.branch if message.commits else "",
        folder=message.folder,
        status="superseded" if message.superseded else "current",
        superseded_by=message.superseded_by,
    )


def relation_json(relation: Relation) -> Json:
    return _filled(
        id=relation.id,
        source_id=relation.source_id,
        target_id=relation.target_id,
        relationship=relation.relationship,
        created_at=_time(relation.created_at),
        why=shorten(relation.why, NOTE_CHARS),
        automatic=relation.automatic,
        resolved_at=_time(relation.resolved_at),
        winner=relation.winner,
        waits_for_branch=relation.waits_for_branch,
    ) | {"weight": relation.weight}


def conflict_json(conflict: Conflict, source: Json, target: Json) -> Json:
    relation = conflict.relation
    return {
        "edge": relation_json(relation),
        "source_node": source,
        "target_node": target,
        "resolved": not (relation.is_open_conflict or relation.is_open_challenge),
    } | _filled(
        resolution_note=shorten(relation.resolution_note, NOTE_CHARS),
        resolved_at=_time(relation.resolved_at),
    )


def proposal_json(proposal: Proposal) -> Json:
    return _filled(
        proposal_id=proposal.id,
        memory_id=proposal.memory_id,
        status=proposal.status,
        proposed_content=proposal.proposed_content,
        reason=proposal.reason,
    )
