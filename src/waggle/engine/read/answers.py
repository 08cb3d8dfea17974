"""Turns ranked passages into answers: messages, and the memories that hold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from waggle.engine.core.lineage import RECALLED_STEPS, heirs, overlaps
from waggle.engine.read.view import View
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import PERSONAL, Memory
from waggle.model.times import has_come
from waggle.recall.question_kinds import asks_about_questions, only_asks
from waggle.recall.ranking import MemoryTexts, Ranking, Scored
from waggle.recall.weights import Weighed

STEP = 1e-3
"""Enough of a score to put one answer just above another."""
MOSTLY = 0.5
"""A memory that quotes this share of a passage says what the passage does."""
_MESSAGES_THAT_LEAD_TO_MEMORIES = 12
_REPLACED_WORDINGS_FOLLOWED = 3
_CLOSE_TO_ITS_EVIDENCE = 1.0
_CLOSE_IN_WORDS = 0.7
_BEHIND_WITHOUT_EVIDENCE = 2.0
_SAME_QUESTION, _COST_OF_A_QUESTION = 0.6, 3.0


@dataclass(slots=True, eq=False)
class Answer:
    """A message's passage, or a memory with its own."""

    passage: Passage
    score: float
    memory: Memory | None = None
    weighed: Weighed | None = None
    row: int = 0
    strong: bool = False
    via: str = ""
    stands_in_for: Sequence["Answer"] = ()
    """The messages that a memory is returned in place of."""

    @property
    def is_question(self) -> bool:
        if self.memory is None:
            return only_asks(self.passage)
        return self.memory.is_guess and (self.memory.node_type == "question" or self.passage.asks)

    def signal(self, name: str) -> float:
        return float(self.weighed.signals[name].item(self.row)) if self.weighed else 0.0

    def rise_above(self, other: "Answer", via: str) -> None:
        if self.score <= other.score:
            self.score, self.via = other.score + STEP, via


def _answer(passage: Passage, memory: Memory | None, scored: Scored, row: int) -> Answer:
    score = scored.weighed.scores.item(row)
    strong = scored.strong[row] and not (memory and memory.never_held)
    return Answer(passage, score, memory, scored.weighed, row, strong)


def _quoted(memory: Memory, messages: Mapping[str, Answer]) -> list[Answer]:
    keys = dict.fromkeys(each.message_key for each in memory.evidence)
    return [
        messages[key] for key in keys if key in messages and overlaps(memory, messages[key].passage)
    ]


def _best_message(messages: Sequence[Answer]) -> dict[str, float]:
    """The score that memories start from, and how well that message's own words match."""
    return {"best_message": messages[0].score if messages else 0.0} | {
        f"best_message_{name}": messages[0].signal(name) if messages else 0.0
        for name in ("tokens", "meaning", "coverage")
    }


def _texts(
    memory: Memory, own: Sequence[Passage], quoted: Sequence[Answer], best: float
) -> MemoryTexts:
    # Nobody's messages speak for or against what was stated directly.
    unfound = math.inf if memory.evidence and not memory.personal else _BEHIND_WITHOUT_EVIDENCE
    behind = min((best - each.score for each in quoted), default=unfound)
    return MemoryTexts(memory, own, [each.passage for each in quoted], [], behind)


def _stands_in_for(memory: Memory, answer: Answer, message: Answer) -> bool:
    """A message may answer on quite another of its subjects than the memory's."""
    if not memory.holds:
        return True
    if not memory.is_guess:
        return answer.score >= message.score - _CLOSE_TO_ITS_EVIDENCE
    passage, matching = message.passage, "tokens" if message.signal("tokens") else "coverage"
    return (
        passage.role != "user"
        or overlaps(memory, passage) >= MOSTLY * (passage.end - passage.start)
        or answer.signal(matching) >= _CLOSE_IN_WORDS * message.signal(matching)
    )


def _asks_the_same(answer: Answer) -> bool:
    """Another question may well state something in passing, as in "Where are the tests?"."""
    alike = max(answer.signal("meaning"), answer.signal("coverage")) >= _SAME_QUESTION
    return alike and answer.is_question


def questions_below_answers(query: str, answers: Sequence[Answer]) -> list[Answer]:
    """Lowers a person's own earlier question, which is in the very words of the query."""
    questions = [] if asks_about_questions(query) else list(filter(_asks_the_same, answers))
    best = next((each.score for each in answers if each not in questions), math.inf)
    for each in questions:
        each.score = min(each.score, best - _COST_OF_A_QUESTION)
    return best_first(answers)


def best_first(answers: Sequence[Answer]) -> list[Answer]:
    return sorted(answers, key=attrgetter("score"), reverse=True)


