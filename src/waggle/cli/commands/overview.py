"""Commands that look over a project, and tidy it."""

from typing import Annotated, Any

import typer

from waggle.cli.dispatch import run_tool
from waggle.cli.options import AnyProject, AsJson, MaxDepth, MemoryId, ProjectName, TokenBudget
from waggle.cli.output import show
from waggle.model.limits import MAX_TOKEN_BUDGET
from waggle.model.times import with_offset

commands = typer.Typer()
PANEL = "Read"


def _survey(tool: str, budget: int, as_json: bool, **arguments: Any) -> None:
    show(run_tool(tool, token_budget=budget, **arguments), as_json)


@commands.command(rich_help_panel=PANEL)
def related(
    memory_id: MemoryId,
    max_depth: MaxDepth = 2,
    project: AnyProject = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Show the memories around one."""
    _survey(
        "get_related",
        token_budget,
        as_json,
        node_id=memory_id,
        max_depth=max_depth,
        project=project,
    )


@commands.command(rich_help_panel=PANEL)
def timeline(
    query: Annotated[str, typer.Option(help="Only memories about this.")] = "",
    node_id: Annotated[str, typer.Option(help="Only memories around this one.")] = "",
    limit: Annotated[int, typer.Option(help="How many.")] = 25,
    project: ProjectName = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """List memories by date, with those that were replaced."""
    _survey(
        "timeline",
        token_budget,
        as_json,
        query=query,
        node_id=node_id,
        limit=limit,
        project=project,
    )


@commands.command(rich_help_panel=PANEL)
def changes(
    since: Annotated[str, typer.Option(help="A date, or a span such as 7d.")] = "24h",
    project: ProjectName = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Show what was added and replaced lately."""
    _survey("graph_diff", token_budget, as_json, since=with_offset(since), project=project)


@commands.command(rich_help_panel=PANEL)
def scopes(
    project: Annotated[str, typer.Option("--project", "-p", help="Only this project.")] = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """List the projects, agents and conversations, each conversation with its first words."""
    _survey("list_context_scopes", token_budget, as_json, project=project)


@commands.command(rich_help_panel=PANEL)
def topics(
    project: ProjectName = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Group the project's memories by subject."""
    _survey("get_topics", token_budget, as_json, project=project)


@commands.command(rich_help_panel=PANEL)
def duplicates(
    threshold: Annotated[float, typer.Option(help="The least similarity.")] = 0.85,
    project: ProjectName = "",
    token_budget: TokenBudget = MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """List memories that are worded alike."""
    _survey("dedup_candidates", token_budget, as_json, threshold=threshold, project=project)


@commands.command(rich_help_panel="Write")
def merge_duplicates(
    keep: Annotated[str, typer.Argument(help="Id of the memory that stays.")],
    others: Annotated[list[str], typer.Argument(help="Ids of those that say the same.")],
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Merge memories into one. The others stay as its history."""
    show(run_tool("canonicalize_node", project, canonical_id=keep, node_ids=others), as_json)
