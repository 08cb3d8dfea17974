"""Memories that a caller states."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from waggle.capture.extract.branch_words import is_for_this_branch
from waggle.embedding.encoder import TextEncoder
from waggle.engine import scopes
from waggle.engine.anchors import checkout_of, make_anchors, save_root
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, searchable_text
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe, described, heirs
from waggle.engine.core.similar import close_memories
from waggle.engine.write import branch_work, rescoping, standing, transitions
from waggle.model import limits
from waggle.model.errors import (
    InvalidInputError,
    ProjectRequiredError,
    StaleReadError,
    StateError,
    TooLargeError,
)
from waggle.model.records import (
    HOLDING,
    PERSONAL,
    REWORDED_AS,
    Memory,
    NodeType,
    new_id,
)
from waggle.model.results import Remembered
from waggle.model.scope import same_scope
from waggle.model.times import now, parse_time
from waggle.text.gist import gist, key_terms
from waggle.text.quoting import brief_name

_CLOCKS_DIFFER = timedelta(days=1)
_MAY_REPLACE = 3
SAME_TURN = timedelta(minutes=10)
"""Where nothing says when a turn began and ended, it is taken to have lasted this long."""
LATEST_COMPARED = 24


def holding_repeat(editor: Editor, memory: Memory) -> Memory | None:
    """The memory that said the very same and held when this one was said, or has since."""
    worded = editor.seen.memories_worded(memory.project_id, memory.content)
    same = [each for each in worded if same_scope(each, memory)]
    held_then = (each for each in same if each.held_at(memory.valid_from))
    known = next(held_then, None) or next((each for each in same if each.holds), None)
    return known and require_memory(editor.tx, known.id)


def _outgrows_limits(merged: Memory, known: Memory) -> bool:
    return (
        len(merged.reason) > max(limits.REASON_CHARS, len(known.reason))
        or len(merged.tags) > max(limits.LIST_ITEMS, len(known.tags))
        or len(merged.anchors) > max(limits.LIST_ITEMS, len(known.anchors))
    )


def fold(editor: Editor, known: Memory, repeat: Memory) -> Memory:
    """Adds what a true repeat knows to the memory that holds."""
    reasons = [known.reason, repeat.reason if repeat.reason not in known.reason else ""]
    anchors = {each.target: each for each in (*known.anchors, *repeat.anchors)}
    merged = replace(
        known,
        label=known.label or repeat.label,
        reason="; ".join(filter(None, reasons)),
        tags=tuple(dict.fromkeys((*known.tags, *repeat.tags))),
        evidence=tuple(dict.fromkeys((*known.evidence, *repeat.evidence))),
        anchors=tuple(anchors.values()),
    )
    if not editor.may_change(known):
        merged = replace(known, evidence=merged.evidence)
    elif _outgrows_limits(merged, known):
        if repeat.origin == "stated":
            raise TooLargeError(
                f"The memory {known.id} says the same, and its reason, tags or anchors would grow "
                "past their limit. Update that memory instead.",
                "outgrown",
            )
        merged = replace(known, evidence=merged.evidence)
    vouches = repeat.origin in ("stated", "distilled") and known.origin == "captured"
    if repeat.origin == "approved" or (vouches and editor.may_change(known)):
        merged = replace(merged, origin=repeat.origin, node_type=repeat.node_type)
    with editor.recording("repeated", known.id):
        merged = known if merged == known else editor.change(known, merged)
        if merged.version != known.version:
            editor.log(known.project_id, "repeated", known.id)
        if repeat.established and not repeat.is_guess and not known.established:
            return standing.vouch_for(editor, known.id)
    return merged


def _guesses_just_made(editor: Editor, stated: Memory, project_id: str) -> list[Memory]:
    """What capture made of the turn that this memory was stated for, if that was observed first."""
    return [
        each
        for each in editor.seen.list_memories(project_id, HOLDING, limit=LATEST_COMPARED)
        if each.is_guess and editor.now - each.created_at < SAME_TURN
        if gist(each.content) == gist(stated.content) and each.applies_to in ((), stated.applies_to)
    ]


def _working_project(engine: Engine, editor: Editor, project: str) -> str:
    """The project's id, or nothing: a personal memory can be stated anywhere."""
    try:
        chosen = engine.finder.choose(editor.tx, project).project.id
    except ProjectRequiredError:
        return ""
    return "" if chosen == PERSONAL else chosen


