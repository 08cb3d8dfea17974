"""Reads that need no query: lists, one memory's history, conflicts and counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from waggle.engine.anchors import with_states
from waggle.engine.core import change_log, inputs, similar
from waggle.engine.core.editor import require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import conflicts_of, describe, heirs, walk
from waggle.model import limits
from waggle.model.passages import Kind, Shelf
from waggle.model.records import HOLDING, Memory, Project
from waggle.model.results import Change, Conflict, History, Statistics
from waggle.stores.protocol import Transaction

_LONGEST_HISTORY = 1000
_WORDED_ALIKE, _LEAST_SHARED = 24, 0.25


def conflicts_in(tx: Transaction, project_id: str, *, resolved: bool) -> list[Conflict]:
    relations = tx.list_relations(project_id, "contradicts")
    return conflicts_of(tx, [each for each in relations if resolved or each.is_open_conflict])


def conflicts_with_states(
    engine: Engine, found: Sequence[Conflict], project: str
) -> list[Conflict]:
    ends = {end.id: end for each in found for end in (each.source, each.target)}
    fresh = {each.id: each for each in with_states(engine, ends.values(), project)}
    return [Conflict(each.relation, fresh[each.source.id], fresh[each.target.id]) for each in found]


def memories(
    engine: Engine, *, project: str = "", include_superseded: bool = False, limit: int | None = None
) -> list[Memory]:
    """The project's memories, the latest first. The superseded come with the dismissed."""

    def work(tx: Transaction) -> list[Memory]:
        project_id = engine.finder.choose(tx, project).project.id
        statuses = () if include_superseded else HOLDING
        return describe(tx, tx.list_memories(project_id, statuses, limit=limit))

    return with_states(engine, engine.read(work), project)


def _changes(versions: Sequence[Memory]) -> tuple[Change, ...]:
    """A change to several versions is told once, and again for each whose fields it overwrote."""
    told: dict[tuple[str, str], Change] = {}
    for change in (each for memory in versions for each in change_log.changes(memory)):
        if told.setdefault((change.id, ""), change).memory_id != change.memory_id and change.before:
            told[change.id, change.memory_id] = change
    return tuple(sorted(told.values(), key=lambda each: each.at))


def history(engine: Engine, memory_id: str, *, max_depth: int = 2) -> History:
    """Every version of a memory, and the memories within `max_depth` other relations of it."""
    memory_id = engine.memory_id(memory_id, "node_id")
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
            changes=_changes([found[memory_id], *in_order]),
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
    found = engine.read(lambda tx: conflicts_in(tx, project_id, resolved=include_resolved))
    return conflicts_with_states(engine, found, project)


def projects(engine: Engine) -> list[Project]:
    """Every project in the store."""
    return engine.read(lambda tx: tx.projects())


def waiting_turns(tx: Transaction, project_id: str, agent_id: str = "") -> int:
    """How many turns no reader has distilled. Replies that wait alone count as one."""
    counts = tx.count_undistilled(project_id, agent_id)
    return counts.get("user", min(1, len(counts)))


def statistics(engine: Engine, *, project: str = "") -> Statistics:
    """How much the project holds, and which models made its vectors."""

    def work(tx: Transaction) -> Statistics:
        choice = engine.finder.choose(tx, project)
        project_id = choice.project.id
        by_type: Counter[str] = Counter()
        by_status: Counter[str] = Counter()
        counts = tx.count_memories(project_id)
        for (node_type, status, _), count in counts.items():
            by_type[node_type] += count
            by_status[status] += count
        sessions = tx.count_messages(project_id)
        passages = (Counter(tx.count_passages(Shelf(project_id, k))) for k in get_args(Kind))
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

    return engine.read(work)


def turns_to_distill(engine: Engine, *, project: str = "") -> int:
    return engine.read(lambda tx: waiting_turns(tx, engine.finder.choose(tx, project).project.id))


def established(engine: Engine, *, project: str = "", limit: int | None = None) -> list[Memory]:
    """The established memories that hold, the latest first, without what relations add."""

    def work(tx: Transaction) -> list[Memory]:
        project_id = engine.finder.choose(tx, project).project.id
        return tx.list_memories(project_id, HOLDING, (), limit, "established")

    return engine.read(work)


def sharing_words(engine: Engine, text: str, *, project: str = "") -> list[Memory]:
    """Established memories that have many of their words in the text, the closest first."""

    def work(tx: Transaction) -> list[Memory]:
        project_id = engine.finder.choose(tx, project).project.id
        found = tx.memories(similar.worded_like(tx, project_id, text, _WORDED_ALIKE)).values()
        shares = {m.id: similar.shared_share(m.content, text) for m in found if m.established}
        close = (each for each in found if shares.get(each.id, 0) >= _LEAST_SHARED)
        return describe(tx, sorted(close, key=lambda each: -shares[each.id]))

    return with_states(engine, engine.read(work), project)
