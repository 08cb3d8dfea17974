"""Reads that need no query: lists, one memory's history, conflicts and counts."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from waggle.engine.core import change_log, inputs
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import heirs, walk
from waggle.engine.read.view import View, read_memory, read_project
from waggle.model import limits
from waggle.model.passages import IndexPartition, Kind
from waggle.model.records import HOLDING, Memory, Project
from waggle.model.results import Change, Conflict, History, Statistics
from waggle.stores.protocol import Transaction

_LONGEST_HISTORY = 1000


def memories(
    engine: Engine,
    *,
    project: str = "",
    include_superseded: bool = False,
    limit: int | None = None,
    include_personal: bool = False,
) -> list[Memory]:
    """The project's memories, the latest first. The superseded come with the dismissed."""

    statuses = () if include_superseded else HOLDING

    def work(view: View) -> list[Memory]:
        listed = view.list_memories(statuses, limit=limit)
        if include_personal:
            listed = [*listed, *view.personal_memories(statuses)]
            listed.sort(key=lambda each: each.valid_from, reverse=True)
        return view.show(listed[:limit])

    return read_project(engine, project, work)


def _changes(versions: Sequence[Memory]) -> tuple[Change, ...]:
    """Lists changes: one to several versions once, and again where it overwrote fields."""
    told: dict[tuple[str, str], Change] = {}
    for change in (each for memory in versions for each in change_log.changes(memory)):
        if told.setdefault((change.id, ""), change).memory_id != change.memory_id and change.before:
            told[change.id, change.memory_id] = change
    return tuple(sorted(told.values(), key=lambda each: each.at))


def history(engine: Engine, memory_id: str, *, max_depth: int = 2) -> History:
    """Every version of a memory, and the memories within `max_depth` other relations of it."""
    memory_id = engine.memory_id(memory_id, "node_id")
    inputs.count(max_depth, "max_depth", 0, limits.DEPTH)

    def work(view: View, memory: Memory) -> History:
        chain = walk(view, {memory_id}, _LONGEST_HISTORY, _LONGEST_HISTORY, replacements=True)
        # However long the chain is, what holds now belongs to it.
        versions = {memory_id, *chain, *(each.id for each in heirs(view, [memory])[memory_id])}
        related = walk(view, versions, max_depth, limits.RESULTS, replacements=False)
        found = view.show_by_id({*versions, *related})
        in_order = sorted(
            (found[each] for each in versions), key=lambda m: (m.valid_from, m.created_at)
        )
        return History(
            memory=found[memory_id],
            versions=tuple(in_order),
            related=tuple(found[each] for each in related),
            relations=tuple(
                each
                for each in view.relations_of(found)
                if each.source_id in found and each.target_id in found
            ),
            changes=_changes([found[memory_id], *in_order]),
        )

    return read_memory(engine, memory_id, work)


def conflicts(
    engine: Engine, *, project: str = "", include_resolved: bool = False
) -> list[Conflict]:
    """Conflicts between the project's memories, the newest first."""
    return read_project(
        engine, project, lambda view: view.conflicts(include_resolved=include_resolved)
    )


def projects(engine: Engine) -> list[Project]:
    """Every project in the store."""
    return engine.read(lambda tx: tx.projects())


def waiting_turns(tx: Transaction, project_id: str, agent_id: str = "") -> int:
    """How many turns no reader has distilled. Replies that wait alone count as one."""
    counts = tx.count_undistilled(project_id, agent_id)
    return counts.get("user", min(1, len(counts)))


def statistics(engine: Engine, *, project: str = "") -> Statistics:
    """How much the project holds, and which models made its vectors."""

    def work(view: View) -> Statistics:
        tx, choice, project_id = view.tx, view.choice, view.project_id
        by_type: Counter[str] = Counter()
        by_status: Counter[str] = Counter()
        counts = view.count_memories()
        for (node_type, status, _), count in counts.items():
            by_type[node_type] += count
            by_status[status] += count
        sessions = tx.count_messages(project_id)
        passages = (
            Counter(tx.count_passages(IndexPartition(project_id, k))) for k in get_args(Kind)
        )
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
            noticed=sum(n for key, n in counts.items() if key[1:] == ("current", "noticed")),
            waiting_turns=waiting_turns(tx, project_id),
        )

    return read_project(engine, project, work)


def turns_to_distill(engine: Engine, *, project: str = "") -> int:
    return read_project(engine, project, lambda view: waiting_turns(view.tx, view.project_id))
