"""Turns the original's records, from a file or from its database, into a bundle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast, get_args

from waggle.engine import (
    IMPLIED,
    Bundle,
    derived_id,
    is_replacement,
    with_consistent_statuses,
    without_cycles,
)
from waggle.exchange.abhi import schema
from waggle.exchange.errors import BadFileError
from waggle.model.records import (
    DEFAULT_SESSION,
    Anchor,
    Evidence,
    Memory,
    Message,
    Project,
    Proposal,
    Relation,
    Relationship,
    Role,
    Standing,
    Status,
)
from waggle.model.times import now
from waggle.replies.json_shapes import Json
from waggle.repo.identity import portable
from waggle.text.quoting import brief_name

BLANK_PROJECT = "default"
AUTOMATIC = "auto-conflict"
# The original leaves these on a node that has since won its conflict, so they prove nothing.
_STAMPS = ("superseded_by", "superseded_at", "superseded_relationship")


def _project(name: str) -> str:
    return name.strip() or BLANK_PROJECT


def _role(name: str) -> Role:
    word = name.strip().lower()
    return cast(Role, word) if word in get_args(Role) else "system"


def _evidence(quotes: Sequence[schema.Quote]) -> tuple[Evidence, ...]:
    return tuple(Evidence(**vars(each)) for each in quotes)


def _relation(edge: schema.Edge) -> Relation:
    verdict = schema.ResolutionFields.model_validate(edge.metadata)
    metadata = {
        k: v for k, v in edge.metadata.items() if k not in schema.ResolutionFields.model_fields
    }
    kind: Any = "updates" if edge.waggle.undone else edge.relationship
    if edge.waggle.challenge:
        kind = "challenges"
    elif kind not in get_args(Relationship):
        kind, metadata = "relates_to", metadata | {"relationship": kind}
    if verdict.origin not in ("", AUTOMATIC):
        metadata["origin"] = verdict.origin
    # The original marks a replacement as resolved when it confirms it. Here that means undone.
    confirmed = kind == "updates" and not edge.waggle.undone and verdict.winner != edge.target_id
    over = (verdict.resolved or edge.waggle.undone) and not confirmed
    return Relation(
        *(edge.id, "", edge.source_id, edge.target_id, kind, edge.created_at, edge.weight),
        why=verdict.reason,
        automatic=verdict.origin == AUTOMATIC,
        resolved_at=(verdict.resolved_at or edge.created_at) if over else None,
        resolution_note=verdict.resolution_note,
        winner=verdict.winner,
        metadata=metadata,
    )


class Decoder:
    """Builds a bundle. It takes transcripts before nodes, so that evidence finds its messages."""

    def __init__(self) -> None:
        self.vectors = 0
        self._now = now()
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._turns: dict[tuple[str, str, int], list[Message]] = defaultdict(list)
        self._memories: dict[str, Memory] = {}
        self._relations: list[Relation] = []
        self._proposals: list[Proposal] = []

    def take(self, kind: str, record: Json) -> None:
        self.vectors += bool(record.get("embedding_b64"))
        if kind == "transcripts":
            self._take_transcript(schema.Transcript.model_validate(record))
        elif kind == "nodes":
            self._take_node(schema.Node.model_validate(record))
        elif kind == "edges":
            self._relations.append(_relation(schema.Edge.model_validate(record)))
        else:
            return
        if record["id"] in self._ids[kind]:
            shown = brief_name(record["id"])
            raise BadFileError(f"Two of the file's {kind} have the id {shown}. Export it again.")
        self._ids[kind].add(record["id"])

    def _take_transcript(self, given: schema.Transcript) -> None:
        message = Message(
            project_id=_project(given.project),
            session_id=given.session_id or DEFAULT_SESSION,
            id=given.waggle.id or given.id,
            role=_role(given.role),
            text=given.transcript_text,
            timestamp=given.waggle.timestamp or given.observed_at,
            speaker=given.waggle.speaker,
            agent_id=given.agent_id,
            distilled=given.waggle.distilled,
            branch=given.waggle.branch,
            commits=given.waggle.commits,
            folder=given.waggle.folder,
        )
        self._turns[message.project_id, message.session_id, given.turn_index].append(message)

    def _located(self, node: schema.Node) -> Iterator[Evidence]:
        """Finds each quote by searching, since the original's offsets join two messages."""
        for each in sorted(node.evidence_records, key=lambda each: each.turn_index):
            session_id, quote = each.session_id or DEFAULT_SESSION, each.source_text
            turn = self._turns.get((_project(node.project), session_id, each.turn_index), ())
            said = next((message for message in turn if quote in message.text), None)
            start = said.text.find(quote) if said else 0
            span = (said.id, start, start + len(quote)) if said else ("", 0, 0)
            said_at = each.observed_at or node.created_at
            yield Evidence(session_id, *span, quote, _role(each.source_role), said_at)

    def _take_node(self, node: schema.Node) -> None:
        ours, project = node.waggle or schema.OurNode(), _project(node.project)
        evidence = _evidence(ours.evidence) if node.waggle else tuple(self._located(node))
        metadata = {name: each for name, each in node.metadata.items() if name not in _STAMPS}
        if node.source_prompt and not any(each.message_id for each in evidence):
            metadata["source_prompt"] = node.source_prompt
        reason = ours.reason
        if node.aliases:
            # In the reason they are seen and found, which matters where a merge was wrong.
            metadata["aliases"] = list(node.aliases)
            reason = f"{reason} The original Waggle merged in: {' / '.join(node.aliases)}".strip()
        valid_to = ours.valid_to or node.valid_to
        ended = ours.status == "superseded" or (valid_to is not None and valid_to <= self._now)
        status: Status = "superseded" if ended else "current"
        unjudged: Standing = "unjudged" if ours.origin == "captured" else "established"
        tags = (" ".join(tag.split()) for tag in node.tags)
        self._memories[node.id] = Memory(
            id=node.id,
            project_id=project,
            node_type=ours.node_type or node.node_type,
            content=node.content,
            origin=ours.origin,
            valid_from=ours.valid_from or node.valid_from or node.created_at,
            created_at=node.created_at,
            status="dismissed" if ours.status == "dismissed" else status,
            standing=ours.standing or unjudged,
            pinned=ours.pinned,
            applies_to=ours.applies_to,
            branch=ours.branch,
            valid_to=valid_to,
            label="" if ours.unlabelled else node.label,
            reason=reason,
            tags=tuple(filter(None, tags)) if ours.tags is None else ours.tags,
            session_id=node.session_id,
            agent_id=node.agent_id,
            evidence=evidence,
            anchors=tuple(Anchor(**vars(each)) for each in ours.anchors),
            metadata=metadata,
        )
        for each in ours.proposals:
            fields: Json = vars(each) | {"evidence": _evidence(each.evidence)}
            self._proposals.append(Proposal(project_id=project, memory_id=node.id, **fields))

    def drop_dangling(self) -> list[str]:
        """Removes the edges that lack an end, and returns their ids."""
        known = self._memories
        loose = {
            r.id for r in self._relations if not (r.source_id in known and r.target_id in known)
        }
        self._relations = [each for each in self._relations if each.id not in loose]
        return sorted(loose)

    def _implied_replacements(self) -> Iterator[Relation]:
        """Has a conflict's winner replace its loser, which the original only ends."""
        replaced = {each.target_id for each in self._relations if is_replacement(each)}
        for each in self._relations:
            if each.resolved_at and each.winner in (each.source_id, each.target_id):
                loser = self._memories[each.other_end(each.winner)]
                if loser.status == "superseded" and loser.id not in replaced:
                    yield Relation(
                        *(derived_id("r", each.id), "", each.winner, loser.id, "updates"),
                        created_at=each.resolved_at,
                        why=each.resolution_note,
                        metadata={IMPLIED: True},
                    )

    def bundle(self, repos: Sequence[schema.Repo] = ()) -> Bundle:
        if dangling := self.drop_dangling():
            raise BadFileError(
                f"The file has {len(dangling):,} dangling edges, which name a node that it lacks, "
                f"such as {brief_name(dangling[0])}. Export the whole project again."
            )
        memories, relations = without_cycles(
            sorted(self._memories.values(), key=lambda each: each.created_at),
            [
                replace(each, project_id=self._memories[each.source_id].project_id)
                for each in (*self._relations, *self._implied_replacements())
            ],
        )
        memories, relations = with_consistent_statuses(memories, relations)
        messages = [
            message
            for turn in sorted(self._turns)
            for message in sorted(self._turns[turn], key=lambda each: each.timestamp)
        ]
        keys = {repo.name: portable(repo.waggle_keys) for repo in repos}
        names = {each.project_id for each in memories} | {each.project_id for each in messages}
        return Bundle(
            projects=[Project(each, each, self._now, keys.get(each, ())) for each in sorted(names)],
            memories=memories,
            messages=messages,
            relations=sorted(relations, key=lambda each: each.created_at),
            proposals=sorted(self._proposals, key=lambda each: each.created_at),
        )
