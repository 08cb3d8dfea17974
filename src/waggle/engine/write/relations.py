"""Relations that a caller makes, conflicts that a caller settles, and replacements undone."""

from dataclasses import replace

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import conflicts_of, described, is_replacement
from waggle.engine.write import standing, transitions
from waggle.model.errors import InvalidInputError, NotFoundError, StateError
from waggle.model.records import Memory, Relation, Relationship
from waggle.model.results import Conflict
from waggle.text.quoting import brief_name

_CONFLICTS_NAMED = 5


def _prefer(editor: Editor, won: Memory, lost: Memory, why: str = "") -> Relation:
    """The loser ends when the winner began, or now if the winner is the older of the two."""
    won = standing.vouch_for(editor, won.id)
    at = won.valid_from if won.valid_from > lost.valid_from else editor.now
    return transitions.supersede(editor, won, lost, why, at=at)


def _link(
    editor: Editor, source_id: str, relationship: str, target_id: str, weight: float
) -> Relation:
    kind: Relationship = inputs.choice(relationship, "relationship", Relationship)
    source_id = whole_id(editor.tx, inputs.name(source_id, "source_id", required=True))
    target_id = whole_id(editor.tx, inputs.name(target_id, "target_id", required=True))
    inputs.number(weight, "weight", 0, 1)
    source, target = (require_memory(editor.tx, each) for each in (source_id, target_id))
    transitions.check_pair(source, target)
    if kind == "updates" and target_id not in described(editor.tx, source_id).supersedes:
        # Replacing only what holds, by what holds, also rules out cycles.
        transitions.require_holding(editor, source)
        transitions.require_holding(editor, target)
        relation = _prefer(editor, source, target)
    elif kind == "contradicts":
        transitions.require_holding(editor, source)
        transitions.require_holding(editor, target)
        source, target = (standing.vouch_for(editor, each.id) for each in (source, target))
        relation = transitions.dispute(editor, source, target)
    else:
        relation = editor.relate(source, kind, target)
    relation = replace(relation, weight=float(weight))
    editor.tx.put_relation(relation)
    return relation


def _unlink(editor: Editor, relation_id: str) -> Relation:
    relation_id = inputs.name(relation_id, "edge_id", required=True)
    relation = editor.tx.relation(relation_id)
    if relation is None:
        raise NotFoundError(f"No relation has the id {brief_name(relation_id)}.")
    editor.tx.delete_relation(relation.id)
    editor.log(relation.project_id, "unlinked", relation.source_id, relation.target_id)
    if is_replacement(relation):
        transitions.release(editor, relation.target_id)
    for end in (relation.source_id, relation.target_id):
        transitions.refresh_status(editor, end)
    return relation


def link(
    engine: Engine, source_id: str, relationship: str, target_id: str, *, weight: float = 1.0
) -> Relation:
    """Relates two memories. `updates` retires the target, and `contradicts` disputes both."""
    return engine.edit(lambda editor: _link(editor, source_id, relationship, target_id, weight))


def unlink(engine: Engine, relation_id: str) -> Relation:
    """Removes a relation. Removing a replacement lets the replaced memory hold again."""
    return engine.edit(lambda editor: _unlink(editor, relation_id))


def relink(
    engine: Engine, relation_id: str, source_id: str, relationship: str, target_id: str
) -> Relation:
    """Changes a relation's kind or ends. If the new relation is refused, the old one stays."""

    def work(editor: Editor) -> Relation:
        # The old one goes first, since removing a replacement lets its target hold again.
        old = _unlink(editor, relation_id)
        return _link(editor, source_id, relationship, target_id, old.weight)

    return engine.edit(work)


def _only_conflict(editor: Editor, memory_id: str) -> Relation | None:
    relations = editor.tx.relations_of([whole_id(editor.tx, memory_id)])
    found = [each for each in relations if each.is_open_conflict] or [
        each for each in relations if each.is_open_challenge
    ]
    if len(found) > 1:
        ids = ", ".join(each.id for each in found[:_CONFLICTS_NAMED])
        raise InvalidInputError(f"That memory is in several conflicts. Give one, such as {ids}.")
    return next(iter(found), None)


def resolve(engine: Engine, relation_id: str, *, winner: str = "", note: str = "") -> Conflict:
    """Settles a conflict or a challenge. The winner replaces the other; with none, both hold."""
    relation_id = inputs.name(relation_id, "edge_id", required=True)
    winner = engine.memory_id(winner, "winner") if winner else ""
    note = inputs.reason(note, "resolution_note")

    def work(editor: Editor) -> Conflict:
        relation = editor.tx.relation(relation_id) or _only_conflict(editor, relation_id)
        if relation is None or not (
            relation.relationship in ("contradicts", "challenges") or is_replacement(relation)
        ):
            shown = brief_name(relation_id)
            raise NotFoundError(f"No conflict has the id {shown}. List the conflicts to get one.")
        if winner not in ("", relation.source_id, relation.target_id):
            raise InvalidInputError(f"winner must be {relation.source_id} or {relation.target_id}.")
        if relation.is_open_conflict or relation.is_open_challenge:
            relation = transitions.close(editor, relation, note, winner)
            editor.log(relation.project_id, "resolved", relation.source_id, relation.target_id)
            if winner:
                won = require_memory(editor.tx, winner)
                lost = require_memory(editor.tx, relation.other_end(winner))
                _prefer(editor, won, lost, note or "It won a conflict.")
        elif winner not in (
            ("", relation.source_id) if is_replacement(relation) else (relation.winner,)
        ):
            raise StateError(
                "That is already settled another way. Restore the replaced memory, or state the "
                "claim anew with what it supersedes."
            )
        return conflicts_of(editor.tx, [relation])[0]

    return engine.edit(work)


def restore(engine: Engine, memory_id: str) -> Memory:
    """Undoes the replacement of this memory. It holds again, beside what had replaced it.

    For a dismissed memory, it undoes the dismissal.
    """
    memory_id = engine.memory_id(memory_id, "node_id")

    def work(editor: Editor) -> Memory:
        memory = require_memory(editor.tx, memory_id)
        if memory.status == "dismissed":
            standing.bring_back(editor, memory)
        elif not memory.holds:
            transitions.reinstate(editor, memory, f"Undone by {editor.actor}.")
        elif replaced := described(editor.tx, memory_id).supersedes:
            raise StateError(f"{memory_id} holds. Give what it replaced: {', '.join(replaced)}.")
        return described(editor.tx, memory_id)

    return engine.edit(work)