def _guesses_at(heir: Memory, old: Memory, stated: Memory) -> bool:
    """Whether `heir` is what capture made of the change from `old` to `stated`."""
    news = set(key_terms(stated.content)).difference(key_terms(old.content))
    return heir.is_guess and not news.isdisjoint(key_terms(heir.content))


def _replace_named(editor: Editor, memory: Memory, old_id: str, at: datetime) -> bool:
    """Retires what the caller named, and says if it did. Refuses if another replaced it."""
    old = require_memory(editor.tx, old_id := standing.kept_id(editor.tx, old_id))
    transitions.check_pair(replace(memory, id=""), old)
    scopes.check_overlap(memory, old)
    better_id = str(old.metadata.get(REWORDED_AS))
    seen = editor.seen
    old = seen.memories([better_id]).get(better_id) or require_memory(seen, old_id)
    if old.branch_state == "elsewhere":
        raise StateError(
            f"{old.id} holds only on the branch {brief_name(old.branch)}, so nothing was stored. "
            "Give that as branch, or supersede what holds here."
        )
    holding = [] if old.never_held else heirs(seen, [old])[old.id]
    if not memory.holds or any(each.id == memory.id for each in holding):
        return False
    for heir in holding:
        if heir.id != old.id and not _guesses_at(heir, old, memory):
            raise StaleReadError(
                f"{old.id} was replaced by {heir.id} after you read it, so nothing was stored. "
                f"Read {heir.id}, and give it as supersedes if it is outdated too."
            )
        transitions.supersede(editor, memory, heir, at=at)
    return bool(holding)


def _would_replace(editor: Editor, known: Memory | None, old_ids: Sequence[str]) -> bool:
    """Whether anything but `known` holds in the place of these memories."""
    seen = editor.seen
    named = [each for each in seen.memories(old_ids).values() if not each.never_held]
    holding = (heir for each in heirs(seen, named).values() for heir in each)
    return any(not known or each.id != known.id for each in holding)


def _on_its_branch(
    editor: Editor, viewpoint: Viewpoint, stated: Memory, replaced: Sequence[str], *, named: bool
) -> tuple[Memory, Memory | None, Sequence[str]]:
    """The memory to store, the one that it repeats, and the ids of what it replaces."""
    known = holding_repeat(editor, stated)
    if not viewpoint.is_on_a_branch or stated.personal:
        return stated, known, replaced
    replaces = _would_replace(editor, known, replaced)
    if not (named or replaces or is_for_this_branch(stated.content, viewpoint.position.branch)):
        return stated, known, replaced
    if known and not known.branch:
        if editor.now - known.created_at < SAME_TURN and viewpoint.saw_made(known):
            known = branch_work.confine(editor, known.id, viewpoint)
        elif replaces:
            # The other branches keep both, so this one gets a memory of its own.
            replaced, known = (*replaced, known.id), None
    return viewpoint.confined(stated), known, replaced


