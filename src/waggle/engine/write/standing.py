"""The changes of standing: establishing, demoting, dismissing, and one wording giving way."""

from dataclasses import replace

from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.engine.branches.progress import BranchProgress
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import heirs, is_replacement
from waggle.engine.write import transitions
from waggle.model.records import (
    CLOSED_WITH,
    HOLDS_AGAIN_AFTER,
    KEPT,
    PASSED_OVER,
    REWORDED_AS,
    Memory,
    Relation,
)
from waggle.stores.protocol import Transaction

MERGED = "merged"
"""In a replacement's metadata: its two ends say the same."""


def is_live(relation: Relation) -> bool:
    return is_replacement(relation) or relation.is_open_conflict or relation.is_open_challenge


def kept_id(tx: Transaction, memory_id: str) -> str:
    """The id of the memory that a duplicate was merged into, or else the id that is given."""
    line = [memory_id]
    for each in line:
        merges = (r for r in tx.relations_of([each]) if is_replacement(r) and MERGED in r.metadata)
        line += [r.source_id for r in merges if r.target_id == each and r.source_id not in line][:1]
    return line[-1]


def vouch_for(editor: Editor, memory_id: str) -> Memory:
    """Notes that someone says it holds. It no longer challenges anything."""
    memory = require_memory(editor.tx, memory_id)
    answered = (PASSED_OVER, HOLDS_AGAIN_AFTER)
    metadata = {key: value for key, value in memory.metadata.items() if key not in answered}
    metadata |= {KEPT: True} if memory.origin == "captured" and editor.may_review else {}
    vouched = replace(memory, standing="established", metadata=metadata)
    if vouched.is_guess:
        vouched = replace(vouched, origin="stated")  # It is an agent's word, not a person's.
    for relation in editor.tx.relations_of([memory_id]):
        if relation.is_open_challenge and relation.source_id == memory_id:
            transitions.close(editor, relation, f"{memory_id} is established.")
    return memory if vouched == memory else editor.change(memory, vouched)


def challenged_by(editor: Editor, memory_id: str) -> list[Memory]:
    """The memories that this one challenges."""
    relations = editor.tx.relations_of([memory_id])
    ids = [r.target_id for r in relations if r.is_open_challenge and r.source_id == memory_id]
    return list(editor.tx.memories(ids).values())


def reject_challenge(editor: Editor, challenge: Relation, note: str) -> None:
    """Closes a challenge. A "scrap that" is dismissed too, since it says nothing else."""
    transitions.close(editor, challenge, note, winner=challenge.target_id)
    challenger = require_memory(editor.tx, challenge.source_id)
    if WITHDRAWS_KEY in challenger.metadata and challenger.holds:
        dismiss(editor, challenger)


def take_back_replacement(editor: Editor, replacement: Relation, note: str, *, doubt: bool) -> None:
    """Lets its target hold again. With `doubt`, the noticed memory that followed challenges it."""
    transitions.close(editor, replacement, note)
    old = transitions.release(editor, replacement.target_id)
    new = require_memory(editor.tx, replacement.source_id)
    for heir in heirs(editor.tx, [new])[new.id] if old and doubt else ():
        if old and not heir.established and heir.id != old.id:
            transitions.challenge(editor, heir, old, replacement.why)


def demote(editor: Editor, memory_id: str, note: str) -> None:
    """Makes it noticed. What is established and was replaced or disputed by it is challenged."""
    with editor.recording("demoted", memory_id):
        _demote(editor, memory_id, note)


def _demote(editor: Editor, memory_id: str, note: str) -> None:
    memory = require_memory(editor.tx, memory_id)
    if memory.standing != "noticed":
        memory = editor.change(memory, replace(memory, standing="noticed"))
        editor.log(memory.project_id, "noticed", memory_id)
    for relation in editor.tx.relations_of([memory_id]):
        if relation.is_open_conflict:
            transitions.close(editor, relation, note)
            other = require_memory(editor.tx, relation.other_end(memory_id))
            if other.last_said <= memory.last_said:
                transitions.challenge(editor, memory, other, relation.why)
        elif relation.waits_for_branch and relation.source_id == memory_id:
            if (old := require_memory(editor.tx, relation.target_id)).established:
                editor.delete_relation(relation.id)
                if memory.holds and old.holds:
                    transitions.challenge(editor, memory, old, relation.why)
        elif is_replacement(relation) and relation.source_id == memory_id:
            heir_is_sure = any(each.established for each in heirs(editor.tx, [memory])[memory_id])
            if require_memory(editor.tx, relation.target_id).established and not heir_is_sure:
                take_back_replacement(editor, relation, note, doubt=True)


def close_with(editor: Editor, relation: Relation, memory_id: str, note: str) -> None:
    """Closes a relation until this dismissed memory is brought back."""
    marked = replace(relation, metadata={**relation.metadata, CLOSED_WITH: memory_id})
    transitions.close(editor, marked, note)


