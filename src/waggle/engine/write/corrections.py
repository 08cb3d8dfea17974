"""Changes to a memory. New content makes a new memory, which replaces the old one."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.embedding.encoder import TextEncoder
from waggle.engine import scopes
from waggle.engine.anchors import checkout_of, with_states
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import described, heirs
from waggle.engine.write import branch_work, rescoping, standing, transitions
from waggle.engine.write.memories import fold, holding_repeat
from waggle.model.records import (
    BRANCH_WORK,
    PERSONAL,
    Memory,
    NodeType,
    Origin,
    new_id,
)
from waggle.model.scope import OVERRULES, overruled_ids
from waggle.text.gist import is_negated
from waggle.text.terms import content_terms, fingerprint


def successor(editor: Editor, old: Memory, content: str, origin: Origin) -> Memory:
    """`old` with new content. Its reason stays behind, as does a label that may no longer fit."""
    dropped = set(content_terms(old.content)).difference(content_terms(content))
    flipped = is_negated(content) != is_negated(old.content)
    label_fits = dropped.isdisjoint(content_terms(old.label)) and not (old.evidence or flipped)
    return replace(
        old,
        id=new_id("m"),
        content=content,
        origin=origin,
        status="current",
        standing="established",
        valid_from=max(editor.now, old.valid_from),
        created_at=editor.now,
        label=old.label if label_fits else "",
        reason=old.reason if fingerprint(content) == fingerprint(old.content) else "",
        evidence=(),
        metadata=({OVERRULES: ids} if (ids := overruled_ids(old)) else {})
        | {key: each for key, each in old.metadata.items() if key == BRANCH_WORK},
    )


def correct(editor: Editor, old: Memory, new: Memory, why: str = "") -> Memory:
    """Replaces `old`. The new memory rests on whatever the old one did that still holds."""
    editor.require_may_change(old)
    known = holding_repeat(editor, new)
    # The other branches keep both, so this one gets a memory of its own.
    twins = [known] if known and new.branch and not known.branch else []
    new = (
        fold(editor, known, new) if known and known.id != old.id and not twins else editor.add(new)
    )
    supports = [
        each.target_id
        for each in editor.tx.relations_of([old.id])
        if each.relationship == "depends_on" and each.source_id == old.id
    ]
    holding = [m for m in editor.tx.memories(supports).values() if m.holds and m.id != new.id]
    editor.relate_all(new, "depends_on", holding)
    # To put a doubtful change in one's own words is to say that it is one.
    for each in (old, *twins, *standing.challenged_by(editor, old.id)):
        if each.id != new.id:
            transitions.supersede(editor, new, each, why, at=max(editor.now, new.valid_from))
    return new


def update(
    engine: Engine,
    memory_id: str,
    *,
    content: str | None = None,
    label: str | None = None,
    reason: str | None = None,
    tags: Sequence[str] | None = None,
    node_type: str | None = None,
    personal: bool | None = None,
    applies_to: Sequence[str] | None = None,
    branch: str | None = None,
    expected_version: str = "",
) -> Memory:
    """Corrects a memory, and returns what now holds. New content gets a new id.

    With `expected_version`, it refuses a memory that has changed since the caller read it.
    """
    expected_version = inputs.name(expected_version, "expected_version").strip()
    given_id = engine.memory_id(memory_id, "node_id")
    memory_id = engine.read(lambda tx: standing.kept_id(tx, given_id))
    content, reason, label, tags = engine.withheld.stated("", content, reason, label, tags)
    content = None if content is None else inputs.content(content)
    label = None if label is None else inputs.label(label)
    reason = None if reason is None else inputs.reason(reason)
    new_tags = None if tags is None else inputs.names(tags, "tags")
    kind = None if node_type is None else inputs.choice(node_type, "node_type", NodeType)

    checkout = None
    if applies_to:
        owner = engine.read(lambda tx: require_memory(tx, memory_id).project_id)
        here = engine.choose("" if owner == PERSONAL else owner).project
        checkout = checkout_of(engine, here, adopt=True)
    scope = scopes.checked_scope(checkout, personal, applies_to, branch)

    def edited(memory: Memory) -> Memory:
        return replace(
            memory,
            node_type=kind or memory.node_type,
            label=memory.label if label is None else label,
            reason=memory.reason if reason is None else reason,
            tags=memory.tags if new_tags is None else new_tags,
            applies_to=memory.applies_to if scope.applies_to is None else scope.applies_to,
        )

    def moved(editor: Editor, memory: Memory) -> Memory:
        if memory.personal:
            home = engine.finder.choose(editor.tx, "").saved(editor.tx)
            return rescoping.give_to_project(editor, memory, home.id)
        engine.finder.check_keeps_personal()
        return rescoping.make_personal(editor, memory)

    def work(editor: Editor) -> Memory:
        own = branch_work.viewpoint_of(engine, editor, memory_id)
        old = require_memory(editor.tx, memory_id)
        viewpoint = own.on(None if old.personal else scope.branch)
        branch_work.work_on(editor, viewpoint)
        here = require_memory(seen := editor.seen, memory_id)
        if content is not None and not (here.holds or here.never_held):
            for heir in heirs(seen, [here])[old.id]:
                if fingerprint(heir.content) == fingerprint(content) and edited(heir) == heir:
                    return described(seen, heir.id)  # A retry.
        transitions.require_holding(editor, old)
        reworded = content is not None and content != old.content
        moves = scope.personal not in (None, old.personal)
        if reworded or moves or edited(old) != old or scope.branch not in (None, old.branch):
            transitions.require_version(here, expected_version)
        if scope.personal is False and not (moves or reworded or edited(old) != old):
            old = rescoping.decline_promotion(editor, old)
        old = moved(editor, old) if moves else old
        if old.personal and (scope.applies_to or scope.branch):
            raise scopes.personal_has_no_place()
        if content is not None and reworded:
            with editor.recording("replaced", old.id) as change:
                if old.branch and scope.branch is not None and not viewpoint.is_on_a_branch:
                    old = branch_work.give_to_branch(editor, old.id, viewpoint)
                new = edited(successor(editor, old, content, "stated"))
                # A new spelling is no change of mind, and another branch's memory stays there.
                changes = here.holds and fingerprint(content) != fingerprint(old.content)
                confined = (changes or scope.branch) and not new.personal
                new = correct(editor, old, viewpoint.confined(new) if confined else new)
                change.named.append(new.id)
                rescoping.end_doubts_across_paths(editor, new)
            return described(editor.seen, new.id)
        with editor.recording("edited", old.id):
            if scope.branch is not None and not old.personal:
                old = branch_work.give_to_branch(editor, old.id, viewpoint)
            if edited(old) != old:
                rescoping.end_doubts_across_paths(editor, editor.change(old, edited(old)))
                editor.log(old.project_id, "edited", old.id)
                if not standing.challenged_by(editor, old.id):
                    standing.vouch_for(editor, old.id)
        return described(editor.seen, old.id)

    return with_states(engine, engine.edit(work, TextEncoder(engine.model())))
