"""Shares a project's memories through its repository."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from waggle.engine import (
    BranchFiles,
    Engine,
    SyncState,
    TeamRecord,
    Viewpoint,
    choose_shared,
    describe,
    incoming,
    require_checkout,
    save_root,
    store_news,
)
from waggle.exchange.team_contents import Contents, read_contents
from waggle.exchange.team_files import GUIDE, file_digest, file_text
from waggle.exchange.team_idle import Idle, stamps
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory
from waggle.model.results import Erasure
from waggle.repo.checkout import TEAM_FOLDER, Checkout
from waggle.repo.git import git
from waggle.repo.sparse_checkout import not_checked_out
from waggle.repo.team_folder import GUIDE_NAME, Unmerged, memory_files, unmerged_files

_NOTICES = 10
_READABLE_BY_ALL = 0o644
_FILES_WAITED_FOR = 100


@dataclass
class Sync:
    """What one `sync` found and did."""

    folder: Path
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    merged: Sequence[str] = ()
    """Memories that said what another says or said, and went its way."""
    conflicts: Sequence[str] = ()
    """The conflicts that it opened."""
    outgoing: Sequence[TeamRecord] = ()
    first_shared: Sequence[str] = ()
    """Those of `outgoing` that have no file yet and hold."""
    to_leave_out: list[str] = field(default_factory=list)
    """Whoever is asked to agree may add ids of `first_shared`."""
    left_out: Sequence[str] = ()
    """All that hold and are kept out of the folder."""
    to_erase: Sequence[Memory] = ()
    """What teammates deleted, and this store still has."""
    erasure: Erasure = field(default_factory=Erasure)
    """What goes with those, and what holds again."""
    described: Mapping[str, Memory] = field(default_factory=dict)
    """The memories that came in or go out, as they stand now."""
    applied: bool = False
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    idle: Idle | None = None
    """Given to the next sync, it lets that return at once if nothing has changed."""


def _write(path: Path, data: bytes, *, durable: bool = True) -> None:
    from waggle.exchange.files import replacing  # It is slow to import, and seldom needed.

    with replacing(path, durable=durable) as draft:
        draft.write_bytes(data)
        draft.chmod(_READABLE_BY_ALL)


def git_notices(checkout: Checkout) -> list[str]:
    if not checkout.has_git:
        return [f"{checkout.top} is not a git repository, so the files stay on this machine."]
    if git(checkout.top, "check-ignore", f"{TEAM_FOLDER}/{GUIDE_NAME}"):
        return [f"Git ignores {TEAM_FOLDER}. Change .gitignore, or teammates will not get it."]
    return []


def checked_files(checkout: Checkout) -> list[os.DirEntry[str]]:
    """Lists the folder's files, and refuses a checkout that leaves the folder out."""
    files = memory_files(checkout)
    if not files and not_checked_out(checkout, [TEAM_FOLDER]):
        raise InvalidInputError(
            f"This sparse checkout leaves out {TEAM_FOLDER}. "
            f"Run `git sparse-checkout add {TEAM_FOLDER}` first."
        )
    return files


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    if not folder.exists():
        _write(folder / GUIDE_NAME, GUIDE.encode())
    for name, text in files.items():
        _write(folder / name, text.encode(), durable=len(files) <= _FILES_WAITED_FOR)


