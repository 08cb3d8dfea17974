"""The command that gives a project's memory to another name or folder."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.dispatch import open_waggle, team_for
from waggle.cli.file_options import PANEL, DryRun
from waggle.cli.options import AsJson, Yes
from waggle.cli.output import print_for_person, show
from waggle.cli.prompts import agrees, can_ask
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.replies.receipts import moved_reply

if TYPE_CHECKING:
    from waggle.clients.remote.server import TeamServer

commands = typer.Typer()


def _on_the_server(team: "TeamServer", old: str, new: str, dry_run: bool) -> Reply:
    from waggle.clients.remote.calls import run_call

    there, name = team.naming(old, ".")
    old = run_call(there, "doctor_project", {})["name"] if name == "." else name
    team, name = team.naming(new, ".")
    body = {"old": old, "new": "" if name == "." else name, "dry_run": dry_run}
    return Reply(**team.call("/api/admin/move-project", body))


def _here(old: str, new: str, dry_run: bool) -> Reply:
    with open_waggle(new) as waggle:
        return moved_reply(waggle.move_project(old, new, dry_run=dry_run))


@commands.command(rich_help_panel=PANEL)
def move_project(
    old: Annotated[str, typer.Argument(help="A project's name, or its folder.")],
    new: Annotated[str, typer.Argument(help="A name, or a folder such as `.`")],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Give a project's memory to another name or folder, merging if that has some."""
    if not new.strip():
        raise InvalidInputError("NEW is empty. Give a name or a folder.")
    move = partial(_on_the_server, team) if (team := team_for(new)) else _here
    if not (yes or dry_run) and can_ask() and (planned := move(old, new, True)).data["merged"]:
        print_for_person(planned, err=True)
        if not agrees("A merge cannot be undone. Go ahead?"):
            raise InvalidInputError("Nothing was moved.")
    show(move(old, new, dry_run), as_json)
