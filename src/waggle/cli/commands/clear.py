"""Commands that erase many records at once."""

import sys
from typing import Annotated

import typer

from waggle.cli.dispatch import open_waggle
from waggle.cli.options import AsJson, ProjectName, Yes
from waggle.cli.output import show
from waggle.cli.prompts import DryRun, confirm_erasing
from waggle.model.errors import InvalidInputError
from waggle.replies import erasing

commands = typer.Typer()


def _clear(
    project: str | None, session_id: str | None, dry_run: bool, yes: bool, as_json: bool
) -> None:
    with open_waggle(project or "") as waggle:
        if not (yes or dry_run):
            would = waggle.clear(project, session_id, dry_run=True)
            if not sys.stdin.isatty():
                raise InvalidInputError(erasing.unconfirmed(would))
            what = "every project" if project is None else repr(waggle.choose(project).project.name)
            what = f"the session {session_id!r} of {what}" if session_id else what
            confirm_erasing(erasing.cleared_reply(would, project, session_id), what)
        erasure = waggle.clear(project, session_id, dry_run=dry_run)
        show(erasing.cleared_reply(erasure, project, session_id), as_json)


@commands.command(rich_help_panel="Write")
def clear_session(
    session_id: Annotated[str, typer.Option(help="`scopes` lists them.")],
    project: ProjectName = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase a session's messages, and the memories that came only from it."""
    _clear(project, session_id, dry_run, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_project(
    project: ProjectName = "", dry_run: DryRun = False, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Erase a project's memories and messages."""
    _clear(project, None, dry_run, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_all(dry_run: DryRun = False, yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase every project's memories and messages."""
    _clear(None, None, dry_run, yes, as_json)
