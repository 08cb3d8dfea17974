"""Commands with which a person judges what capture and readers made."""

import sys
from typing import Annotated

import typer

from waggle.cli.dispatch import give_verdict, open_waggle
from waggle.cli.options import AnyProject, AsJson, OptionalBudget, ProjectName
from waggle.cli.output import show
from waggle.replies import reviewing
from waggle.replies.budget import Reply

commands = typer.Typer()
PANEL = "Write"

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Memories' ids, or their starts.")]


@commands.command(rich_help_panel=PANEL)
def review(
    project: ProjectName = "", token_budget: OptionalBudget = None, as_json: AsJson = False
) -> None:
    """Keep, edit or dismiss what waits for you, a key each."""

    def waiting() -> Reply:
        with open_waggle(project) as waggle:
            return reviewing.inbox_reply(waggle.inbox(project=project))

    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        show(waiting(), as_json, budget=token_budget)
        return
    from waggle.cli.review_prompts import walk_through

    walk_through(lambda: waiting().data, project)


@commands.command(rich_help_panel=PANEL)
def keep(ids: Ids, project: AnyProject = "", as_json: AsJson = False) -> None:
    """Say that memories hold, or bring dismissed ones back. Each replaces what it challenges."""
    show(give_verdict("keep", ids, project), as_json, "Kept")


@commands.command(rich_help_panel=PANEL)
def dismiss(ids: Ids, project: AnyProject = "", as_json: AsJson = False) -> None:
    """Take memories out of recall without erasing them. What they replaced holds again."""
    show(
        give_verdict("dismiss", ids, project),
        as_json,
        "Dismissed: `waggle-mcp undo ID` takes that back",
    )


@commands.command(rich_help_panel=PANEL)
def pin(
    ids: Ids,
    undo: Annotated[bool, typer.Option("--undo", help="Take the pin off.")] = False,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Put memories first in the brief. Capture and distilling can then only propose a change."""
    reply = give_verdict("unpin" if undo else "pin", ids, project)
    show(reply, as_json, "Unpinned" if undo else "Pinned")
