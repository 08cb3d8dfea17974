"""The command that shares memory through git."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.common import AsJson, ProjectName, open_waggle, print_text, show
from waggle.replies.sharing import preview, sync_reply

if TYPE_CHECKING:
    from waggle.exchange.team_folder import Sync

commands = typer.Typer()


@commands.command(rich_help_panel="Repository")
def sync(
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Write and erase without asking.")
    ] = False,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Read your teammates' memories from the repository, and write yours into it."""
    from waggle.exchange.team_folder import sync_folder

    def agree(pending: "Sync") -> bool:
        if as_json:
            return yes
        print_text(preview(pending))
        return yes or (sys.stdin.isatty() and typer.confirm("Go ahead?"))

    with open_waggle() as waggle:
        done = sync_folder(waggle, project, agree)
    show(sync_reply(done), as_json)
    if done.problems:
        sys.exit(1)
