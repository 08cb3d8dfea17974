"""Turns ranked passages into answers: what holds comes first, and history is labelled as such."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from waggle.engine.lineage import heirs
from waggle.model.passages import Passage, Scope, Shelf
from waggle.model.records import Memory
from waggle.recall.ranking import MemoryTexts, Ranking, Scored
from waggle.recall.weights import Weighed
from waggle.stores.protocol import Transaction

STEP = 1e-3
"""Enough of a score to put one answer just above another."""
_MESSAGES_THAT_LEAD_TO_MEMORIES = 14
_REPLACED_WORDINGS_FOLLOWED = 3


@dataclass(slots=True)
class Answer:
    """A memory, or a message's passage."""

    subject: Memory | Passage
    score: float
    weighed: Weighed | None = None
    row: int = 0
    via: str = ""
    strong: bool = False


def _answer(subject: Memory | Passage, scored: Scored, row: int) -> Answer:
    weighed = scored.weighed
    return Answer(subject, float(weighed.scores[row]), weighed, row, strong=scored.strong[row])


def overlaps(memory: Memory, passage: Passage) -> int:
    """How many of the passage's characters the memory quotes."""
    return sum(
        max(0, min(each.end, passage.end) - max(each.start, passage.start))
        for each in memory.evidence
        if each.message_key == passage.owner
    )


def _quoted(memory: Memory | Passage, said: Mapping[str, Answer]) -> list[tuple[Answer, Passage]]:
    if not isinstance(memory, Memory):
        return []
    answers = (said[key] for key in {each.message_key for each in memory.evidence} & said.keys())
    return [
        (answer, answer.subject)
        for answer in answers
        if isinstance(answer.subject, Passage) and overlaps(memory, answer.subject)
    ]


def best_first(answers: Sequence[Answer]) -> list[Answer]:
    return sorted(answers, key=lambda answer: -answer.score)


class Answers:
    def __init__(
        self,
        tx: Transaction,
        project_id: str,
        ranking: Ranking,
        scope: Scope,
        as_of: datetime | None,
    ) -> None:
        self._tx, self._project_id, self._ranking = tx, project_id, ranking
        self._scope, self._as_of = scope, as_of
        self.supported = False
        self.cited: list[Memory] = []
        """The memories that stand in for their messages: the relevant ones, even if replaced."""

    def holds(self, memory: Memory) -> bool:
        return memory.holds if self._as_of is None else memory.held_at(self._as_of)

    def in_scope(self, memory: Memory) -> bool:
        sessions = (memory.session_id, *(each.session_id for each in memory.evidence))
        return (
            self._scope.session_id in ("", *sessions)
            and self._scope.agent_id in ("", memory.agent_id)
            and (self._as_of is None or memory.valid_from <= self._as_of)
        )

    def is_history(self, passage: Passage) -> bool:
        return passage.retired_at <= self._scope.retired_by

    def messages(self) -> list[Answer]:
        """The best passage of each relevant message."""
        pool = self._ranking.pool("message")
        if not pool.candidates:
            return []
        scored = self._ranking.messages(pool)
        self.supported |= scored.supported
        scores = scored.weighed.scores.tolist()
        best: dict[str, Answer] = {}
        for row in sorted(range(len(scores)), key=lambda row: -scores[row]):
            if scored.relevant[row]:
                passage = pool.candidates[row]
                best.setdefault(passage.owner, _answer(passage, scored, row))
        return list(best.values())

    def memories(self, messages: Sequence[Answer], *, with_history: bool) -> list[Answer]:
        """A memory ranks at least as high as the messages that it stands in for."""
        said = {each.subject.owner: each for each in messages if isinstance(each.subject, Passage)}
        answers = []
        for answer in self.memories_by_own_score(messages, with_history=with_history):
            for message, _ in _quoted(answer.subject, said):
                if message.score + STEP > answer.score:
                    answer.score, answer.via = message.score + STEP, "its evidence"
                    answer.weighed, answer.row = message.weighed, message.row
            answers.append(answer)
        return best_first(answers)

    def memories_by_own_score(
        self, messages: Sequence[Answer], *, with_history: bool
    ) -> list[Answer]:
        """Memories found by their own words, by their evidence, or by what they replaced."""
        tx, pool = self._tx, self._ranking.pool("memory")
        said = {each.subject.owner: each for each in messages if isinstance(each.subject, Passage)}
        leading = list(said)[:_MESSAGES_THAT_LEAD_TO_MEMORIES]
        found = {each.id: each for each in tx.memories_citing(self._project_id, leading)}
        found |= tx.memories({each.owner for each in pool.candidates} - found.keys())
        ended = [each for each in found.values() if not self.holds(each)]
        successors = heirs(tx, ended, self._as_of)
        found |= {heir.id: heir for each in successors.values() for heir in each}
        own = self._own_passages(pool.candidates, list(found))
        memories = [each for each in found.values() if each.id in own and self.in_scope(each)]
        if not memories:
            return []

        texts = {
            each.id: MemoryTexts(own[each.id], [passage for _, passage in _quoted(each, said)], [])
            for each in memories
        }
        self._inherit(texts, successors)
        scored = self._ranking.memories(list(texts.values()))
        self.supported |= scored.supported
        self.cited = [each for each, ok in zip(memories, scored.relevant, strict=True) if ok]
        return [
            _answer(memory, scored, row)
            for row, memory in enumerate(memories)
            if scored.relevant[row] and (with_history or self.holds(memory))
        ]

    def _own_passages(
        self, pooled: Sequence[Passage], ids: Sequence[str]
    ) -> dict[str, list[Passage]]:
        missing = set(ids) - {each.owner for each in pooled}
        own: dict[str, list[Passage]] = {}
        for passage in (*pooled, *self._tx.passages_of(Shelf(self._project_id, "memory"), missing)):
            own.setdefault(passage.owner, []).append(passage)
        return own

    def _inherit(self, texts: dict[str, MemoryTexts], successors: dict[str, list[Memory]]) -> None:
        """Only the closest few, or a pile of retired matches would crowd out a valid one."""
        ended = [each for each in successors if each in texts and successors[each]]
        if len(ended) > _REPLACED_WORDINGS_FOLLOWED:
            scores = self._ranking.memories([texts[each] for each in ended]).weighed.scores
            ended = [ended[row] for row in (-scores).argsort()[:_REPLACED_WORDINGS_FOLLOWED]]
        for old in ended:
            for heir in successors[old]:
                if heir.id in texts:
                    past = [*texts[heir.id].past, *texts[old].own, *texts[old].evidence]
                    texts[heir.id] = texts[heir.id]._replace(past=past)
