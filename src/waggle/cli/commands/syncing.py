"""The command that shares memory through git."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.common import AsJson, ProjectName, open_waggle, print_text, show
from waggle.model.times import now
from waggle.replies.budget import Reply
from waggle.replies.lines import DETAIL, memory_lines
from waggle.text.quoting import one_line, wrap

if TYPE_CHECKING:
    from waggle.exchange.team_folder import Sync

commands = typer.Typer()


def _preview(sync: "Sync") -> str:
    lines = [f"## To share in {one_line(str(sync.folder))}"] if sync.outgoing else []
    for card in sync.outgoing:
        if card.deleted:
            lines.append(f"- [deleted {one_line(card.id)}] Only its id stays in the file.")
        else:
            lines += memory_lines(replace(card.memory("", now()), origin="stated"))[:1]
            if details := [*card.tags, *(each.target for each in card.anchors)]:
                lines.append(DETAIL + one_line(", ".join(details)))
    lines += ["## To erase here, as a teammate did"] if sync.to_erase else []
    return wrap([*lines, *(memory_lines(each)[0] for each in sync.to_erase)])


def _reply(sync: "Sync") -> Reply:
    lines = [f"Read from the team folder: {len(sync.added):,} new, {len(sync.updated):,} changed."]
    if not sync.applied:
        lines.append("Nothing was written or erased. Run `waggle-mcp sync --yes` to go ahead.")
    elif sync.outgoing:
        lines.append(f"Files written: {len(sync.outgoing):,}. Commit {sync.folder} to share them.")
    if sync.applied and sync.to_erase:
        lines.append(f"Erased here: {len(sync.to_erase):,}.")
    lines += [*sync.notices, *(f"Skipped: {each}" for each in sync.problems)]
    data = {
        "folder": str(sync.folder),
        "added": list(sync.added),
        "updated": list(sync.updated),
        "applied": sync.applied,
        "shared": [
            {"id": each.id, "content": each.content, "reason": each.reason, "deleted": each.deleted}
            for each in sync.outgoing
        ],
        "erased": [each.id for each in sync.to_erase],
        "problems": sync.problems,
        "notices": sync.notices,
    }
    return Reply(data, "\n".join(map(one_line, lines)))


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
        print_text(_preview(pending))
        return yes or (sys.stdin.isatty() and typer.confirm("Go ahead?"))

    with open_waggle() as waggle:
        done = sync_folder(waggle, project, agree)
    show(_reply(done), as_json)
    if done.problems:
        sys.exit(1)
