"""Relations that a caller makes, and conflicts that a caller settles."""

from collections.abc import Callable
from dataclasses import replace

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import conflicts_of, described, is_replacement
from waggle.engine.scopes import check_overlap
from waggle.engine.write import standing, transitions
from waggle.model.errors import InvalidInputError, NotFoundError, StaleReadError
from waggle.model.records import Action, Memory, Relation, Relationship
from waggle.model.results import Conflict
from waggle.text.quoting import brief_name

_CONFLICTS_NAMED = 5


def _prefer(editor: Editor, won: Memory, lost: Memory, why: str = "") -> Relation:
    """Ends the loser when the winner began, or now if the winner is the older of the two."""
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
    if kind in ("updates", "contradicts"):
        check_overlap(source, target)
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
    return editor.put_relation(replace(relation, weight=float(weight)))


def _unlink(editor: Editor, relation_id: str) -> Relation:
    relation_id = inputs.name(relation_id, "edge_id", required=True)
    relation = editor.tx.relation(relation_id)
    if relation is None:
        raise NotFoundError(f"No relation has the id {brief_name(relation_id)}.")
    editor.delete_relation(relation.id)
    editor.log(relation.project_id, "unlinked", relation.source_id, relation.target_id)
    if is_replacement(relation):
        transitions.release(editor, relation.target_id)
    for end in (relation.source_id, relation.target_id):
        transitions.refresh_status(editor, end)
    return relation


def _recorded(engine: Engine, action: Action, change: Callable[[Editor], Relation]) -> Relation:
    def work(editor: Editor) -> Relation:
        with editor.recording(action) as recording:
            relation = change(editor)
            recording.named += [relation.source_id, relation.target_id]
        return relation

    return engine.edit(work)


def link(
    engine: Engine, source_id: str, relationship: str, target_id: str, *, weight: float = 1.0
) -> Relation:
    """Relates two memories. `updates` retires the target, and `contradicts` disputes both."""
    return _recorded(
        engine, "linked", lambda editor: _link(editor, source_id, relationship, target_id, weight)
    )


def unlink(engine: Engine, relation_id: str) -> Relation:
    """Removes a relation. Removing a replacement lets the replaced memory hold again."""
    return _recorded(engine, "unlinked", lambda editor: _unlink(editor, relation_id))


def relink(
    engine: Engine, relation_id: str, source_id: str, relationship: str, target_id: str
) -> Relation:
    """Changes a relation's kind or ends. If the new relation is refused, the old one stays."""

    def work(editor: Editor) -> Relation:
        # The old one goes first, since removing a replacement lets its target hold again.
        old = _unlink(editor, relation_id)
        return _link(editor, source_id, relationship, target_id, old.weight)

    return _recorded(engine, "linked", work)


def _only_conflict(editor: Editor, memory_id: str) -> Relation | None:
    relations = editor.tx.relations_of([whole_id(editor.tx, memory_id)])
    found = [each for each in relations if each.is_open_conflict] or [
        each for each in relations if each.is_open_challenge
    ]
    if len(found) > 1:
        ids = ", ".join(each.id for each in found[:_CONFLICTS_NAMED])
        raise InvalidInputError(f"That memory is in several conflicts. Give one, such as {ids}.")
    return next(iter(found), None)


def _is_settled_so(editor: Editor, relation: Relation, winner: str) -> bool:
    """Whether asking for this winner only repeats what was done."""
    if is_replacement(relation):
        return winner in ("", relation.source_id)
    ends = editor.tx.memories([relation.source_id, relation.target_id]).values()
    return winner == relation.winner and (bool(winner) or all(each.holds for each in ends))


def resolve(engine: Engine, relation_id: str, *, winner: str = "", note: str = "") -> Conflict:
    """Settles a conflict or a challenge. The winner replaces the other; with none, both hold."""
    relation_id = inputs.name(relation_id, "edge_id", required=True)
    winner = engine.memory_id(winner, "winner") if winner else ""
    (note,) = engine.withheld.stated("", note)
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
            with editor.recording("resolved", relation.source_id, relation.target_id):
                relation = transitions.close(editor, relation, note, winner)
                editor.log(relation.project_id, "resolved", relation.source_id, relation.target_id)
                if winner:
                    won = require_memory(editor.tx, winner)
                    lost = require_memory(editor.tx, relation.other_end(winner))
                    _prefer(editor, won, lost, note or "It won a conflict.")
        elif not _is_settled_so(editor, relation, winner):
            raise StaleReadError(
                "That is already settled another way, or one side has changed since. List the "
                "conflicts again, or undo the change first."
            )
        return conflicts_of(editor.tx, [relation])[0]

    return engine.edit(work)
