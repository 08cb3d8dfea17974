"""The twelve tools that every client is offered."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import ConfigDict, Field, WithJsonSchema

from waggle.engine import inputs
from waggle.mcp.tool import Arguments, tool
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory, NewMessage, NodeType, Relationship, RetrievalMode
from waggle.replies import briefing, distilling, erasing, reads, writes
from waggle.replies.budget import DEFAULT_BUDGET, Reply

if TYPE_CHECKING:
    from waggle.engine import Waggle

Project = Annotated[str, Field(description="Name or path. Default: the working folder's project.")]
Ids = Annotated[list[str], Field(default_factory=list)]
Flag = Annotated[bool, Field(default_factory=bool)]
"""Its schema shows no default, since false is not the same as not given."""
_CONTEXT_RESULTS = 16
_NODE_TYPE = {"type": "string", "enum": list(get_args(NodeType))}


class Scoped(Arguments):
    project: Project = ""
    session_id: str = ""
    agent_id: str = ""


class PrimeContext(Scoped):
    token_budget: int = briefing.BRIEF_BUDGET


@tool(PrimeContext, "reads", always_loaded=True)
def prime_context(waggle: "Waggle", given: PrimeContext) -> Reply:
    """Call once at the start of a conversation, unless a Waggle brief is already in it. Returns
    what is established in this project: goals, constraints, decisions with their reasons and dates,
    preferences, open questions, conflicts, and where the last conversation stopped."""
    brief = waggle.brief(project=given.project, per_type=briefing.most_items(given.token_budget))
    handoff = waggle.handoff(project=given.project)
    return briefing.brief_reply(brief, given.token_budget, handoff=handoff)


class QueryGraph(Scoped):
    query: str = Field(description='A question or keywords. It may name a time: "last week".')
    max_nodes: int = Field(10, description="How many results.")
    retrieval_mode: RetrievalMode = Field(
        "hybrid", description="graph: memories only. verbatim: messages only."
    )
    as_of: str = Field("", description="ISO date or time: answer with what held then.")
    include_invalidated: bool = Field(False, description="Also superseded memories, labelled.")
    max_depth: int = Field(2, description="How many relations to follow.")
    token_budget: int = DEFAULT_BUDGET


@tool(QueryGraph, "reads", always_loaded=True)
def query_graph(waggle: "Waggle", given: QueryGraph) -> Reply:
    """Search the project's memory. Call it before you choose a library, value, convention or
    design that may have been decided already, and whenever the user refers to the past. Returns
    what holds now, best first, with reasons and quotes; old wording finds the new decision.
    session_id and agent_id narrow the search to that session or agent, so usually omit them."""
    found = waggle.search(
        given.query,
        project=given.project,
        limit=given.max_nodes,
        mode=given.retrieval_mode,
        as_of=given.as_of,
        include_superseded=given.include_invalidated,
        max_depth=given.max_depth,
        session_id=given.session_id,
        agent_id=given.agent_id,
    )
    return reads.search_reply(found, given.token_budget)


class Said(Arguments):
    # Transcripts carry fields of their own, and often number their messages.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)
    role: str = Field(description="user, assistant, system or tool")
    text: str = Field(strict=True)
    id: str = ""
    speaker: str = ""
    timestamp: str = ""
    session_id: str = ""


class ObserveConversation(Scoped):
    user_message: str = ""
    assistant_response: str = ""
    messages: list[Said] = Field(default_factory=list, description="Instead, a longer exchange.")


@tool(ObserveConversation, "adds", always_loaded=True)
def observe_conversation(waggle: "Waggle", given: ObserveConversation) -> Reply:
    """Only where Waggle's hooks do not run: pass a turn that settled something, both sides
    verbatim, with one session_id for the whole conversation. Waggle keeps the words as evidence,
    and remembers what is said plainly. It does not replace store_node. Sending a turn twice is
    harmless."""
    turn = {"user": given.user_message, "assistant": given.assistant_response}
    messages = [NewMessage(**each.model_dump()) for each in given.messages]
    messages += [NewMessage(role, text) for role, text in turn.items() if text]
    if not messages:
        raise InvalidInputError("Give user_message and assistant_response, or messages.")
    observation = waggle.observe(
        messages, project=given.project, session_id=given.session_id, agent_id=given.agent_id
    )
    return writes.observation_reply(observation)


class BuildContext(Arguments):
    query: str = Field(description="The task, in a sentence or two.")
    project: Project = ""
    files: Ids = Field(description="Paths that the task touches. Their decisions come first.")
    token_budget: int = briefing.CONTEXT_BUDGET


@tool(BuildContext, "reads")
def build_context(waggle: "Waggle", given: BuildContext) -> Reply:
    """Call before a substantial task. Returns one compact text: the decisions that bear on the
    task with their reasons, the project's constraints and goals, and open conflicts."""
    found = waggle.search(
        " ".join([given.query, *given.files]), project=given.project, limit=_CONTEXT_RESULTS
    )
    brief = waggle.brief(project=given.project, per_type=briefing.most_items(given.token_budget))
    anchored: Sequence[Memory] = ()
    if given.files:
        reasons = waggle.why(given.files, project=given.project, strict=False)
        anchored, found = reasons.memories, replace(found, notices=found.notices + reasons.notices)
    return briefing.context_reply(found, brief, given.token_budget, anchored)


