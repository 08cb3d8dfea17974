"""The difference between two bundles, and the three-way merge of two that share a base."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeAlias

from waggle.engine import (
    FORK,
    STANDOFF,
    Bundle,
    derived_id,
    forks,
    is_replacement,
    later_first,
    realigned,
    with_consistent_statuses,
)
from waggle.model.records import Memory, Relation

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
    """Lists ids under names such as `nodes_added`, `edges_removed` and `messages_updated`."""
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


def _conflict(later: Memory, earlier: Memory, why: str, *, automatic: bool = False) -> Relation:
    ends = (later.project_id, later.id, earlier.id)
    key = derived_id("r", later.id, earlier.id)
    return Relation(key, *ends, "contradicts", later.created_at, why=why, automatic=automatic)


def _without_standoffs(memories: dict[str, Memory], edges: list[Relation]) -> list[Relation]:
    """Where the sides settled a conflict in opposite ways, both memories hold again, disputed."""
    replacements = {(each.source_id, each.target_id) for each in edges if is_replacement(each)}
    mutual = {(new, old) for new, old in replacements if (old, new) in replacements}
    for _, old in mutual:
        memories[old] = replace(memories[old], status="current", valid_to=None)
    pairs = (later_first(memories[a], memories[b]) for a, b in sorted(mutual) if a < b)
    conflicts = {each.id: each for each in (_conflict(*pair, STANDOFF) for pair in pairs)}
    kept = (r for r in edges if not (is_replacement(r) and (r.source_id, r.target_id) in mutual))
    return list(({each.id: each for each in kept} | conflicts).values())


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

    nodes, dropped = (
        {each.id: fitted(each) for each in merged["nodes"]},
        len(merged["edges"]) - len(edges),
    )
    known = {each.id for each in edges if each.is_open_conflict}
    edges = _without_standoffs(nodes, edges)
    memories, edges = with_consistent_statuses(list(nodes.values()), edges)
    edges += [
        _conflict(later, earlier, FORK, automatic=True)
        for later, earlier in forks({each.id: each for each in memories}, edges)
        if not any({later.id, earlier.id} <= side["nodes"].keys() for side in (lefts, rights))
    ]
    memories, relations = with_consistent_statuses(memories, edges)
    disputes = sum(each.is_open_conflict and each.id not in known for each in relations)
    projects = {each.name: each for each in (*left.projects, *right.projects)}
    proposals = [each for each in merged["proposals"] if each.memory_id in ids]
    bundle = Bundle(list(projects.values()), memories, merged["messages"], relations, proposals)
    return Merged(bundle, clashes, disputes, dropped)
