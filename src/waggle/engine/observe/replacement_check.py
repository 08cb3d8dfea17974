"""Compares a captured claim with the memories, and the uncaptured messages, on its subject."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from waggle.capture import wording
from waggle.capture.comparison import rarest_terms
from waggle.capture.runs import POSSIBLE
from waggle.capture.statements import Statement, statement
from waggle.capture.verdicts import Verdict, verdicts
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor
from waggle.engine.core.lineage import heirs
from waggle.model.passages import Passage, Scope, Shelf
from waggle.model.records import Evidence, Memory, Message, new_id
from waggle.text.clauses import own_sentences
from waggle.text.terms import content_terms

_STATEMENTS_KEPT = 1000
_STEPS_BACK = 2
_RARE_TERMS = 4
_MESSAGES_SEARCHED = 6
_SHARED_WITH_A_MISSED_MESSAGE = 0.3
_REPLACES_A_MISSED_MESSAGE = 0.8


class Standing(NamedTuple):
    over_earlier: Sequence[Verdict]
    under_later: Sequence[Verdict]
    """On what was said after it, but stored first."""


def _source(memory: Memory) -> str:
    return memory.evidence[0].message_key if memory.evidence else ""


class Rivalry:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._tx = editor, editor.tx
        self._statements: dict[str, Statement] = {}

    def judge(self, memory: Memory, recent_ids: Collection[str]) -> Standing:
        own = self._editor.memory_passages(memory)
        candidates = self._candidates(memory, own, recent_ids)
        talk = similar.quoted_passages(self._tx, [memory])[memory.id]
        new = self._statements[memory.id] = statement(memory, own, talk)
        earlier = [each for each in candidates if each.memory.last_said <= memory.valid_from]
        later = [each for each in candidates if each.memory.last_said > memory.valid_from]

        returned = self._going_back(new)
        settled = {each.earlier.memory.id for each in returned}
        judged = verdicts([(new, each) for each in earlier])
        over = [*returned, *(each for each in judged if each.earlier.memory.id not in settled)]
        if not over and not new.withdraws:
            over = self._over_a_missed_message(
                new, [each for each in talk if each.owner == _source(memory)], earlier
            )
        # Each later memory is judged alone: it is not choosing among these rivals.
        under = [verdict for each in later for verdict in verdicts([(each, new)])]
        under.sort(key=lambda each: (each.outcome != "replaces", each.later.memory.last_said))
        return Standing(over, under[:1])

    def _candidates(
        self, memory: Memory, own: Sequence[Passage], recent_ids: Collection[str]
    ) -> list[Statement]:
        """Close memories that held when this was said or since, and the session's last ones."""
        ids = similar.nearest(
            self._tx, memory, own, Scope(retired_by=memory.valid_from.timestamp())
        )
        return self._read(
            [
                each
                for each in self._tx.memories({*ids, *recent_ids}).values()
                if (each.valid_to is None or each.valid_to > memory.valid_from)
                and _source(each) != _source(memory)
            ]
        )

    def _read(self, memories: Collection[Memory]) -> list[Statement]:
        known = self._statements
        if len(known) > _STATEMENTS_KEPT:
            known.clear()
        changed = [
            each for each in memories if each.id not in known or known[each.id].memory != each
        ]
        known |= {each.memory.id: each for each in similar.statements(self._tx, changed)}
        return [known[each.id] for each in memories]

    def _going_back(self, new: Statement) -> list[Verdict]:
        """The very words of a replaced memory, said again, replace whatever replaced it."""
        memory = new.memory
        before = [
            each
            for each in self._tx.memories_worded(memory.project_id, memory.content)
            if each.valid_to and each.valid_to <= memory.valid_from
        ]
        latest = sorted(before, key=lambda each: each.valid_from)[-1:]
        standing = {
            heir.id: heir
            for found in heirs(
                self._tx, latest, memory.valid_from, automatic_steps=_STEPS_BACK
            ).values()
            for heir in found
            if heir.last_said <= memory.valid_from
        }
        return [Verdict(new, each, "replaces", 1.0) for each in self._read(standing.values())]

    def _over_a_missed_message(
        self, new: Statement, talk: Sequence[Passage], others: Sequence[Statement]
    ) -> list[Verdict]:
        """A change shows, in hindsight, that an earlier message did state something."""
        memory, shelf = new.memory, Shelf(new.memory.project_id, "message")
        terms = dict.fromkeys(rarest_terms(new.terms, _RARE_TERMS), 1.0)
        scope = Scope(until=memory.valid_from.timestamp())
        hits = self._tx.keyword_candidates(shelf, scope, terms, _MESSAGES_SEARCHED)
        cited = {each.message_key for other in (new, *others) for each in other.memory.evidence}
        # Messages that arrive together share a time, and their addresses keep their order.
        here = (memory.valid_from.timestamp(), min((each.address for each in talk), default=0))
        passages = [
            each
            for each in self._tx.passages_at(shelf, hits.addresses[~hits.retired].tolist())
            if each.role == "user"
            and (each.said_at, each.address) < here
            and each.owner not in cited
            and each.claim >= POSSIBLE / 3
            and len(new.terms.intersection(each.terms.split()))
            >= _SHARED_WITH_A_MISSED_MESSAGE * len(new.terms)
        ]
        if not passages:
            return []
        keys = {each.owner for each in passages}
        keys -= {
            e.message_key
            for m in self._tx.memories_citing(shelf.project_id, keys)
            for e in m.evidence
        }
        messages = self._tx.messages(shelf.project_id, keys)
        missed = [
            statement(found, [passage], [passage])
            for passage in passages
            if passage.owner in messages
            and (found := _in_hindsight(messages[passage.owner], passage, new))
        ]
        judged = verdicts([(new, each) for each in (*missed, *others)]) if missed else []
        return [
            verdict
            for verdict in judged[:1]
            if any(verdict.earlier is each for each in missed)
            and verdict.outcome == "replaces"
            and verdict.chance >= _REPLACES_A_MISSED_MESSAGE
        ]


def _in_hindsight(message: Message, passage: Passage, new: Statement) -> Memory | None:
    """The message's sentence that is closest to the new claim, as a memory not yet stored."""
    sentences = [
        (start, end)
        for start, end in own_sentences(message.text)
        if passage.start <= start < passage.end and message.text[end - 1] not in "?？"
    ]
    if not sentences:
        return None
    start, end = max(
        sentences,
        key=lambda at: len(new.terms.intersection(content_terms(message.text[at[0] : at[1]]))),
    )
    quote = message.text[start:end]
    return replace(
        new.memory,
        id=new_id("m"),
        content=wording.claim_wording(quote),
        label="",
        reason="",
        valid_from=message.timestamp,
        created_at=new.memory.created_at - timedelta(microseconds=1),
        session_id=message.session_id,
        agent_id=message.agent_id,
        evidence=(
            Evidence(message.session_id, message.id, start, end, quote, "user", message.timestamp),
        ),
        metadata={},
    )
