"""The order that the rules ask for, whatever the scores say."""

from collections.abc import Sequence

from waggle.embedding.base import stored_vectors
from waggle.engine.core.lineage import RECALLED_STEPS, heirs, overlaps, walk
from waggle.engine.read.answers import MOSTLY, Answer, ProjectSearch, best_first
from waggle.engine.read.precedence import overruled
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import Memory
from waggle.model.scope import are_named, may_reach
from waggle.recall.question_kinds import asks_about_the_past

_HISTORY_KEPT_IN_PLACE = 2
_SINK = 100.0
_LEADERS = 3
_COST_PER_RELATION = 1.5
_COST_OF_A_SIBLING = 2.0
_COST_OF_ANOTHER_PACKAGE = 2.0
_ALIKE_COSINE, _ALIKE_TERMS = 0.7, 0.5
# A later statement overtakes the best answer if it is alike and scores this close.
_CLOSE_SCORE = 1.0
# Or it is in other words, but matches nearly as well, and both stand far above the rest.
_SHARE_OF_THE_MATCH, _FARTHEST_BEHIND = 0.7, 5.5
_FIRST_OF_THE_REST, _ABOVE_THE_REST, _REST_OF_A_FEW = 5, 1.8, 5.5


def _by_id(answers: Sequence[Answer]) -> dict[str, Answer]:
    return {each.memory.id: each for each in answers if each.memory}


def without_echoes(messages: Sequence[Answer], memories: Sequence[Memory]) -> list[Answer]:
    """Leaves out the messages that say little more than these memories quote from them."""
    citing: dict[str, list[Memory]] = {}
    for memory in memories:
        for key in {each.message_key for each in memory.evidence}:
            citing.setdefault(key, []).append(memory)

    def says_more(passage: Passage) -> bool:
        quoted = sum(overlaps(each, passage) for each in citing.get(passage.owner, ()))
        return quoted < MOSTLY * (passage.end - passage.start)

    return [each for each in messages if says_more(each.passage)]


def each_thing_once(answers: Sequence[Answer]) -> list[Answer]:
    """Lowers a message or a noticed memory if a better one has its words or is from its message."""
    seen: set[str] = set()
    for answer in answers:
        memory, passage = answer.memory, answer.passage
        source = memory.evidence[0].message_key if memory and memory.evidence else passage.owner
        if not (memory and memory.established) and not seen.isdisjoint((source, passage.terms)):
            answer.score -= _COST_OF_A_SIBLING
        seen.update((source, passage.terms))
    return best_first(answers)


def with_related(
    project_search: ProjectSearch, answers: Sequence[Answer], depth: int, most: int
) -> list[Answer]:
    """Adds the memories that the best ones are related to, each below the one that led to it."""
    known = _by_id(answers)
    scores = {key: answer.score for key, answer in list(known.items())[:_LEADERS]}
    reached = walk(project_search.view, set(scores), depth, most, replacements=False)
    related = project_search.view.memories(reached.keys() - known.keys())
    own, added = project_search.own_passages(related), []
    for memory_id, relation in reached.items():
        source = relation.other_end(memory_id)
        scores[memory_id] = scores[source] - _COST_PER_RELATION
        memory = related.get(memory_id)
        if (
            memory
            and memory_id in own
            and project_search.view.holds(memory)
            and project_search.in_scope(memory)
        ):
            via = f"{relation.relationship} with {source}"
            added.append(Answer(own[memory_id][0], scores[memory_id], memory, via=via))
    return best_first([*answers, *added])


def later_side_first(project_search: ProjectSearch, answers: Sequence[Answer]) -> list[Answer]:
    """Lifts the later side of a conflict or a challenge just above the other."""
    known = _by_id(answers)
    said = {m.id: (m.last_said, m.created_at) for each in answers if (m := each.memory) and m.holds}
    for relation in project_search.view.relations_of(said) if said else ():
        ends = (relation.source_id, relation.target_id)
        if (relation.is_open_conflict or relation.is_open_challenge) and said.keys() >= set(ends):
            earlier, later = sorted(ends, key=said.__getitem__)
            known[later].rise_above(known[earlier], "being the later side of a doubt")
    return best_first(answers)


def _alike(one: Passage, other: Passage) -> bool:
    if one.vector and other.vector and one.model == other.model:
        ours, theirs = stored_vectors([one.vector, other.vector], len(one.vector))
        if ours @ theirs >= _ALIKE_COSINE:
            return True
    terms, others = set(one.terms.split()), set(other.terms.split())
    return len(terms & others) >= _ALIKE_TERMS * len(terms | others)


