"""Gives a project's memory to another name or folder, in one transaction."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.core.project_keys import seen_in
from waggle.engine.core.project_rule import own_folder, own_project, project_of, shares_path, values
from waggle.engine.core.projects import (
    LONGEST_PATH,
    ProjectFinder,
    free_name,
    is_path,
    known_names,
    named,
)
from waggle.engine.transfer.comparison import Comparison, compare, settle
from waggle.engine.transfer.forks import HeirIndex
from waggle.engine.transfer.import_plan import derived_id
from waggle.model.batches import batches
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.passages import IndexPartition
from waggle.model.records import PERSONAL, Evidence, Message, Project
from waggle.repo.identity import REMOTE, Folder, Identity, folder_at, is_not_a_project, last_part
from waggle.stores.protocol import Transaction, WriteTransaction
from waggle.text.quoting import brief_name


@dataclass(frozen=True, slots=True)
class Moved:
    old_name: str
    project: Project
    counts: Mapping[str, int]
    """By kind: `memory`, `relation` and `message`."""
    merged: bool
    left_folder: str
    """The old folder, if it is still there and now starts afresh."""
    dry_run: bool
    compared: Comparison
    """What the two projects of a merge agree and clash on."""


def _folder(finder: ProjectFinder, known: Sequence[Project], given: str) -> Identity | None:
    """Reads `given` as a folder. A bare word is one only if no project or repository has it."""
    folder = finder.identity_for(given)
    if not isinstance(folder, Folder) or is_path(given):
        return folder
    found = project_of(known, folder)
    return None if folder.top != folder.path or (found and found.folder is not folder) else folder


def _source(finder: ProjectFinder, known: Sequence[Project], given: str) -> Project:
    if project := named(known, given):
        return project
    folder = _folder(finder, known, given)
    if folder is None and finder.folder and is_path(given):
        # A folder that is gone stands only for itself, not for what enclosed it.
        gone = folder_at(finder.folder.path / os.path.expanduser(given))  # noqa: PTH111
        found = own_project(known, gone) if gone.top == gone.path else None
    else:
        found = project_of(known, folder) if folder else None
    if found:
        return found.project
    if stored := [each for each in known if folder and shares_path(each, folder)]:
        return stored[-1]
    raise NotFoundError(f"There is no project {brief_name(given)}. {known_names(known)}")


def _are_related(one: Project, other: Project) -> bool:
    names = [set(map(last_part, values(each, REMOTE))) for each in (one, other)]
    return bool(set(one.keys) & set(other.keys) or names[0] & names[1])


def _joined(target: Project, source: Project) -> Project:
    """Gives the target the source's keys, so other clones find it, unless they are unrelated."""
    if target.keys and not _are_related(source, target):
        return target
    keys = tuple(dict.fromkeys((*source.keys, *target.keys)))
    return replace(target, keys=keys, root=target.root or source.root)


def _target(
    tx: Transaction, finder: ProjectFinder, known: Sequence[Project], source: Project, given: str
) -> Project:
    """The project as it will be stored. Unless it exists already, it keeps the source's id."""
    others = [each for each in known if each.id != source.id]
    if project := named(others, given):
        return _joined(project, source)
    if folder := None if named([source], given) else _folder(finder, known, given):
        if isinstance(folder, Folder) and is_not_a_project(folder.path):
            raise InvalidInputError(f"{folder.path} is no project. Give a name or another folder.")
        found = own_project(others, folder)
        if found and not _outranks(source, found.project, folder):
            return _joined(seen_in(found.project, folder, others, for_good=True), source)
        blank = replace(source, name=free_name(others, folder.names), keys=(), root="")
        return _joined(seen_in(blank, folder, others, for_good=True), source)
    if is_path(given) or not given:
        raise InvalidInputError(f"{brief_name(given)} is not a folder. Give a folder or a name.")
    wanted = ProjectFinder(None, "").choose(tx, given).project
    if wanted.id == source.id:
        is_spelling = given.casefold() == source.name.casefold()
        return replace(source, name=given if is_spelling else source.name)
    if wanted in others:
        return _joined(wanted, source)
    return replace(source, name=wanted.name, keys=(*source.keys, *wanted.keys))


def _outranks(source: Project, other: Project, folder: Identity) -> bool:
    found = own_project([other, source], folder)
    return found is not None and found.project.id == source.id


