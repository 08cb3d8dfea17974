"""Compares a captured claim with the memories on its subject."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from waggle.capture.compare.statements import Statement, statement
from waggle.capture.compare.verdicts import Verdict, may_replace, verdicts
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor
from waggle.engine.core.lineage import heirs
from waggle.model.passages import Passage, SearchFilter
from waggle.model.records import Memory
from waggle.model.scope import same_scope
from waggle.stores.protocol import Transaction

_STATEMENTS_KEPT = 1000
_STEPS_BACK = 2


class Judged(NamedTuple):
    over_earlier: Sequence[Verdict]
    under_later: Sequence[Verdict]
    """On what was said after it, but stored first."""


def _source(memory: Memory) -> str:
    return memory.evidence[0].message_key if memory.evidence else ""


class ReplacementCheck:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._tx: Transaction = editor.tx
        self._statements: dict[str, Statement] = {}

    def judge(
        self, memory: Memory, recent_ids: Collection[str], ignored: Collection[str]
    ) -> Judged:
        self._tx, own = self._editor.seen, self._editor.memory_passages(memory)
        candidates = [
            e for e in self._candidates(memory, own, recent_ids) if e.memory.id not in ignored
        ]
        talk = similar.quoted_passages(self._tx, [memory])[memory.id]
        new = self._statements[memory.id] = statement(memory, own, talk)
        earlier = [each for each in candidates if each.memory.last_said <= memory.valid_from]
        later = [each for each in candidates if each.memory.last_said > memory.valid_from]

        returned = self._going_back(new)
        settled = {each.earlier.memory.id for each in returned}
        judged = verdicts([(new, each) for each in earlier])
        over = [*returned, *(each for each in judged if each.earlier.memory.id not in settled)]
        # Each later memory is judged alone: it is not choosing among these rivals.
        under = [verdict for each in later for verdict in verdicts([(each, new)])]
        under.sort(key=lambda each: (each.outcome != "replaces", each.later.memory.last_said))
        return Judged(over, under[:1])

    def _candidates(
        self, memory: Memory, own: Sequence[Passage], recent_ids: Collection[str]
    ) -> list[Statement]:
        """Close memories that held when this was said or since, and the session's last ones."""
        ids = similar.nearest(
            self._tx, memory, own, SearchFilter(retired_by=memory.valid_from.timestamp())
        )
        return self._read(
            [
                each
                for each in self._tx.memories({*ids, *recent_ids}).values()
                if (each.valid_to is None or each.valid_to > memory.valid_from)
                and each.status != "dismissed"
                and not each.never_held
                and _source(each) != _source(memory)
                and same_scope(each, memory)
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
        """Has a replaced memory's very words, said again, replace what replaced it."""
        memory = new.memory
        before = [
            each
            for each in self._tx.memories_worded(memory.project_id, memory.content)
            if each.status == "superseded" and each.valid_to and each.valid_to <= memory.valid_from
            if not each.never_held
            if same_scope(each, memory)
        ]
        latest = sorted(before, key=lambda each: each.valid_from)[-1:]
        standing = {
            heir.id: heir
            for found in heirs(
                self._tx, latest, memory.valid_from, automatic_steps=_STEPS_BACK
            ).values()
            for heir in found
            if heir.last_said <= memory.valid_from and same_scope(heir, memory)
        }
        return [
            Verdict(new, each, "replaces" if may_replace(new, each) else "challenges", 1.0)
            for each in self._read(standing.values())
        ]
