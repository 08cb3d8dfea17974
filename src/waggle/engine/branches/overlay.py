"""A project's records as they stand on one branch.

The store has them as the default branch does, but for a branch's memories: each is stored as
holding, and what it replaces goes on holding, tied to it by a relation that waits.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

from waggle.engine.branches.progress import as_landed
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core.lineage import Graph, heirs
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import (
    BranchState,
    Memory,
    NodeType,
    Relation,
    RelationKind,
    Standing,
    Status,
)
from waggle.stores.protocol import Transaction
from waggle.text.terms import fingerprint

_READS_KEPT = 16
_STATES: dict[str, BranchState] = {"open": "elsewhere", "dropped": "dropped", "unknown": "unknown"}


class Effect(NamedTuple):
    replaced: list[Memory]
    disputed: list[Memory]


def effect_of(graph: Graph, new: Memory, old: Memory, *, landed: bool) -> Effect:
    """What a branch's replacement does to whatever holds in the old memory's place by now.

    On its branch it wins. Once it has landed, a change that was made meanwhile is its rival.
    """
    effect = Effect([], [])
    for heir in [old] if old.holds else [] if old.branch_state else heirs(graph, [old])[old.id]:
        if heir.id == new.id or (heir.established and not new.established):
            continue
        differs = heir.id != old.id and fingerprint(heir.content) != fingerprint(new.content)
        guarded = heir.protected and not new.protected and new.origin in ("captured", "distilled")
        is_rival = landed and heir.established and (differs or guarded)
        (effect.disputed if is_rival else effect.replaced).append(heir)
    return effect


def clash(new: Memory, rival: Memory, waiting: Relation) -> Relation:
    """Makes the conflict, with an id from its sides, since a read shows it before it is stored."""
    digest = hashlib.sha256(f"{waiting.id} {rival.id}".encode()).hexdigest()
    ends = (new.project_id, new.id, rival.id)
    why = f"Both replace {waiting.target_id}, and one came with a branch."
    return Relation(f"r-{digest[:12]}", *ends, "contradicts", waiting.created_at, 1.0, why, True)


@dataclass
class _Differences:
    """How the records differ on one branch."""

    stored: dict[str, Memory] = field(default_factory=dict)
    changed: dict[str, Memory] = field(default_factory=dict)
    ended: set[str] = field(default_factory=set)
    spans: dict[tuple[str, str], list[tuple[int, float, float]]] = field(default_factory=dict)
    """By a project and a passage's owner: a start, an end, and when those words were retired."""
    rewritten: dict[str, Relation] = field(default_factory=dict)
    added: list[Relation] = field(default_factory=list)


