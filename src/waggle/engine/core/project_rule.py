"""Which project a folder is. `docs/repository.md` has the same rule as a table."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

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
    folder_at,
    is_same_place,
    last_part,
)
from waggle.repo.marks import folder_mark, made_at

_SECOND = 10**9


class Match(NamedTuple):
    project: Project
    folder: Identity
    """The folder that was asked about, or one that encloses it."""
    why: str


def values(project: Project, kind: str) -> list[str]:
    return [key.removeprefix(kind) for key in project.keys if key.startswith(kind)]


def former(project: Project) -> dict[str, int]:
    """The keys that it left, and when."""
    pairs = (each.partition(" ") for each in values(project, FORMER))
    return {key: int(time) for time, _, key in pairs}


def is_repository(project: Project) -> bool:
    return any(key.startswith((REMOTE, COMMIT, CLONE)) for key in project.keys)


def own_folder(project: Project) -> Folder | None:
    """The folder where it was last seen, unless that has gone or is another's now."""
    if not project.root or not (folder := folder_at(Path(project.root))).exists:
        return None
    marks = values(project, CLONE)
    if marks and folder.clone_mark not in marks:
        return None
    if values(project, FOLDER) and not is_same_folder(project, folder):
        return None
    return None if is_repository(project) and not folder.is_repository else folder


def shares_history(project: Project, folder: Identity) -> bool:
    commits = values(project, COMMIT)
    return bool(commits) and folder.first_commit in commits


def has_other_history(project: Project, folder: Identity) -> bool:
    commits = values(project, COMMIT)
    return bool(commits and folder.first_commit) and not any(map(folder.has_commit, commits))


def has_other_remote(project: Project, folder: Identity) -> bool:
    remotes = values(project, REMOTE)
    return bool(remotes and folder.remote) and folder.remote not in remotes


def shares_path(project: Project, folder: Identity) -> bool:
    paths = values(project, PATH)
    return isinstance(folder, Folder) and any(is_same_place(each, folder.root) for each in paths)


def shares_name(project: Project, folder: Identity) -> bool:
    names = (project.name, Path(project.root).name, *map(last_part, values(project, REMOTE)))
    return folder.names[0].casefold() in map(str.casefold, names)


def _continues(project: Project, folder: Identity) -> bool:
    """Whether another clone with the project's first commit carries on its work.

    It might as well be the next copy of a template, which lacks the remote or the later commits.
    """
    if not ((marks := values(project, CLONE)) and folder.clone_mark):
        return True
    if values(project, REMOTE):
        return False
    if not isinstance(folder, Folder):
        return True
    # A backup, or a move to another disk, keeps the time at which the repository was made.
    is_restored = made_at(folder.clone_mark) // _SECOND in (made_at(m) // _SECOND for m in marks)
    has_a_source = bool(is_restored or folder.remote or folder.cloned_from)
    return has_a_source and any(map(folder.has_commit, values(project, HEAD)))


def _was_set_aside(project: Project, folder: Folder) -> bool:
    """Whether the project's folder lies beside this one, which took its name."""
    marks = values(project, FOLDER)
    inodes = {int(each.partition("-")[0]) for each in marks}
    with suppress(OSError), os.scandir(folder.root.parent) as entries:
        return any(e.inode() in inodes and folder_mark(Path(e)) in marks for e in entries)
    return False


def _same_remote(project: Project, folder: Identity) -> bool:
    return folder.remote in values(project, REMOTE)


def _same_clone(project: Project, folder: Identity) -> bool:
    if folder.clone_mark not in values(project, CLONE):
        return False
    # A build machine may fetch one repository after another into one clone.
    return not (has_other_remote(project, folder) and has_other_history(project, folder))


def is_same_folder(project: Project, folder: Identity) -> bool:
    marks = values(project, FOLDER)
    return bool(marks) and folder.folder_mark in marks


def _same_path_and_history(project: Project, folder: Identity) -> bool:
    if not (isinstance(folder, Folder) and shares_path(project, folder)):
        return False
    if not any(map(folder.has_commit, values(project, COMMIT))):
        return False
    # The marks and the recent commit are those of the project's own folder, not of a second one.
    is_second = not (values(project, REMOTE) or is_same_place(project.root, folder.root))
    return is_second or _continues(project, folder)


