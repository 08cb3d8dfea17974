"""Decides which project a call is about."""

import os
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Self

from waggle.engine.core import earlier_projects, inputs
from waggle.engine.core.project_keys import seen_in
from waggle.engine.core.project_rule import former, project_of, shares_path
from waggle.model import limits
from waggle.model.errors import InvalidInputError, ProjectRequiredError
from waggle.model.records import PERSONAL, Project, new_id
from waggle.model.scope import Place
from waggle.model.times import now
from waggle.repo.branches import Whereabouts
from waggle.repo.identity import (
    REMOTE,
    Folder,
    Identity,
    folder_at,
    is_not_a_project,
    last_part,
    normalise_remote,
)
from waggle.stores.protocol import Transaction, WriteTransaction
from waggle.text.quoting import brief_name

LONGEST_PATH = 4096
_PATH = re.compile(r"[/\\~]|\.\.?(?:[/\\]|$)|[A-Za-z]:[/\\]")
_NAMES_LISTED = 12
_RELATIVES_NAMED = 2
# The first turn in a moved folder makes a project, and the notice has to outlast it.
_STILL_NEW = timedelta(days=7)


class UnclearFolderError(ProjectRequiredError):
    """A repository that cannot be told from the next one at its path."""


@dataclass(frozen=True)
class ProjectChoice:
    """A project that exists, or one that the first write will create."""

    project: Project
    known: Sequence[Project]
    why: str = "it was named"
    folder: Identity | None = None
    """What identified it, unless it was named."""

    @property
    def exists(self) -> bool:
        return any(each.id == self.project.id for each in self.known)

    @property
    def has_personal(self) -> bool:
        """Whether personal memory exists beside this project's."""
        return self.project.id != PERSONAL and any(each.id == PERSONAL for each in self.known)

    @cached_property
    def relatives(self) -> list[Project]:
        """Other projects that may hold this folder's earlier memory."""
        others = [each for each in self.known if each.id not in (self.project.id, PERSONAL)]
        if (folder := self.folder) is None:
            return []
        if not self.exists:
            return earlier_projects.relatives(others, folder)
        is_new = now() - self.project.created_at < _STILL_NEW
        return [
            each
            for each in others
            if earlier_projects.was_here(each, folder)
            or (is_new and earlier_projects.may_have_moved_here(each, folder))
        ]

    @property
    def move_notices(self) -> tuple[str, ...]:
        named = self.relatives[:_RELATIVES_NAMED]
        return tuple(
            earlier_projects.move_notice(each, self.folder) for each in named if self.folder
        )

    @property
    def notices(self) -> tuple[str, ...]:
        if self.exists or all(each.id == PERSONAL for each in self.known):
            return self.move_notices
        return (f"This project has no memory yet. {known_names(self.known)}", *self.move_notices)

    def saved(self, tx: WriteTransaction) -> Project:
        """Stores the project, with what has changed about its folder. Only a write does so."""
        project = self.project
        if self.exists and self.folder:
            project = seen_in(project, self.folder, self.known)
        if project not in self.known:
            tx.put_project(project)
        return project


def is_path(given: str) -> bool:
    """Whether it is written as a path, and so cannot be meant as a name."""
    return bool(_PATH.match(given))


def known_names(known: Sequence[Project]) -> str:
    known = [each for each in known if each.id != PERSONAL]
    names = [brief_name(each.name) for each in known[::-1][:_NAMES_LISTED]]
    more = f" and {len(known) - len(names)} more" if len(known) > len(names) else ""
    return f"Known projects: {', '.join(names) or 'none yet'}{more}."


def named(known: Sequence[Project], name: str) -> Project | None:
    exact = (each for each in known if name in (each.name, each.id) or REMOTE + name in each.keys)
    any_case = (each for each in known if each.name.casefold() == name.casefold())
    return next(exact, None) or next(any_case, None)


def free_name(known: Sequence[Project], wanted: Sequence[str]) -> str:
    numbered = (f"{wanted[0]}-{number}" for number in range(2, len(known) + 3))
    names = (name for name in (*wanted, *numbered) if name.casefold() != PERSONAL)
    return next(name for name in names if named(known, name) is None)


def _personal(known: Sequence[Project]) -> ProjectChoice:
    stored = (each for each in known if each.id == PERSONAL)
    return ProjectChoice(next(stored, None) or Project(PERSONAL, PERSONAL, now()), known)


def personal_project(tx: WriteTransaction) -> Project:
    """Makes the project for personal memory, unless it is there."""
    return _personal(tx.projects()).saved(tx)


