"""Foresees what keeping a memory would replace, so that its button can say so."""

from waggle.engine import CLOSED_WITH
from waggle.model.records import Memory, Relation
from waggle.stores.protocol import Transaction


def replaced_by_keeping(tx: Transaction, memory: Memory) -> list[str]:
    """What it challenges, or what it challenged or replaced until it was dismissed."""

    def comes_back(relation: Relation) -> bool:
        return (
            memory.status == "dismissed"
            and relation.relationship in ("updates", "challenges")
            and relation.metadata.get(CLOSED_WITH) == memory.id
        )

    targets = {
        each.target_id
        for each in tx.relations_of([memory.id])
        if each.source_id == memory.id and (each.is_open_challenge or comes_back(each))
    }
    return sorted(each.id for each in tx.memories(targets).values() if each.holds)
