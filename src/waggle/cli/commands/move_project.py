"""The command that gives a project's memory to another name or folder."""

from typing import Annotated

import typer

from waggle.cli.dispatch import Team, open_waggle, team_for
from waggle.cli.file_options import PANEL, DryRun
from waggle.cli.options import AsJson
from waggle.cli.output import show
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


@commands.command(rich_help_panel=PANEL)
def move_project(
    old: Annotated[str, typer.Argument(help="A project's name, or its folder.")],
    new: Annotated[str, typer.Argument(help="A name, or a folder such as `.`")],
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Give a project's memory to another name or folder, merging if that has some."""
    if not new.strip():
        raise InvalidInputError("NEW is empty. Give a name or a folder.")
    if team := team_for(new):
        show(_on_the_server(team, old, new, dry_run), as_json)
        return
    with open_waggle() as waggle:
        show(moved_reply(waggle.move_project(old, new, dry_run=dry_run)), as_json)
