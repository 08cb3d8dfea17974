"""The command that shares memory through git."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.dispatch import open_waggle, team_for
from waggle.cli.options import AsJson, ProjectName
from waggle.cli.output import print_text, show
from waggle.cli.prompts import can_ask
from waggle.replies.lines import memory_lines
from waggle.replies.sharing import preview, sync_reply

if TYPE_CHECKING:
    from waggle.engine import Waggle
    from waggle.exchange.team_folder import Sync

commands = typer.Typer()


def _ask(pending: "Sync") -> bool:
    """Asks whether to go ahead, and lets the person pick what to leave out."""
    if not pending.first_shared:
        return typer.confirm("Go ahead?", err=True)
    question = "Go ahead? y: yes, n: no, p: pick which to leave out for good"
    while (answer := typer.prompt(question, "n", err=True).strip().lower()[:1]) not in "ynp":
        pass
    for memory_id in pending.first_shared if answer == "p" else ():
        print_text(memory_lines(pending.described[memory_id])[0])
        if not typer.confirm("Share it?", default=True, err=True):
            pending.to_leave_out.append(memory_id)
    return answer in ("y", "p")


def _sync_here(
    waggle: "Waggle",
    project: str,
    agree: Callable[["Sync"], bool],
    leave_out: Sequence[str],
    share: Sequence[str],
) -> "Sync":
    from waggle.clients.hooks.team_folder import last_idle, note_synced
    from waggle.engine import require_checkout
    from waggle.exchange.team_folder import sync_folder

    checkout = require_checkout(waggle, project)[1]
    last = last_idle(waggle.settings, checkout)
    done = sync_folder(waggle, project, agree, leave_out=leave_out, share=share, last=last)
    # The hook reads into the folder's own project, which may not be the one that was named.
    if (
        not project
        or waggle.choose(str(checkout.top)).project.id == waggle.choose(project).project.id
    ):
        note_synced(waggle.settings, checkout, done)
    return done


@commands.command(rich_help_panel="Repository")
def sync(
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Write and erase without asking.")
    ] = False,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Never share this memory. May be repeated."),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Share a memory that was left out. May be repeated."),
    ] = None,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Read your teammates' memories from the repository, and write yours into it."""

    def agree(pending: "Sync") -> bool:
        if as_json:
            return yes
        print_text(preview(pending))
        try:
            return yes or (can_ask() and _ask(pending))
        except typer.Abort:
            return False

    chosen = {"leave_out": leave_out or (), "share": share or ()}
    with open_waggle(project) as waggle:
        if team_for(project):
            from waggle.exchange.team_folder_served import sync_with_server

            done = sync_with_server(waggle, project, agree, **chosen)
        else:
            done = _sync_here(waggle, project, agree, **chosen)
    show(sync_reply(done), as_json)
    if done.problems:
        sys.exit(1)
