"""Records on their way from one store to another, whatever carries them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from waggle.engine.core.lineage import is_replacement
from waggle.model.records import Evidence, Memory, Message, Project, Proposal, Relation, Status

IMPLIED = "implied"
"""In a relation's metadata: it stands for a conflict's `winner`, and is not written or counted."""


@dataclass(frozen=True, slots=True)
class Bundle:
    """Records outside any store. A project's id means nothing there, so each is its name."""

    projects: Sequence[Project] = ()
    memories: Sequence[Memory] = ()
    messages: Sequence[Message] = ()
    """Within a session, in the order of writing."""
    relations: Sequence[Relation] = ()
    proposals: Sequence[Proposal] = ()


def moved_to(bundle: Bundle, project: Project) -> Bundle:
    """The bundle with all its records in this project."""
    name = project.name
    return Bundle(
        projects=[replace(project, id=name)] if bundle.projects else [],
        memories=[replace(each, project_id=name) for each in bundle.memories],
        messages=[replace(each, project_id=name) for each in bundle.messages],
        relations=[replace(each, project_id=name) for each in bundle.relations],
        proposals=[replace(each, project_id=name) for each in bundle.proposals],
    )


def realigned(evidence: Evidence, text: str) -> Evidence:
    """Evidence whose span fits this text of its message. Words that are gone are not quoted."""
    if text[evidence.start : evidence.end] == evidence.quote and evidence.end <= len(text):
        return evidence
    if (start := text.find(evidence.quote)) < 0:
        return replace(evidence, start=0, end=0, quote="")
    return replace(evidence, start=start, end=start + len(evidence.quote))


def _within_standing(relation: Relation, by_id: Mapping[str, Memory]) -> Relation:
    """Turns a noticed memory's conflict with, or replacement of, another into a challenge."""
    source, target = by_id[relation.source_id], by_id[relation.target_id]
    if relation.is_open_conflict and target.standing == "noticed" and source.established:
        source, target = target, source
    oversteps = relation.is_open_conflict or (
        is_replacement(relation) and target.established and target.holds
    )
    if source.standing != "noticed" or not oversteps:
        return relation
    return replace(relation, relationship="challenges", source_id=source.id, target_id=target.id)


def with_consistent_statuses(
    memories: Sequence[Memory], relations: Sequence[Relation]
) -> tuple[list[Memory], list[Relation]]:
    """Makes statuses and relations agree, as the engine's own changes leave them."""
    by_id = {memory.id: memory for memory in memories}
    replaced_at: dict[str, datetime] = {}
    relations = [_within_standing(each, by_id) for each in relations]
    for each in filter(is_replacement, relations):
        earliest = replaced_at.get(each.target_id, each.created_at)
        replaced_at[each.target_id] = min(earliest, each.created_at)
    for memory in memories:
        if memory.status == "superseded" or (memory.holds and memory.id in replaced_at):
            ended = max(memory.valid_from, replaced_at.get(memory.id, memory.valid_from))
            by_id[memory.id] = replace(
                memory, status="superseded", valid_to=memory.valid_to or ended
            )

    def closed_if_over(relation: Relation) -> Relation:
        ends = (by_id[relation.source_id], by_id[relation.target_id])
        over = next((end for end in ends if not end.holds), None)
        if over is None or not (relation.is_open_conflict or relation.is_open_challenge):
            return relation
        return replace(
            relation,
            resolved_at=over.valid_to or over.valid_from,
            resolution_note=f"{over.id} was replaced.",
        )

    relations = [closed_if_over(each) for each in relations]
    disputed = {end for r in relations if r.is_open_conflict for end in (r.source_id, r.target_id)}

    def with_status(memory: Memory) -> Memory:
        status: Status = "disputed" if memory.id in disputed else "current"
        return (
            replace(memory, status=status) if memory.holds and memory.status != status else memory
        )

    return [with_status(each) for each in by_id.values()], relations
