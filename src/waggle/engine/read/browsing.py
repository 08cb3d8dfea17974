"""Reads for a person who looks through a project: proposals, activity and evidence in context."""

from collections.abc import Sequence
from dataclasses import dataclass

from waggle.engine.core import change_log
from waggle.engine.core.engine import Engine
from waggle.engine.core.neighbours import neighbour
from waggle.engine.read.view import View, read_memory, read_project
from waggle.model.records import (
    CLOSED_WITH,
    Activity,
    Evidence,
    Memory,
    Message,
    Proposal,
    Relation,
)
from waggle.model.results import Change
from waggle.stores.protocol import Transaction

_EXCERPTS = 12


@dataclass(frozen=True, slots=True)
class CitedMessage:
    """A message, with the spans of it that are evidence."""

    message: Message
    spans: tuple[tuple[int, int], ...] = ()


def relations(engine: Engine, project: str) -> list[Relation]:
    return read_project(engine, project, lambda view: view.list_relations())


def activity(engine: Engine, project_id: str, limit: int) -> list[Activity]:
    return engine.read(lambda tx: tx.list_activity(project_id, limit))


def changes_in_place(engine: Engine, project: str) -> list[Change]:
    """Lists the changes that overwrote a field of a memory, personal ones too, the oldest first."""

    def work(view: View) -> list[Change]:
        memories = [*view.list_memories(()), *view.personal_memories(())]
        made = (change for each in memories for change in change_log.changes(each))
        return sorted((each for each in made if each.before), key=lambda each: each.at)

    return read_project(engine, project, work)


def proposals(engine: Engine, project: str) -> list[tuple[Proposal, Memory]]:
    """Lists each proposal with its target, the newest first."""
    return read_project(engine, project, View.proposals)


def count_memories(engine: Engine, project: str) -> int:
    return read_project(engine, project, lambda view: sum(view.count_memories().values()))


def replaced_by_keeping(engine: Engine, memory_id: str) -> list[str]:
    """Foresees what `keep` would replace, so that its button can say so."""

    def work(view: View, memory: Memory) -> list[str]:
        def comes_back(relation: Relation) -> bool:
            return (
                memory.status == "dismissed"
                and relation.relationship in ("updates", "challenges")
                and relation.metadata.get(CLOSED_WITH) == memory.id
            )

        targets = {
            each.target_id
            for each in view.relations_of([memory.id])
            if each.source_id == memory.id and (each.is_open_challenge or comes_back(each))
        }
        return sorted(each.id for each in view.memories(targets).values() if view.holds(each))

    return read_memory(engine, memory_id, work)


def _quote_alone(project_id: str, evidence: Evidence) -> CitedMessage:
    """Makes a message of a quote, since imported evidence may come without its own."""
    said = Message(
        project_id,
        evidence.session_id,
        evidence.message_id,
        evidence.role,
        evidence.quote,
        evidence.said_at,
    )
    return CitedMessage(said, ((0, len(evidence.quote)),))


def excerpts(engine: Engine, memory: Memory) -> list[Sequence[CitedMessage]]:
    """The stretches of conversation that the memory was drawn from, oldest first."""
    cited = sorted(memory.evidence, key=lambda each: each.said_at)[-_EXCERPTS:]

    def spans(key: str) -> tuple[tuple[int, int], ...]:
        return tuple(sorted((e.start, e.end) for e in cited if e.message_key == key))

    def work(tx: Transaction) -> list[Sequence[CitedMessage]]:
        stretches: list[list[CitedMessage]] = []
        stored = tx.messages(memory.project_id, {each.message_key for each in cited})
        for evidence in cited:
            if not (said := stored.get(evidence.message_key)):
                stretches += [[_quote_alone(memory.project_id, evidence)]] * bool(evidence.quote)
                continue
            near = (neighbour(tx, said, after=False), said, neighbour(tx, said, after=True))
            turns = [CitedMessage(each, spans(each.key)) for each in near if each]
            if stretches and any(turn in stretches[-1] for turn in turns):
                stretches[-1] += [turn for turn in turns if turn not in stretches[-1]]
            else:
                stretches.append(turns)
        return list(stretches)

    return engine.read(work)
