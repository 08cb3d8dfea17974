"""Commands that join memory and code."""

import sys
from typing import Annotated, Literal

import typer

from waggle.cli.dispatch import open_waggle
from waggle.cli.options import AsJson, MemoryId, OptionalBudget, ProjectName, TokenBudget
from waggle.cli.output import show
from waggle.model.errors import WaggleError
from waggle.model.limits import MAX_TOKEN_BUDGET
from waggle.replies import repository, writes
from waggle.replies.budget import DEFAULT_BUDGET
from waggle.replies.fitting import fitted_text

commands = typer.Typer()
PANEL = "Repository"
_FOUND, _COULD_NOT_CHECK = 1, 2


@commands.command(rich_help_panel=PANEL)
def why(
    paths: Annotated[list[str], typer.Argument(metavar="PATH[:LINE]...", help="Files or folders.")],
    token_budget: TokenBudget = 2 * DEFAULT_BUDGET,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Show the decisions behind a file or folder, with reasons, dates and history."""
    with open_waggle(project) as waggle:
        show(repository.why_reply(waggle.why(paths, project=project), token_budget), as_json)


@commands.command(rich_help_panel=PANEL)
def check(
    since: Annotated[
        str, typer.Option(metavar="REF", help="Only what the changes since this commit touch.")
    ] = "",
    form: Annotated[
        Literal["text", "json", "markdown"],
        typer.Option("--format", help="Markdown suits a pull request.", case_sensitive=False),
    ] = "text",
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Report, and pass.")] = False,
    token_budget: OptionalBudget = None,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """List memories that need a second look. Exits 1 if there are any, and 2 if it cannot check."""
    try:
        with open_waggle(project) as waggle:
            checkup = waggle.check(since=since, project=project)
    except WaggleError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_COULD_NOT_CHECK)
    if form == "markdown" and not as_json:
        print(fitted_text(repository.check_markdown(checkup), token_budget or MAX_TOKEN_BUDGET))
    else:
        show(repository.check_reply(checkup), as_json or form == "json", budget=token_budget)
    if not (checkup.passed or exit_zero):
        sys.exit(_COULD_NOT_CHECK if checkup.unsynced else _FOUND)


@commands.command(rich_help_panel=PANEL)
def confirm(
    memory_id: MemoryId,
    anchors: Annotated[
        list[str] | None,
        typer.Option("--anchor", help="PATH or PATH:FIRST-LAST, in place of its anchors."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say that a memory still holds, and anchor it to the code as it is now."""
    with open_waggle("") as waggle:
        show(writes.memory_reply(waggle.confirm(memory_id, anchors=anchors or None)), as_json)