def dismiss(editor: Editor, memory: Memory) -> list[Memory]:
    """Takes it out of recall. Returns what it had replaced, which holds again.

    Its merged duplicates say the same, and are dismissed with it.
    """
    ended, released = max(editor.now, memory.valid_from), list[Memory | None]()
    with editor.recording("dismissed", memory.id):
        editor.change(memory, replace(memory, status="dismissed", valid_to=ended))
        editor.log(memory.project_id, "dismissed", memory.id)
        for relation in filter(is_live, editor.tx.relations_of([memory.id])):
            close_with(editor, relation, memory.id, f"{memory.id} was dismissed.")
            if MERGED in relation.metadata and relation.source_id == memory.id:
                released += dismiss(editor, require_memory(editor.tx, relation.target_id))
            elif is_replacement(relation):
                released.append(transitions.release(editor, relation.target_id, after=memory.id))
    return [each for each in released if each]


def bring_back(editor: Editor, memory: Memory) -> list[Memory]:
    """Undoes a dismissal, as far as the other side still holds. Returns what it replaces again."""
    metadata = {key: value for key, value in memory.metadata.items() if key != REWORDED_AS}
    back = replace(memory, status="current", valid_to=None, metadata=metadata)
    editor.change(memory, back)
    editor.log(memory.project_id, "restored", memory.id)
    replaced = []
    for relation in editor.tx.relations_of([memory.id]):
        if relation.metadata.get(CLOSED_WITH) != memory.id:
            continue
        rest = {key: value for key, value in relation.metadata.items() if key != CLOSED_WITH}
        editor.put_relation(replace(relation, metadata=rest))
        source, target = (
            require_memory(editor.tx, end) for end in (relation.source_id, relation.target_id)
        )
        if not (source.holds and target.holds):
            continue
        if relation.relationship == "contradicts":
            transitions.dispute(editor, source, target, relation.why, automatic=relation.automatic)
        elif relation.relationship == "updates" and (source.established or not target.established):
            unflagged = {k: v for k, v in target.metadata.items() if k != HOLDS_AGAIN_AFTER}
            editor.change(target, replace(target, metadata=unflagged))
            transitions.supersede(
                editor, source, target, relation.why, automatic=relation.automatic
            )
            replaced.append(target)
        elif not source.established:
            transitions.challenge(editor, source, target, relation.why)
    return replaced


def give_way(editor: Editor, guess_id: str, better_id: str) -> None:
    """Puts a better wording in a guess's place, among what that replaced and what followed."""
    tx = editor.tx
    guess, better = require_memory(tx, guess_id), require_memory(tx, better_id)
    heir = replace(better, anchors=better.anchors or guess.anchors)
    is_the_branchs = guess.branch and not (better.branch or better.personal)
    if is_the_branchs and better.valid_from >= guess.valid_from and editor.may_change(better):
        heir = BranchProgress.of(guess).put_on(heir)
    editor.change(better, heir)
    note = f"{better_id} says it in other words."
    metadata = {**guess.metadata, REWORDED_AS: better_id}
    ended = max(editor.now, guess.valid_from)
    editor.change(guess, replace(guess, status="dismissed", valid_to=ended, metadata=metadata))
    editor.log(guess.project_id, "reworded", better_id, guess_id)
    for relation in tx.relations_of([guess_id]):
        outgoing = relation.source_id == guess_id
        better, other = (require_memory(tx, e) for e in (better_id, relation.other_end(guess_id)))
        if relation.relationship == "depends_on" and other.id != better_id:
            ends = (better, other) if outgoing else (other, better)
            editor.relate(
                ends[0], "depends_on", ends[1], relation.why, automatic=relation.automatic
            )
        if relation.waits_for_branch and other.id != better_id:
            editor.delete_relation(relation.id)
            new, old = (better, other) if outgoing else (other, better)
            if new.branch and old.holds:
                transitions.supersede(editor, new, old, relation.why, automatic=relation.automatic)
        if not is_live(relation):
            continue
        transitions.close(editor, relation, note)
        if other.id == better_id:
            continue
        if not outgoing:
            _follow(editor, other, better, relation)
        elif is_replacement(relation):
            transitions.supersede(editor, better, other, relation.why, automatic=True)
    editor.relate(require_memory(tx, better_id), "derived_from", guess, note, automatic=True)


def _follow(editor: Editor, later: Memory, better: Memory, relation: Relation) -> None:
    """Points what replaced or doubted the guess at the better wording."""
    for heir in heirs(editor.tx, [later])[later.id]:
        if heir.id == better.id or not require_memory(editor.tx, better.id).holds:
            continue
        if heir.established and is_replacement(relation) and not better.protected:
            transitions.supersede(editor, heir, better, relation.why, automatic=relation.automatic)
        else:
            transitions.dispute(editor, heir, better, relation.why, automatic=relation.automatic)
