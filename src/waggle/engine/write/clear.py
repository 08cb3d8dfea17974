"""Erases a session, a project or everything, as `forget` erases one memory."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine, chosen_projects
from waggle.engine.write.eraser import Eraser, erase_record
from waggle.engine.write.forget import run_erasure
from waggle.engine.write.leftovers import copies
from waggle.engine.write.message_erasure import erase_messages
from waggle.engine.write.waiting_turns import with_waiting_turns, without_turns_of
from waggle.engine.write.written_sections import with_written_sections
from waggle.model.errors import NotFoundError
from waggle.model.records import Project
from waggle.model.results import Erasure
from waggle.stores.protocol import Transaction


def cleared_ids(tx: Transaction, project_id: str) -> set[str]:
    """Memories that went with their whole project. That starts afresh here, and for nobody else."""
    deletions = [each for each in tx.list_activity(project_id) if each.action == "deleted"]
    latest = {each.subject_id: each for each in reversed(deletions)}
    return {each.subject_id for each in latest.values() if each.other_id == project_id}


def _everything(tx: Transaction, projects: Sequence[Project]) -> Erasure:
    memories = tuple(each for p in projects for each in tx.list_memories(p.id))
    # Its team files stay as they are, and the next sync reads them again.
    files = {
        replace(each, kind="team_folder", id="") if each.kind == "team_file" else each: None
        for each in copies(memories)
    }
    return Erasure(
        memories=memories,
        relations=tuple(each for p in projects for each in tx.list_relations(p.id)),
        proposals=tuple(each for p in projects for each in tx.list_proposals(p.id)),
        messages=sum(sum(tx.count_messages(each.id).values()) for each in projects),
        left=tuple(files),
    )


def _erase_projects(editor: Editor, projects: Sequence[Project]) -> Erasure:
    tx, erasure = editor.tx, _everything(editor.tx, projects)
    for relation in erasure.relations:
        tx.delete_relation(relation.id)
    for proposal in erasure.proposals:
        tx.delete_proposal(proposal.id)
    for memory in erasure.memories:
        erase_record(editor, memory, with_project=True)
    for project in projects:
        erase_messages(editor, project.id, [each.key for each in tx.scan_messages(project.id)])
    return erasure


def _clear_stored(engine: Engine, project: str | None, session_id: str, dry_run: bool) -> Erasure:
    def session(editor: Editor) -> list[Eraser]:
        erasers = [Eraser(editor, each.id) for each in chosen_projects(engine, editor.tx, project)]
        if not (erasers := [each for each in erasers if each.session(session_id)]):
            raise NotFoundError("This project has no such session. List the scopes to find it.")
        return erasers

    if session_id:
        return run_erasure(engine, session, dry_run=dry_run)[0]
    engine.require_review("Erasing")
    if dry_run:
        found = engine.read(lambda tx: _everything(tx, chosen_projects(engine, tx, project)))
        return replace(found, dry_run=True)
    return engine.edit(lambda e: _erase_projects(e, chosen_projects(engine, e.tx, project)))


def clear(
    engine: Engine, project: str | None, session_id: str | None = None, *, dry_run: bool = False
) -> Erasure:
    """Erases a project or one session of it, or every project for `None`, for good."""
    session = "" if session_id is None else inputs.name(session_id, "session_id", required=True)
    name = None if project is None else engine.choose(project).project.name
    rewrite = without_turns_of(name, session)
    try:
        erasure = _clear_stored(engine, project, session, dry_run)
    except NotFoundError:
        # All that there is of it may still wait to be stored.
        if (waiting := with_waiting_turns(engine, Erasure(dry_run=dry_run), rewrite)).waiting_turns:
            return waiting
        raise
    return with_waiting_turns(engine, with_written_sections(engine, erasure), rewrite)
