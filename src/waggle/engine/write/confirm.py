"""A person says that a memory still holds."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.anchors import checkout_of, make_anchors, save_root, with_anchor_states
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import described, heirs
from waggle.engine.write import transitions
from waggle.engine.write.standing import vouch_for
from waggle.model.records import Anchor, Memory
from waggle.repo import anchors
from waggle.repo.checkout import Checkout


def rest_on_what_holds(editor: Editor, memory: Memory) -> None:
    """Makes it depend on the replacements of what it depends on, which clears its flag."""
    tx = editor.tx
    successors = heirs(tx, tx.memories(described(tx, memory.id).needs_review).values())
    for relation in tx.relations_of([memory.id]):
        if relation.relationship == "depends_on" and relation.source_id == memory.id:
            for heir in successors.get(relation.target_id, ()):
                editor.relate(memory, "depends_on", heir)
            if successors.get(relation.target_id) == []:
                editor.delete_relation(relation.id)


def confirm(engine: Engine, memory_id: str, *, anchors: Sequence[str] | None = None) -> Memory:
    """Says that a memory still holds: on the code as it is, or at `anchors`, and on what replaced
    the memories that it rests on. Anchors whose file is gone are dropped."""
    memory_id = engine.memory_id(memory_id, "node_id")
    seen = engine.read(lambda tx: require_memory(tx, memory_id))
    project = engine.choose(seen.project_id).project
    checkout = checkout_of(engine, project, adopt=anchors is not None)
    if anchors is None:
        fresh = _renewed(checkout, seen.anchors)
    else:
        fresh = make_anchors(checkout, inputs.names(anchors, "anchors"))

    def work(editor: Editor) -> Memory:
        tx = editor.tx
        memory = require_memory(tx, memory_id)
        transitions.require_holding(editor, memory)
        save_root(tx, project, checkout if fresh else None)
        with editor.recording("confirmed", memory_id):
            editor.change(memory, replace(memory, anchors=fresh))
            rest_on_what_holds(editor, memory)
            if memory.established:
                vouch_for(editor, memory_id)
        editor.log(memory.project_id, "confirmed", memory_id)
        return described(tx, memory_id)

    return with_anchor_states(checkout, engine.edit(work))


def _renewed(checkout: Checkout | None, old: Sequence[Anchor]) -> tuple[Anchor, ...]:
    if checkout is None:
        return tuple(replace(each, state="intact") for each in old)
    return tuple(filter(None, (anchors.renewed(checkout, each) for each in old)))
