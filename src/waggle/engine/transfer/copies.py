"""Gives new ids to copies for a second project, since an id names one memory in a whole store."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from waggle.engine.transfer.bundle import Bundle
from waggle.engine.transfer.import_plan import derived_id
from waggle.model.batches import batches
from waggle.stores.protocol import Transaction


def _with_ids(value: Any, ids: Mapping[str, str]) -> Any:
    """Replaces the ids in metadata, at any depth."""
    match value:
        case str():
            return ids.get(value, value)
        case Mapping():
            return {ids.get(key, key): _with_ids(each, ids) for key, each in value.items()}
        case list() | tuple():
            return type(value)(_with_ids(each, ids) for each in value)
    return value


def _copied_memories(tx: Transaction, bundle: Bundle, project_id: str) -> dict[str, str]:
    ids = {}
    for part in batches(bundle.memories):
        copies = {each.id: derived_id("m", each.id, project_id) for each in part}
        known = tx.memories([*copies, *copies.values()])
        # A copy stays one after its original, or the copy itself, was erased.
        made = {*known, *tx.erased_ids(list(copies.values()))}
        for original, copy in copies.items():
            home = known[original].project_id if original in known else None
            if home != project_id and (home or copy in made):
                ids[original] = copy
    return ids


def as_copies(tx: Transaction, bundle: Bundle, project_id: str) -> Bundle:
    """Gives new ids to the records that another project has. They are the same each time."""
    if not (ids := _copied_memories(tx, bundle, project_id)):
        return bundle
    ids |= {
        each.id: derived_id("r", each.id, project_id)
        for each in bundle.relations
        if each.source_id in ids or each.target_id in ids
    }
    ids |= {p.id: derived_id("c", p.id, project_id) for p in bundle.proposals if p.memory_id in ids}

    def copy(record: Any, *fields: str) -> Any:
        return replace(record, **{name: _with_ids(getattr(record, name), ids) for name in fields})

    ends = ("source_id", "target_id", "winner")
    named = ("memory_id", "evidence_ids", "result_memory_id")
    return replace(
        bundle,
        memories=[copy(each, "id", "metadata") for each in bundle.memories],
        relations=[copy(each, "id", "metadata", *ends) for each in bundle.relations],
        proposals=[copy(each, "id", *named) for each in bundle.proposals],
    )
