"""The order that the rules ask for, whatever the scores say."""

from collections.abc import Sequence
from datetime import datetime

from waggle.engine.answers import STEP, Answer, Answers, best_first, overlaps
from waggle.engine.lineage import heirs, walk
from waggle.model.passages import Passage, Shelf
from waggle.model.records import Memory
from waggle.stores.protocol import Transaction

_HISTORY_KEPT_IN_PLACE = 2
_SINK = 100.0
_LEADERS_FOLLOWED = 3
_COST_PER_RELATION = 1.5
_MOSTLY = 0.5


def _memories(answers: Sequence[Answer]) -> dict[str, tuple[Answer, Memory]]:
    return {
        each.subject.id: (each, each.subject)
        for each in answers
        if isinstance(each.subject, Memory)
    }


def without_echoes(messages: Sequence[Answer], memories: Sequence[Memory]) -> list[Answer]:
    """Leaves out the messages that say little more than these memories quote from them."""
    citing: dict[str, list[Memory]] = {}
    for memory in memories:
        for key in {each.message_key for each in memory.evidence}:
            citing.setdefault(key, []).append(memory)
    return [
        answer
        for answer in messages
        if isinstance(passage := answer.subject, Passage)
        and sum(overlaps(each, passage) for each in citing.get(passage.owner, ()))
        < _MOSTLY * (passage.end - passage.start)
    ]


def with_related(
    tx: Transaction, finder: Answers, answers: Sequence[Answer], depth: int, most: int
) -> list[Answer]:
    """Adds the memories that the best ones are related to, each below the one that led to it."""
    known = _memories(answers)
    scores = {key: answer.score for key, (answer, _) in list(known.items())[:_LEADERS_FOLLOWED]}
    reached = walk(tx, set(scores), depth, most, replacements=False)
    related, added = tx.memories(reached), []
    for memory_id, relation in reached.items():
        source = relation.other_end(memory_id)
        scores[memory_id] = scores[source] - _COST_PER_RELATION
        memory = related[memory_id]
        if memory_id not in known and finder.holds(memory) and finder.in_scope(memory):
            via = f"{relation.relationship} with {source}"
            added.append(Answer(memory, scores[memory_id], via=via))
    return best_first([*answers, *added])


def later_side_first(tx: Transaction, answers: Sequence[Answer]) -> list[Answer]:
    known = _memories(answers)
    disputed = [key for key, (_, memory) in known.items() if memory.status == "disputed"]
    for relation in tx.relations_of(disputed) if disputed else ():
        if relation.is_open_conflict and {relation.source_id, relation.target_id} <= known.keys():
            sides = (known[relation.source_id], known[relation.target_id])
            (earlier, _), (later, _) = sorted(
                sides, key=lambda s: (s[1].last_said, s[1].created_at)
            )
            if earlier.score >= later.score:
                later.score, later.via = earlier.score + STEP, "the later side of a conflict"
    return best_first(answers)


def history_below_replacements(
    tx: Transaction,
    finder: Answers,
    project_id: str,
    answers: Sequence[Answer],
    as_of: datetime | None,
) -> list[Answer]:
    """The closest history stands just below what replaced it, and the rest below everything."""
    past = [
        each
        for each in answers
        if (
            finder.is_history(each.subject)
            if isinstance(each.subject, Passage)
            else not finder.holds(each.subject)
        )
    ]
    answers = list(answers)
    for answer in past[_HISTORY_KEPT_IN_PLACE:]:
        answer.score -= _SINK
    for answer in past[:_HISTORY_KEPT_IN_PLACE]:
        subject = answer.subject
        stated = (
            tx.memories_citing(project_id, [subject.owner])
            if isinstance(subject, Passage)
            else [subject]
        )
        for successors in heirs(
            tx, [each for each in stated if not finder.holds(each)], as_of
        ).values():
            for heir in successors:
                if above := _answer_for(tx, finder, heir, answers):
                    if above.score <= answer.score:
                        above.score, above.via = answer.score + STEP, "it replaced a closer match"
                    if not any(each is above for each in answers):
                        answers.append(above)
    return best_first(answers)


def _answer_for(
    tx: Transaction, finder: Answers, heir: Memory, answers: Sequence[Answer]
) -> Answer | None:
    """The answer that stands for a memory: itself, or else the message that stated it."""
    if known := _memories(answers).get(heir.id):
        return known[0]
    if not heir.evidence or not finder.in_scope(heir):
        return None
    key = heir.evidence[0].message_key
    for answer in answers:
        if isinstance(answer.subject, Passage) and answer.subject.owner == key:
            return answer
    passages = tx.passages_of(Shelf(heir.project_id, "message"), [key])
    return next((Answer(each, -_SINK) for each in passages if overlaps(heir, each)), None)
