"""Takes records out of a store, in one consistent reading."""

from dataclasses import dataclass, replace
from datetime import datetime

from waggle.engine.branches.overlay import seen_from
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core.engine import Engine, chosen_projects
from waggle.engine.transfer.bundle import Bundle
from waggle.engine.transfer.personal_replies import without_personal_repeats
from waggle.model.errors import NotFoundError
from waggle.model.records import PERSONAL, Memory, Project
from waggle.stores.protocol import Transaction

OTHER_PROJECTS = "Name a project, or for all of them run `waggle-mcp export --scope all`."


@dataclass(frozen=True, slots=True)
class Selection:
    project: str | None = ""
    """A name or a path. Empty for the default project, and `None` for every project."""
    session_id: str = ""
    agent_id: str = ""
    since: datetime | None = None
    messages: bool = True
    """Without messages, the quotes from them stay behind too."""
    with_personal: bool = False
    """Whether "every project" takes personal memory along."""

    def takes(self, session_id: str, agent_id: str, changed_at: datetime) -> bool:
        return (
            self.session_id in ("", session_id)
            and self.agent_id in ("", agent_id)
            and (self.since is None or changed_at >= self.since)
        )


def _changed_at(memory: Memory) -> datetime:
    return max(memory.created_at, memory.valid_to or memory.created_at)


def _of_project(tx: Transaction, project: Project, selection: Selection) -> Bundle:
    name, quoted = project.name, selection.messages
    memories = [
        replace(each, project_id=name, evidence=each.evidence if quoted else ())
        for each in reversed(tx.list_memories(project.id))
        if selection.takes(each.session_id, each.agent_id, _changed_at(each))
    ]
    ids = {each.id for each in memories}
    return Bundle(
        memories=memories,
        messages=[
            # What serves the handoff stays behind, whatever the format.
            replace(each, project_id=name, own=False, edited=(), handoff="", person="")
            for each in (tx.scan_messages(project.id) if quoted else ())
            if selection.takes(each.session_id, each.agent_id, each.timestamp)
        ],
        relations=[
            replace(each, project_id=name)
            for each in reversed(tx.list_relations(project.id))
            if each.source_id in ids and each.target_id in ids
        ],
        proposals=[
            replace(each, project_id=name, evidence=each.evidence if quoted else ())
            for each in reversed(tx.list_proposals(project.id))
            if each.memory_id in ids
        ],
    )


def export_bundle(engine: Engine, selection: Selection) -> Bundle:
    """The selected records, with their history. A relation comes along if both its ends do."""

    def work(tx: Transaction) -> Bundle:
        try:
            projects = chosen_projects(engine, tx, selection.project)
        except NotFoundError as error:
            if selection.project == PERSONAL:
                raise NotFoundError("There is no personal memory to export.") from None
            raise NotFoundError(f"There is nothing to export. {OTHER_PROJECTS} {error}") from None
        if selection.project is None and not selection.with_personal:
            projects = [each for each in projects if each.id != PERSONAL]

        def as_landed(project: Project) -> Transaction:
            return seen_from(Viewpoint(engine, project), tx, landed_only=True)

        parts = [_of_project(as_landed(project), project, selection) for project in projects]
        if all(each.id != PERSONAL for each in projects):
            personal = tx.list_memories(PERSONAL)
            parts = [without_personal_repeats(each, personal) for each in parts]
        return Bundle(
            projects=[replace(each, id=each.name) for each in projects],
            memories=[each for part in parts for each in part.memories],
            messages=[each for part in parts for each in part.messages],
            relations=[each for part in parts for each in part.relations],
            proposals=[each for part in parts for each in part.proposals],
        )

    return engine.read(work)
