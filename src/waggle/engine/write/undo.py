"""Chooses what an undo takes back, from the change log or, where that is silent, the relations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from waggle.engine.core import change_log, inputs
from waggle.engine.core.change_log import LogEntry, Recording
from waggle.engine.core.editor import Editor, require_memory, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe, described, is_replacement
from waggle.engine.write import branch_work, rescoping, standing, transitions
from waggle.engine.write.revert import replacements_of, revert, settle
from waggle.model.errors import StateError
from waggle.model.records import Action, Memory, Relation
from waggle.model.results import LoggedChange, Undone


class _Logged(NamedTuple):
    lead: Memory
    change: LogEntry


def _is_a_verdict_alone(own: LogEntry, change: LogEntry) -> bool:
    return bool(change.proposals) and not (change.relation_ids or own.details or own.phases)


class _Undoing:
    def __init__(self, editor: Editor, recording: Recording, keep_both: bool) -> None:
        self._editor, self._tx, self.recording = editor, editor.tx, recording
        self._keep_both, self._note = keep_both, f"Undone by {editor.actor}."
        self.action: Action | None = None

    def latest(
        self, memory: Memory, fits: Callable[[LogEntry, LogEntry], bool], *, undos: bool = False
    ) -> _Logged | None:
        """The latest change in force that `fits`, which gets the memory's entry and the lead's."""
        for own in change_log.in_force(change_log.entries(memory)):
            if own.id in self.recording.undoes or (own.undoes and not undos):
                continue
            lead = memory if own.lead == memory.id else self._tx.memories([own.lead]).get(own.lead)
            if lead is None or lead.project_id != memory.project_id:
                continue
            log = [own] if lead is memory else change_log.entries(lead)
            change = next((each for each in log if each.id == own.id), None)
            # Erasing what a change brought has taken it back already.
            if change and fits(own, change) and not self._tx.erased_ids(change.added):
                return _Logged(lead, change)
        return None

    def take_back(self, logged: _Logged | None) -> None:
        if logged is None:
            return
        lead, change = logged
        if change.action == "moved":
            lead = rescoping.move_back(self._editor, lead)
        self.recording.undoes.append(change.id)
        self.recording.reached.update(change.members)
        relations = list(filter(None, map(self._tx.relation, change.made)))
        made = list(filter(is_replacement, relations))
        waiting = [each for each in relations if each.waits_for_branch]
        if self._keep_both and (made or waiting):
            for relation in waiting:
                self._editor.delete_relation(relation.id)
            for relation in made:
                old = require_memory(self._tx, relation.target_id)
                if old.status == "superseded":
                    transitions.reinstate(self._editor, old, self._note)
        else:
            for memory in self._tx.memories(change.added).values():
                self.hold_again(memory.id)
            revert(self._editor, lead, change, self.recording.undoes, self._note)
        self.action = change.action

    def _won_conflict(self, replacement: Relation) -> Relation | None:
        new, old = replacement.source_id, replacement.target_id
        settled = (r for r in self._tx.relations_of([old]) if r.relationship == "contradicts")
        return next((r for r in settled if r.winner == r.other_end(old) == new), None)

    def _take_back_unlogged(self, replacement: Relation) -> None:
        """Takes back a replacement that no log has: from an older store, or another's file."""
        editor, new_id, old_id = self._editor, replacement.source_id, replacement.target_id
        conflict = self._won_conflict(replacement)
        if conflict or self._keep_both:
            transitions.close(editor, replacement, self._note)
        else:
            standing.close_with(editor, replacement, new_id, self._note)
        transitions.release(editor, old_id)
        self.recording.reached.add(new_id)
        self.action = "resolved" if conflict else "replaced"
        if self._keep_both:
            return
        if conflict:
            editor.put_relation(replace(conflict, resolved_at=None, resolution_note="", winner=""))
            settle(editor, [old_id, new_id], self._note)
        elif (new := require_memory(self._tx, new_id)).holds:
            standing.dismiss(editor, new)

    def hold_again(self, memory_id: str) -> None:
        """Takes back whatever replaces it. What replaced a replacement since goes first."""
        line = {memory_id: None}
        while line:
            memory = require_memory(self._tx, next(reversed(line)))
            if memory.status != "superseded":
                line.popitem()
            elif not (replacements := replacements_of(self._editor, memory.id)):
                transitions.reinstate(self._editor, memory, self._note)
                self.action = "replaced"
            elif later := self._step_back(memory, replacements[-1], line):
                line[later] = None

    def _step_back(self, memory: Memory, replacement: Relation, line: dict[str, None]) -> str:
        """Takes the replacement back, or returns the id of a memory that must hold again first."""
        logged = self.latest(memory, lambda _, change: replacement.id in change.made)
        if logged:
            going = logged.change.added
        else:
            going = () if self._won_conflict(replacement) else (replacement.source_id,)
        for each in () if self._keep_both else self._tx.memories(going).values():
            if each.status == "superseded" and each.id not in line:
                return each.id
        if logged:
            self.take_back(logged)
        else:
            self._take_back_unlogged(replacement)
        return ""

    def bring_back(self, memory: Memory) -> None:
        def moved_it(own: LogEntry, _: LogEntry) -> bool:
            return own.phases is not None

        def dismissed_it(logged: _Logged | None) -> bool:
            log = change_log.entries(memory) if logged else []
            own = (each for each in log if logged and each.id == logged.change.id)
            return any(each.phases and each.phases[1] == "dismissed" for each in own)

        # Where an undo dismissed it, that undo is taken back.
        for undos in (False, True):
            if dismissed_it(logged := self.latest(memory, moved_it, undos=undos)):
                self.take_back(logged)
                return
        standing.bring_back(self._editor, memory)
        self.action = "dismissed"

    def _replacing_here(self, memory: Memory) -> list[Relation]:
        """The replacements of a memory that holds, which count only on the caller's branch."""
        relations = self._editor.seen.relations_of([memory.id])
        return [each for each in relations if is_replacement(each) and each.target_id == memory.id]

    def _undo_on_branch(self, replacement: Relation) -> None:
        new = require_memory(self._tx, replacement.source_id)
        if logged := self.latest(new, lambda _, change: replacement.id in change.made):
            self.take_back(logged)
            return
        # It came in a file, or replaces what has since taken the place of its target.
        if self._keep_both:
            for each in transitions.waiting_replacements(self._editor, new.id):
                self._editor.delete_relation(each.id)
        else:
            standing.dismiss(self._editor, new)
        self.action = "replaced"

    def of_memory(self, memory: Memory) -> None:
        if memory.status == "superseded":
            self.hold_again(memory.id)
        elif memory.status == "dismissed":
            self.bring_back(memory)
        elif self._replacing_here(memory):
            # Taking one back may bring back an earlier one of the same branch.
            tried: set[str] = set()
            while left := [each for each in self._replacing_here(memory) if each.id not in tried]:
                tried.add(left[-1].id)
                self._undo_on_branch(left[-1])
        else:
            self.take_back(
                self.latest(memory, lambda own, c: own.is_own and not _is_a_verdict_alone(own, c))
            )

    def of_relation(self, relation: Relation) -> None:
        def touched_it(_: LogEntry, change: LogEntry) -> bool:
            return relation.id in change.relation_ids

        ends = self._tx.memories([relation.source_id, relation.target_id]).values()
        found = list(filter(None, (self.latest(each, touched_it) for each in ends)))
        if found:
            self.take_back(max(found, key=lambda each: each.change.at))
        elif is_replacement(relation):
            self.hold_again(relation.target_id)


