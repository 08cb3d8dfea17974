"""What a project remembers of its folder, so that `project_rule` finds it after the next change."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from waggle.engine.core.project_rule import former, is_same_folder, own_folder, shares_path, values
from waggle.model.records import Project
from waggle.repo.identity import (
    CLONE,
    COMMIT,
    FOLDER,
    FORMER,
    HEAD,
    PATH,
    REMOTE,
    Folder,
    Identity,
    is_same_place,
    last_part,
)

# A container that clones anew each time would add keys for ever.
_MOST_OF_A_KIND = 64


def _bounded(keys: Iterable[str]) -> tuple[str, ...]:
    kinds: dict[str, list[str]] = {}
    for key in (unique := list(dict.fromkeys(keys))):
        kinds.setdefault(key.partition(":")[0], []).append(key)
    dropped = {key for each in kinds.values() for key in each[:-_MOST_OF_A_KIND]}
    return tuple(key for key in unique if key not in dropped)


def _without(project: Project, *kinds: str) -> Project:
    return replace(project, keys=tuple(key for key in project.keys if not key.startswith(kinds)))


def _leaving(project: Project, keys: Sequence[str]) -> Project:
    kept = (key for key in project.keys if key not in keys)
    left = (f"{FORMER}{time.time_ns()} {key}" for key in keys if key in project.keys)
    return replace(project, keys=(*kept, *left))


def _with(project: Project, keys: Iterable[str | None]) -> Project:
    added = list(filter(None, keys))
    kept = (k for k in project.keys if not (k.startswith(FORMER) and k.partition(" ")[2] in added))
    return replace(project, keys=_bounded((*kept, *added)))


def _settled_in(project: Project, folder: Identity, is_marked: bool) -> Project:
    """Makes the folder the one that speaks for the project."""
    if is_marked and folder.remote and folder.remote not in values(project, REMOTE):
        renamed = (r for r in values(project, REMOTE) if last_part(r) != last_part(folder.remote))
        project = _leaving(project, [REMOTE + each for each in renamed])
    if folder.is_repository:
        project = _without(project, FOLDER)
    if not isinstance(folder, Folder):
        return _with(project, [folder.mark_key])
    if is_marked and not shares_path(project, folder):
        project = _leaving(project, [PATH + os.path.normcase(project.root)])
    elif not is_marked and not folder.is_repository and shares_path(project, folder):
        project = _without(project, FOLDER)
    if folder.remote or folder.head:
        head = None if folder.remote else f"{HEAD}{folder.head}"
        project = project if head in project.keys else _with(_without(project, HEAD), [head])
    return replace(_with(project, [folder.mark_key, folder.path_key]), root=str(folder.root))


def seen_in(
    project: Project, folder: Identity, known: Sequence[Project], *, for_good: bool = False
) -> Project:
    """The project as a write from this folder stores it. `for_good` is a person's say-so."""
    if isinstance(folder, Folder) and not folder.exists and project.keys:
        return project
    is_marked = folder.mark_key in project.keys or is_same_folder(project, folder)
    if for_good or not project.keys:
        settles = True
    elif isinstance(folder, Folder):
        settles = (own := own_folder(project)) is None or is_same_place(own.root, folder.root)
    else:
        settles = is_marked or not values(project, CLONE)
    outdated = () if is_marked or for_good else former(project)
    if settles:
        project = _settled_in(project, folder, is_marked)
    taken = {key for each in known if each.id != project.id for key in each.keys}
    remotes = [key for r in folder.remotes if (key := REMOTE + r) not in {*taken, *outdated}]
    is_news = for_good or not values(project, COMMIT) or (settles and not is_marked)
    commit = folder.first_commit if is_news else None
    return _with(project, [*remotes, commit and COMMIT + commit])
