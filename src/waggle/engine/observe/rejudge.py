"""Judges again what an earlier capture guessed: in an older store, or in an older file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from waggle.capture import thresholds
from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.capture.compare.verdicts import Outcome, verdicts
from waggle.capture.extract.plain import PlainStatement, plain_statements
from waggle.capture.extract.sentences import is_main_clause, read_prompt
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import is_replacement
from waggle.engine.write import standing, transitions
from waggle.model.passages import IndexPartition, SearchFilter
from waggle.model.records import KEPT, Memory, Relation
from waggle.text.gist import key_terms

_AT_ONCE = 100
_SAME_WORDS = 0.8
_BY_A_PERSON = ("edited", "confirmed", "restored")
_ACTOR = "upgrade"
_NOTE = "Capture judged it again."


class _Rejudging:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._tx = editor, editor.tx
        self._touched = cache(self._touched_by_a_person)

    def _touched_by_a_person(self, project_id: str) -> set[str]:
        activity = self._tx.list_activity(project_id)
        return {
            each.subject_id
            for each in activity
            if each.action in _BY_A_PERSON and each.actor != _ACTOR
        }

    def _was_vouched_for(self, memory: Memory) -> bool:
        """Whether someone edited it, put it in a conflict, or let it replace another."""

        def vouches(relation: Relation) -> bool:
            replaces = is_replacement(relation) and relation.source_id == memory.id
            return not relation.automatic and (replaces or relation.is_open_conflict)

        relations = self._tx.relations_of([memory.id])
        return memory.id in self._touched(memory.project_id) or any(map(vouches, relations))

    def _plain_statement(self, memory: Memory) -> PlainStatement | None:
        keys = [each.message_key for each in memory.evidence if each.role == "user"][:1]
        said = self._tx.messages(memory.project_id, keys).values()
        alone = f"{memory.content.rstrip('.')} because {memory.reason}"
        text = next((each.text for each in said), alone if memory.reason else memory.content)
        own = set(key_terms(memory.content))

        def is_its(statement: PlainStatement) -> bool:
            terms = set(key_terms(statement.content))
            return len(own & terms) >= _SAME_WORDS * len(own | terms)

        return next(filter(is_its, plain_statements(read_prompt(text))), None)

    def _judged(self, memory: Memory) -> Memory:
        if memory.standing != "unjudged":
            return memory
        if self._was_vouched_for(memory):
            return replace(memory, standing="established", metadata={**memory.metadata, KEPT: True})
        if (plain := self._plain_statement(memory)) is None:
            return replace(memory, standing="noticed")
        memory = replace(memory, standing="established")
        if memory.node_type == "question":
            memory = replace(memory, node_type=plain.node_type)
        if memory.reason and not plain.reason and is_main_clause(memory.reason):
            metadata = {**memory.metadata, "mistaken_reason": memory.reason}
            memory = replace(memory, reason="", metadata=metadata)
        return memory

    def _outcome(self, later: Memory, earlier: Memory) -> Outcome | None:
        """Judges a pair beside other earlier memories: alone it looks likelier than it is."""
        own = self._tx.passages_of(IndexPartition(later.project_id, "memory"), [later.id])
        began = later.valid_from.timestamp()
        near = similar.nearest(
            self._tx, later, own, SearchFilter(until=began, retired_by=began - 1)
        )
        rivals = [self._judged(earlier), *self._tx.memories(near.keys() - {earlier.id}).values()]
        new, old, *others = similar.statements(self._tx, [later, *rivals])
        for verdict in verdicts([(new, each) for each in (old, *others)]):
            if verdict.earlier is old:
                sure = old.memory.established or verdict.chance >= thresholds.REPLACES_A_SECOND
                return (
                    "challenges" if verdict.outcome == "replaces" and not sure else verdict.outcome
                )
        return None

    def judge(self, unjudged: Memory) -> None:
        editor = self._editor
        memory = editor.change(unjudged, self._judged(unjudged))
        guessed = [
            (each, other, self._outcome(memory, other))
            for each in self._tx.relations_of([memory.id])
            if each.automatic and each.source_id == memory.id
            if is_replacement(each) or each.is_open_conflict
            for other in self._tx.memories([each.target_id]).values()
        ]
        sure = {outcome for _, other, outcome in guessed if self._judged(other).established}
        if memory.is_guess and "challenges" in sure and "replaces" not in sure:
            memory = editor.change(memory, replace(memory, standing="noticed"))
        for relation, _, outcome in guessed:
            self._settle(relation, outcome)
        if not memory.established:
            standing.demote(editor, memory.id, _NOTE)
        withdraws_nothing = WITHDRAWS_KEY in memory.metadata and not any(e[2] for e in guessed)
        if withdraws_nothing and (memory := require_memory(self._tx, memory.id)).holds:
            standing.dismiss(editor, memory)

    def _settle(self, relation: Relation, outcome: Outcome | None) -> None:
        editor, doubt = self._editor, outcome in ("replaces", "challenges")
        if is_replacement(relation):
            if outcome != "replaces":
                standing.take_back_replacement(editor, relation, _NOTE, doubt=doubt)
            return
        later, earlier = (
            require_memory(self._tx, end) for end in (relation.source_id, relation.target_id)
        )
        if not (doubt and later.established and self._judged(earlier).established):
            transitions.close(editor, relation, _NOTE)
            if doubt and not later.established:
                transitions.challenge(editor, later, earlier, relation.why)


def rejudge(editor: Editor, memories: Sequence[Memory]) -> None:
    """Judges memories, the earliest first, so that what each replaced has its standing."""
    actor, editor.actor = editor.actor, _ACTOR
    rejudging = _Rejudging(editor)
    for each in sorted(memories, key=lambda memory: memory.valid_from):
        rejudging.judge(require_memory(editor.tx, each.id))
    editor.actor = actor


def rejudge_some(editor: Editor) -> bool:
    """Judges one part, so that a kill loses little. Returns whether more may wait."""
    with editor.as_decided():
        rejudge(editor, memories := editor.tx.unjudged_memories(_AT_ONCE))
    return len(memories) == _AT_ONCE