def _on_one_subject(best: Answer, other: Answer, rest: float) -> bool:
    """`rest` is the score of the answers that only come near the query."""
    behind = best.score - other.score
    if behind < _CLOSE_SCORE and _alike(best.passage, other.passage):
        return not (best.memory and other.memory)
    return (
        # What was written down or plainly stated yields only to a replacement or a challenge.
        not (best.memory and best.memory.established)
        and other.passage.session_id != best.passage.session_id
        and behind < _FARTHEST_BEHIND
        and other.score > rest + _ABOVE_THE_REST
        and other.signal("tokens") >= _SHARE_OF_THE_MATCH * best.signal("tokens") > 0
    )


def later_statement_first(project_search: ProjectSearch, answers: Sequence[Answer]) -> list[Answer]:
    """Of a person's statements on one subject that capture did not link, lifts the latest."""

    def states(answer: Answer) -> bool:
        said = answer.memory is not None or answer.passage.role == "user"
        return said and not answer.is_question and not project_search.is_history(answer)

    if not answers or not states(best := answers[0]) or asks_about_the_past(project_search.query):
        return list(answers)
    rest = next((e.score for e in answers[_FIRST_OF_THE_REST:]), best.score - _REST_OF_A_FEW)
    later = [
        each
        for each in answers[1 : 1 + _LEADERS]
        if states(each)
        and each.passage.said_at > best.passage.said_at
        and _on_one_subject(best, each, rest)
    ]
    if later and best.signal("in_period") < 1:
        latest = max(later, key=lambda each: each.passage.said_at)
        latest.rise_above(best, "being said later on the same subject")
    return best_first(answers)


def nearest_scope_first(project_search: ProjectSearch, answers: Sequence[Answer]) -> list[Answer]:
    """Puts a folder's rule above the project's, and that above a personal one.

    What holds in another package stands back, unless the query names it.
    """
    view, known, query = project_search.view, _by_id(answers), project_search.query
    holding = [m for each in known.values() if (m := each.memory) and view.holds(m)]
    for memory in (each for each in holding if each.applies_to):
        answer = known[memory.id]
        if view.applies_here(memory.applies_to) or are_named(memory.applies_to, query):
            for other in list(known.values())[: 1 + _LEADERS]:
                elsewhere = other.memory and other.memory.applies_to != memory.applies_to
                if elsewhere and _alike(answer.passage, other.passage):
                    rivals = other.memory.applies_to if other.memory else ()
                    if not are_named(rivals, query):
                        answer.rise_above(other, "holding here")
        elif not may_reach(memory.applies_to, view.folder):
            answer.score, answer.strong = answer.score - _COST_OF_ANOTHER_PACKAGE, False
    personal = [each for each in holding if each.personal]
    own = (
        m for m in holding if m.established and not m.personal and view.applies_here(m.applies_to)
    )
    for memory_id, winner in overruled(view, personal, list(own)).items():
        known[winner.id].rise_above(known[memory_id], "being the project's own rule")
        known[winner.id].strong |= known[memory_id].strong
        known[memory_id].strong = False
    return best_first(answers)


def history_below_replacements(
    project_search: ProjectSearch, answers: Sequence[Answer]
) -> list[Answer]:
    """Puts the closest history just below what replaced it, and the rest below everything."""
    answers, past = list(answers), [each for each in answers if project_search.is_history(each)]
    for answer in past[_HISTORY_KEPT_IN_PLACE:]:
        answer.score -= _SINK
    for answer in past[:_HISTORY_KEPT_IN_PLACE]:
        stated = (
            [answer.memory]
            if answer.memory
            else project_search.view.memories_citing(
                project_search.view.project_id, [answer.passage.owner]
            )
        )
        ended = [each for each in stated if not project_search.view.holds(each)]
        for successors in heirs(
            project_search.view, ended, project_search.view.as_of, automatic_steps=RECALLED_STEPS
        ).values():
            for heir in successors:
                if above := _answer_for(project_search, heir, answers):
                    above.rise_above(answer, "replacing a closer match")
                    above.strong |= answer.strong
                    answers += [] if above in answers else [above]
        answer.strong = False
    return best_first(answers)


def _answer_for(
    project_search: ProjectSearch, heir: Memory, answers: Sequence[Answer]
) -> Answer | None:
    """The answer that stands for a memory: itself, or else the message that stated it."""
    if known := _by_id(answers).get(heir.id):
        return known
    if (
        heir.project_id != project_search.view.project_id
        or not heir.evidence
        or not project_search.in_scope(heir)
    ):
        return None
    key = heir.evidence[0].message_key
    if known := next((each for each in answers if each.passage.owner == key), None):
        return known
    passages = project_search.view.tx.passages_of(IndexPartition(heir.project_id, "message"), [key])
    return next((Answer(each, -_SINK) for each in passages if overlaps(heir, each)), None)
