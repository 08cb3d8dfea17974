"""Commands that change memory."""

from typing import Annotated

import typer

from waggle.cli.dispatch import open_waggle, run_tool
from waggle.cli.options import AnyProject, AsJson, MemoryId, ProjectName, Yes
from waggle.cli.output import show
from waggle.cli.prompts import DryRun, can_ask, confirm_erasing
from waggle.model.records import NodeType
from waggle.model.times import with_offset
from waggle.replies.budget import Reply

commands = typer.Typer()
PANEL = "Write"

_TYPES = "decision, constraint, preference, goal, question, fact or note."
_TYPE = typer.Option("--type", "--node-type", case_sensitive=False, metavar="TYPE", help=_TYPES)
Reason = Annotated[str | None, typer.Option("--reason", "--because", help="Why.")]
Label = Annotated[str | None, typer.Option(help="A short title.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="May be repeated.")]
ExpectedVersion = Annotated[
    str, typer.Option(help="Refuse if its version, which `history` shows, is no longer this.")
]


Personal = Annotated[
    bool | None,
    typer.Option(help="It holds in all your projects and is never shared, or in this one alone."),
]
AppliesTo = Annotated[
    list[str] | None,
    typer.Option(help="A folder or glob in which alone it holds. `**` is the whole project."),
]
Branch = Annotated[
    str,
    typer.Option(
        help="It holds only on this branch, until that lands. The default branch means all."
    ),
]


def _scope(personal: bool | None, applies_to: list[str] | None, branch: str) -> dict[str, object]:
    return _given(applies_to=applies_to, branch=branch) | (
        {} if personal is None else {"personal": personal}
    )


def _given(**options: object) -> dict[str, object]:
    """A team's server may be older than these options, and refuses what it does not know."""
    return {name: value for name, value in options.items() if value}


@commands.command(rich_help_panel=PANEL)
def remember(
    text: Annotated[list[str], typer.Argument(help="One claim that reads on its own.")],
    reason: Reason = None,
    node_type: Annotated[NodeType, _TYPE] = "decision",
    label: Label = None,
    tags: Tags = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(help="Id of a memory that this replaces.")
    ] = None,
    depends_on: Annotated[
        list[str] | None, typer.Option(help="Id of a memory that this rests on.")
    ] = None,
    anchors: Annotated[
        list[str] | None, typer.Option("--anchor", help="PATH or PATH:FIRST-LAST that it is about.")
    ] = None,
    valid_from: Annotated[str, typer.Option(help="Since when it holds.", show_default="now")] = "",
    personal: Personal = None,
    applies_to: AppliesTo = None,
    branch: Branch = "",
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Store a decision, or another claim that should last."""
    reply = run_tool(
        "store_node",
        content=" ".join(text),
        node_type=node_type,
        reason=reason,
        label=label,
        tags=tags,
        supersedes=supersedes,
        depends_on=depends_on,
        anchors=anchors,
        valid_from=with_offset(valid_from),
        project=project,
        **_scope(personal, applies_to, branch),
    )
    show(reply, as_json)


@commands.command(rich_help_panel=PANEL)
def correct(
    memory_id: MemoryId,
    text: Annotated[list[str] | None, typer.Argument(help="What holds instead.")] = None,
    reason: Reason = None,
    node_type: Annotated[NodeType | None, _TYPE] = None,
    label: Label = None,
    tags: Tags = None,
    personal: Personal = None,
    applies_to: AppliesTo = None,
    branch: Branch = "",
    expected_version: ExpectedVersion = "",
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Change a memory, and keep the old wording and its reason as history."""
    reply = run_tool(
        "update_node",
        project,
        node_id=memory_id,
        content=" ".join(text) if text else None,
        reason=reason,
        label=label,
        tags=tags,
        **_given(node_type=node_type, expected_version=expected_version),
        **_scope(personal, applies_to, branch),
    )
    show(reply, as_json)


@commands.command(rich_help_panel=PANEL)
def undo(
    memory_id: Annotated[
        str, typer.Argument(metavar="ID", help="A memory's, a relation's or a proposal's id.")
    ],
    keep_both: Annotated[
        bool, typer.Option("--keep-both", help="Let what had replaced it go on holding.")
    ] = False,
    expected_version: ExpectedVersion = "",
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Take back a change. For a replaced memory that is its replacement, which is dismissed."""
    more = _given(keep_both=keep_both, expected_version=expected_version)
    show(run_tool("update_node", project, node_id=memory_id, restore=True, **more), as_json)


@commands.command(rich_help_panel=PANEL)
def resolve(
    conflict_id: Annotated[
        str, typer.Argument(metavar="ID", help="A conflict's id, or that of either side.")
    ],
    winner: Annotated[
        str, typer.Option(help="Id of the memory that holds.", show_default="both hold")
    ] = "",
    note: Annotated[str, typer.Option(help="Why.")] = "",
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Settle a conflict, named by its own id or that of either side."""
    given = {"edge_id": conflict_id, "winner": winner, "resolution_note": note}
    show(run_tool("resolve_conflict", project, **given), as_json)


@commands.command(rich_help_panel=PANEL)
def forget(
    memory_id: Annotated[
        str,
        typer.Argument(
            metavar="ID", help="A memory's or a proposal's id, or a message's SESSION/ID."
        ),
    ],
    more_ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="More of them.")
    ] = None,
    with_history: Annotated[
        bool, typer.Option("--with-history", help="Also erase its earlier and later versions.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Erase memories and their words for good. A message goes with its memories."""

    def erase(dry_run: bool) -> Reply:
        more = _given(more_ids=more_ids, with_history=with_history, dry_run=dry_run)
        return run_tool("delete_node", project, node_id=memory_id, **more)

    if not (yes or dry_run) and can_ask():
        confirm_erasing(erase(dry_run=True))
    show(erase(dry_run), as_json)


@commands.command(rich_help_panel=PANEL)
def reindex(as_json: AsJson = False) -> None:
    """Fetch the model if need be, and embed all text that it has not read."""
    from rich.console import Console

    with open_waggle("") as waggle, Console(stderr=True).status("Embedding") as status:
        done = 0

        def progress(count: int) -> None:
            nonlocal done
            done += count
            status.update(f"Embedded {done:,} passages")

        waggle.reindex(progress)
    show(Reply({"embedded": done}, f"Embedded {done:,} passages. None wait."), as_json)
