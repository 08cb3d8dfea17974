"""Reads the relations: what replaced what, what conflicts, and what needs review."""

import math
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from waggle.model.passages import Passage
from waggle.model.records import (
    HOLDS_AGAIN_AFTER,
    REWORDED_AS,
    BranchChange,
    Memory,
    Message,
    Relation,
)
from waggle.model.results import Conflict
from waggle.model.times import has_come

RECALLED_STEPS = 8
"""How many automatic replacements a search follows from an old wording."""


class Graph(Protocol):
    """Memories and relations: as a transaction has them, or as a read's view does."""

    def memories(self, ids: Collection[str]) -> dict[str, Memory]: ...

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]: ...

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]: ...


def is_replacement(relation: Relation) -> bool:
    """Whether it is a replacement in force. An undone one stays on record, as resolved."""
    return relation.relationship == "updates" and relation.resolved_at is None


def heirs(
    tx: Graph,
    memories: Collection[Memory],
    moment: datetime | None = None,
    *,
    automatic_steps: float = math.inf,
) -> dict[str, list[Memory]]:
    """For each memory, what holds in its place now or at `moment`: itself, if it still does.

    A long chain of automatic replacements drifts from its subject, so a caller may stop early.
    """
    known = {memory.id: memory for memory in memories}
    successors: dict[str, list[str]] = defaultdict(list)

    def ended(memory: Memory) -> bool:
        return not memory.holds and (moment is None or not memory.held_at(moment))

    frontier = {memory.id for memory in memories if ended(memory)}
    while frontier:
        relations = tx.relations_of(frontier)
        for relation in relations:
            too_far = relation.automatic and automatic_steps < 1
            if is_replacement(relation) and relation.target_id in frontier and not too_far:
                successors[relation.target_id].append(relation.source_id)
        # In the place of a branch's memory that does not hold here is what it was to replace.
        away = {key for key in frontier if known[key].never_held and not successors[key]}
        for relation in relations:
            if relation.waits_for_branch and relation.source_id in away:
                successors[relation.source_id].append(relation.target_id)
        reached = tx.memories({new for old in frontier for new in successors[old]} - known.keys())
        known |= reached
        automatic_steps -= 1
        frontier = {memory.id for memory in reached.values() if ended(memory)}

    def held(ids: Iterable[str]) -> list[Memory]:
        found = (known[each] for each in ids if each in known and not ended(known[each]))
        return [each for each in found if moment is None or has_come(each.valid_from, moment)]

    last = _last_versions([memory.id for memory in memories], successors)
    return {memory.id: held(last[memory.id]) for memory in memories}


def _last_versions(starts: Iterable[str], successors: dict[str, list[str]]) -> dict[str, list[str]]:
    """Finds where each chain ends. All the versions of one chain share one walk along it."""
    last: dict[str, list[str]] = {}
    for start in starts:
        chain, at = dict[str, None](), start
        while at not in last and at not in chain and len(successors[at]) == 1:
            chain[at], at = None, successors[at][0]
        if at not in last:
            seen, waiting = {at}, [at]
            for memory_id in waiting:
                waiting += [each for each in successors[memory_id] if each not in seen]
                seen.update(successors[memory_id])
            last[at] = [each for each in waiting if not successors[each]]
        last |= dict.fromkeys(chain, last[at])
    return last


def _needing_review(tx: Graph, relations: Sequence[Relation]) -> dict[str, list[str]]:
    """Finds each memory's replaced supports, unless it depends on their replacements too."""
    supports: dict[str, set[str]] = defaultdict(set)
    for relation in relations:
        if relation.relationship == "depends_on":
            supports[relation.source_id].add(relation.target_id)
    targets = tx.memories({target for each in supports.values() for target in each})
    # A guess that gave way to a better wording has handed its dependents over.
    ended = [each for each in targets.values() if not (each.holds or REWORDED_AS in each.metadata)]
    replaced = heirs(tx, ended)
    return {
        memory_id: [
            old
            for old in sorted(depended_on & replaced.keys())
            if not any(heir.id == memory_id or heir.id in depended_on for heir in replaced[old])
        ]
        for memory_id, depended_on in supports.items()
    }


def _branch_changes(old: Memory, waiting: Iterable[Memory]) -> tuple[BranchChange, ...]:
    return tuple(
        BranchChange(each.id, each.branch, each.branch_state, each.content)
        for each in waiting
        if each.branch_state in ("elsewhere", "unknown") and each.established
        if old.holds and each.content != old.content
    )


