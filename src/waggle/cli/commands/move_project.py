"""The command that gives a project's memory to another name or folder."""

from functools import partial
from typing import Annotated

import typer

from waggle.cli.dispatch import Team, open_waggle, team_for
from waggle.cli.file_options import PANEL, DryRun
from waggle.cli.options import AsJson, Yes
from waggle.cli.output import print_for_person, show
from waggle.cli.prompts import agrees, can_ask
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.replies.receipts import moved_reply

commands = typer.Typer()


def _on_the_server(team: Team, old: str, new: str, dry_run: bool) -> Reply:
    from waggle.clients.remote.server import given_folder, given_name

    if given_folder(old, "."):
        old = team.server.call("/api/hooks/project", {}, given_name(old, "."))["name"]
    body = {"old": old, "new": "" if given_folder(new, ".") else team.project, "dry_run": dry_run}
    answer = team.server.call("/api/admin/move-project", body, team.project)
    return Reply(answer["data"], answer["text"])


def _here(old: str, new: str, dry_run: bool) -> Reply:
    with open_waggle() as waggle:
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
