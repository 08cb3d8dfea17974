"""Reads that need no query: the brief, lists, one memory's history, conflicts and counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from waggle.engine.anchors import with_states
from waggle.engine.core import inputs
from waggle.engine.core.backfill import shelves
from waggle.engine.core.editor import require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import conflicts_of, describe, heirs, is_replacement, walk
from waggle.model import limits
from waggle.model.records import HOLDING, Memory, NodeType, Project
from waggle.model.results import Brief, Conflict, History, Statistics
from waggle.stores.protocol import Transaction

_RECENT_CHANGES = 5
_LONGEST_HISTORY = 1000


def _conflicts(tx: Transaction, project_id: str, *, resolved: bool) -> list[Conflict]:
    relations = tx.list_relations(project_id, "contradicts")
    return conflicts_of(tx, [each for each in relations if resolved or each.is_open_conflict])


def _recent_changes(tx: Transaction, project_id: str) -> list[Memory]:
    relations = tx.list_relations(project_id, "updates", 20 * _RECENT_CHANGES)
    new = tx.memories({each.source_id for each in relations if is_replacement(each)}).values()
    latest_first = sorted(new, key=lambda memory: memory.valid_from, reverse=True)
    return describe(tx, [memory for memory in latest_first if memory.holds][:_RECENT_CHANGES])


def brief(engine: Engine, *, project: str = "", per_type: int = 100) -> Brief:
    """What a new conversation should know: the latest memories of each type, and open conflicts."""

    def work(tx: Transaction) -> Brief:
        choice = engine.finder.choose(tx, project)
        project_id, notices = choice.project.id, choice.notices
        counts = tx.count_memories(project_id)
        if waiting := sum(each.status == "pending" for each in tx.list_proposals(project_id)):
            notices += (f"Proposed corrections that wait for a person's review: {waiting}.",)
        present = {kind for kind, status in counts if status in HOLDING}
        latest = describe(
            tx, (m for k in present for m in tx.list_memories(project_id, HOLDING, [k], per_type))
        )
        return Brief(
            project=choice.project.name,
            memories={
                kind: tuple(each for each in latest if each.node_type == kind)
                for kind in get_args(NodeType)
            },
            total=sum(count for (_, status), count in counts.items() if status in HOLDING),
            conflicts=tuple(_conflicts(tx, project_id, resolved=False)),
            recent_changes=tuple(_recent_changes(tx, project_id)),
            notices=notices,
        )

    found = engine.read(work)
    return replace(
        found,
        memories={k: tuple(with_states(engine, v, project)) for k, v in found.memories.items()},
        conflicts=tuple(_with_states(engine, found.conflicts, project)),
        recent_changes=tuple(with_states(engine, found.recent_changes, project)),
    )


def _with_states(engine: Engine, found: Sequence[Conflict], project: str) -> list[Conflict]:
    ends = {end.id: end for each in found for end in (each.source, each.target)}
    fresh = {each.id: each for each in with_states(engine, ends.values(), project)}
    return [Conflict(each.relation, fresh[each.source.id], fresh[each.target.id]) for each in found]


def memories(
    engine: Engine, *, project: str = "", include_superseded: bool = False, limit: int | None = None
) -> list[Memory]:
    """The project's memories, the latest first."""

    def work(tx: Transaction) -> list[Memory]:
        project_id = engine.finder.choose(tx, project).project.id
        statuses = () if include_superseded else HOLDING
        return describe(tx, tx.list_memories(project_id, statuses, limit=limit))

    return with_states(engine, engine.read(work), project)


def history(engine: Engine, memory_id: str, *, max_depth: int = 2) -> History:
    """Every version of a memory, and the memories within `max_depth` other relations of it."""
    memory_id = inputs.name(memory_id, "node_id", required=True)
    inputs.count(max_depth, "max_depth", 0, limits.DEPTH)

    def work(tx: Transaction) -> History:
        memory = require_memory(tx, memory_id)
        chain = walk(tx, {memory_id}, _LONGEST_HISTORY, _LONGEST_HISTORY, replacements=True)
        # However long the chain is, what holds now belongs to it.
        versions = {memory_id, *chain, *(each.id for each in heirs(tx, [memory])[memory_id])}
        related = walk(tx, versions, max_depth, limits.RESULTS, replacements=False)
        found = {
            each.id: each for each in describe(tx, tx.memories({*versions, *related}).values())
        }
        in_order = sorted(
            (found[each] for each in versions), key=lambda m: (m.valid_from, m.created_at)
        )
        return History(
            memory=found[memory_id],
            versions=tuple(in_order),
            related=tuple(found[each] for each in related),
            relations=tuple(
                each
                for each in tx.relations_of(found)
                if each.source_id in found and each.target_id in found
            ),
        )

    found = engine.read(work)
    return replace(
        found,
        memory=with_states(engine, [found.memory])[0],
        versions=tuple(with_states(engine, found.versions)),
        related=tuple(with_states(engine, found.related)),
    )


def conflicts(
    engine: Engine, *, project: str = "", include_resolved: bool = False
) -> list[Conflict]:
    """Conflicts between the project's memories, the newest first."""
    project_id = engine.choose(project).project.id
    found = engine.read(lambda tx: _conflicts(tx, project_id, resolved=include_resolved))
    return _with_states(engine, found, project)


def projects(engine: Engine) -> list[Project]:
    """Every project in the store."""
    return engine.read(lambda tx: tx.projects())


def statistics(engine: Engine, *, project: str = "") -> Statistics:
    """How much the project holds, and which models made its vectors."""

    def work(tx: Transaction) -> Statistics:
        choice = engine.finder.choose(tx, project)
        project_id = choice.project.id
        by_type: Counter[str] = Counter()
        by_status: Counter[str] = Counter()
        for (node_type, status), count in tx.count_memories(project_id).items():
            by_type[node_type] += count
            by_status[status] += count
        sessions = tx.count_messages(project_id)
        passages = (Counter(tx.count_passages(shelf)) for shelf in shelves(project_id))
        return Statistics(
            project=choice.project.name,
            by_type=by_type,
            by_status=by_status,
            relations=dict(tx.count_relations(project_id).items()),
            messages=sum(sessions.values()),
            sessions=len(sessions),
            passages_by_model=sum(passages, Counter[str]()),
            projects=tuple(each.name for each in choice.known),
            notices=choice.notices,
        )

    return engine.read(work)