def _same_path(project: Project, folder: Identity) -> bool:
    if not isinstance(folder, Folder):
        return False
    if not folder.exists:  # An old transcript names it.
        return shares_path(project, folder) or folder.path_key in former(project)
    if is_repository(project) or not shares_path(project, folder):
        return False
    if not (values(project, FOLDER) and folder.folder_mark):
        return True
    # A plain folder that was restored or built anew has only its path to go by.
    return not (folder.is_repository or _was_set_aside(project, folder))


def _former_remote(project: Project, folder: Identity) -> bool:
    """Whether the project once had this remote. A younger clone may be a template's copy."""
    left_at = former(project).get(f"{REMOTE}{folder.remote}")
    return bool(left_at and folder.clone_mark and made_at(folder.clone_mark) < left_at)


def _fork(project: Project, folder: Identity) -> bool:
    """Whether a second remote is the project's. An unrelated repository may only vendor it."""
    names_it = not set(folder.remotes).isdisjoint(values(project, REMOTE))
    return names_it and not has_other_history(project, folder)


def _other_address(project: Project, folder: Identity) -> bool:
    """Whether it is the same remote behind an SSH alias, a mirror or an `insteadOf`."""
    if not folder.remote:
        return False
    ours = "/" + folder.remote.partition("/")[2]
    paths = ("/" + each.partition("/")[2] for each in values(project, REMOTE))
    alike = any(ours.endswith(each) or each.endswith(ours) for each in paths)
    return alike and shares_history(project, folder)


def _proven_folder(project: Project) -> Folder | None:
    """The project's folder, if it is sure not to be another repository's by now."""
    own = own_folder(project)
    return own if own and _first(_DIRECT, [project], own) else None


def _same_origin(project: Project, folder: Identity) -> bool:
    """Whether the project's own clone has this origin, which the store may not know yet."""
    if not (isinstance(folder, Folder) and folder.is_repository and project.root):
        return False
    if values(project, COMMIT) and folder.first_commit and not shares_history(project, folder):
        return False
    if (own := _proven_folder(project)) is None:
        return False
    ours, theirs = ({each.remote, each.cloned_from, each.root} for each in (folder, own))
    return bool((ours & theirs) - {None})


def _same_history(project: Project, folder: Identity) -> bool:
    """Whether it continues the project. A first commit alone fits all copies of a template."""
    if (folder.remote and values(project, REMOTE)) or not shares_history(project, folder):
        return False
    if isinstance(folder, Folder) and _proven_folder(project):
        return False
    return _continues(project, folder) and (
        shares_name(project, folder) or not values(project, CLONE)
    )


def _only_a_name(project: Project, folder: Identity) -> bool:
    return not project.keys and project.name.casefold() == folder.names[0].casefold()


def _teammates_folder(project: Project, folder: Identity) -> bool:
    """Whether plain folders on two machines share a name, which is all there is to go by."""
    is_plain = not (isinstance(folder, Folder) or folder.is_repository or is_repository(project))
    return is_plain and shares_name(project, folder)


_Tests = Sequence[tuple[Callable[[Project, Identity], bool], str]]
_DIRECT: _Tests = (
    (_same_remote, "it has the same remote"),
    (_same_clone, "it is the same clone"),
    (is_same_folder, "it is the same folder"),
    (_same_path_and_history, "it has the same path and history"),
    (_same_path, "it has the same path"),
)
_PROOFS: _Tests = (
    *_DIRECT,
    (_former_remote, "it has the remote that the project had before"),
    (_fork, "it is a fork of that repository"),
    (_other_address, "it has the same owner, name and first commit at another host"),
    (_same_origin, "it is another clone of that repository"),
    (_same_history, "it has the same first commit"),
)
_NAME: _Tests = ((_only_a_name, "it has the name of a project that had no folder"),)
_TEAMMATES: _Tests = ((_teammates_folder, "it has the same name"),)


def _first(tests: _Tests, known: Sequence[Project], folder: Identity) -> Match | None:
    found = (Match(p, folder, why) for test, why in tests for p in known if test(p, folder))
    return next(found, None)


def own_project(known: Sequence[Project], folder: Identity) -> Match | None:
    """The project of the folder itself, whatever encloses it."""
    return _first((*_PROOFS, *_NAME), known, folder)


def project_of(known: Sequence[Project], folder: Identity) -> Match | None:
    if own := own_project(known, folder):
        return own
    for outer in folder.enclosing:
        if found := _first((*_PROOFS, *_NAME) if outer.is_repository else _PROOFS, known, outer):
            inside = "a submodule of" if folder.is_repository else "inside"
            return found._replace(why=f"it is {inside} that project's folder")
    return _first(_TEAMMATES, known, folder)