def _rename_messages(editor: Editor, project_id: str, messages: Sequence[Message]) -> None:
    """Gives new ids to messages whose ids the other project has for other words."""
    tx, partition = editor.tx, IndexPartition(project_id, "message")
    new = {m.key: replace(m, id=derived_id("moved", project_id, m.key)) for m in messages}

    def requoted(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
        return tuple(
            replace(each, message_id=new[each.message_key].id) if each.message_key in new else each
            for each in evidence
        )

    tx.put_messages(list(new.values()))
    passages = tx.passages_of(partition, new)
    tx.replace_passages(partition, [each._replace(owner=new[each.owner].key) for each in passages])
    for memory in tx.memories_citing(project_id, new):
        tx.put_memory(replace(memory, evidence=requoted(memory.evidence)))
    for proposal in tx.list_proposals(project_id) if new else ():
        tx.put_proposal(replace(proposal, evidence=requoted(proposal.evidence)))


def _move_passages(
    tx: WriteTransaction, partition: IndexPartition, to: str, owners: Sequence[str]
) -> None:
    """Moves passages with their vectors, so that nothing is embedded again."""
    for part in batches(owners):
        passages = tx.passages_of(partition, part)
        tx.add_passages(partition._replace(project_id=to), passages)
        tx.drop_passages(partition, [each.address for each in passages])


def _merge(editor: Editor, source: str, target: str) -> None:
    tx, partition = editor.tx, IndexPartition(source, "message")
    for keys in batches([each.key for each in tx.scan_messages(source)]):
        if not (theirs := tx.messages(target, keys)):
            continue
        ours = tx.messages(source, theirs).values()
        _rename_messages(editor, source, [m for m in ours if m.text != theirs[m.key].text])
        tx.drop_passages(partition, [each.address for each in tx.passages_of(partition, theirs)])
        tx.erase_messages(source, theirs)
    _move_passages(tx, partition, target, [each.key for each in tx.scan_messages(source)])
    memories = tx.list_memories(source)[::-1]
    _move_passages(tx, IndexPartition(source, "memory"), target, [each.id for each in memories])
    tx.merge_projects(source, target)
    ended = {quote.message_key for each in memories if not each.holds for quote in each.evidence}
    for keys in batches(sorted(ended)):
        editor.mark_messages(target, keys)


def _compared(tx: Transaction, source: str, target: str) -> Comparison:
    """Compares each project's memories with the other's, as an import would."""
    memories = {m.id: m for each in (source, target) for m in tx.list_memories(each)}
    relations = [*tx.list_relations(source), *tx.list_relations(target)]
    return compare(HeirIndex(memories, relations), lambda a, b: a.project_id != b.project_id)


def move_project(engine: Engine, old: str, new: str, *, dry_run: bool = False) -> Moved:
    """Moves `old` to `new`, each a name or folder. If `new` has a project, they merge."""
    old = inputs.checked_text(old, "OLD", LONGEST_PATH, required=True).strip()
    new = inputs.checked_text(new, "NEW", LONGEST_PATH).strip()

    def plan(tx: Transaction) -> tuple[Project, Moved]:
        known = tx.projects()
        source = _source(engine.finder, known, old)
        target = _target(tx, engine.finder, known, source, new)
        if PERSONAL in (source.id, target.id, target.name.casefold()):
            raise InvalidInputError(
                "Personal memory moves one memory at a time: `waggle-mcp correct ID` with "
                "--personal or --no-personal."
            )
        counts = {
            "memory": sum(tx.count_memories(source.id).values()),
            "relation": sum(tx.count_relations(source.id).values()),
            "message": sum(tx.count_messages(source.id).values()),
        }
        was = own_folder(source) if engine.finder.folder else None
        left = was and not (is_not_a_project(was.path) or project_of([target], was))
        merged = target.id != source.id
        compared = _compared(tx, source.id, target.id) if merged else Comparison()
        return source, Moved(
            source.name, target, counts, merged, source.root if left else "", dry_run, compared
        )

    def work(editor: Editor) -> Moved:
        source, moved = plan(editor.tx)
        if moved.merged:
            _merge(editor, source.id, moved.project.id)
        editor.tx.put_project(moved.project)
        if moved.merged:
            settle(editor, moved.compared)
        return moved

    return engine.read(plan)[1] if dry_run else engine.edit(work)
