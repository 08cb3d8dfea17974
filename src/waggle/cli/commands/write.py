"""Commands that change memory."""

from typing import Annotated

import typer

from waggle.cli.common import AnyProject, AsJson, MemoryId, ProjectName, open_waggle, show
from waggle.cli.dispatch import run_tool
from waggle.model.records import NodeType
from waggle.replies.budget import Reply

commands = typer.Typer()
PANEL = "Write"

_TYPES = "decision, constraint, preference, goal, question, fact or note."
Reason = Annotated[str | None, typer.Option("--reason", "--because", help="Why.")]
Label = Annotated[str | None, typer.Option(help="A short title.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="May be repeated.")]


@commands.command(rich_help_panel=PANEL)
def remember(
    text: Annotated[list[str], typer.Argument(help="One claim that reads on its own.")],
    reason: Reason = None,
    node_type: Annotated[
        NodeType,
        typer.Option("--type", "--node-type", case_sensitive=False, metavar="TYPE", help=_TYPES),
    ] = "decision",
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
        valid_from=valid_from,
        project=project,
    )
    show(reply, as_json)


@commands.command(rich_help_panel=PANEL)
def correct(
    memory_id: MemoryId,
    text: Annotated[list[str] | None, typer.Argument(help="What holds instead.")] = None,
    reason: Reason = None,
    label: Label = None,
    tags: Tags = None,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Change a memory. The old wording stays as history."""
    content = " ".join(text) if text else None
    changes = {"content": content, "label": label, "reason": reason, "tags": tags}
    show(run_tool("update_node", project, node_id=memory_id, **changes), as_json)


@commands.command(rich_help_panel=PANEL)
def undo(memory_id: MemoryId, project: AnyProject = "", as_json: AsJson = False) -> None:
    """Undo a memory's replacement, so that it holds again."""
    show(run_tool("update_node", project, node_id=memory_id, restore=True), as_json)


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
        str, typer.Argument(metavar="ID", help="A memory's id, or a message's SESSION/ID.")
    ],
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Erase a memory with its words in the messages, or a message with its memories, for good."""
    show(run_tool("delete_node", project, node_id=memory_id), as_json)


@commands.command(rich_help_panel=PANEL)
def reindex(as_json: AsJson = False) -> None:
    """Fetch the model if need be, and embed all text that it has not read."""
    from rich.console import Console

    with open_waggle() as waggle, Console(stderr=True).status("Embedding") as status:
        done = 0

        def progress(count: int) -> None:
            nonlocal done
            done += count
            status.update(f"Embedded {done:,} passages")

        waggle.reindex(progress)
    show(Reply({"embedded": done}, f"Embedded {done:,} passages. None wait."), as_json)
