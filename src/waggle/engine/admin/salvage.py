"""Rebuilds a damaged store from the records that can still be read, by the rules of import."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.transfer.bundle import Bundle
from waggle.engine.transfer.importer import import_bundle
from waggle.model.records import Activity, Memory, Message, Origin, Project, Proposal, Relation
from waggle.model.results import Salvaged
from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.model.times import now
from waggle.settings import Settings
from waggle.stores import replace_damaged_store
from waggle.stores.protocol import Database
from waggle.stores.remains import Remains

_OF_A_PROJECT = (Memory, Message, Relation, Proposal, Activity)


def _projects(remains: Remains) -> dict[str, Project]:
    """Lists the projects that records belong to. One whose name is lost is called by its id."""
    ids = {each.project_id for kind in _OF_A_PROJECT for each in remains.records[kind]}
    ids.update(project_id for project_id, _ in remains.tombstones)
    named = {each.id: each for each in remains.records[Project]}
    return named | {each: Project(each, each, now()) for each in sorted(ids - named.keys())}


def _rebuild(engine: Engine, remains: Remains) -> tuple[Counter[str], list[str]]:
    """Imports the remains. Returns the counts, and the ids of logged memories that are lost."""
    projects, activity = _projects(remains), remains.records[Activity]

    def named(kind: type) -> list[Any]:
        return [replace(r, project_id=projects[r.project_id].name) for r in remains.records[kind]]

    def prepare(editor: Editor) -> None:
        for project in projects.values():
            editor.tx.put_project(project)
        # A relation whose removal was undone has kept its tombstone.
        linked = {each.id for each in remains.records[Relation]}
        for (project_id, kind), ids in remains.tombstones.items():
            editor.tx.put_tombstones(project_id, kind, set(ids) - linked)
        held = {each.id for each in remains.records[Memory]}
        for each in activity:
            editor.tx.add_activity(each)
            if each.action == "deleted" and each.subject_id not in held:
                editor.tx.put_tombstones(each.project_id, "memory", [each.subject_id])

    engine.edit(prepare)
    bundle = Bundle(
        projects=[replace(each, id=each.name) for each in projects.values()],
        memories=named(Memory),
        messages=named(Message),
        relations=named(Relation),
        proposals=named(Proposal),
    )
    kept = Counter(import_bundle(engine, bundle).added)
    logged = {each.subject_id for each in activity if each.action in get_args(Origin)}
    missing = logged - {each.id for each in bundle.memories}
    return kept, sorted(missing - engine.read(lambda tx: tx.erased_ids(missing)))


def _rebuild_team(store: Database, remains: Remains) -> None:
    for tenant in remains.records[Tenant]:
        store.admin.put_tenant(tenant)
    for key in remains.records[ApiKey]:
        store.admin.put_key(key)
    store.admin.put_events(remains.records[AuditEvent])


def salvage(settings: Settings) -> Salvaged:
    """Replaces the damaged file, and keeps it beside the new one. Vectors are left to `reindex`."""

    def rebuild(store: Database, tenants: Mapping[str, Remains]) -> tuple[Counter[str], list[str]]:
        kept, lost = Counter[str](), list[str]()
        for tenant, remains in tenants.items():
            of_tenant = replace(settings, default_tenant_id=tenant)
            engine = Engine(of_tenant, folder=None, actor="salvage", store=store)
            counts, ids = _rebuild(engine, remains)
            _rebuild_team(store, remains)
            kept, lost = kept + counts, lost + ids
        return kept, lost

    aside, (kept, lost) = replace_damaged_store(settings, rebuild)
    return Salvaged(str(settings.db_path.resolve()), str(aside), kept, tuple(lost))