class _Overlay:
    """Reads through a transaction, and changes what it returns."""

    def __init__(self, tx: Transaction, found: _Differences) -> None:
        self._tx, self._stored, self._changed = tx, found.stored, found.changed
        self._ended, self._spans = found.ended, found.spans
        self._rewritten, self._added = found.rewritten, found.added

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tx, name)

    def _change(self, before: Memory, after: Memory) -> None:
        self._stored.setdefault(before.id, before)
        self._changed[after.id] = after
        if not after.holds:
            self._ended.add(after.id)
            at = (after.valid_to or after.valid_from).timestamp()
            quoted = [(each.message_key, each.start, each.end) for each in after.evidence]
            for owner, start, end in (*quoted, (after.id, 0, math.inf)):
                self._spans.setdefault((after.project_id, owner), []).append((start, end, at))

    def apply(self, viewpoint: Viewpoint, stored: Sequence[Memory], *, landed_only: bool) -> None:
        landed, here = [], []
        self._stored.update({each.id: each for each in stored})
        for memory in stored:
            progress = viewpoint.progress(memory)
            if progress.state == "landed":
                landed.append(memory.id)
            elif landed_only:
                self._change(memory, progress.put_on(memory))
            elif viewpoint.has(progress):
                if progress.branch != memory.branch:
                    self._change(memory, replace(memory, branch=progress.branch))
                here.append(memory.id)
            else:
                away = replace(
                    memory,
                    status="superseded",
                    valid_to=memory.valid_from,
                    branch=progress.branch,
                    branch_state="unshared" if progress.file else _STATES[progress.state],
                )
                self._change(memory, away)
        self._replace(landed, here)

    def _replace(self, landed: Sequence[str], here: Sequence[str]) -> None:
        order = {key: at for at, key in enumerate((*landed, *here))}
        relations = self._tx.relations_of(order) if order else []
        waiting = [each for each in relations if each.waits_for_branch and each.source_id in order]
        replacing = {each.source_id for each in waiting}
        for memory in map(self._stored.__getitem__, landed):
            self._change(memory, as_landed(memory, replaces=memory.id in replacing))
        known = self._tx.memories({each.target_id for each in waiting}) | self._stored
        for relation in sorted(waiting, key=lambda each: order[each.source_id]):
            ends = (relation.source_id, relation.target_id)
            new, old = (self._changed.get(each) or known[each] for each in ends)
            effect = effect_of(self, new, old, landed=order[new.id] < len(landed))
            if effect.replaced or effect.disputed:
                self._rewritten[relation.id] = made = replace(
                    relation, relationship="updates", metadata={}
                )
            for each in effect.replaced:
                ended = max(each.valid_from, new.valid_from)
                self._change(each, replace(each, status="superseded", valid_to=ended))
                if each.id != old.id:
                    self._added.append(replace(made, id=f"{made.id}-{each.id}", target_id=each.id))
            for each in effect.disputed:
                self._added.append(clash(new, each, relation))
                for side in (new, each):
                    self._change(side, replace(side, status="disputed"))
        self._end_disputes()

    def _end_disputes(self) -> None:
        disputed = [each for each in self._ended if self._stored[each].status == "disputed"]
        conflicts = self._tx.relations_of(disputed) if disputed else []
        rivals = {
            end for r in conflicts if r.is_open_conflict for end in (r.source_id, r.target_id)
        }
        for rival in self.memories(rivals - self._ended).values() if rivals else ():
            if rival.holds and not any(r.is_open_conflict for r in self.relations_of([rival.id])):
                self._change(rival, replace(rival, status="current"))

    def _seen(self, memories: Iterable[Memory]) -> list[Memory]:
        return [self._changed.get(each.id, each) for each in memories]

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        return {each.id: each for each in self._seen(self._tx.memories(ids).values())}

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        return self._seen(self._tx.memories_citing(project_id, message_keys))

    def memories_worded(self, project_id: str, content: str) -> list[Memory]:
        return self._seen(self._tx.memories_worded(project_id, content))

    def branch_memories(self, project_id: str) -> list[Memory]:
        """Lists the branches' memories, also those that do not hold here."""
        return [each for each in self._seen(self._tx.branch_memories(project_id)) if each.branch]

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        found = self._seen(self._tx.weightiest_memories(project_id, limit + len(self._ended)))
        return [each for each in found if each.holds and each.established][:limit]

    def list_memories(
        self,
        project_id: str,
        statuses: Collection[Status] = (),
        node_types: Collection[NodeType] = (),
        limit: int | None = None,
        standing: Standing | None = None,
        **more: Any,
    ) -> list[Memory]:
        wanted = {*statuses, "current", "disputed"} if statuses else ()
        most = limit and limit + len(self._changed)
        most = most if len(wanted) == len(statuses) else None
        found = self._tx.list_memories(project_id, list(wanted), node_types, most, standing, **more)
        return [
            each
            for each in self._seen(found)
            if not statuses or each.status in statuses
            if standing in (None, each.standing)
        ][:limit]

    def applied_paths(self, project_id: str, **more: Any) -> dict[str, tuple[str, ...]]:
        paths = self._tx.applied_paths(project_id, **more)
        return {key: each for key, each in paths.items() if key not in self._ended}

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]:
        counts = Counter(self._tx.count_memories(project_id))
        for after in (each for each in self._changed.values() if each.project_id == project_id):
            before = self._stored[after.id]
            counts[before.node_type, before.status, before.standing] -= 1
            counts[after.node_type, after.status, after.standing] += 1
        return dict(+counts)

    def _relations(self, relations: Iterable[Relation]) -> list[Relation]:
        return [
            self._rewritten.get(each.id, each)
            for each in relations
            if not (each.is_open_conflict or each.is_open_challenge)
            or self._ended.isdisjoint((each.source_id, each.target_id))
        ]

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        added = (r for r in self._added if r.source_id in memory_ids or r.target_id in memory_ids)
        return self._relations((*self._tx.relations_of(memory_ids), *added))

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        ours = (r for r in (*self._rewritten.values(), *self._added) if r.project_id == project_id)
        stored = self._tx.list_relations(project_id, relationship, limit)
        found = {each.id: each for each in self._relations((*stored, *ours))}.values()
        wanted = (each for each in found if relationship in (None, each.relationship))
        return sorted(wanted, key=lambda each: each.created_at, reverse=True)[:limit]

    def _retired(self, partition: IndexPartition, passages: list[Passage]) -> list[Passage]:
        """Marks passages as a write would: a memory's own, and those of messages that it quotes."""

        def retired(passage: Passage) -> Passage:
            if not (spans := self._spans.get((partition.project_id, passage.owner))):
                return passage
            times = (at for start, end, at in spans if start < passage.end and end > passage.start)
            return passage._replace(retired_at=min((passage.retired_at, *times)))

        return list(map(retired, passages)) if self._spans else passages

    def passages_at(self, partition: IndexPartition, addresses: Collection[int]) -> list[Passage]:
        return self._retired(partition, self._tx.passages_at(partition, addresses))

    def passages_of(self, partition: IndexPartition, owners: Collection[str]) -> list[Passage]:
        return self._retired(partition, self._tx.passages_of(partition, owners))


def _differences(
    viewpoint: Viewpoint, tx: Transaction, *, landed_only: bool = False
) -> _Differences | None:
    if not (stored := tx.branch_memories(viewpoint.project.id)):
        return None
    _Overlay(tx, found := _Differences()).apply(viewpoint, stored, landed_only=landed_only)
    return found


def _laid_over(tx: Transaction, found: _Differences | None) -> Transaction:
    return cast(Transaction, _Overlay(tx, found)) if found else tx


def seen_from(viewpoint: Viewpoint, tx: Transaction, *, landed_only: bool = False) -> Transaction:
    """The transaction as the caller's branch sees it, for reading. Never store what it returns.

    With `landed_only`, it shows the store as the next write will leave it.
    """
    return _laid_over(tx, _differences(viewpoint, tx, landed_only=landed_only))


_LAST: dict[object, tuple[object, _Differences]] = {}
"""By project and snapshot, the viewpoint of the latest read and what it found."""


def seen_in_a_read(viewpoint: Viewpoint, tx: Transaction) -> Transaction:
    """Like `seen_from`, and at no cost while neither the store nor the repository changes."""
    asked = viewpoint.project.id, tx.snapshot_mark()
    if (last := _LAST.get(asked)) and last[0] == viewpoint.key:
        return _laid_over(tx, last[1])
    if len(_LAST) >= _READS_KEPT:
        _LAST.clear()
    if found := _differences(viewpoint, tx):
        _LAST[asked] = viewpoint.key, found
    return _laid_over(tx, found)
