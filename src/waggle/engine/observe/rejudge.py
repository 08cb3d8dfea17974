"""Judges again what an earlier capture guessed: in an older store, or in an older file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from waggle.capture import thresholds
from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.capture.compare.verdicts import Outcome, verdicts
from waggle.capture.extract.plain import plain_statements
from waggle.capture.extract.sentences import read_prompt
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import is_replacement
from waggle.engine.write import standing, transitions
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
        """Someone edited it, put it in a conflict, or let it replace another."""

        def vouches(relation: Relation) -> bool:
            replaces = is_replacement(relation) and relation.source_id == memory.id
            return not relation.automatic and (replaces or relation.is_open_conflict)

        relations = self._tx.relations_of([memory.id])
        return memory.id in self._touched(memory.project_id) or any(map(vouches, relations))

    def _is_plain(self, memory: Memory) -> bool:
        keys = [each.message_key for each in memory.evidence if each.role == "user"][:1]
        said = self._tx.messages(memory.project_id, keys).values()
        alone = f"{memory.content.rstrip('.')} because {memory.reason}"
        text = next((each.text for each in said), alone if memory.reason else memory.content)
        own = set(key_terms(memory.content))
        wordings = (set(key_terms(each.content)) for each in plain_statements(read_prompt(text)))
        return any(len(own & each) >= _SAME_WORDS * len(own | each) for each in wordings)

    def _judged(self, memory: Memory) -> Memory:
        if memory.standing != "unjudged":
            return memory
        if self._was_vouched_for(memory):
            return replace(memory, standing="established", metadata={**memory.metadata, KEPT: True})
        if self._is_plain(memory):
            return replace(memory, standing="established", label="")
        return replace(memory, standing="noticed")

    def _outcome(self, later: Memory, earlier: Memory) -> Outcome | None:
        """With no other rival beside it a pair looks likelier than it is, so the bar is higher."""
        new, old = similar.statements(self._tx, [later, self._judged(earlier)])
        for verdict in verdicts([(new, old)]):
            sure = old.memory.established or verdict.chance >= thresholds.REPLACES_A_SECOND
            return "challenges" if verdict.outcome == "replaces" and not sure else verdict.outcome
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
    """The earliest come first, so that what each replaced has its standing by then."""
    actor, editor.actor = editor.actor, _ACTOR
    rejudging = _Rejudging(editor)
    for each in sorted(memories, key=lambda memory: memory.valid_from):
        rejudging.judge(require_memory(editor.tx, each.id))
    editor.actor = actor


def rejudge_some(editor: Editor) -> bool:
    """Returns whether more may wait. The work comes in parts, so that a kill loses little of it."""
    rejudge(editor, memories := editor.tx.unjudged_memories(_AT_ONCE))
    return len(memories) == _AT_ONCE
