"""Commands that read memory."""

from typing import Annotated

import typer

from waggle.cli.dispatch import open_waggle, run_tool
from waggle.cli.options import (
    AnyProject,
    AsJson,
    MaxDepth,
    MemoryId,
    OptionalBudget,
    ProjectName,
    TokenBudget,
)
from waggle.cli.output import show
from waggle.model import limits
from waggle.model.records import RetrievalMode
from waggle.model.times import with_offset
from waggle.replies import briefing, reads
from waggle.replies.budget import DEFAULT_BUDGET, Reply
from waggle.text.quoting import one_line

commands = typer.Typer()
PANEL = "Read"

WithHistory = Annotated[
    bool, typer.Option("--all", help="Include superseded memories, and in a list dismissed ones.")
]


@commands.command(rich_help_panel=PANEL)
def brief(
    project: ProjectName = "",
    token_budget: TokenBudget = briefing.BRIEF_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Show what a new conversation is told about the project."""
    show(run_tool("prime_context", project=project, token_budget=token_budget), as_json)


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
        RetrievalMode,
        typer.Option(case_sensitive=False, help="graph: memories only. verbatim: messages only."),
    ] = "hybrid",
    as_of: Annotated[str, typer.Option(help="Answer with what held at this date or time.")] = "",
    everything: WithHistory = False,
    max_depth: MaxDepth = 2,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show why each result ranks where it does.")
    ] = False,
    token_budget: TokenBudget = DEFAULT_BUDGET,
    as_json: AsJson = False,
) -> None:
    """Find what holds now, with its reasons and the words it came from."""
    reply = run_tool(
        "debug_retrieval" if explain else "query_graph",
        query=" ".join(query),
        project=project,
        max_nodes=limit,
        retrieval_mode=mode,
        as_of=with_offset(as_of),
        include_invalidated=everything,
        max_depth=max_depth,
        token_budget=token_budget,
    )
    show(reply, as_json)


@commands.command("list", rich_help_panel=PANEL)
def list_memories(
    project: ProjectName = "",
    everything: WithHistory = False,
    token_budget: OptionalBudget = None,
    as_json: AsJson = False,
) -> None:
    """List every memory of the project, and your personal ones, the latest first."""
    with open_waggle(project) as waggle:
        memories = waggle.memories(
            project=project, include_superseded=everything, include_personal=True
        )
        reply = reads.list_reply(memories, waggle.choose(project).notices)
    show(reply, as_json, budget=token_budget)


@commands.command(rich_help_panel=PANEL)
def history(
    memory_id: MemoryId,
    max_depth: MaxDepth = 2,
    token_budget: TokenBudget = DEFAULT_BUDGET,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Show a memory's evidence, its versions and why each changed."""
    reply = run_tool(
        "get_node_history",
        project,
        node_id=memory_id,
        max_depth=max_depth,
        token_budget=token_budget,
    )
    show(reply, as_json)


@commands.command(rich_help_panel=PANEL)
def conflicts(
    project: ProjectName = "",
    everything: Annotated[bool, typer.Option("--all", help="Include settled conflicts.")] = False,
    token_budget: TokenBudget = limits.MAX_TOKEN_BUDGET,
    as_json: AsJson = False,
) -> None:
    """List pairs of memories that may contradict each other."""
    reply = run_tool(
        "list_conflicts",
        project=project,
        include_resolved=everything,
        limit=limits.RESULTS,
        token_budget=token_budget,
    )
    show(reply, as_json)


@commands.command(rich_help_panel=PANEL)
def stats(project: ProjectName = "", as_json: AsJson = False) -> None:
    """Count the project's memories, relations and messages."""
    with open_waggle(project) as waggle:
        reply = reads.statistics_reply(waggle.statistics(project=project))
    show(reply, as_json, budget=DEFAULT_BUDGET)


@commands.command(rich_help_panel=PANEL)
def projects(token_budget: OptionalBudget = None, as_json: AsJson = False) -> None:
    """List the projects in the store."""
    with open_waggle("") as waggle:
        found = [{"id": p.id, "name": p.name, "root": p.root} for p in waggle.projects()]
    text = "\n".join(one_line(f"{each['name']} {each['root']}") for each in found)
    show(
        Reply({"projects": found}, text or "The store has no project yet."),
        as_json,
        budget=token_budget,
    )
