"""Turns a bundle into records that the original reads, with the rest in `metadata.waggle`."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple

from waggle.engine import IMPLIED, Bundle
from waggle.exchange.abhi.decode import AUTOMATIC
from waggle.exchange.abhi.schema import OURS
from waggle.model.batches import Progress, batches
from waggle.model.errors import InvalidInputError
from waggle.model.records import DEFAULT_TENANT, Memory, Message, Proposal, Relation
from waggle.model.times import parse_time
from waggle.replies.json_shapes import Json, label_of
from waggle.repo.identity import portable

# The original lacks these two types, and knows such nodes by a tag of that name.
_NEAREST_TYPE = {"goal": "concept", "constraint": "decision"}
# Not version 5, which `_uuid` may give to another message.
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-(?!5)[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
_NO_VECTOR = {"embedding_b64": "", "embedding_model_id": "", "embedding_dim": 0}


class _Turn(NamedTuple):
    id: str
    number: int
    pair_id: str


def _utc(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    with suppress(InvalidInputError):
        # The first or last hours that may be stored lie outside those years in UTC.
        moment = parse_time(moment.astimezone(UTC), "")
    return moment.isoformat()


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    if is_dataclass(value):
        names = (
            each.name for each in fields(value) if each.name not in ("project_id", "memory_id")
        )
        return _filled(**{name: getattr(value, name) for name in names})
    return value


def _filled(**given: Any) -> Json:
    return {name: _plain(value) for name, value in given.items() if value}


def _uuid(*parts: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, "\x1f".join(parts)))


def _turns(messages: Sequence[Message]) -> dict[tuple[str, str], _Turn]:
    """Numbers and pairs the messages, with ids that are unique in a whole store."""
    uses = Counter(each.id for each in messages)
    last: dict[tuple[str, str], tuple[Message, _Turn]] = {}
    turns = {}
    for message in messages:
        unique = uses[message.id] == 1 and _UUID.fullmatch(message.id)
        own_id = message.id if unique else _uuid(message.project_id, message.key)
        turn, session = _Turn(own_id, 0, own_id), (message.project_id, message.session_id)
        if session in last:
            before, its_turn = last[session]
            answers = (before.role, message.role) == ("user", "assistant")
            turn = _Turn(own_id, its_turn.number + 1, its_turn.pair_id if answers else own_id)
        last[session] = message, turn
        turns[message.project_id, message.key] = turn
    return turns


def _transcript(message: Message, turn: _Turn) -> Json:
    ours = _filled(
        id=message.id,
        speaker=message.speaker,
        timestamp=message.timestamp,
        distilled=message.distilled,
        branch=message.branch,
        commits=message.commits,
        folder=message.folder,
    )
    return _NO_VECTOR | {
        "id": turn.id,
        "tenant_id": DEFAULT_TENANT,
        "project": message.project_id,
        "session_id": message.session_id,
        "agent_id": message.agent_id,
        "observed_at": _utc(message.timestamp),
        "role": message.role,
        "transcript_text": message.text,
        "content_hash": sha256(" ".join(message.text.lower().split()).encode()).hexdigest(),
        "turn_index": turn.number,
        "turn_pair_id": turn.pair_id,
        "tags": [],
        "metadata": {OURS: ours},
    }


def _node(memory: Memory, turns: dict[tuple[str, str], _Turn], proposals: list[Proposal]) -> Json:
    ours = _filled(
        node_type=memory.node_type,
        status=memory.status,
        origin=memory.origin,
        standing="" if memory.standing == "unjudged" else memory.standing,
        pinned=memory.pinned,
        applies_to=memory.applies_to,
        branch=memory.branch,
        reason=memory.reason,
        unlabelled=not memory.label,
        valid_from=memory.valid_from,
        valid_to=memory.valid_to,
        evidence=memory.evidence,
        anchors=memory.anchors,
        proposals=tuple(sorted(proposals, key=lambda each: each.id)),
    )
    tags = sorted({*memory.tags, *({memory.node_type} & _NEAREST_TYPE.keys())})
    if tags != list(memory.tags):
        ours["tags"] = list(memory.tags)
    said = [turns.get((memory.project_id, each.message_key)) for each in memory.evidence]
    evidence: list[Json] = [
        {
            "evidence_id": _uuid(memory.id, str(number)),
            "session_id": each.session_id,
            "turn_index": turn.number if turn else 0,
            "source_role": each.role,
            "source_text": each.quote,
            "source_span_start": None,
            "source_span_end": None,
            "observed_at": _utc(each.said_at),
        }
        for number, (each, turn) in enumerate(zip(memory.evidence, said, strict=True))
        if each.quote
    ]
    return _NO_VECTOR | {
        "id": memory.id,
        "tenant_id": DEFAULT_TENANT,
        "project": memory.project_id,
        "session_id": memory.session_id,
        "agent_id": memory.agent_id,
        "context_window_id": None,
        "label": label_of(memory),
        "content": memory.content,
        "node_type": _NEAREST_TYPE.get(memory.node_type, memory.node_type),
        "tags": tags,
        "source_prompt": "",
        "source_turn_pair_id": next((turn.pair_id for turn in said if turn), ""),
        "evidence_records": sorted(evidence, key=lambda each: each["evidence_id"]),
        "valid_from": _utc(memory.valid_from),
        "valid_to": _utc(memory.valid_to),
        "created_at": _utc(memory.created_at),
        "updated_at": _utc(max(memory.created_at, memory.valid_to or memory.created_at)),
        "access_count": 0,
        "metadata": {**memory.metadata, OURS: ours},
    }


def _edge(relation: Relation) -> Json:
    # Other readers take every `updates` edge for a replacement that stands.
    undone = relation.relationship == "updates" and relation.resolved_at is not None
    ours = _filled(undone=undone, challenge=relation.relationship == "challenges")
    metadata = dict(relation.metadata) | _filled(
        reason=relation.why,
        origin=AUTOMATIC if relation.automatic else "",
        resolved=relation.resolved_at is not None,
        resolved_at=_utc(relation.resolved_at),
        resolution_note=relation.resolution_note,
        winner=relation.winner,
    )
    return {
        "id": relation.id,
        "tenant_id": DEFAULT_TENANT,
        "source_id": relation.source_id,
        "target_id": relation.target_id,
        "relationship": "relates_to" if ours else relation.relationship,
        "weight": float(relation.weight),
        "created_at": _utc(relation.created_at),
        "shared_entities": [],
        "metadata": metadata | ({OURS: ours} if ours else {}),
    }


def written_relations(bundle: Bundle) -> list[Relation]:
    return [each for each in bundle.relations if each.resolved_at or IMPLIED not in each.metadata]


def records(bundle: Bundle, progress: Progress) -> dict[str, Iterator[Json]]:
    turns, proposals = _turns(bundle.messages), defaultdict(list)
    for proposal in bundle.proposals:
        proposals[proposal.memory_id].append(proposal)
    messages = batches(bundle.messages, "Writing messages", progress)
    memories = batches(bundle.memories, "Writing memories", progress)
    relations = batches(written_relations(bundle), "Writing relations", progress)
    return {
        "transcripts": (_transcript(m, turns[m.project_id, m.key]) for b in messages for m in b),
        "nodes": (_node(m, turns, proposals.get(m.id, [])) for b in memories for m in b),
        "edges": (_edge(each) for batch in relations for each in batch),
    }


def header(bundle: Bundle, *, with_keys: bool) -> Json:
    """Builds the header from the records alone, so that the same content has the same hash."""
    times: dict[str, list[datetime]] = defaultdict(list)
    for memory in bundle.memories:
        times[memory.project_id].append(memory.created_at)
    for message in bundle.messages:
        times[message.project_id].append(message.timestamp)
    keys = {each.name: portable(each.keys) for each in bundle.projects if with_keys}
    repos = [
        {
            "id": f"{DEFAULT_TENANT}:{name}",
            "tenant_id": DEFAULT_TENANT,
            "name": name,
            "description": "",
            "created_at": _utc(min(times[name])),
            "updated_at": _utc(max(times[name])),
        }
        | _filled(waggle_keys=keys.get(name))
        for name in sorted(times)
    ]
    return {
        "tenant": DEFAULT_TENANT,
        "project": next(iter(times)) if len(times) == 1 else "",
        "scope": "project" if len(times) == 1 else "all",
        "agent_id": "",
        "session_id": "",
        "embedding_model_id": "",
        "embedding_dim": 0,
        "includes_embeddings": False,
        "export_context": {},
        "ui": {},
        "repos": repos,
        "context_window_edges": [],
    }