class ProjectSearch:
    """One search of one project."""

    def __init__(self, view: View, ranking: Ranking, scope: SearchFilter) -> None:
        self.view, self.query = view, ranking.query.text
        self._ranking, self._scope = ranking, scope
        self.supported = False
        """Whether anything found shows that the project knows about the query."""
        self.cited: list[Memory] = []
        """The memories that stand in for their messages: the relevant ones, even if replaced."""

    def in_scope(self, memory: Memory) -> bool:
        sessions = (memory.session_id, *(each.session_id for each in memory.evidence))
        return (
            self._scope.session_id in ("", *sessions)
            and self._scope.agent_id in ("", memory.agent_id)
            and (self.view.as_of is None or has_come(memory.valid_from, self.view.as_of))
        )

    def is_history(self, answer: Answer) -> bool:
        return answer.passage.retired_at <= self._scope.retired_by

    def own_passages(
        self, memories: Mapping[str, Memory], pooled: Sequence[Passage] = ()
    ) -> dict[str, list[Passage]]:
        missing = memories.keys() - {each.owner for each in pooled}
        fetched = [
            passage
            for home in {memories[each].project_id for each in missing}
            for passage in self.view.tx.passages_of(IndexPartition(home, "memory"), missing)
        ]
        own: dict[str, list[Passage]] = {}
        for passage in (*pooled, *fetched):
            own.setdefault(passage.owner, []).append(passage)
        return own

    def messages(self) -> list[Answer]:
        """The best passage of each relevant message, best first."""
        pool = self._ranking.pool("message")
        if not pool.candidates:
            return []
        scored = self._ranking.messages(pool)
        self.supported |= scored.supported
        best: dict[str, Answer] = {}
        # Of equal scores, the one written later comes first.
        for row in scored.weighed.scores.argsort(kind="stable")[::-1].tolist():
            passage = pool.candidates[row]
            if scored.relevant[row] and passage.owner not in best:
                best[passage.owner] = _answer(passage, None, scored, row)
        return questions_below_answers(self.query, list(best.values()))

    def memories(self, messages: Sequence[Answer], *, with_history: bool) -> list[Answer]:
        """Memories found by their own words, by their evidence, or by what they replaced."""
        view, pooled = self.view, [*self._ranking.pool("memory").candidates]
        pooled += self._ranking.closest_memories(PERSONAL) if view.choice.has_personal else []
        said = {each.passage.owner: each for each in messages}
        leading = list(said)[:_MESSAGES_THAT_LEAD_TO_MEMORIES]
        found = {each.id: each for each in view.memories_citing(view.project_id, leading)}
        found |= view.memories({each.owner for each in pooled} - found.keys())
        ended = [each for each in found.values() if not view.holds(each)]
        successors = heirs(view, ended, view.as_of, automatic_steps=RECALLED_STEPS)
        found |= {heir.id: heir for each in successors.values() for heir in each}
        own = self.own_passages(found, pooled)
        latest_first = sorted(found.values(), key=lambda each: each.valid_from, reverse=True)
        kept = [each for each in latest_first if each.id in own and self.in_scope(each)]
        if not kept:
            return []
        best, quoted = _best_message(messages), {each.id: _quoted(each, said) for each in kept}
        texts = {m.id: _texts(m, own[m.id], quoted[m.id], best["best_message"]) for m in kept}
        self._inherit(texts, successors, best)
        scored = self._ranking.memories(list(texts.values()), best)
        self.supported |= scored.supported
        answers = []
        for row, memory in enumerate(kept):
            if scored.relevant[row]:
                answer, cited = _answer(own[memory.id][0], memory, scored, row), quoted[memory.id]
                answer.stands_in_for = [m for m in cited if _stands_in_for(memory, answer, m)]
                self.cited += [memory] * (len(answer.stands_in_for) == len(cited))
                answers += [answer] * (with_history or view.holds(memory) or view.was_tried(memory))
        return best_first(answers)

    def _inherit(
        self,
        texts: dict[str, MemoryTexts],
        successors: dict[str, list[Memory]],
        best: Mapping[str, float],
    ) -> None:
        """Lets the closest few replaced wordings lead to their heirs. More would crowd in."""
        ended = [each for each in successors if each in texts and successors[each]]
        if len(ended) > _REPLACED_WORDINGS_FOLLOWED:
            scores = self._ranking.memories([texts[each] for each in ended], best).weighed.scores
            ended = [ended[row] for row in (-scores).argsort()[:_REPLACED_WORDINGS_FOLLOWED]]
        for old in ended:
            for heir in successors[old]:
                if heir.id in texts:
                    past = [*texts[heir.id].past, *texts[old].own, *texts[old].evidence]
                    texts[heir.id] = texts[heir.id]._replace(past=past)


def as_high_as_their_evidence(memories: Sequence[Answer]) -> list[Answer]:
    """Ranks each memory at least as high as the messages that it stands in for."""
    risen: set[Answer] = set()
    for answer in memories:
        # Only a message's best memory rises, or one long message would fill the answer.
        for message in (each for each in answer.stands_in_for if each not in risen):
            risen.add(message)
            if message.score >= answer.score:
                answer.rise_above(message, "its evidence")
                answer.weighed, answer.row = message.weighed, message.row
    return best_first(memories)
