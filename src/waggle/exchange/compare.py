"""The difference between two bundles, and the three-way merge of two that share a base."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any, Literal, TypeAlias

from waggle.engine.admission import derived_id
from waggle.engine.bundle import Bundle, realigned, settled
from waggle.engine.lineage import is_replacement
from waggle.model.records import Memory, Relation
from waggle.text.terms import fingerprint

MergeStrategy: TypeAlias = Literal["prefer_right", "prefer_left", "last_write_wins"]


def keyed(bundle: Bundle) -> dict[str, dict[str, Any]]:
    return {
        "nodes": {each.id: each for each in bundle.memories},
        "edges": {each.id: each for each in bundle.relations},
        "messages": {f"{m.project_id}/{m.session_id}/{m.id}": m for m in bundle.messages},
        "proposals": {each.id: each for each in bundle.proposals},
    }


def changed_fields(one: Any, other: Any) -> list[str]:
    return [f.name for f in fields(one) if getattr(one, f.name) != getattr(other, f.name)]


def difference(before: Bundle, after: Bundle) -> dict[str, list[str]]:
    """Ids under names such as `nodes_added`, `edges_removed` and `messages_updated`."""
    found, later = {}, keyed(after)
    for kind, old in keyed(before).items():
        new = later[kind]
        found[f"{kind}_added"] = [key for key in new if key not in old]
        found[f"{kind}_removed"] = [key for key in old if key not in new]
        found[f"{kind}_updated"] = [key for key in new if key in old and old[key] != new[key]]
    return found


@dataclass(frozen=True, slots=True)
class Merged:
    bundle: Bundle
    clashes: list[str]
    """Records in which both sides changed one field, and the strategy chose."""
    disputes: int
    """Conflicts opened between the two sides' corrections of one memory."""
    dropped_edges: int


def _written_at(record: Any) -> float:
    names = ("created_at", "valid_to", "resolved_at", "timestamp", "reviewed_at")
    return float(max(at.timestamp() for name in names if (at := getattr(record, name, None))))


def _combined(base: Any, left: Any, right: Any, strategy: MergeStrategy) -> tuple[Any, bool]:
    left_is_later = strategy == "last_write_wins" and _written_at(left) > _written_at(right)
    kept, other = (left, right) if strategy == "prefer_left" or left_is_later else (right, left)
    taken, clash = {}, False
    for name in changed_fields(kept, other):
        ours, theirs = getattr(kept, name), getattr(other, name)
        if base and ours == getattr(base, name):
            taken[name] = theirs
        elif base and theirs == getattr(base, name):
            continue
        elif name == "evidence":
            taken[name] = tuple(dict.fromkeys((*ours, *theirs)))
        elif name in ("status", "valid_to") and isinstance(kept, Memory):
            # A replacement on either side stands.
            taken[name] = theirs if kept.holds else ours
        else:
            clash = True
    return replace(kept, **taken), clash


def _forks(
    memories: list[Memory], relations: list[Relation], sides: list[Mapping[str, Any]]
) -> list[Relation]:
    by_id, successors = {each.id: each for each in memories}, defaultdict(list)
    for each in filter(is_replacement, relations):
        successors[each.target_id].append(each.source_id)
    found = {}
    for start in [old for old, new in successors.items() if len(new) > 1]:
        line = [start]
        for memory_id in line:
            line += [each for each in successors[memory_id] if each not in line]
        holding = [by_id[each] for each in line if by_id[each].holds]
        for pair in product(*([m for m in holding if m.id not in side] for side in sides)):
            old, new = sorted(pair, key=lambda each: (each.valid_from, each.id))
            if fingerprint(old.content) != fingerprint(new.content):
                key = derived_id("r", new.id, old.id)
                found[key] = Relation(
                    *(key, new.project_id, new.id, old.id, "contradicts", new.created_at),
                    why="Both replace the same memory.",
                    automatic=True,
                )
    return list(found.values())


def merge(base: Bundle, left: Bundle, right: Bundle, strategy: MergeStrategy) -> Merged:
    """Takes each side's changes, field by field. What either side deleted stays deleted."""
    olds, lefts, rights = keyed(base), keyed(left), keyed(right)
    merged: dict[str, list[Any]] = {kind: [] for kind in olds}
    clashes = []
    for kind, kept in merged.items():
        for key, record in (lefts[kind] | rights[kind]).items():
            old, ours, theirs = (side[kind].get(key) for side in (olds, lefts, rights))
            if ours and theirs and ours != theirs:
                record, clash = _combined(old, ours, theirs, strategy)
                clashes += [key] * clash
            if (ours and theirs) or not old:
                kept.append(record)
    ids = {each.id for each in merged["nodes"]}
    edges = [each for each in merged["edges"] if each.source_id in ids and each.target_id in ids]
    texts = {(each.project_id, each.key): each.text for each in merged["messages"]}

    def fitted(memory: Memory) -> Memory:
        said = ((e, texts.get((memory.project_id, e.message_key))) for e in memory.evidence)
        return replace(memory, evidence=tuple(realigned(e, t) if t else e for e, t in said))

    memories, edges = settled([fitted(each) for each in merged["nodes"]], edges)
    forks = _forks(memories, edges, [lefts["nodes"], rights["nodes"]])
    memories, relations = settled(memories, [*edges, *forks])
    projects = {each.name: each for each in (*left.projects, *right.projects)}
    proposals = [each for each in merged["proposals"] if each.memory_id in ids]
    bundle = Bundle(list(projects.values()), memories, merged["messages"], relations, proposals)
    return Merged(bundle, clashes, len(forks), len(merged["edges"]) - len(edges))