class StoreNode(Scoped):
    content: str = Field(description="One claim that reads on its own, with its subject and value.")
    reason: str = Field("", description="Why, if it was said.")
    node_type: NodeType = "decision"
    label: str = ""
    tags: Ids
    supersedes: Ids = Field(description="Ids of memories that it replaces.")
    depends_on: Ids = Field(description="Ids of memories that it rests on.")
    anchors: Ids = Field(description="Code that it is about: path, or path:first-last.")
    valid_from: str = Field("", description="ISO time, if it has held since earlier.")
    personal: Flag = Field(description="The user wants it in all their projects.")
    applies_to: Ids = Field(description="Folders or globs, if it holds only there.")
    branch: str = Field("", description="If it holds only there.")


@tool(StoreNode, "adds", always_loaded=True)
def store_node(waggle: "Waggle", given: StoreNode) -> Reply:
    """Record something that should outlast this conversation, as soon as the user states or
    accepts it: a decision, constraint, preference, goal or open question. Also, as a fact, a root
    cause, a pitfall, or an approach that failed and why. Not one-off tasks, progress, your own
    unaccepted ideas or secrets. The reply's may_replace lists close memories: if the new one
    replaces one, call again with its id in supersedes."""
    stated = given.model_dump() | {"personal": given.given("personal")}
    return writes.remembered_reply(waggle.remember(**stated))


class UpdateNode(Arguments):
    node_id: str
    content: str = ""
    reason: str = ""
    node_type: Annotated[str, WithJsonSchema(_NODE_TYPE)] = ""
    label: str = ""
    tags: Ids
    personal: Flag = Field(description="true: all the user's projects. false: this one.")
    applies_to: Ids = Field(description="Folders or globs. Empty: the whole project.")
    branch: str = ""
    expected_version: str = Field("", description="Refuse if its version is no longer this.")
    restore: bool = Field(False, description="Undo its replacement, or else its latest change.")
    keep_both: bool = Field(False, description="With restore: do not dismiss the replacement.")


@tool(UpdateNode, "adds")
def update_node(waggle: "Waggle", given: UpdateNode) -> Reply:
    """Correct a memory, or undo a wrong change. New content gets a new id, and the old wording
    stays as history with its reason; give the new reason. Returns the memory that now holds."""
    names = ("content", "reason", "label", "tags", "personal", "applies_to", "branch")
    changes, version = {name: given.given(name) for name in names}, given.expected_version
    changes["node_type"] = given.node_type or None
    if given.restore:
        if any(value is not None for value in changes.values()):
            raise InvalidInputError("Restore the memory first, and change it in a second call.")
        undone = waggle.undo(given.node_id, keep_both=given.keep_both, expected_version=version)
        return writes.undone_reply(undone)
    if given.keep_both:
        raise InvalidInputError("keep_both goes with restore.")
    memory = waggle.update(given.node_id, expected_version=version, **changes)
    if changes["content"] is None or changes["reason"] is not None:
        return writes.memory_reply(memory)
    return writes.corrected_reply(memory, waggle.history(given.node_id, max_depth=0).memory)


class DeleteNode(Arguments):
    node_id: str
    more_ids: Ids
    with_history: bool = Field(False, description="Also its other versions.")
    dry_run: bool = Field(False, description="Only say what would go.")


@tool(DeleteNode, "destroys")
def delete_node(waggle: "Waggle", given: DeleteNode) -> Reply:
    """Erase a memory and its words for good. Only when the user asks to forget it, or it was never
    true. For a change of mind use update_node, which keeps the history. A message's SESSION/ID
    erases that message."""
    ids = [given.node_id, *given.more_ids]
    erasure = waggle.erase(ids, with_history=given.with_history, dry_run=given.dry_run)
    return erasing.forgotten_reply(erasure, given.node_id, waggle.tenant)