class Syncing:
    """The steps of a sync. It has read the folder and the store once it is made."""

    def __init__(
        self,
        engine: Engine,
        project: str,
        unmerged: Unmerged,
        read: Callable[[SyncState], Contents],
        write: Callable[[Mapping[str, str]], None],
    ) -> None:
        """`read` and `write` reach the folder. `write` takes each file's text by its name."""
        self._engine, self._write = engine, write
        store_news(engine)
        viewpoint = Viewpoint(engine, engine.choose(project).project, project, adopt=True)
        self.state = engine.read(lambda tx: SyncState(tx, BranchFiles(viewpoint, unmerged)))
        self.contents = read(self.state)
        self.waiting = self._waiting_for_the_branch()
        self.theirs = [
            each for each in self.contents.records.values() if each.id not in self.waiting
        ]
        self.contents.broken.update(self.contents.names[each] for each in self.waiting)
        engine.read(lambda tx: self.state.find_cleared(tx, self.theirs))
        self.sync = Sync(Path(TEAM_FOLDER), problems=self.contents.problems)

    def _waiting_for_the_branch(self) -> set[str]:
        """The ids of the records that are neither read nor written over until it has landed."""
        state, contents = self.state, self.contents
        return {
            key
            for key, record in contents.records.items()
            if state.branch.must_wait(record, contents.path_of(key), state.memories.get(key))
            and not state.is_erased(key)
        }

    def branch_notices(self) -> list[str]:
        paths = sorted(map(self.contents.path_of, self.waiting))
        more = f" and {len(paths) - 1:,} more" * (len(paths) > 1)
        return [
            f"This branch changes {e}{more}. That counts once it has landed." for e in paths[:1]
        ]

    def has_work(self) -> bool:
        state, theirs = self.state, self.theirs
        return incoming.has_news(state, theirs) or any(state.outgoing(theirs))

    def is_idle(self) -> bool:
        return not (self.has_work() or self.deleted() or self.sync.problems)

    def renew(self) -> None:
        """Reads the store again, after a change."""
        self.state = self._engine.read(self.state.renewed)

    def choose(self, leave_out: Collection[str], share: Collection[str] = ()) -> None:
        paths = {
            each: self.contents.path_of(each) for each in leave_out if each in self.contents.names
        }
        project_id = self.state.project_id
        choose_shared(self._engine, project_id, leave_out=leave_out, share=share, files=paths)
        self.renew()

    def take_in(self) -> None:
        sync, arrivals = self.sync, incoming.take_in(self._engine, self.state, self.theirs)
        sync.added = [*sync.added, *arrivals.added]
        sync.updated = list(dict.fromkeys((*sync.updated, *arrivals.updated)))
        sync.merged = [*sync.merged, *arrivals.merged]
        sync.conflicts = [*sync.conflicts, *arrivals.conflicts]
        problems = (
            f"{each} has the id of a memory of another project here. Give that one as --project, "
            "or join the two with `waggle-mcp move-project`."
            for each in arrivals.elsewhere
        )
        sync.problems = list(dict.fromkeys((*sync.problems, *problems)))

    def plan(self) -> None:
        """Works out what is to be written, and describes all that comes or goes."""
        sync, state, contents = self.sync, self.state, self.contents
        outgoing = list(state.outgoing(self.theirs))
        names = contents.names_for(outgoing)
        sync.outgoing = [each for each in outgoing if names[each.id] not in contents.broken]
        new = (each.id for each in sync.outgoing if each.id not in contents.records)
        sync.first_shared = [each for each in new if state.memories[each].holds]
        kept = (each for each in state.memories.values() if each.id in state.left_out)
        sync.left_out = [each.id for each in kept if each.holds]
        sync.to_erase = self.to_erase()
        conflicts = set(sync.conflicts)
        opened = (each for each in state.relations if each.id in conflicts)
        ids = [
            *(*sync.added, *sync.updated, *(each.id for each in sync.outgoing)),
            *(end for each in opened for end in (each.source_id, each.target_id)),
        ]
        found = self._engine.read(lambda tx: describe(tx, tx.memories(ids).values()))
        found.sort(key=lambda each: (each.valid_from, each.id))
        sync.described = {each.id: each for each in found}

    def deleted(self) -> list[str]:
        """What teammates deleted, and this store has not."""
        return [e.id for e in self.theirs if e.deleted and e.id not in self.state.tombstones]

    def to_erase(self) -> list[Memory]:
        return [self.state.memories[each] for each in self.deleted() if each in self.state.memories]

    def loose_ends(self) -> list[str]:
        state, known = self.state, self.contents.records
        return [
            f"{self.contents.path_of(record.id)} replaces {other}, which is not here. Check the "
            "id; for a document, run `waggle-mcp ingest` and sync again."
            for record in self.theirs
            for name, other in sorted(record.links)
            if name == "supersedes"
            and not (other in known or other in state.named or state.is_erased(other))
        ][:_NOTICES]

    def preview_erasure(self) -> Erasure:
        return incoming.erase_deleted(self._engine, self.state, self.deleted(), dry_run=True)

    def erase(self) -> None:
        """Erases what teammates deleted, and what stands behind an edit that was deleted here."""
        sync, to_erase = self.sync, self.sync.to_erase
        behind = (each.id for each in sync.outgoing if each.deleted)
        if ids := [*self.deleted(), *(each for each in behind if each in self.state.memories)]:
            sync.erasure = incoming.erase_deleted(self._engine, self.state, ids)
            self.take_in()
            self.renew()
            self.plan()
            sync.to_erase = to_erase

    def write(self) -> None:
        outgoing = self.sync.outgoing
        names = self.contents.names_for(outgoing)
        files = {names[each.id]: file_text(each) for each in outgoing}
        self._write(files)
        digests = {name: file_digest(name, text.encode()) for name, text in files.items()}
        written = [replace(each, file_digest=digests[names[each.id]]) for each in outgoing]
        incoming.note_written(self._engine, self.state, written)


