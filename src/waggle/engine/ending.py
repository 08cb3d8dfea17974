"""Ends a memory that nothing replaces."""

from dataclasses import replace
from datetime import datetime

from waggle.engine import revise
from waggle.engine.editor import Editor
from waggle.model.records import Memory


def end(editor: Editor, memory: Memory, at: datetime) -> None:
    stored = editor.tx.memories([memory.id])[memory.id]
    editor.change(stored, replace(memory, status="superseded", valid_to=max(memory.valid_from, at)))
    for relation in editor.tx.relations_of([memory.id]):
        if relation.is_open_conflict:
            revise.close(editor, relation, f"{memory.id} no longer holds.")
