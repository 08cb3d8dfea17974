"""Decides which project a call is about."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from waggle.engine.core import inputs
from waggle.model import limits
from waggle.model.errors import ProjectRequiredError
from waggle.model.records import Project, new_id
from waggle.model.times import now
from waggle.repo.identity import COMMIT, REMOTE, Folder, is_not_a_project, normalise_remote
from waggle.stores.protocol import Transaction
from waggle.text.quoting import brief_name

_NAMES_LISTED = 12
_LONGEST_PATH = 4096


@dataclass(frozen=True, slots=True)
class Choice:
    """A project that exists, or one that the first write will create."""

    project: Project
    known: Sequence[Project]

    @property
    def exists(self) -> bool:
        return any(each.id == self.project.id for each in self.known)

    @property
    def notices(self) -> tuple[str, ...]:
        if self.exists or not self.known:
            return ()
        return (f"This project has no memory yet. {_known_names(self.known)}",)

    def saved(self, tx: Transaction) -> Project:
        if self.project not in self.known:
            tx.put_project(self.project)
        return self.project


def _known_names(known: Sequence[Project]) -> str:
    names = [brief_name(each.name) for each in known[::-1][:_NAMES_LISTED]]
    more = f" and {len(known) - len(names)} more" if len(known) > len(names) else ""
    return f"Known projects: {', '.join(names) or 'none yet'}{more}."


def _named(known: Sequence[Project], name: str) -> Project | None:
    exact = (each for each in known if name in (each.name, each.id) or REMOTE + name in each.keys)
    any_case = (each for each in known if each.name.casefold() == name.casefold())
    return next(exact, None) or next(any_case, None)


def _holding(known: Sequence[Project], key: str | None) -> list[Project]:
    return [each for each in known if key in each.keys]


def _has(project: Project, prefix: str) -> bool:
    return any(key.startswith(prefix) for key in project.keys)


def _free_name(known: Sequence[Project], wanted: Sequence[str]) -> str:
    numbered = (f"{wanted[0]}-{number}" for number in range(2, len(known) + 3))
    return next(name for name in (*wanted, *numbered) if _named(known, name) is None)


def _earlier_identity(known: Sequence[Project], folder: Folder) -> Project | None:
    """The project that this folder was before it gained a commit or a remote, or changed one."""
    same_history, same_place = _holding(known, folder.commit_key), _holding(known, folder.path_key)
    candidates = (
        *(each for each in same_history if each in same_place),
        # Forks and copies of a template share a first commit, but not a remote.
        *(each for each in same_history if not (folder.remote and _has(each, REMOTE))),
        # The first commit was amended, or a shallow clone was deepened.
        *(each for each in same_place if folder.has_history_of(each.keys)),
        *(each for each in same_place if not _has(each, COMMIT) and not _has(each, REMOTE)),
        # A project known only by name, such as an imported one, belongs to the folder of that name.
        *(each for each in known if not each.keys and _named([each], folder.names[0])),
    )
    return next(iter(candidates), None)


def _of_folder(known: Sequence[Project], folder: Folder) -> Project:
    if by_remote := _holding(known, folder.remote_key):
        project = by_remote[0]
        return project if project.root else replace(project, root=str(folder.root))
    if earlier := _earlier_identity(known, folder):
        keys = tuple(dict.fromkeys((*earlier.keys, *folder.keys)))
        return replace(earlier, keys=keys, root=str(folder.root))
    name = _free_name(known, folder.names)
    return Project(new_id("p"), name, now(), folder.keys, str(folder.root))


def _of_remote(known: Sequence[Project], remote: str) -> Project:
    name = _free_name(known, [remote.rpartition("/")[2], remote])
    return _named(known, remote) or Project(new_id("p"), name, now(), (REMOTE + remote,))


class ProjectFinder:
    """Without a working folder, as for a remote caller, names are never read as paths."""

    def __init__(self, folder: Path | None, default_name: str) -> None:
        self.folder = Folder(folder) if folder else None
        self._default_name = default_name
        self._folders: dict[tuple[Path, int], Folder] = {}

    def folder_for(self, given: str) -> Folder | None:
        """The folder that `project` points to, if it is a path to one."""
        if self.folder is None:
            return None
        path = self.folder.path / os.path.expanduser(given)  # noqa: PTH111
        # Path's own methods raise on odd names.
        if Path(given).is_absolute() and os.path.isfile(path):  # noqa: PTH113
            path = path.parent
        if not os.path.isdir(path):  # noqa: PTH112
            return None
        folder = Folder(path)
        return self._folders.setdefault((path, folder.stamp), folder)

    def choose(self, tx: Transaction, given: str) -> Choice:
        known = tx.projects()
        given = inputs.checked_text(given, "project", _LONGEST_PATH).strip() or self._default_name
        if given and (project := _named(known, given)):
            return Choice(project, known)
        folder = self.folder_for(given) if given else self.folder
        if folder is not None and not is_not_a_project(folder.path):
            return Choice(_of_folder(known, folder), known)
        if folder is not None or not given:
            raise ProjectRequiredError(
                "The working folder does not say which project this is. Give `project`: "
                f"a name or the repository's path. {_known_names(known)}"
            )
        if ("://" in given or "@" in given) and (remote := normalise_remote(given)):
            return Choice(_of_remote(known, remote[: limits.NAME_CHARS]), known)
        name = inputs.name(given, "project")
        return Choice(_named(known, name) or Project(new_id("p"), name, now()), known)
