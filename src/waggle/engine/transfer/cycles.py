"""Memories that replace each other in a circle, so that none of them would hold.

The original writes these when a project goes back to an earlier choice: it reuses the old node.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from graphlib import CycleError, TopologicalSorter

from waggle.engine.core.lineage import is_replacement
from waggle.model.records import Memory, Relation

WENT_BACK = "The project went back to this choice."


def _behind_a_cycle(pairs: Iterable[tuple[str, str]]) -> set[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    left = set()
    for later, earlier in pairs:
        sorter.add(later, earlier)
        left.add(later)
    # After this error the sorter still hands out all that no circle blocks.
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        left.difference_update(ready)
        sorter.done(*ready)
    return left


def without_cycles(
    memories: Sequence[Memory], relations: Sequence[Relation]
) -> tuple[list[Memory], list[Relation]]:
    """Opens each cycle: the memory that last replaced another holds."""
    pairs = [(each.source_id, each.target_id) for each in relations if is_replacement(each)]
    circling = _behind_a_cycle(pairs) & _behind_a_cycle((b, a) for a, b in pairs)
    within = [r for r in relations if is_replacement(r) and {r.source_id, r.target_id} <= circling]
    chosen: dict[str, tuple[datetime, int]] = {}
    for place, each in enumerate(sorted(within, key=lambda each: each.created_at)):
        chosen[each.source_id] = each.created_at, place
    undone = {
        each.id: replace(each, resolved_at=chosen[each.target_id][0], resolution_note=WENT_BACK)
        for each in within
        if chosen[each.target_id] >= chosen[each.source_id]
    }

    def revived(memory: Memory) -> Memory:
        if memory.id in chosen and memory.valid_to and memory.valid_to <= chosen[memory.id][0]:
            return replace(memory, status="current", valid_to=None)
        return memory

    relations = [undone.get(each.id, each) for each in relations]
    replaced = {each.target_id for each in relations if is_replacement(each)}
    return [each if each.id in replaced else revived(each) for each in memories], relations
