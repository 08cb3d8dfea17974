"""Which project the working folder is, and why."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from waggle.clients.doctor.finding import LOCK_WAIT_SECONDS, Finding
from waggle.clients.serve import uses_team
from waggle.engine import Waggle, of_folder, open_store
from waggle.model.errors import ProjectRequiredError, WaggleError
from waggle.repo.identity import Folder, folder_at, is_not_a_project
from waggle.settings import Settings

_CHECK = "project"


def _known_by(folder: Folder) -> str:
    if folder.remote:
        return f"Its remote is {folder.remote}."
    if folder.is_repository:
        return f"It is a repository with no remote, in {folder.root}."
    return "It is in no repository."


def _git(folder: Folder) -> Iterator[Finding]:
    if folder.is_repository and not folder.git_answers:
        trust = f"git config --global --add safe.directory {shlex.quote(str(folder.top))}"
        message = (
            f"Git is missing, or refuses {folder.top}, as it does another user's repository. "
            "So the project is told by its remote and its clone alone, not by its history."
        )
        yield Finding(
            _CHECK, "warning", message, f"Install git, or if you trust it, run `{trust}`."
        )


def _on_the_server(settings: Settings, folder: Folder) -> Iterator[Finding]:
    from waggle.clients.remote.calls import run_call
    from waggle.clients.remote.server import CHECK_SECONDS, TeamServer

    server = TeamServer(settings, CHECK_SECONDS).called_from(str(folder.path))
    found = run_call(server, "doctor_project", {})
    yield from _findings(settings, folder, found["name"], found["why"], found["notices"])


def _here(settings: Settings, folder: Folder) -> Iterator[Finding]:
    if settings.backend == "sqlite" and not os.path.exists(settings.db_path):  # noqa: PTH110
        # Opening the store would create it.
        first = of_folder([], folder) if not settings.project else None
        name, why = (first.project.name, first.why) if first else (settings.project, "")
        yield from _findings(settings, folder, name, why, ())
        return
    with closing(open_store(settings, lock_wait=LOCK_WAIT_SECONDS)) as store:
        choice = Waggle(settings, folder=folder.path, store=store).choose()
    yield from _findings(settings, folder, choice.project.name, choice.why, choice.move_notices)


def _findings(
    settings: Settings, folder: Folder, name: str, why: str, notices: Sequence[str]
) -> Iterator[Finding]:
    because = "WAGGLE_PROJECT says so." if settings.project else f"{why}. {_known_by(folder)}"
    yield Finding(_CHECK, "ok", f"This folder is the project {name}: {because}")
    for notice in notices:
        yield Finding(_CHECK, "warning", "Another project may hold this one's memory.", notice)


def this_folder(settings: Settings) -> Iterator[Finding]:
    try:
        folder = folder_at(Path.cwd())
    except FileNotFoundError:
        return
    if is_not_a_project(folder.path) and not settings.project:
        yield Finding(_CHECK, "ok", f"{folder.path} is no project, so hooks do nothing here.")
        return
    try:
        is_shared = uses_team(settings, str(folder.path))
        yield from (_on_the_server if is_shared else _here)(settings, folder)
    except ProjectRequiredError as error:
        yield Finding(_CHECK, "warning", "This folder has no project.", str(error))
    except WaggleError:
        pass  # The check of the store names the cause.
    yield from _git(folder)
