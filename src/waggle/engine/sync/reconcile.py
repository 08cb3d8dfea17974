"""Works out what no file states: which shared memories agree, and which are in conflict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from waggle.engine.core.editor import Editor
from waggle.engine.sync.sync_state import SyncState
from waggle.engine.sync.team_records import is_worked_out
from waggle.engine.transfer.comparison import CLASH, Comparison, Pair, compare, join_agreeing
from waggle.engine.transfer.forks import FORK, HeirIndex, forks
from waggle.engine.write import transitions
from waggle.model.records import SHARED_AS, Memory, Relation


class Reconciled(NamedTuple):
    merged: Sequence[str] = ()
    """Ids of memories that said what another says or said, and went its way."""
    conflicts: Sequence[str] = ()
    """Ids of the conflicts that it opened."""


def _stated(state: SyncState) -> tuple[list[Relation], list[tuple[str, str]]]:
    """The relations that files state, and the pairs that files let both hold."""
    beside = [
        (memory_id, state.named[other].id)
        for memory_id in filter(state.is_shared, state.memories)
        for name, other in state.links_of(memory_id)
        if name == "holds_beside" and other in state.named
    ]
    return [each for each in state.relations if not is_worked_out(each)], beside


def _worked_out(state: SyncState) -> dict[frozenset[str], Relation]:
    """The open conflicts that no file states, by their ends."""
    return {frozenset((r.source_id, r.target_id)): r for r in state.relations if is_worked_out(r)}


def _compare(state: SyncState) -> Comparison:
    def is_theirs(memory: Memory) -> bool:
        return memory.origin == "imported" and SHARED_AS in memory.metadata

    def compares(*pair: Memory) -> bool:
        """Whether to compare the two. Every teammate compares shared ones, so their author does."""
        if any(state.is_frozen(each.id) for each in pair):
            return False
        return all(state.is_shared(each.id) for each in pair) or any(map(is_theirs, pair))

    def rank(memory: Memory) -> int:
        return 0 if SHARED_AS in memory.metadata else 1 if state.is_shared(memory.id) else 2

    def is_a_choice(pair: Pair) -> bool:
        """Whether both were said in this store, which let them stand side by side."""
        is_own = all(each.origin != "imported" for each in pair)
        return is_own and frozenset(each.id for each in pair) not in known

    known = _worked_out(state)
    found = compare(HeirIndex(state.memories, *_stated(state)), compares, rank)
    found.excused += filter(is_a_choice, found.clashes)
    found.clashes = [each for each in found.clashes if not is_a_choice(each)]
    return found


def reconcile(editor: Editor, state: SyncState) -> Reconciled:
    """Merges what agrees and disputes what clashes, as every teammate's store will."""
    found, merged = _compare(state), []
    for pair in found.excused:
        # As a settled conflict, it reaches the files, so that no other clone disputes the two.
        conflict = transitions.dispute(editor, *pair)
        transitions.close(editor, conflict, "Someone let both hold.")
    if found.outdated or found.repeats or found.excused:
        join_agreeing(editor, found, lambda memory: not state.is_shared(memory.id))
        merged = [memory.id for _, memory in (*found.outdated, *found.repeats)]
        state = state.renewed(editor.tx)
    known = _worked_out(state)
    relations, beside = _stated(state)
    succession = HeirIndex(state.memories, relations, beside)
    clashes = [each for each in found.clashes if not succession.is_judged(*each)]
    due = {
        frozenset((later.id, earlier.id)): (later, earlier, why)
        for why, pairs in ((CLASH, clashes), (FORK, forks(state.memories, relations, beside)))
        for later, earlier in pairs
    }
    opened = [transitions.dispute(editor, *due[e], automatic=True) for e in due if e not in known]
    # Its cause is gone or reworded, so from now on a file has to state it.
    for ends in known.keys() - due.keys():
        editor.tx.put_relation(replace(known[ends], automatic=False))
    return Reconciled(merged, [each.id for each in opened])
