"""The changes of state: replacing, disputing, challenging, settling and undoing."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import described, heirs, is_replacement
from waggle.engine.write.restatements import with_restatements
from waggle.model.errors import InvalidInputError, StaleReadError, StateError
from waggle.model.records import (
    HOLDS_AGAIN_AFTER,
    REWORDED_AS,
    WAITS_FOR_BRANCH,
    Memory,
    Relation,
    Status,
    new_id,
)


def check_pair(one: Memory, other: Memory) -> None:
    if one.id == other.id:
        raise InvalidInputError("A memory cannot be related to itself.")
    if one.personal != other.personal:
        personal, own = (one, other) if one.personal else (other, one)
        raise InvalidInputError(
            f"{personal.id or 'The new memory'} is personal and {own.id or 'the new one'} a "
            "project's, so neither can replace or rest on the other. To move a memory in or out of "
            "personal memory, update it with personal.",
            "personal_pair",
        )
    if one.project_id != other.project_id:
        raise InvalidInputError(f"The memory {other.id} belongs to another project.")


def require_holding(editor: Editor, memory: Memory) -> None:
    seen = editor.seen
    if memory.holds and not (here := seen.memories([memory.id])[memory.id]).never_held:
        memory = here
    if memory.status == "dismissed":
        better = memory.metadata.get(REWORDED_AS)
        mend = f"Use {better}, which says it in other words." if better else "Keep it first."
        raise StateError(f"The memory {memory.id} is dismissed. {mend}")
    if not memory.holds:
        now_holding = ", ".join(each.id for each in heirs(seen, [memory])[memory.id])
        mend = f"Use {now_holding}, which replaced it." if now_holding else "Undo that first."
        raise StateError(f"The memory {memory.id} is superseded. {mend}")


def require_version(memory: Memory, expected: str) -> None:
    """Refuses a memory that changed since it was read. An empty `expected` asks for no check."""
    if expected not in ("", memory.version):
        raise StaleReadError(
            f"The memory {memory.id} changed after you read it, so nothing was written. "
            "Read it again, and make your change to what it says now."
        )


def refresh_status(editor: Editor, memory_id: str) -> None:
    """Makes a memory that holds disputed exactly while it is in an open conflict."""
    memory = require_memory(editor.tx, memory_id)
    if not memory.holds:
        return
    in_conflict = any(each.is_open_conflict for each in editor.tx.relations_of([memory_id]))
    status: Status = "disputed" if in_conflict else "current"
    if memory.status != status:
        editor.change(memory, replace(memory, status=status))


def close(editor: Editor, relation: Relation, note: str, winner: str = "") -> Relation:
    closed = replace(relation, resolved_at=editor.now, resolution_note=note, winner=winner)
    editor.put_relation(closed)
    for end in (relation.source_id, relation.target_id):
        refresh_status(editor, end)
    return closed


def challenge(editor: Editor, later: Memory, earlier: Memory, why: str = "") -> Relation:
    """Puts `earlier` in doubt. It goes on holding, and is shown with the later words."""
    return editor.relate(later, "challenges", earlier, why, automatic=True)


def dispute(
    editor: Editor, later: Memory, earlier: Memory, why: str = "", *, automatic: bool = False
) -> Relation:
    """Opens a conflict. A side that is only noticed challenges the other instead."""
    check_pair(later, earlier)
    if not (later.established and earlier.established):
        noticed, other = sorted((later, earlier), key=lambda each: each.established)
        return challenge(editor, noticed, other, why)
    relation = editor.relate(later, "contradicts", earlier, why, automatic=automatic)
    for memory in (later, earlier):
        refresh_status(editor, memory.id)
    return relation


def _hand_over_conflicts(editor: Editor, new: Memory, old: Memory, automatic: bool) -> None:
    inherited: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for conflict in editor.tx.relations_of([old.id]):
        if conflict.is_open_conflict:
            rival_id = conflict.other_end(old.id)
            won = new.id if rival_id == new.id else ""
            close(editor, conflict, f"{old.id} was replaced by {new.id}.", won)
            # Rewording one side does not say which is right. Capture, though, has compared anew.
            if not won and new.holds and not (automatic and conflict.automatic):
                inherited[conflict.why, conflict.automatic].append(rival_id)
    for (why, was_automatic), ids in inherited.items():
        rivals = [require_memory(editor.tx, each) for each in ids]
        editor.relate_all(new, "contradicts", rivals, why, automatic=was_automatic)
        for memory_id in (new.id, *ids):
            refresh_status(editor, memory_id)


def _hand_over_challenges(editor: Editor, new: Memory, old: Memory) -> None:
    """Closes the doubts about `old`, and lets a noticed `new` doubt what `old` did."""
    for relation in editor.tx.relations_of([old.id]):
        if relation.is_open_challenge:
            close(editor, relation, f"{old.id} was replaced by {new.id}.")
            if new.holds and not new.established and relation.target_id not in (old.id, new.id):
                challenge(editor, new, require_memory(editor.tx, relation.target_id), relation.why)


def supersede(
    editor: Editor,
    new: Memory,
    old: Memory,
    why: str = "",
    *,
    automatic: bool = False,
    at: datetime | None = None,
) -> Relation:
    """Ends `old` when `new` began, or `at`. One that had ended later now ends then.

    If `new` is a branch's and `old` is not that branch's, it only waits to: see `branches`.
    """
    check_pair(new, old)
    with editor.recording("replaced", old.id, new.id) as change:
        relations = editor.tx.relations_of([old.id])
        if not any(r.is_open_conflict and r.other_end(old.id) == new.id for r in relations):
            change.added.append(new.id)
        new, old = require_memory(editor.tx, new.id), require_memory(editor.tx, old.id)
        for relation in waiting_replacements(editor, old.id) if new.branch and old.branch else ():
            _wait(editor, new, relation.target_id, relation.why, relation.automatic)
        if new.branch not in ("", old.branch) and old.holds:
            if not automatic:
                editor.require_may_change(old)
            return _wait(editor, new, old.id, why, automatic)
        return _supersede(editor, new, old, why, automatic, at)


def waiting_replacements(editor: Editor, memory_id: str) -> list[Relation]:
    """The replacements that it makes on its branch, and everywhere once that has landed."""
    relations = editor.tx.relations_of([memory_id])
    return [each for each in relations if each.waits_for_branch and each.source_id == memory_id]


def _wait(editor: Editor, new: Memory, old_id: str, why: str, automatic: bool) -> Relation:
    for relation in waiting_replacements(editor, new.id):
        if relation.target_id == old_id:
            return relation
    ends = (new.project_id, new.id, old_id)
    waiting = Relation(new_id("r"), *ends, "relates_to", editor.now, why=why, automatic=automatic)
    editor.log(new.project_id, "updates", new.id, old_id)
    return editor.put_relation(replace(waiting, metadata={WAITS_FOR_BRANCH: True}))


def _supersede(
    editor: Editor, new: Memory, old: Memory, why: str, automatic: bool, at: datetime | None
) -> Relation:
    ended = max(old.valid_from, at or new.valid_from)
    relation = editor.relate(new, "updates", old, why, automatic=automatic)
    valid_to = min(ended, old.valid_to or ended)
    if old.status == "dismissed":
        return relation
    history = replace(old, status="superseded", valid_to=valid_to)
    editor.change(old, with_restatements(editor.tx, history, new))
    _hand_over_conflicts(editor, new, old, automatic)
    _hand_over_challenges(editor, new, old)
    if old.pinned and (heir := require_memory(editor.tx, new.id)).established:
        editor.change(heir, replace(heir, pinned=True))
    return relation


def end(editor: Editor, memory: Memory, at: datetime) -> None:
    """Ends a memory that nothing replaces."""
    stored = require_memory(editor.tx, memory.id)
    editor.change(stored, replace(memory, status="superseded", valid_to=max(memory.valid_from, at)))
    for relation in editor.tx.relations_of([memory.id]):
        if relation.is_open_conflict or relation.is_open_challenge:
            close(editor, relation, f"{memory.id} no longer holds.")


def reinstate(editor: Editor, memory: Memory, note: str) -> None:
    """Undoes its replacement. What had replaced it stays as it is."""
    stored = require_memory(editor.tx, memory.id)
    editor.change(stored, replace(memory, status="current", valid_to=None))
    for relation in editor.tx.relations_of([memory.id]):
        if is_replacement(relation) and relation.target_id == memory.id:
            close(editor, relation, note)
    editor.log(memory.project_id, "restored", memory.id)


def release(editor: Editor, memory_id: str, *, after: str = "") -> Memory | None:
    """Lets a memory that nothing replaces any more hold again, flagged if `after` is given."""
    memory = described(editor.tx, memory_id)
    if memory.status != "superseded" or memory.superseded_by:
        return None
    flag = {HOLDS_AGAIN_AFTER: after} if after else {}
    memory = require_memory(editor.tx, memory_id)
    reinstate(editor, replace(memory, metadata={**memory.metadata, **flag}), "")
    return require_memory(editor.tx, memory_id)
