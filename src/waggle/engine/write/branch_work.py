"""Gives memories to a branch, and stores what has become of branches: landed, or dropped."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from waggle.engine.branches.overlay import clash, effect_of, seen_from
from waggle.engine.branches.progress import DAY, BranchProgress, as_landed, without_branch
from waggle.engine.branches.reports import BranchReport, read_progress
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.write import transitions
from waggle.model.errors import InvalidInputError, StateError
from waggle.model.records import SHARED_AS, Memory, Project
from waggle.model.times import now
from waggle.repo.refs import is_branch_name
from waggle.stores.protocol import Transaction

WATCHED_DAYS = 30
"""For so long after its branch was deleted, a later fetch may show that work landed after all."""


def work_on(editor: Editor, viewpoint: Viewpoint) -> None:
    """Has `editor.seen` show the records as that branch has them, from here on."""
    editor.overlay = partial(seen_from, viewpoint)


def confine(editor: Editor, memory_id: str, viewpoint: Viewpoint) -> Memory:
    """Makes a stored memory the branch's, unless it is one's already or this is the default."""
    memory = require_memory(editor.tx, memory_id)
    confined = memory
    if not memory.branch and editor.may_change(memory):
        confined = viewpoint.confined(memory)
    return memory if confined == memory else editor.change(memory, confined)


def viewpoint_of(engine: Engine, editor: Editor, memory_id: str) -> Viewpoint:
    """The caller's viewpoint, in the project that has the memory."""
    owner = require_memory(editor.tx, memory_id).project_id
    return Viewpoint(engine, next(each for each in editor.tx.projects() if each.id == owner))


def give_to_branch(editor: Editor, memory_id: str, viewpoint: Viewpoint) -> Memory:
    """Moves a memory to a branch or, for the default one, to the project."""
    memory = require_memory(editor.tx, memory_id)
    if not viewpoint.work:
        if memory.branch:
            land(editor, memory_id, by_a_person=True)
    elif memory.branch != viewpoint.work.branch or BranchProgress.of(memory).state != "open":
        memory = editor.change(memory, viewpoint.confined(memory))
        # What it had replaced holds again on the other branches.
        for relation in editor.tx.relations_of([memory_id]):
            old = require_memory(editor.tx, relation.target_id)
            if is_replacement(relation) and relation.source_id == memory_id and not old.branch:
                transitions.close(editor, relation, f"{memory_id} is a branch's.")
                if transitions.release(editor, old.id):
                    transitions.supersede(editor, memory, old, relation.why)
    return require_memory(editor.tx, memory_id)


def is_in_doubt(memory: Memory) -> bool:
    """Whether it is of a branch that is gone, so that to keep it is to say that it landed."""
    return bool(memory.branch) and (memory.never_held or BranchProgress.of(memory).state != "open")


def land(editor: Editor, memory_id: str, *, by_a_person: bool = False) -> list[Memory]:
    """Makes a branch's memory the project's. Returns what it now replaces for everyone."""
    memory, replaced = require_memory(editor.tx, memory_id), []
    waiting = transitions.waiting_replacements(editor, memory_id)
    named = [*(each.target_id for each in waiting[:1]), memory_id] if waiting else []
    # Outside the recorded change, since after an undo it waits for nothing.
    for relation in waiting:
        editor.delete_relation(relation.id)
    with editor.recording("replaced", *named) as change:
        # So an undo dismisses it. Given back to its branch, it would only land again.
        change.added.append(memory_id)
        new = without_branch(memory) if by_a_person else as_landed(memory, replaces=bool(waiting))
        if isinstance(base := new.metadata.get(SHARED_AS), dict):
            # So that the next sync reads its file again, and compares it with the project's.
            unread = {key: each for key, each in base.items() if key != "file_digest"}
            new = replace(new, metadata={**new.metadata, SHARED_AS: unread})
        editor.change(memory, new)
        for relation in waiting:
            old = require_memory(editor.tx, relation.target_id)
            effect = effect_of(editor.tx, new, old, landed=True)
            for guarded in [each for each in effect.replaced if not editor.may_change(each)]:
                effect.replaced.remove(guarded)
                effect.disputed.append(guarded)
            for each in (*effect.replaced, *([old] if effect.disputed and not old.holds else [])):
                transitions.supersede(editor, new, each, relation.why, automatic=relation.automatic)
            for rival in effect.disputed:
                editor.put_relation(clash(new, rival, relation))
                transitions.dispute(editor, new, rival, automatic=True)
            replaced += effect.replaced
    editor.log(memory.project_id, "landed", memory_id)
    return replaced


def drop(editor: Editor, memory_id: str) -> None:
    """Ends a branch's memory as tried, and dropped."""
    memory = require_memory(editor.tx, memory_id)
    if not memory.branch:
        raise StateError(f"The memory {memory.id} is no branch's. Dismiss it instead.")
    transitions.end(editor, memory, memory.valid_from)
    editor.log(memory.project_id, "dropped", memory_id)


def _is_overdue(progress: BranchProgress) -> bool:
    return progress.state == "dropped" and now().timestamp() - progress.gone_at > WATCHED_DAYS * DAY


def store_progress(
    editor: Editor, found: Mapping[str, tuple[BranchProgress, BranchProgress]]
) -> None:
    """Takes, by a memory's id, its progress as it was read and as it is now."""
    for memory_id, (known, latest) in found.items():
        memory = editor.tx.memories([memory_id]).get(memory_id)
        # Another process may have been here first.
        if not (memory and memory.holds and memory.branch and BranchProgress.of(memory) == known):
            continue
        if latest.state == "landed":
            with editor.as_decided() if memory.protected else nullcontext():
                land(editor, memory_id)
        elif _is_overdue(latest) and editor.may_change(memory):
            drop(editor, memory_id)
        else:
            editor.change(memory, latest.put_on(memory))


def take_report(engine: Engine, report: BranchReport, *, project: str = "") -> None:
    """Stores what a laptop has found out about the project's branches."""
    told = {key: read_progress(each) for key, each in report.items()}
    if not all(is_branch_name(inputs.name(each.branch, "branch")) for each in told.values()):
        raise InvalidInputError("Each memory's branch must be a name that git takes.")

    def work(editor: Editor) -> None:
        memories = editor.tx.branch_memories(engine.finder.choose(editor.tx, project).project.id)
        store_progress(
            editor, {m.id: (BranchProgress.of(m), told[m.id]) for m in memories if m.id in told}
        )

    engine.edit(work)


def store_news(engine: Engine) -> None:
    """Stores what has become of branches. Every write does so first."""
    if engine.folder:
        catch_up(engine, engine.read(watched_memories))


def watched_memories(tx: Transaction) -> list[tuple[Project, list[Memory]]]:
    """Loads each project's memories that are a branch's."""
    if not (memories := tx.branch_memories()):
        return []
    return [(p, [m for m in memories if m.project_id == p.id]) for p in tx.projects()]


def catch_up(engine: Engine, watched: list[tuple[Project, list[Memory]]]) -> None:
    """Asks git what has become of their branches, and only then writes, if there is news."""
    news = {}
    for project, memories in watched if engine.folder else ():
        viewpoint = Viewpoint(engine, project)
        for memory in memories:
            known, latest = BranchProgress.of(memory), viewpoint.progress(memory)
            if latest != known or latest.state == "landed" or _is_overdue(latest):
                news[memory.id] = known, latest
    if news:
        engine.edit(partial(store_progress, found=news), caught_up=True)