def describe(tx: Graph, memories: Iterable[Memory]) -> list[Memory]:
    """Fills the fields that come from relations."""
    memories = list(memories)
    relations = tx.relations_of([memory.id for memory in memories]) if memories else []
    links: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in relations:
        if is_replacement(each):
            links["supersedes", each.source_id].append(each.target_id)
            links["superseded_by", each.target_id].append(each.source_id)
        elif each.is_open_conflict:
            links["conflicts_with", each.source_id].append(each.target_id)
            links["conflicts_with", each.target_id].append(each.source_id)
        elif each.is_open_challenge:
            links["challenged_by", each.target_id].insert(0, each.source_id)
        elif each.waits_for_branch:
            links["on_branches", each.target_id].append(each.source_id)
    review = _needing_review(tx, relations) if relations else {}
    challengers = tx.memories(
        {each.source_id for each in relations if each.is_open_challenge or each.waits_for_branch}
    )

    def filled(memory: Memory) -> Memory:
        if memory.never_held and not (memory.branch_state or links["superseded_by", memory.id]):
            memory = replace(memory, branch_state="dropped")
        taken_back = memory.metadata.get(HOLDS_AGAIN_AFTER)
        if not (relations or taken_back):
            return memory
        doubts = [*review.get(memory.id, ()), *([str(taken_back)] if taken_back else [])]
        later = [challengers[e] for e in links["challenged_by", memory.id] if e in challengers]
        waiting = (challengers[e] for e in links["on_branches", memory.id] if e in challengers)
        return replace(
            memory,
            on_branches=_branch_changes(memory, waiting),
            supersedes=tuple(links["supersedes", memory.id]),
            superseded_by=tuple(links["superseded_by", memory.id]),
            conflicts_with=tuple(links["conflicts_with", memory.id]),
            needs_review=tuple(doubts if memory.holds else ()),
            challenged_by=tuple(each.id for each in later),
            later_words=tuple(each.content for each in later),
        )

    return [filled(each) for each in memories]


def described(tx: Graph, memory_id: str) -> Memory:
    return describe(tx, tx.memories([memory_id]).values())[0]


def label_messages(tx: Graph, project_id: str, messages: Sequence[Message]) -> list[Message]:
    """Marks each message that stated something since replaced, and points to what holds now."""
    cited = tx.memories_citing(project_id, [each.key for each in messages]) if messages else []
    ended = [memory for memory in cited if memory.status == "superseded"]
    successors = heirs(tx, ended, automatic_steps=RECALLED_STEPS)
    pointers: dict[str, dict[str, None]] = defaultdict(dict)
    for memory in ended:
        for evidence in memory.evidence:
            pointers[evidence.message_key].update((each.id, None) for each in successors[memory.id])
    return [
        replace(each, superseded=True, superseded_by=tuple(pointers[each.key]))
        if each.key in pointers
        else each
        for each in messages
    ]


def conflicts_of(tx: Graph, relations: Sequence[Relation]) -> list[Conflict]:
    ids = {end for each in relations for end in (each.source_id, each.target_id)}
    ends = {memory.id: memory for memory in describe(tx, tx.memories(ids).values())}
    return [Conflict(each, ends[each.source_id], ends[each.target_id]) for each in relations]


def walk(
    tx: Graph, start: Collection[str], depth: int, most: int, *, replacements: bool
) -> dict[str, Relation]:
    """Memories within `depth` relations, nearest first, each with the relation that led to it.

    It follows either replacements alone, or everything but them.
    """
    reached: dict[str, Relation] = {}
    frontier = set(start)
    for _ in range(depth):
        if not frontier or len(reached) >= most:
            break
        relations, frontier = tx.relations_of(frontier), set()
        for relation in relations:
            is_over = relation.relationship == "challenges" and relation.resolved_at
            replaces = relation.relationship == "updates" or relation.waits_for_branch
            if is_over or replaces != replacements:
                continue
            for end in (relation.source_id, relation.target_id):
                if end not in start and end not in reached and len(reached) < most:
                    reached[end] = relation
                    frontier.add(end)
    return reached


def versions_of(tx: Graph, memory_ids: Collection[str]) -> set[str]:
    """These, and every memory that replacements join them to, undone ones included."""
    return {*memory_ids, *walk(tx, set(memory_ids), sys.maxsize, sys.maxsize, replacements=True)}


def overlaps(memory: Memory, passage: Passage) -> int:
    """How many of the passage's characters the memory quotes."""
    return sum(
        max(0, min(each.end, passage.end) - max(each.start, passage.start))
        for each in memory.evidence
        if each.message_key == passage.owner
    )
