"""Merges memories that say the same."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import described, heirs
from waggle.engine.scopes import check_overlap
from waggle.engine.write import transitions
from waggle.engine.write.memories import fold
from waggle.engine.write.standing import MERGED, vouch_for
from waggle.model.records import Memory

_NOT_INHERITED = ("updates", "contradicts", "challenges")


def merge_into(editor: Editor, kept: Memory, other: Memory, *, with_details: bool = True) -> None:
    """Gives `kept` the other's evidence and relations, and by default its details too."""
    transitions.check_pair(kept, other)
    check_overlap(kept, other)
    transitions.require_holding(editor, other)
    if other.established and not kept.established:
        kept = vouch_for(editor, kept.id)
    # What was said for the duplicate is not history, so its evidence moves.
    editor.change(other, replace(other, evidence=()))
    added = other if with_details else replace(kept, evidence=other.evidence)
    kept = fold(editor, kept, replace(added, origin=kept.origin, node_type=kept.node_type))
    for relation in editor.tx.relations_of([other.id]):
        between = relation.other_end(other.id) == kept.id
        if relation.relationship not in _NOT_INHERITED and not between:
            ends = (relation.source_id, relation.target_id)
            source_id, target_id = (kept.id if each == other.id else each for each in ends)
            editor.put_relation(replace(relation, source_id=source_id, target_id=target_id))
    made = transitions.supersede(editor, kept, other, "Merged as a duplicate.", at=editor.now)
    editor.put_relation(replace(made, metadata={MERGED: True}))


def merge_duplicates(engine: Engine, kept_id: str, others: Sequence[str]) -> Memory:
    """Gives the kept memory the others' evidence and relations. They stay as its history."""
    kept_id, others = (
        engine.memory_id(kept_id, "canonical_id"),
        engine.memory_ids(others, "node_ids"),
    )

    def work(editor: Editor) -> Memory:
        tx = editor.tx
        transitions.require_holding(editor, require_memory(tx, kept_id))
        with editor.recording("merged", kept_id):
            for other_id in others:
                other = require_memory(tx, other_id)
                if all(each.id != kept_id for each in heirs(tx, [other])[other_id]):
                    merge_into(editor, require_memory(tx, kept_id), other)
        return described(tx, kept_id)

    return engine.edit(work)