def _syncing(engine: Engine, project: str) -> Syncing:
    """Begins a sync with the folder of this machine's checkout."""
    chosen, checkout = require_checkout(engine, project)
    files, folder = checked_files(checkout), checkout.top / TEAM_FOLDER
    if files and not (chosen.root and engine.choose(project).exists):
        engine.edit(
            lambda e: save_root(e.tx, engine.finder.choose(e.tx, project).saved(e.tx), checkout)
        )

    def read(state: SyncState) -> Contents:
        return read_contents(files, state.unchanged() if files else {})

    run = Syncing(
        engine, project, unmerged_files(checkout, files), read, partial(write_files, folder)
    )
    run.sync.folder = folder
    return run


def read_folder(engine: Engine, project: str) -> Sync:
    """Takes in what the files say. Writes and erases nothing."""
    run = _syncing(engine, project)
    if incoming.has_news(run.state, run.theirs):
        run.take_in()
    return replace(run.sync, to_erase=run.to_erase())


def _complete(run: Syncing, agree: Callable[[Sync], bool]) -> None:
    """Shows what is to be written and erased, and does it if `agree` says so."""
    sync = run.sync
    if sync.to_erase:
        sync.erasure = run.preview_erasure()
    # Erasing changes the records around it, and those that have a file may follow.
    agreed = {each.id for each in sync.outgoing} | run.contents.records.keys()
    sync.applied = not (sync.outgoing or sync.to_erase) or agree(sync)
    if sync.to_leave_out:
        run.choose(sync.to_leave_out)
        run.plan()
    if sync.applied:
        run.erase()
        sync.outgoing = [each for each in sync.outgoing if each.id in agreed]
        if sync.outgoing:
            run.write()


def run_sync(
    run: Syncing, agree: Callable[[Sync], bool], leave_out: Sequence[str], share: Sequence[str]
) -> Sync:
    if leave_out or share:
        run.choose(leave_out, share)
    if run.has_work():
        run.take_in()
        run.renew()
    run.plan()
    run.sync.notices += [*run.branch_notices(), *run.loose_ends()]
    _complete(run, agree)
    return run.sync


def sync_folder(
    engine: Engine,
    project: str,
    agree: Callable[[Sync], bool],
    *,
    leave_out: Sequence[str] = (),
    share: Sequence[str] = (),
    last: Idle | None = None,
) -> Sync:
    """Reads the folder. Only if `agree` does, it then writes files and erases what was deleted."""
    leave_out = engine.memory_ids(leave_out, "--leave-out")
    share = engine.memory_ids(share, "--share")
    chosen, checkout = require_checkout(engine, project)
    before, notices = stamps(engine, chosen.id, checkout), git_notices(checkout)
    if last and last[:2] == before and not (leave_out or share):
        folder = checkout.top / TEAM_FOLDER
        return Sync(folder, left_out=last.left_out, applied=True, notices=notices, idle=last)
    run = _syncing(engine, project)
    run.sync.notices = list(notices)
    sync = run_sync(run, agree, leave_out, share)
    if sync.applied and not sync.problems and sync.notices == notices:
        after = stamps(engine, run.state.project_id, checkout)
        if after == before or _syncing(engine, project).is_idle():
            sync.idle = Idle(*after, sync.left_out)
    return sync
