"""The original's other tools that work on the store. `WAGGLE_TOOLS=all` offers them."""

from typing import TYPE_CHECKING

from pydantic import Field

from waggle.mcp.default_tools import Ids, Project
from waggle.mcp.tool import Arguments, tool
from waggle.model.errors import InvalidInputError
from waggle.model.records import NewMessage, NodeType, RetrievalMode
from waggle.replies import erasing, reads, writes
from waggle.replies.budget import DEFAULT_BUDGET, Reply

if TYPE_CHECKING:
    from waggle.engine import Waggle


class OfProject(Arguments):
    project: Project = ""


class Budgeted(OfProject):
    token_budget: int = DEFAULT_BUDGET


class Related(Budgeted):
    node_id: str
    max_depth: int = 2


@tool(Related, "reads")
def get_related(waggle: "Waggle", given: Related) -> Reply:
    """The memories within max_depth relations of one, and those relations."""
    from waggle.replies import surveys

    return surveys.related(waggle, given.node_id, given.max_depth, given.token_budget)


class Timeline(Budgeted):
    node_id: str = ""
    query: str = ""
    limit: int = 25
    max_depth: int = 2
    include_evidence: bool = True


@tool(Timeline, "reads")
def timeline(waggle: "Waggle", given: Timeline) -> Reply:
    """Memories by date, the latest first, with history labelled: of the project, around node_id,
    or about query."""
    from waggle.replies import surveys

    subject = (given.project, given.node_id, given.query)
    return surveys.timeline(
        waggle,
        *subject,
        given.limit,
        given.token_budget,
        depth=given.max_depth,
        quotes=given.include_evidence,
    )


class Since(Budgeted):
    since: str = Field("24h", description="A date, or a span such as 24h or 7d.")


@tool(Since, "reads")
def graph_diff(waggle: "Waggle", given: Since) -> Reply:
    """What was added, replaced and related since a time."""
    from waggle.replies import surveys

    return surveys.changes(waggle, given.since, given.project, given.token_budget)


class Aggregate(Budgeted):
    query: str = ""
    node_types: list[NodeType] = Field(default_factory=list)
    tags: Ids
    max_nodes: int = 100
    include_invalidated: bool = False
    as_of: str = ""


@tool(Aggregate, "reads")
def aggregate_graph(waggle: "Waggle", given: Aggregate) -> Reply:
    """List the memories of some types or tags, optionally only those about query."""
    from waggle.replies import surveys

    return surveys.aggregate(
        waggle,
        given.project,
        given.query,
        given.node_types,
        given.tags,
        history=given.include_invalidated,
        as_of=given.as_of,
        limit=given.max_nodes,
        budget=given.token_budget,
    )


class Debug(Budgeted):
    query: str
    max_nodes: int = 10
    max_depth: int = 2
    retrieval_mode: RetrievalMode = "hybrid"
    as_of: str = ""
    include_invalidated: bool = False


@tool(Debug, "reads")
def debug_retrieval(waggle: "Waggle", given: Debug) -> Reply:
    """Search as query_graph does, and show what each signal added to each result's score."""
    found = waggle.search(
        given.query,
        project=given.project,
        limit=given.max_nodes,
        mode=given.retrieval_mode,
        as_of=given.as_of,
        include_superseded=given.include_invalidated,
        max_depth=given.max_depth,
    )
    return reads.search_reply(found, given.token_budget, explain=True)


@tool(OfProject, "reads")
def get_stats(waggle: "Waggle", given: OfProject) -> Reply:
    """Count the project's memories, relations and messages, by type and status."""
    return reads.statistics_reply(waggle.statistics(project=given.project))


class Scopes(Budgeted):
    project: str = Field("", description="Default: every project.")


@tool(Scopes, "reads")
def list_context_scopes(waggle: "Waggle", given: Scopes) -> Reply:
    """The projects, agents and sessions that hold memory."""
    from waggle.replies import surveys

    return surveys.scopes(waggle, given.project, given.token_budget)


@tool(Budgeted, "reads")
def get_topics(waggle: "Waggle", given: Budgeted) -> Reply:
    """The project's main subjects, each with a count and a few of its memories."""
    from waggle.replies import surveys

    return surveys.topics(waggle, given.project, given.token_budget)


class Duplicates(Budgeted):
    threshold: float = 0.85


@tool(Duplicates, "reads")
def dedup_candidates(waggle: "Waggle", given: Duplicates) -> Reply:
    """Pairs of memories that are worded alike. Read both before you merge them."""
    from waggle.replies import surveys

    return surveys.duplicates(waggle, given.threshold, given.project, given.token_budget)


class Canonical(Arguments):
    node_ids: list[str]
    canonical_id: str


@tool(Canonical, "adds")
def canonicalize_node(waggle: "Waggle", given: Canonical) -> Reply:
    """Merge memories that say the same into canonical_id. They stay as its history."""
    from waggle.replies import surveys

    return surveys.merged_reply(waggle.merge(given.canonical_id, given.node_ids), given.node_ids)


class Decompose(OfProject):
    content: str


@tool(Decompose, "adds")
def decompose_and_store(waggle: "Waggle", given: Decompose) -> Reply:
    """Keep a longer text of the user's, and store each lasting claim in it."""
    said = [NewMessage("user", given.content)]
    return writes.observation_reply(waggle.observe(said, project=given.project))


class ClearAll(Arguments):
    confirm: bool = Field(False, description="True only once the user has agreed.")
    dry_run: bool = Field(False, description="Only say what would go.")


class ClearProject(ClearAll):
    project: str = Field(pattern=r"\S")


class ClearSession(ClearAll):
    session_id: str
    project: Project = ""


def _clear(waggle: "Waggle", given: ClearAll, project: str | None, session: str | None) -> Reply:
    erasure = waggle.clear(project, session, dry_run=given.dry_run or not given.confirm)
    if not (given.confirm or given.dry_run):
        raise InvalidInputError(erasing.unconfirmed(erasure))
    return erasing.cleared_reply(erasure, project, session)


@tool(ClearSession, "destroys")
def clear_session(waggle: "Waggle", given: ClearSession) -> Reply:
    """Erase a session's messages, and the memories that came only from it, for good."""
    return _clear(waggle, given, given.project, given.session_id)


@tool(ClearProject, "destroys")
def clear_project(waggle: "Waggle", given: ClearProject) -> Reply:
    """Erase a project's memories and messages for good."""
    return _clear(waggle, given, given.project, None)


@tool(ClearAll, "destroys")
def clear_all(waggle: "Waggle", given: ClearAll) -> Reply:
    """Erase every project's memories and messages for good."""
    return _clear(waggle, given, None, None)


MORE_TOOLS = (
    *(get_related, timeline, graph_diff, aggregate_graph, debug_retrieval, get_stats),
    *(list_context_scopes, get_topics, dedup_candidates, canonicalize_node, decompose_and_store),
    *(clear_session, clear_project, clear_all),
)
