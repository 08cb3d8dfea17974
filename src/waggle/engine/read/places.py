"""The branches and folders from which a person can look at a project's memory."""

from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple, TypeVar

from waggle.engine.core import inputs
from waggle.engine.core.engine import Engine
from waggle.engine.read.view import View, read_project
from waggle.model.errors import ProjectRequiredError
from waggle.model.scope import ROOT, checked_paths, split_glob

E = TypeVar("E", bound=Engine)


class Places(NamedTuple):
    branch: str
    """Where the caller stands."""
    folder: str
    branches: list[str]
    folders: list[str]
    """Those that have rules of their own."""
    has_repository: bool
    top: Path | None
    """The root of the project's checkout on this machine."""


def places(engine: Engine) -> Places:
    def work(view: View) -> Places:
        repository, branch = view.viewpoint.repository, view.viewpoint.position.branch
        if repository:
            branches = {*repository.refs.local_branches, repository.default}
            branch = branch or repository.default
        else:
            branches = {m.branch for m in view.branch_memories() if m.branch_state != "dropped"}
        folders = {split_glob(path)[0] for each in view.applied_paths.values() for path in each}
        return Places(
            branch,
            view.folder,
            sorted({*branches, branch} - {""}),
            sorted(folders - {"", ROOT}),
            repository is not None,
            view.checkout.top if view.checkout else None,
        )

    return read_project(engine, "", work)


def standing_in(engine: E, project: str, folder: str = "", branch: str = "") -> E:
    """Copies the engine for a caller of this project, in that folder and on that branch.

    Nothing is checked out. An empty `folder` or `branch` leaves the caller's own.
    """
    chosen, moved = engine.choose(project).project, copy(engine)
    with suppress(ProjectRequiredError):
        if engine.choose().project.id == chosen.id:
            project = ""  # The working folder goes on naming it, as it does for a hook.
    folder, branch = inputs.name(folder, "folder").strip(), inputs.name(branch, "branch").strip()
    folder = folder and next(iter(checked_paths([folder])), ROOT)
    moved.finder = engine.finder.moved(project, folder, branch)
    return moved