def _check_is_clear(folder: Identity) -> None:
    if folder.is_repository and not (folder.remote or folder.clone_mark or folder.first_commit):
        raise UnclearFolderError(
            "Nothing tells this repository from others: it has no remote, and git names no first "
            "commit. Run `git log` here to see why, or set WAGGLE_PROJECT."
        )


def of_folder(known: Sequence[Project], folder: Identity) -> ProjectChoice:
    if found := project_of(known, folder):
        return ProjectChoice(found.project, known, found.why, found.folder)
    # A submodule's first memory starts its superproject's.
    owner = [folder, *folder.enclosing][-1] if folder.is_repository else folder
    _check_is_clear(owner)
    project = Project(new_id("p"), free_name(known, owner.names), now())
    return ProjectChoice(seen_in(project, owner, known), known, "no project knows it yet", owner)


def _of_remote(known: Sequence[Project], remote: str) -> Project:
    renamed = (each for each in known if REMOTE + remote in former(each))
    name = free_name(known, [last_part(remote), remote])
    found = named(known, remote) or next(renamed, None)
    return found or Project(new_id("p"), name, now(), (REMOTE + remote,))


def _no_project(known: Sequence[Project], folder: Folder | None) -> ProjectRequiredError:
    message = (
        "The working folder does not say which project this is. Give `project`: "
        f"a name or the repository's path. {known_names(known)}"
    )
    if stored := [each for each in known if folder and shares_path(each, folder)]:
        message += (
            f" What was stored from here is in {brief_name(stored[0].name)}, and "
            "`waggle-mcp move-project` gives it to a folder."
        )
    return ProjectRequiredError(message)


class ProjectFinder:
    """Resolves a call's `project`. Without a working folder, names are never read as paths."""

    keeps_personal = True
    """False on a team's server, whose store is not one person's."""
    asked_folder = asked_branch = ""
    """Where a person asks to look from, in place of where they stand."""

    def __init__(self, folder: Path | None, default_name: str) -> None:
        self._path = folder and Path(os.path.realpath(folder))
        self._default_name = default_name

    def moved(self, project: str, folder: str, branch: str) -> Self:
        """Copies it with another default project, folder or branch, for each that is given."""
        finder = copy(self)
        finder._default_name = project or self._default_name
        finder.asked_folder, finder.asked_branch = folder, branch
        return finder

    @property
    def folder(self) -> Folder | None:
        return folder_at(self._path) if self._path else None

    def folder_for(self, given: str) -> Folder | None:
        """The folder that `project` points to, if it is a path to one."""
        if self._path is None:
            return None
        path = self._path / os.path.expanduser(given)  # noqa: PTH111
        # Path's own methods raise on odd names.
        if Path(given).is_absolute() and os.path.isfile(path):  # noqa: PTH113
            path = path.parent
        return folder_at(path) if os.path.isdir(path) else None  # noqa: PTH112

    def whereabouts(self, project: Project) -> Whereabouts:
        """Which of the project's branches a caller is on whose checkout cannot be read."""
        return Whereabouts()

    def identity_for(self, given: str) -> Identity | None:
        """As `folder_for`. A team's server knows a caller's folder by its description."""
        return self.folder_for(given) if given else None

    @property
    def place(self) -> Place:
        """Where a caller stands whose checkout cannot be read."""
        return Place()

    def check_keeps_personal(self) -> None:
        if not self.keeps_personal:
            raise InvalidInputError(
                "A team's server keeps no personal memory. On your own machine, store it with "
                "`waggle-mcp remember --personal`.",
                "no_personal",
            )

    def choose(self, tx: Transaction, given: str) -> ProjectChoice:
        known = tx.projects()
        given = inputs.checked_text(given, "project", LONGEST_PATH).strip() or self._default_name
        if given.casefold() == PERSONAL:
            self.check_keeps_personal()
            return _personal(known)
        if given and (project := named(known, given)):
            return ProjectChoice(project, known)
        folder = self.folder_for(given) if given else self.folder
        if folder is not None and not is_not_a_project(folder.path):
            return of_folder(known, folder)
        if folder is not None or not given:
            raise _no_project(known, folder)
        if ("://" in given or "@" in given) and (remote := normalise_remote(given)):
            return ProjectChoice(_of_remote(known, remote[: limits.NAME_CHARS]), known)
        name = inputs.name(given, "project")
        return ProjectChoice(named(known, name) or Project(new_id("p"), name, now()), known)
