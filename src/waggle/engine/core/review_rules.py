"""What a caller who may not review, such as an agent with a team's key, is kept from doing."""

from waggle.model.errors import ForbiddenError, ProtectedError
from waggle.model.records import KEPT, Action, Memory, Proposal
from waggle.stores.protocol import Transaction

VERDICTS: dict[Action, str] = {
    "approved": "Approving a proposal",
    "rejected": "Rejecting a proposal",
    "kept": "Keeping a memory",
    "confirmed": "Confirming a memory",
    "pinned": "Pinning a memory",
    "unpinned": "Unpinning a memory",
}
_NEEDS = "needs the graph:review scope, which this key lacks."


def refusal(doing: str) -> ForbiddenError:
    return ForbiddenError(f"{doing} {_NEEDS} Ask a person to do it with their own key.")


def protection(memory: Memory) -> ProtectedError:
    verdict = "pinned" if memory.pinned else "approved"
    message = f"A person {verdict} {memory.id}. Changing it {_NEEDS} It stays as it is."
    return ProtectedError(message, memory.id)


def _verdicts_on(memory: Memory) -> tuple[bool, ...]:
    return memory.pinned, memory.origin == "approved", bool(memory.metadata.get(KEPT))


def has_verdict(memory: Memory) -> bool:
    return any(_verdicts_on(memory))


def _meaning(memory: Memory) -> object:
    """Leaves out evidence, anchors and doubts, which anyone may add."""
    words = (memory.content, memory.node_type, memory.label, memory.reason, memory.tags)
    place = (memory.project_id, memory.applies_to, memory.branch)
    return words, place, memory.holds, memory.standing


def check_replacers(tx: Transaction, ids: list[str]) -> None:
    """Refuses to take back what these memories replaced, if a person stands behind one."""
    for each in tx.memories(ids).values():
        if each.protected and each.holds:
            raise protection(each)


def check_change(tx: Transaction, before: Memory, after: Memory) -> None:
    if before.protected and _meaning(before) != _meaning(after):
        raise protection(before)
    if _verdicts_on(before) != _verdicts_on(after):
        raise refusal("Giving or taking back a person's verdict")
    if before.status == "superseded" and after.holds:
        updates = (r for r in tx.relations_of([before.id]) if r.relationship == "updates")
        check_replacers(tx, [r.source_id for r in updates if r.target_id == before.id])


def check_proposal(before: Proposal | None, after: Proposal) -> None:
    if after.status != (before.status if before else "pending"):
        raise refusal("Giving or taking back a proposal's verdict")
