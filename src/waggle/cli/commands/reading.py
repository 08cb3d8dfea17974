"""Commands that read memory."""

from typing import Annotated

import typer

from waggle.cli.common import (
    AnyProject,
    AsJson,
    MemoryId,
    ProjectName,
    TokenBudget,
    open_waggle,
    show,
)
from waggle.model import limits
from waggle.replies import briefing, reads
from waggle.replies.budget import DEFAULT_BUDGET, Reply
from waggle.text.quoting import one_line

commands = typer.Typer()
PANEL = "Read"


@commands.command(rich_help_panel=PANEL)
def brief(
    project: ProjectName = "",
    token_budget: TokenBudget = briefing.BRIEF_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Show what a new conversation is told about the project."""
    with open_waggle() as waggle:
        found = waggle.brief(project=project, per_type=briefing.most_items(token_budget))
    show(briefing.brief_reply(found, token_budget), as_json)


@commands.command(rich_help_panel=PANEL)
def search(
    query: Annotated[list[str], typer.Argument(help="A question or keywords.")],
    project: ProjectName = "",
    limit: Annotated[
        int,
        typer.Option(
            "--limit", "--max-nodes", "-n", min=1, max=limits.RESULTS, help="How many results."
        ),
    ] = 10,
    mode: Annotated[
        str, typer.Option(help="hybrid, graph (memories) or verbatim (messages).")
    ] = "hybrid",
    as_of: Annotated[str, typer.Option(help="Answer with what held at this date or time.")] = "",
    everything: Annotated[bool, typer.Option("--all", help="Include superseded memories.")] = False,
    max_depth: Annotated[int, typer.Option(help="How many relations to follow.")] = 2,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show why each result ranks where it does.")
    ] = False,
    token_budget: TokenBudget = DEFAULT_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Find what holds now, with its reasons and the words it came from."""
    with open_waggle() as waggle:
        found = waggle.search(
            " ".join(query),
            project=project,
            limit=limit,
            mode=mode,
            as_of=as_of,
            include_superseded=everything,
            max_depth=max_depth,
        )
    budget = limits.MAX_TOKEN_BUDGET if explain else token_budget
    show(reads.search_reply(found, budget, explain=explain), as_json)


@commands.command("list", rich_help_panel=PANEL)
def list_memories(
    project: ProjectName = "",
    everything: Annotated[bool, typer.Option("--all", help="Include superseded memories.")] = False,
    as_json: AsJson = False,
) -> None:
    """List every memory of the project, the latest first."""
    with open_waggle() as waggle:
        memories = waggle.memories(project=project, include_superseded=everything)
        notices = waggle.choose(project).notices
    show(reads.list_reply(memories, notices), as_json)


@commands.command(rich_help_panel=PANEL)
def history(
    memory_id: MemoryId,
    max_depth: Annotated[int, typer.Option(help="How many other relations to follow.")] = 2,
    token_budget: TokenBudget = DEFAULT_BUDGET,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Show a memory's evidence, its other versions and why each was replaced."""
    with open_waggle() as waggle:
        show(
            reads.history_reply(waggle.history(memory_id, max_depth=max_depth), token_budget),
            as_json,
        )


@commands.command(rich_help_panel=PANEL)
def conflicts(
    project: ProjectName = "",
    everything: Annotated[bool, typer.Option("--all", help="Include settled conflicts.")] = False,
    as_json: AsJson = False,
) -> None:
    """List pairs of memories that may contradict each other."""
    with open_waggle() as waggle:
        found = waggle.conflicts(project=project, include_resolved=everything)
    show(reads.conflicts_reply(found, len(found), everything, limits.MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel=PANEL)
def stats(project: ProjectName = "", as_json: AsJson = False) -> None:
    """Count the project's memories, relations and messages."""
    with open_waggle() as waggle:
        show(reads.statistics_reply(waggle.statistics(project=project)), as_json)


@commands.command(rich_help_panel=PANEL)
def projects(as_json: AsJson = False) -> None:
    """List the projects in the store."""
    with open_waggle() as waggle:
        found = waggle.projects()
    data = {"projects": [{"id": each.id, "name": each.name, "root": each.root} for each in found]}
    text = "\n".join(one_line(f"{each.name} {each.root}") for each in found)
    show(Reply(data, text or "The store has no project yet."), as_json)