def remember(
    engine: Engine,
    content: str,
    *,
    node_type: str = "decision",
    reason: str = "",
    label: str = "",
    tags: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    depends_on: Sequence[str] = (),
    anchors: Sequence[str] = (),
    valid_from: str | datetime | None = None,
    project: str = "",
    session_id: str = "",
    agent_id: str = "",
    personal: bool | None = None,
    applies_to: Sequence[str] = (),
    branch: str = "",
) -> Remembered:
    """Stores one claim. It retires only what `supersedes` names; see the result's `may_replace`.

    Without `personal`, `applies_to` or `branch`, its words or what it supersedes say where it
    holds. A replacement is the current branch's, unless `branch` names the default one.
    """
    content, reason, label, tags = engine.withheld.stated(session_id, content, reason, label, tags)
    content, reason, label = inputs.content(content), inputs.reason(reason), inputs.label(label)
    tags, anchors = inputs.names(tags, "tags"), inputs.names(anchors, "anchors")
    replaced, supports = (
        engine.memory_ids(supersedes, "supersedes"),
        engine.memory_ids(depends_on, "depends_on"),
    )
    session_id, agent_id = inputs.name(session_id, "session_id"), inputs.name(agent_id, "agent_id")
    kind: NodeType = inputs.choice(node_type, "node_type", NodeType)
    began = parse_time(valid_from, "valid_from") if valid_from else None
    if began and replaced and began > now() + _CLOCKS_DIFFER:
        raise InvalidInputError(
            "valid_from is in the future, so what this supersedes still holds. Store it without "
            "supersedes, with the date in its words, and replace the old one when the day comes."
        )
    scope = scopes.scope_of_statement(engine, content, project, personal, applies_to, branch)
    home, checkout = PERSONAL if scope.personal else project, None
    if anchors and scope.personal:
        raise scopes.personal_has_no_place()
    if anchors:
        checkout = checkout_of(engine, engine.choose(project).project, project, adopt=True)
    places = make_anchors(checkout, anchors)
    found_here = any(each.state == "intact" for each in places)
    encoder = TextEncoder(engine.model())
    encoder.prepare("memory", [searchable_text(content, label, reason, tags)])

    def work(editor: Editor) -> Remembered:
        tx = editor.tx
        chosen = engine.finder.choose(tx, home).saved(tx)
        named = [require_memory(tx, each) for each in replaced]
        retiring = [each for each in named if scope.personal or not each.personal]
        paths = scopes.inherited_paths(retiring) if scope.applies_to is None else scope.applies_to
        stated = Memory(
            id=new_id("m"),
            project_id=save_root(tx, chosen, checkout if found_here else None).id,
            node_type=kind,
            content=content,
            origin="stated",
            valid_from=began or editor.now,
            created_at=editor.now,
            label=label,
            reason=reason,
            tags=tags,
            session_id=session_id,
            agent_id=agent_id,
            anchors=places,
            applies_to=() if scope.personal else paths,
        )
        viewpoint = Viewpoint(engine, chosen, project).on(scope.branch or None)
        branch_work.work_on(editor, viewpoint)
        stated, known, outdated = _on_its_branch(
            editor, viewpoint, stated, [each.id for each in retiring], named=bool(scope.branch)
        )
        # Without a replacement, a new memory changes nothing that could be taken back.
        memory = known or editor.add(stated)
        with editor.recording("replaced" if replaced else "repeated") as change:
            change.named += [memory.id] if known or replaced else []
            memory = fold(editor, known, stated) if known else memory
            for guess in _guesses_just_made(editor, memory, chosen.id):
                if guess.id not in replaced and memory.holds:
                    reason_said = "" if memory.reason else guess.reason
                    fold(editor, memory, replace(guess, reason=reason_said))
                    standing.give_way(editor, guess.id, memory.id)
                    memory = require_memory(tx, memory.id)
            retired = [_replace_named(editor, memory, old, stated.valid_from) for old in outdated]
            rescoping.overrule(editor, memory.id, named)
            # An agent stores a claim, reads `may_replace`, and stores it again with `supersedes`.
            if any(retired) and editor.now - memory.created_at < SAME_TURN:
                change.added.append(memory.id)
            for support in (require_memory(tx, each) for each in supports):
                transitions.check_pair(memory, support)
                editor.relate(memory, "depends_on", support)
        if scope.personal and (working := _working_project(engine, editor, project)):
            guesses = _guesses_just_made(editor, memory, working)
            memory = rescoping.take_guesses(editor, memory, guesses)
        close = close_memories(editor, memory, _MAY_REPLACE)
        seen = editor.seen
        close = [each for each in seen.memories([m.id for m in close]).values() if each.holds]
        extended = known is not None and (known.version, known.standing) != (
            memory.version,
            memory.standing,
        )
        return Remembered(
            described(seen, memory.id), known is None, tuple(describe(seen, close)), extended
        )

    return engine.edit(work, encoder, agent_id)
