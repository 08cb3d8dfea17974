"""What waits for a person's look."""

from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import conflicts_of, describe
from waggle.engine.read.brief import worth
from waggle.engine.read.overview import conflicts_in
from waggle.model.records import HOLDING, LASTING_CHANCE, PASSED_OVER, Memory
from waggle.model.results import Inbox
from waggle.stores.protocol import Transaction


def _promise(memory: Memory) -> float:
    lasts = memory.metadata.get(LASTING_CHANCE)
    return worth(memory) / 4 + (lasts if isinstance(lasts, float) else 0.0)


def inbox(engine: Engine, *, project: str = "") -> Inbox:
    """Challenges, conflicts, proposals, flagged memories, and what no reader has judged yet."""

    def work(tx: Transaction) -> Inbox:
        project_id = engine.finder.choose(tx, project).project.id
        holding = {each.id: each for each in describe(tx, tx.list_memories(project_id, HOLDING))}
        challenges = [
            each
            for each in tx.list_relations(project_id, "challenges")
            if each.is_open_challenge and holding[each.target_id].established
        ]
        challengers = {each.source_id for each in challenges}
        noticed = [
            each
            for each in holding.values()
            if not (each.established or each.id in challengers or each.metadata.get(PASSED_OVER))
        ]
        return Inbox(
            challenges=tuple(conflicts_of(tx, challenges)),
            conflicts=tuple(conflicts_in(tx, project_id, resolved=False)),
            proposals=tuple(
                (each, holding[each.memory_id])
                for each in tx.list_proposals(project_id)
                if each.status == "pending" and each.memory_id in holding
            ),
            needs_review=tuple(m for m in holding.values() if m.established and m.needs_review),
            noticed=tuple(sorted(noticed, key=_promise, reverse=True)),
        )

    return engine.read(work)