class StoreEdge(Arguments):
    source_id: str
    target_id: str
    relationship: Relationship
    weight: float = 1.0


@tool(StoreEdge, "adds")
def store_edge(waggle: "Waggle", given: StoreEdge) -> Reply:
    """Relate two memories. updates: the source replaces the target. contradicts: both are disputed
    until settled. depends_on: the source is flagged for review when the target is replaced."""
    return writes.relation_reply(waggle.link(**given.model_dump()))


class GetNodeHistory(Arguments):
    node_id: str
    max_depth: int = 2
    token_budget: int = DEFAULT_BUDGET


@tool(GetNodeHistory, "reads")
def get_node_history(waggle: "Waggle", given: GetNodeHistory) -> Reply:
    """Call when asked why or when something changed. Returns a memory in full with its evidence,
    every earlier and later version, why each was replaced, and related memories."""
    history = waggle.history(given.node_id, max_depth=given.max_depth)
    return reads.history_reply(history, given.token_budget)


class ListConflicts(Arguments):
    project: Project = ""
    include_resolved: bool = False
    limit: int = Field(25, ge=1, le=limits.RESULTS)
    token_budget: int = DEFAULT_BUDGET


@tool(ListConflicts, "reads")
def list_conflicts(waggle: "Waggle", given: ListConflicts) -> Reply:
    """List pairs of memories that may contradict each other. Call it when a result is disputed,
    then ask the user which holds."""
    conflicts = waggle.conflicts(project=given.project, include_resolved=given.include_resolved)
    return reads.conflicts_reply(conflicts, given.limit, given.include_resolved, given.token_budget)


class ResolveConflict(Arguments):
    edge_id: str
    winner: str = Field("", description="Id of the memory that holds. Leave out if both do.")
    resolution_note: str = ""


@tool(ResolveConflict, "adds")
def resolve_conflict(waggle: "Waggle", given: ResolveConflict) -> Reply:
    """Settle a conflict once the user has said which memory holds. The other becomes history.
    edge_id may also be the id of a memory that is disputed or may have changed."""
    conflict = waggle.resolve(given.edge_id, winner=given.winner, note=given.resolution_note)
    return writes.conflict_reply(conflict)


_STRINGS = {"type": "array", "items": {"type": "string"}}
_WRITTEN_MEMORY = {
    "type": "object",
    "properties": {
        "content": {"type": "string"},
        "node_type": _NODE_TYPE,
        "reason": {"type": "string"},
        **dict.fromkeys(("message_ids", "supersedes", "anchors", "tags", "applies_to"), _STRINGS),
        "personal": {"type": "boolean"},
        "branch": {"type": "string"},
    },
    "required": ["content", "node_type", "message_ids"],
}


class DistillConversation(Arguments):
    project: Project = ""
    token_budget: int = distilling.BATCH_BUDGET
    batch: str = Field("", description="The id of the batch that you answer.")
    # The engine checks each one, so that a bad memory is refused and the others are stored.
    memories: list[Annotated[Any, WithJsonSchema(_WRITTEN_MEMORY)]] = Field(default_factory=list)
    handoff: str = Field("", description="Where the last conversation stopped, if asked for.")
    client: str = Field("", description="Offer only the turns of this client.")


@tool(DistillConversation, "adds")
def distill_conversation(waggle: "Waggle", given: DistillConversation) -> Reply:
    """Turn earlier conversations into memory, when Waggle says that turns wait or the user asks.
    Call it with no arguments for a batch of turns with instructions, then again with batch and
    your memories. An empty memories list marks the batch as read."""
    if not given.batch and not given.memories:
        return distilling.offer_batch(waggle, given.project, given.token_budget, given.client)
    if not given.batch or given.given("memories") is None:
        raise InvalidInputError("An answer has both batch and memories. The batch still waits.")
    inputs.count(
        given.token_budget, "token_budget", distilling.LEAST_BUDGET, limits.MAX_TOKEN_BUDGET
    )
    distilled = waggle.answer_batch(
        given.batch, given.memories, project=given.project, handoff=given.handoff
    )
    return distilling.distilled_reply(distilled, given.token_budget)


DEFAULT_TOOLS = (
    prime_context,
    query_graph,
    observe_conversation,
    build_context,
    store_node,
    update_node,
    delete_node,
    store_edge,
    get_node_history,
    list_conflicts,
    resolve_conflict,
    distill_conversation,
)
