"""Turns ranked passages into answers: messages, and the memories that hold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from waggle.engine.core.lineage import RECALLED_STEPS, heirs, overlaps
from waggle.engine.read.view import View
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import PERSONAL, Memory
from waggle.model.times import has_come
from waggle.recall.ranking import MemoryTexts, Ranking, Scored
from waggle.recall.weights import Weighed

STEP = 1e-3
"""Enough of a score to put one answer just above another."""
_MESSAGES_THAT_LEAD_TO_MEMORIES = 12
_REPLACED_WORDINGS_FOLLOWED = 3
_CLOSE_TO_ITS_EVIDENCE = 1.0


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

    def rise_above(self, other: "Answer", via: str) -> None:
        if self.score <= other.score:
            self.score, self.via = other.score + STEP, via


def _answer(passage: Passage, memory: Memory | None, scored: Scored, row: int) -> Answer:
    score = float(scored.weighed.scores[row])
    strong = scored.strong[row] and not (memory and memory.never_held)
    return Answer(passage, score, memory, scored.weighed, row, strong)


def _quoted(memory: Memory, messages: Mapping[str, Answer]) -> list[Answer]:
    keys = dict.fromkeys(each.message_key for each in memory.evidence)
    return [
        messages[key] for key in keys if key in messages and overlaps(memory, messages[key].passage)
    ]


def _texts(memory: Memory, own: Sequence[Passage], messages: Mapping[str, Answer]) -> MemoryTexts:
    """`messages` come best first."""
    quoted = _quoted(memory, messages)
    behind = (next(iter(messages.values())).score - each.score for each in quoted)
    return MemoryTexts(memory, own, [m.passage for m in quoted], [], min(behind, default=math.inf))


def _stands_in_for(answer: Answer, message: Answer) -> bool:
    """A reader cites a whole message, which may answer on quite another of its subjects."""
    memory = answer.memory
    distilled = memory is not None and memory.holds and not memory.is_guess
    return not distilled or answer.score >= message.score - _CLOSE_TO_ITS_EVIDENCE


def best_first(answers: Sequence[Answer]) -> list[Answer]:
    return sorted(answers, key=lambda answer: -answer.score)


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
        return list(best.values())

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
        texts = {
            each.id: _texts(each, own[each.id], said)
            for each in sorted(found.values(), key=lambda each: each.valid_from, reverse=True)
            if each.id in own and self.in_scope(each)
        }
        if not texts:
            return []
        self._inherit(texts, successors)
        scored = self._ranking.memories(list(texts.values()))
        self.supported |= scored.supported
        relevant = [
            (each.memory, _answer(each.own[0], each.memory, scored, row))
            for row, each in enumerate(texts.values())
            if scored.relevant[row]
        ]
        self.cited = [
            memory
            for memory, answer in relevant
            if all(_stands_in_for(answer, each) for each in _quoted(memory, said))
        ]
        return best_first(
            [each for m, each in relevant if with_history or view.holds(m) or view.was_tried(m)]
        )

    def _inherit(self, texts: dict[str, MemoryTexts], successors: dict[str, list[Memory]]) -> None:
        """Lets the closest few replaced wordings lead to their heirs. More would crowd in."""
        ended = [each for each in successors if each in texts and successors[each]]
        if len(ended) > _REPLACED_WORDINGS_FOLLOWED:
            scores = self._ranking.memories([texts[each] for each in ended]).weighed.scores
            ended = [ended[row] for row in (-scores).argsort()[:_REPLACED_WORDINGS_FOLLOWED]]
        for old in ended:
            for heir in successors[old]:
                if heir.id in texts:
                    past = [*texts[heir.id].past, *texts[old].own, *texts[old].evidence]
                    texts[heir.id] = texts[heir.id]._replace(past=past)


def as_high_as_their_evidence(
    memories: Sequence[Answer], messages: Sequence[Answer]
) -> list[Answer]:
    """Ranks each memory at least as high as the messages that it stands in for."""
    said = {each.passage.owner: each for each in messages}
    risen: set[str] = set()
    for answer in memories:
        for message in _quoted(answer.memory, said) if answer.memory else ():
            # Only a message's best memory rises, or one long message would fill the answer.
            if message.passage.owner in risen or not _stands_in_for(answer, message):
                continue
            risen.add(message.passage.owner)
            if message.score >= answer.score:
                answer.rise_above(message, "its evidence")
                answer.weighed, answer.row = message.weighed, message.row
    return best_first(memories)
