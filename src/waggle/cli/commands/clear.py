"""Commands that erase many records at once. They never touch a team's server."""

import sys
from typing import Annotated

import typer

from waggle.cli.common import AsJson, ProjectName, Yes, open_waggle, show

commands = typer.Typer()


def _clear(project: str | None, session_id: str | None, yes: bool, as_json: bool) -> None:
    from waggle.replies import surveys

    with open_waggle() as waggle:
        what = "every project" if project is None else repr(waggle.choose(project).project.name)
        what = f"the session {session_id!r} of {what}" if session_id else what
        sure = yes or (sys.stdin.isatty() and typer.confirm(f"Erase {what} for good?", err=True))
        show(surveys.cleared(waggle, project, session_id, sure), as_json)


@commands.command(rich_help_panel="Write")
def clear_session(
    session_id: Annotated[str, typer.Option(help="`scopes` lists them.")],
    project: ProjectName = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase a session's messages, and the memories that came only from it."""
    _clear(project, session_id, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_project(project: ProjectName = "", yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase a project's memories and messages."""
    _clear(project, None, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_all(yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase every project's memories and messages."""
    _clear(None, None, yes, as_json)
