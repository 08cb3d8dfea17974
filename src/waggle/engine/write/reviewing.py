"""A person keeps, dismisses or pins memories. Each call changes all that it names, or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import described
from waggle.engine.write import branch_work, proposals, standing, transitions
from waggle.engine.write.confirm import confirm, rest_on_what_holds
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Action, Memory, Proposal, Verdict
from waggle.model.results import Reviewed

Changed = list[Memory]


def _each(
    engine: Engine,
    given: Sequence[str],
    action: Action,
    change: Callable[[Editor, Memory, Sequence[str]], Changed],
) -> Reviewed:
    named = inputs.names(
        [given] if isinstance(given, str) else given, "ids", limits.REVIEWED_AT_ONCE
    )
    if not named:
        raise InvalidInputError("Give the id of at least one memory.")

    def work(editor: Editor) -> Reviewed:
        tx, changed = editor.tx, []
        ids = tuple(dict.fromkeys(whole_id(tx, each) for each in named))
        for memory_id in ids:
            with editor.recording(action, memory_id):
                changed += [m.id for m in change(editor, require_memory(tx, memory_id), ids)]
        branch_work.work_on(editor, branch_work.viewpoint_of(engine, editor, ids[0]))
        seen = editor.seen
        others = [described(seen, each) for each in dict.fromkeys(changed) if each not in ids]
        return Reviewed(
            memories=tuple(described(seen, each) for each in ids),
            superseded=tuple(each for each in others if not each.holds),
            holding_again=tuple(each for each in others if each.holds),
        )

    return engine.edit(work)


def _keep(editor: Editor, memory: Memory, together: Sequence[str]) -> Changed:
    replaced = standing.bring_back(editor, memory) if memory.status == "dismissed" else []
    if memory.status != "dismissed" and branch_work.is_in_doubt(memory):
        transitions.release(editor, memory.id)
        transitions.require_holding(editor, require_memory(editor.tx, memory.id))
        replaced = branch_work.land(editor, memory.id, by_a_person=True)
    transitions.require_holding(editor, require_memory(editor.tx, memory.id))
    outdated = [m for m in standing.challenged_by(editor, memory.id) if m.id not in together]
    memory = standing.vouch_for(editor, memory.id)
    rest_on_what_holds(editor, memory)
    for old in outdated:
        transitions.supersede(editor, memory, old, f"Kept by {editor.actor}.")
    for relation in editor.tx.relations_of([memory.id]):
        if relation.is_open_challenge and relation.source_id not in together:
            standing.reject_challenge(editor, relation, f"{editor.actor} said that it holds.")
    editor.log(memory.project_id, "kept", memory.id)
    return [*replaced, *outdated]


def keep(engine: Engine, memory_ids: Sequence[str]) -> Reviewed:
    """Says that memories hold. Each becomes established, and comes back if it was dismissed.

    It replaces what it challenges, unless that is kept in the same call.
    """
    return _each(engine, memory_ids, "kept", _keep)


def dismiss(engine: Engine, memory_ids: Sequence[str]) -> Reviewed:
    """Takes memories out of recall without erasing them. What they replaced holds again."""

    def change(editor: Editor, memory: Memory, _: Sequence[str]) -> Changed:
        if memory.status == "dismissed":
            return []
        transitions.require_holding(editor, memory)
        waiting = transitions.waiting_replacements(editor, memory.id)
        spared = editor.tx.memories([each.target_id for each in waiting]).values()
        return [*standing.dismiss(editor, memory), *(each for each in spared if each.holds)]

    return _each(engine, memory_ids, "dismissed", change)


def bring_back(engine: Engine, memory_ids: Sequence[str]) -> Reviewed:
    """Ends dismissals. Unlike `keep`, it leaves each memory the standing that it had."""

    def change(editor: Editor, memory: Memory, _: Sequence[str]) -> Changed:
        return standing.bring_back(editor, memory) if memory.status == "dismissed" else []

    return _each(engine, memory_ids, "restored", change)


def pin(engine: Engine, memory_ids: Sequence[str], *, pinned: bool = True) -> Reviewed:
    """Keeps memories, and puts them first in the brief. With `pinned` false, takes the pin off."""

    def change(editor: Editor, memory: Memory, together: Sequence[str]) -> Changed:
        changed = _keep(editor, memory, together) if pinned else []
        memory = require_memory(editor.tx, memory.id)
        if memory.pinned != pinned:
            editor.change(memory, replace(memory, pinned=pinned))
            editor.log(memory.project_id, "pinned" if pinned else "unpinned", memory.id)
        return changed

    return _each(engine, memory_ids, "pinned" if pinned else "unpinned", change)


def drop(engine: Engine, memory_ids: Sequence[str]) -> Reviewed:
    """Says that branches' memories did not land. Search finds them as tried, and dropped."""

    def change(editor: Editor, memory: Memory, _: Sequence[str]) -> Changed:
        transitions.require_holding(editor, memory)
        branch_work.drop(editor, memory.id)
        return []

    return _each(engine, memory_ids, "dismissed", change)


def give_verdict(engine: Engine, verdict: Verdict, ids: Sequence[str]) -> Reviewed | Proposal:
    """Applies a verdict to memories, or for `approve` and `reject` to one proposal."""
    if verdict in ("approve", "reject"):
        return proposals.review(engine, "".join(ids[:1]), approve=verdict == "approve", apply=True)
    if verdict == "confirm":
        return Reviewed(tuple(confirm(engine, each) for each in inputs.names(ids, "ids")))
    if verdict in ("pin", "unpin"):
        return pin(engine, ids, pinned=verdict == "pin")
    return {"keep": keep, "dismiss": dismiss, "drop": drop}[verdict](engine, ids)
