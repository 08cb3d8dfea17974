"""`sync` against a team's server: the laptop reads and writes the files, and the server decides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from waggle.engine import Waggle, require_checkout
from waggle.exchange.team_contents import Contents, read_contents
from waggle.exchange.team_folder import (
    Sync,
    Syncing,
    checked_files,
    git_notices,
    run_sync,
    write_files,
)
from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import TEAM_FOLDER
from waggle.repo.team_folder import Unmerged, unmerged_files


def _named(sync: Sync) -> set[str]:
    return {each.id for each in sync.outgoing} | {each.id for each in sync.to_erase}


def sync_contents(
    waggle: Waggle,
    project: str,
    contents: Contents,
    unmerged: Sequence[str],
    leave_out: Sequence[str] = (),
    share: Sequence[str] = (),
    agreed: Sequence[str] = (),
) -> tuple[Sync, dict[str, str]]:
    """The server's part. Returns the files to write too, if all that goes out is among `agreed`."""
    files: dict[str, str] = {}
    chosen = waggle.choose(project)
    if contents.records and not chosen.exists:
        waggle.edit(lambda editor: waggle.finder.choose(editor.tx, project).saved(editor.tx))
    # Everyone reads this store, so a file that the default branch lacks waits until it has landed.
    waiting = Unmerged(changed=set(unmerged))
    run = Syncing(waggle, project, waiting, lambda _: contents, files.update)
    ids = (waggle.memory_ids(each, "ID") for each in (leave_out, share))
    return run_sync(run, lambda pending: _named(pending) <= set(agreed), *ids), files


def sync_with_server(
    waggle: Waggle,
    project: str,
    agree: Callable[[Sync], bool],
    *,
    leave_out: Sequence[str] = (),
    share: Sequence[str] = (),
) -> Sync:
    """Does as `sync_folder`, in one call for what comes in and another once the person agrees."""
    checkout = require_checkout(waggle, project)[1]
    folder, entries = checkout.top / TEAM_FOLDER, checked_files(checkout)
    contents, unmerged = read_contents(entries, {}), unmerged_files(checkout, entries)
    problems, contents.problems = contents.problems, []  # They name this machine's paths.
    asked = (project, contents, sorted(unmerged.added | unmerged.changed))
    sync, files = waggle.run(sync_contents, *asked, leave_out, share)
    sync.folder = folder
    if not sync.applied and agree(first := sync):
        sync, files = waggle.run(
            sync_contents, *asked, first.to_leave_out, (), sorted(_named(first))
        )
        came = ("added", "updated", "merged", "conflicts")
        for name in came:
            setattr(sync, name, list(dict.fromkeys(getattr(first, name) + getattr(sync, name))))
        sync.described = {**first.described, **sync.described}
    if any(Path(name).name != name or not name.lower().endswith(".md") for name in files):
        raise InvalidInputError("The server named a file outside the team folder.")
    if files:
        write_files(folder, files)
    notices = [*git_notices(checkout), *sync.notices]
    return replace(sync, folder=folder, problems=problems + sync.problems, notices=notices)