@contextmanager
def _undoing(editor: Editor, memory: Memory, keep_both: bool = False) -> Iterator[_Undoing]:
    """Logs what is taken back inside as one change to the memory."""
    with editor.recording("undone", memory.id) as recording:
        try:
            yield (undoing := _Undoing(editor, recording, keep_both))
        except ValueError as error:
            raise StateError(
                f"The record of that change to {memory.id} is damaged, so nothing was changed. "
                "Correct the memory instead."
            ) from error
    if undoing.action:
        editor.log(memory.project_id, "undone", memory.id)


def _undo(
    engine: Engine, editor: Editor, record_id: str, keep_both: bool, expected_version: str
) -> Undone:
    tx = editor.tx
    memory = tx.memories([record_id := whole_id(tx, record_id)]).get(record_id)
    proposal = None if memory else tx.proposal(record_id)
    relation = None if memory or proposal else tx.relation(record_id)
    owner = proposal.memory_id if proposal else relation.target_id if relation else record_id
    memory = memory or require_memory(tx, owner)
    branch_work.work_on(editor, branch_work.viewpoint_of(engine, editor, memory.id))
    transitions.require_version(editor.seen.memories([memory.id])[memory.id], expected_version)
    with _undoing(editor, memory, keep_both) as undoing:
        if proposal:
            undoing.take_back(undoing.latest(memory, lambda _, c: record_id in c.proposals))
        elif relation:
            undoing.of_relation(relation)
        else:
            undoing.of_memory(memory)
    seen, recording = editor.seen, undoing.recording
    reached = seen.memories({*recording.memories, *recording.reached} - {memory.id}).values()
    memory, proposal = described(seen, memory.id), proposal and seen.proposal(proposal.id)
    others = describe(seen, (each for each in reached if each.project_id == memory.project_id))
    return Undone(memory, undoing.action, tuple(others), proposal and proposal.against(memory))


def undo(
    engine: Engine, record_id: str, *, keep_both: bool = False, expected_version: str = ""
) -> Undone:
    """Takes back the latest change to a memory, a relation or a proposal.

    For a replaced memory that is its replacement, and for a dismissed one its dismissal. A memory
    that came with the change is dismissed, unless `keep_both`.
    """
    record_id = inputs.name(record_id, "node_id", required=True).strip()
    expected_version = inputs.name(expected_version, "expected_version").strip()
    return engine.edit(lambda editor: _undo(engine, editor, record_id, keep_both, expected_version))


def undo_logged(editor: Editor, change: LoggedChange) -> bool:
    """Takes back this very change, and says whether it was still in force."""
    if not (memory := editor.tx.memories([change.memory_id]).get(change.memory_id)):
        return False
    with _undoing(editor, memory) as undoing:
        undoing.take_back(undoing.latest(memory, lambda own, _: own.id == change.id))
    return undoing.action is not None


def restore(engine: Engine, memory_id: str, *, keep_both: bool = False) -> Memory:
    """Undoes a memory's replacement or dismissal. One that holds is left as it is."""
    memory_id = engine.memory_id(memory_id, "node_id")

    def work(editor: Editor) -> Memory:
        branch_work.work_on(editor, branch_work.viewpoint_of(engine, editor, memory_id))
        if not (memory := described(editor.seen, memory_id)).holds:
            return _undo(engine, editor, memory_id, keep_both, "").memory
        if memory.supersedes:
            replaced = ", ".join(memory.supersedes)
            raise StateError(f"{memory_id} holds. Give what it replaced: {replaced}.")
        return memory

    return engine.edit(work)
