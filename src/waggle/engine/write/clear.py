"""Erases a message, a session, a project or everything, as `forget` erases one memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from waggle.engine.core import inputs
from waggle.engine.core.batches import batches
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine, chosen_projects
from waggle.engine.write.forget import erase
from waggle.model import limits
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.passages import Shelf
from waggle.model.records import Evidence, Memory, Project, message_key
from waggle.stores.protocol import Transaction


def _has_session(tx: Transaction, project: Project, session_id: str) -> bool:
    return session_id in tx.count_messages(project.id) or any(
        each.session_id == session_id for each in tx.list_memories(project.id)
    )


def _erase_messages(tx: Transaction, project_id: str, keys: Sequence[str]) -> None:
    shelf = Shelf(project_id, "message")
    for part in batches(keys):
        tx.erase_messages(project_id, part)
        tx.drop_passages(shelf, [each.address for each in tx.passages_of(shelf, part)])


def _erase_what_came_of(
    editor: Editor,
    project_id: str,
    is_gone: Callable[[Evidence], bool],
    began_there: Callable[[Memory], bool],
) -> Counter[str]:
    """A memory that a person also said elsewhere stays, with that evidence."""
    tx, doomed = editor.tx, []
    relations = tx.list_relations(project_id)
    for memory in tx.list_memories(project_id):
        kept = tuple(each for each in memory.evidence if not is_gone(each))
        again = next((each for each in kept if each.role == "user"), None)
        if began_there(memory) and not again:
            doomed.append(memory.id)
        elif kept != memory.evidence:
            home = again.session_id if again and began_there(memory) else memory.session_id
            editor.change(memory, replace(memory, evidence=kept, session_id=home))
    for proposal in tx.list_proposals(project_id):
        if any(map(is_gone, proposal.evidence)):
            tx.delete_proposal(proposal.id)
    for memory_id in doomed:
        # Erasing one memory takes the guess that it reworded along.
        for memory in tx.memories([memory_id]).values():
            erase(editor, memory)
    gone = set(doomed)
    unlinked = sum(each.source_id in gone or each.target_id in gone for each in relations)
    return Counter(memory=len(doomed), relation=unlinked)


def _erase_session(editor: Editor, project_id: str, session_id: str) -> Counter[str]:
    keys = [m.key for m in editor.tx.scan_messages(project_id) if m.session_id == session_id]
    _erase_messages(editor.tx, project_id, keys)

    def is_its(record: Evidence | Memory) -> bool:
        return record.session_id == session_id

    return _erase_what_came_of(editor, project_id, is_its, is_its) + Counter(message=len(keys))


def _erase_project(editor: Editor, project_id: str) -> Counter[str]:
    tx = editor.tx
    _erase_messages(tx, project_id, keys := [each.key for each in tx.scan_messages(project_id)])
    for relation in (relations := tx.list_relations(project_id)):
        tx.delete_relation(relation.id)
    for proposal in tx.list_proposals(project_id):
        tx.delete_proposal(proposal.id)
    for memory in (memories := tx.list_memories(project_id)):
        erase(editor, memory, with_project=True)
    return Counter(memory=len(memories), relation=len(relations), message=len(keys))


def cleared_ids(tx: Transaction, project_id: str) -> set[str]:
    """Memories that went with their whole project. That starts afresh here, and for nobody else."""
    deletions = [each for each in tx.list_activity(project_id) if each.action == "deleted"]
    latest = {each.subject_id: each for each in reversed(deletions)}
    return {each.subject_id for each in latest.values() if each.other_id == project_id}


def clear(engine: Engine, project: str | None, session_id: str = "") -> Counter[str]:
    """Erases a project or one session of it, or every project for `None`. Returns the counts."""
    session_id = inputs.name(session_id, "session_id")

    def work(editor: Editor) -> Counter[str]:
        projects = chosen_projects(engine, editor.tx, project)
        if not session_id:
            return sum((_erase_project(editor, each.id) for each in projects), Counter[str]())
        if not any(_has_session(editor.tx, each, session_id) for each in projects):
            raise NotFoundError("This project has no such session. List the scopes to find it.")
        return sum((_erase_session(editor, p.id, session_id) for p in projects), Counter[str]())

    return engine.edit(work)


def _holding_message(engine: Engine, tx: Transaction, name: str) -> tuple[str, str] | None:
    """Its project's id and its key. Either part of `SESSION/ID` may hold a slash itself."""
    keys = [message_key(name[:at], name[at + 1 :]) for at, each in enumerate(name) if each == "/"]
    found = [(p.id, key) for p in tx.projects() for key in tx.messages(p.id, keys)]
    if len(found) > 1:
        here = engine.finder.choose(tx, "").project.id
        if len(found := [each for each in found if each[0] == here]) != 1:
            raise InvalidInputError("Several projects have that message. Ask from its project.")
    return next(iter(found), None)


def forget_message(engine: Engine, name: str) -> Counter[str] | None:
    """Erases the message that results show as `SESSION/ID`, and the memories captured from it."""
    name = inputs.checked_text(name, "node_id", 2 * limits.NAME_CHARS + 1).strip()

    def work(editor: Editor) -> Counter[str] | None:
        if (found := _holding_message(engine, editor.tx, name)) is None:
            return None
        project_id, key = found
        _erase_messages(editor.tx, project_id, [key])

        def is_gone(evidence: Evidence) -> bool:
            return evidence.message_key == key

        def began_there(memory: Memory) -> bool:
            return memory.origin in ("captured", "distilled") and any(
                map(is_gone, memory.evidence[:1])
            )

        return _erase_what_came_of(editor, project_id, is_gone, began_there) + Counter(message=1)

    return engine.edit(work)
