"""Rebuilds a damaged store from the records that can still be read, by the rules of import."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.transfer.bundle import Bundle
from waggle.engine.transfer.receive import receive
from waggle.model.errors import InvalidInputError, StoreBusyError, StoreError
from waggle.model.records import Activity, Memory, Message, Origin, Project, Proposal, Relation
from waggle.model.results import Salvaged
from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.model.times import now
from waggle.settings import Settings
from waggle.stores.protocol import Database
from waggle.stores.sqlite import SqliteStore
from waggle.stores.sqlite.salvage import Remains, damage, readable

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
    kept = Counter(receive(engine, bundle).added)
    logged = {each.subject_id for each in activity if each.action in get_args(Origin)}
    missing = logged - {each.id for each in bundle.memories}
    return kept, sorted(missing - engine.read(lambda tx: tx.erased_ids(missing)))


def _rebuild_team(store: Database, remains: Remains) -> None:
    for tenant in remains.records[Tenant]:
        store.admin.put_tenant(tenant)
    for key in remains.records[ApiKey]:
        store.admin.put_key(key)
    store.admin.put_events(remains.records[AuditEvent])


def _contents(files: Sequence[Path]) -> list[bytes]:
    return [each.read_bytes() if each.exists() else b"" for each in files]


def _replace(settings: Settings, path: Path, draft: Path) -> Salvaged:
    files = [path, Path(f"{path}-wal")]
    before = _contents(files)
    tenants = readable(path, *before)
    if not any(remains.records[Project] or remains.records[Memory] for remains in tenants.values()):
        raise StoreError(
            f"Nothing in {path} can be read as Waggle's, and it was left untouched. "
            "Restore a backup, or move it away to start anew."
        )
    kept, lost = Counter[str](), list[str]()
    with closing(SqliteStore(draft)) as store:
        for tenant, remains in tenants.items():
            of_tenant = replace(settings, default_tenant_id=tenant)
            engine = Engine(of_tenant, folder=None, actor="salvage", store=store)
            counts, ids = _rebuild(engine, remains)
            _rebuild_team(store, remains)
            kept, lost = kept + counts, lost + ids
    if _contents(files) != before:
        raise StoreBusyError(
            f"Another process wrote to {path} meanwhile, and nothing was changed. "
            "Close the clients that use it, and try again."
        )
    aside = path.with_name(f"{path.stem}.damaged-{now():%Y%m%d-%H%M%S-%f}{path.suffix}")
    # The store's name is never free, or a running server would start an empty store there.
    aside.touch(mode=0o600)
    aside.write_bytes(before[0])
    if before[1]:
        files[1].replace(f"{aside}-wal")
    for ending in ("-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    draft.replace(path)
    return Salvaged(str(path), str(aside), kept, tuple(lost))


def salvage(settings: Settings) -> Salvaged:
    """Replaces the damaged file, and keeps it beside the new one. Vectors are left to `reindex`."""
    if settings.backend != "sqlite":
        raise InvalidInputError("Only a SQLite store can be salvaged. Restore a backup of Neo4j.")
    path = settings.db_path.resolve()
    try:
        if not path.is_file() or not damage(path):
            raise InvalidInputError(f"There is no damaged store at {path}. Nothing was changed.")
        with TemporaryDirectory(prefix=".salvage-", dir=path.parent) as folder:
            return _replace(settings, path, Path(folder, path.name))
    except OSError as error:
        raise StoreError(
            f"{path} could not be replaced: {error.strerror}. Close the clients that use it, and "
            "check that its folder is writable and has room for two more copies."
        ) from error
