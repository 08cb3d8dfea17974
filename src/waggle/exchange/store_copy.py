"""Copies a whole store between SQLite and Neo4j, as it is: no rule runs and nothing is embedded.

A backup of Neo4j is a SQLite store, so a backup of either kind can be restored to the other.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, get_args

from waggle.exchange import backups
from waggle.model.batches import Progress, batches, silently
from waggle.model.errors import InvalidInputError, StoreError
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import Memory, Message, Project
from waggle.settings import Settings
from waggle.stores import open_neo4j
from waggle.stores.admin import Admin
from waggle.stores.protocol import Database, Transaction, WriteTransaction
from waggle.stores.reads import Erasable
from waggle.stores.sqlite import SqliteStore

T = TypeVar("T")
Write = Callable[[Callable[[WriteTransaction], None]], None]

# Neo4j holds a transaction in its heap until the commit.
_AT_ONCE = 500


def _passages(tx: Transaction, partition: IndexPartition, owners: Sequence[str]) -> list[Passage]:
    places = {owner: place for place, owner in enumerate(owners)}
    return sorted(tx.passages_of(partition, owners), key=lambda each: places[each.owner])


def _put_messages(messages: list[Message], passages: list[Passage], tx: WriteTransaction) -> None:
    tx.put_messages(messages)
    tx.add_passages(IndexPartition(messages[0].project_id, "message"), passages)


def _put_memories(memories: list[Memory], passages: list[Passage], tx: WriteTransaction) -> None:
    for memory in memories:
        tx.put_memory(memory)
    tx.add_passages(IndexPartition(memories[0].project_id, "memory"), passages)


def _put_all(
    write: Write, records: Iterable[T], put: Callable[[WriteTransaction, T], None]
) -> None:
    def work(batch: list[T], tx: WriteTransaction) -> None:
        for record in batch:
            put(tx, record)

    for batch in batches(records, size=_AT_ONCE):
        write(partial(work, batch))


def _copy_project(
    source: Transaction, write: Write, project: Project, progress: Progress
) -> Counter[str]:
    write(lambda tx: tx.put_project(project))
    memories = source.list_memories(project.id)[::-1]
    counts = Counter(projects=1, memories=len(memories))
    total, done = len(memories) + sum(source.count_messages(project.id).values()), 0
    for messages in batches(source.scan_messages(project.id), size=_AT_ONCE):
        passages = _passages(
            source, IndexPartition(project.id, "message"), [m.key for m in messages]
        )
        write(partial(_put_messages, messages, passages))
        counts["messages"] += len(messages)
        progress(f"Copying {project.name}", done := done + len(messages), total)
    for batch in batches(memories, size=_AT_ONCE):
        passages = _passages(source, IndexPartition(project.id, "memory"), [m.id for m in batch])
        write(partial(_put_memories, batch, passages))
        progress(f"Copying {project.name}", done := done + len(batch), total)
    _put_all(write, source.list_relations(project.id)[::-1], lambda tx, x: tx.put_relation(x))
    _put_all(write, source.list_proposals(project.id)[::-1], lambda tx, x: tx.put_proposal(x))
    _put_all(write, source.list_activity(project.id)[::-1], lambda tx, x: tx.add_activity(x))
    erased = [
        (kind, ids)
        for kind in get_args(Erasable)
        for ids in batches(source.tombstones(project.id, kind), size=_AT_ONCE)
    ]
    for each in erased:
        _put_all(write, [each], lambda tx, x: tx.put_tombstones(project.id, *x))
    return counts


def _copy_team(source: Admin, target: Admin, tenant_id: str) -> int:
    if tenant := source.tenant(tenant_id):
        target.put_tenant(tenant)
    for events in batches(reversed(source.events(tenant_id)), size=_AT_ONCE):
        target.put_events(events)
    keys = source.keys(tenant_id)
    for key in keys:
        target.put_key(key)
    return len(keys)


def _copy(source: Database, target: Database, progress: Progress) -> dict[str, int]:
    """Copies each tenant as it stood at one moment: its writers wait meanwhile."""
    tenants, begun = source.admin.tenant_ids(), set()
    counts = Counter(tenants=len(tenants), projects=0, memories=0, messages=0, keys=0)

    def copy_tenant(tenant: str, tx: Transaction) -> None:
        if tenant in begun:
            raise StoreError("The connection to the store broke during the copy. Run it again.")
        begun.add(tenant)
        for project in tx.projects():
            counts.update(_copy_project(tx, partial(target.write, tenant), project, progress))

    for tenant in tenants:
        source.write(tenant, partial(copy_tenant, tenant))
    # Keys come last, so that no client of a running server sees half a store.
    for tenant in tenants:
        counts["keys"] += _copy_team(source.admin, target.admin, tenant)
    return dict(counts)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="waggle-") as folder:
        yield Path(folder, "copy.db")


@contextmanager
def _taken_from_neo4j(
    settings: Settings, progress: Progress
) -> Iterator[tuple[Path, dict[str, int]]]:
    with _scratch() as path:
        with closing(open_neo4j(settings)) as source, closing(SqliteStore(path)) as target:
            # Opens the file, which an empty source would never do.
            target.admin.tenant_ids()
            counts = _copy(source, target, progress)
        yield path, counts


def back_up_neo4j(settings: Settings, output: Path, progress: Progress = silently) -> None:
    backups.refuse_to_replace(output)
    with _taken_from_neo4j(settings, progress) as (path, _):
        backups.back_up(path, output)


def restore_neo4j(
    settings: Settings, backup: Path, progress: Progress = silently
) -> tuple[dict[str, int], Path | None]:
    """Makes Neo4j equal to the file. Returns what was copied, and a backup of what it replaced."""
    backups.check(backup)
    earlier = None
    with _scratch() as path, closing(open_neo4j(settings)) as target:
        backups.back_up(backup, path)
        if target.admin.tenant_ids():
            earlier = backups.dated_beside(settings.db_path, "neo4j-before-restore")
            back_up_neo4j(settings, earlier, progress)
        try:
            target.clear()
            with closing(SqliteStore(path)) as source:
                return _copy(source, target, progress), earlier
        except StoreError as error:
            kept = f" What it held before is in {earlier}." if earlier else ""
            raise StoreError(
                f"{error.cause} Neo4j may hold only a part of {backup}: finish with "
                f"`waggle-mcp restore {backup}` and WAGGLE_BACKEND=neo4j.{kept}"
            ) from error


def _is_empty(store: Database) -> bool:
    with closing(store):
        return not store.admin.tenant_ids()


def move(
    settings: Settings, to: str, *, replace: bool = False, progress: Progress = silently
) -> tuple[dict[str, int], Path | None]:
    """Makes one store equal to the other, which stays as it is. Returns as `restore_neo4j` does."""
    file = settings.db_path
    empty = {
        "sqlite": not file.exists() or _is_empty(SqliteStore(file)),
        "neo4j": _is_empty(open_neo4j(settings)),
    }
    names = {"sqlite": str(file), "neo4j": "Neo4j"}
    origin = "sqlite" if to == "neo4j" else "neo4j"
    if empty[origin]:
        raise InvalidInputError(f"{names[origin]} holds nothing to move. Check the settings.")
    if not empty[to] and not replace:
        raise InvalidInputError(
            f"{names[to]} already holds memory or tenants. Give --replace to back that up and "
            "replace it, or add single projects with `export` and `import`."
        )
    if to == "neo4j":
        return restore_neo4j(settings, file, progress)
    with _taken_from_neo4j(settings, progress) as (path, counts):
        return counts, backups.restore(path, file)
