"""What the data routes take and return. The page's TypeScript types are generated from these."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from waggle.model.records import (
    Action,
    NodeType,
    Origin,
    ProposalStatus,
    RelationKind,
    Relationship,
    Role,
    Status,
)

Mode = Literal["local", "demo", "team"]
Standing = Literal["established", "noticed"]


class Shape(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Cause(Shape):
    code: str
    message: str


class Failure(Shape):
    error: Cause


class Anchor(Shape):
    target: str
    state: Literal["intact", "changed", "missing"]


class BranchChange(Shape):
    """A memory that replaces another on a branch which has not landed."""

    id: str
    branch: str


class Memory(Shape):
    id: str
    node_type: NodeType
    label: str = ""
    """Only a label that someone gave."""
    content: str
    reason: str = ""
    tags: list[str] = []
    status: Status
    standing: Standing = "established"
    pinned: bool = False
    kept: bool = False
    """Capture made it, and a person said that it holds."""
    origin: Origin
    created_at: str
    valid_from: str
    valid_to: str | None = None
    supersedes: list[str] = []
    superseded_by: list[str] = []
    conflicts_with: list[str] = []
    needs_review: list[str] = []
    holds_again_after: str = ""
    """The one of `needs_review` that had replaced it, and was dismissed or erased."""
    challenged_by: list[str] = []
    later_words: list[str] = []
    """What the first few of `challenged_by` say."""
    reworded_as: str = ""
    """The memory in whose favour it was dismissed."""
    anchors: list[Anchor] = []
    conversations: list[str] = []
    """The ids of those that it was said in."""
    document: str = ""
    """The file that it was read from."""
    personal: bool = False
    applies_to: list[str] = []
    branch: str = ""
    branch_state: Literal["", "elsewhere", "unshared", "dropped", "unknown"] = ""
    """Why a branch's memory does not hold here."""
    on_branches: list[BranchChange] = []
    version: str = ""
    """Goes back as `expected_version` with a change."""


class Relation(Shape):
    id: str
    source_id: str
    target_id: str
    relationship: RelationKind
    created_at: str
    why: str = ""
    automatic: bool = False
    waits_for_branch: bool = False
    """Its source replaces its target on a branch that has not landed."""
    resolved_at: str | None = None
    winner: str = ""
    note: str = ""
    """What was said on settling it."""
    merged: bool = False
    """Its target only repeated its source."""


class Activity(Shape):
    id: str
    at: str
    actor: str
    action: str
    subject_id: str
    other_id: str


class Target(Shape):
    memory_id: str
    current_content: str
    current_reason: str
    version: str


class Proposer(Shape):
    type: Literal["agent", "human"]
    id: str


class Proposal(Shape):
    proposal_id: str
    status: ProposalStatus
    project_id: str
    target: Target
    proposed_content: str
    reason: str
    evidence_ids: list[str]
    proposed_by: Proposer
    created_at: str
    reviewed_at: str | None
    reviewed_by: str | None
    review_note: str | None
    approved_content: str | None
    applied_at: str | None
    result_memory_id: str | None


class Session(Shape):
    mode: Mode
    actor: str
    can_write: bool
    can_review: bool
    """Whether it may approve, keep, pin, erase and import, and change what a person vouched for."""
    import_bytes: int
    """The largest file that may be imported, or 0 if none may."""
    projects: list[str]
    default_project: str


class Snapshot(Shape):
    project: str
    revision: str
    memories: list[Memory]
    overruled: list[str]
    """The personal memories that a rule of this project overrules."""
    omitted: int
    relations: list[Relation]
    proposals: list[Proposal]
    activity: list[Activity]
    activity_is_cut: bool


class Piece(Shape):
    text: str
    cited: bool


class Turn(Shape):
    session_id: str
    role: Role
    speaker: str
    timestamp: str
    pieces: list[Piece]


class Change(Shape):
    id: str
    memory_id: str
    at: str
    actor: str
    action: Action
    before: dict[str, str | bool | list[str]] = {}
    """The earlier value of each field that it overwrote."""
    undone: bool = False


class Undone(Shape):
    action: Action | None
    """What was taken back, if anything was left to."""
    memory: Memory
    others: list[Memory]


class Leftover(Shape):
    kind: str
    id: str
    text: str
    how: str
    """The way to erase it."""


class Erasure(Shape):
    dry_run: bool
    memories: list[Memory]
    relations: list[Relation]
    proposals: list[str]
    """The words that each proposed."""
    blanked_messages: int
    waiting_turns: int
    holding_again: list[Memory]
    dependents: list[Memory]
    versions: list[Memory]
    left: list[Leftover]


class Detail(Shape):
    memory: Memory
    versions: list[Memory]
    excerpts: list[list[Turn]]
    passages: list[Piece] = []
    """The parts of its document that state it, where that file is at hand."""
    keeping_replaces: list[str]
    """The memories that would become history if a person kept this one."""
    changes: list[Change] = []


class Added(Memory):
    outcome: Literal["created", "extended", "known"]
    """A repeat extends the memory that says it, unless it has nothing to add."""
    may_replace: list[str]


class Recalled(Shape):
    memory_id: str
    type: NodeType
    content: str
    reason: str
    status: Status
    standing: Standing
    pinned: bool
    personal: bool
    applies_to: list[str]
    branch: str
    created_at: str
    updated_at: str
    source: Origin
    supersedes: list[str]
    conflicts_with: list[str]
    challenged_by: list[str]
    later_words: list[str]
    check_this: bool


class ProjectName(Shape):
    id: str
    name: str


class Brief(Shape):
    project: ProjectName
    goal: str
    goals: list[Recalled]
    current_state: list[Recalled]
    decisions: list[Recalled]
    constraints: list[Recalled]
    open_questions: list[Recalled]
    recent_changes: list[Recalled]
    supporting_memory_ids: list[str]
    omitted: int
    noticed: int
    generated_at: str


class Recall(Shape):
    query: str
    project_id: str
    memories: list[Recalled]
    omitted: int


class Applied(Shape):
    proposal_id: str
    status: ProposalStatus
    authoritative_memory: Recalled
    already_applied: bool
    proposal: Proposal


class Receipt(Shape):
    projects: list[str]
    added: int
    updated: int
    unchanged: int
    skipped: dict[str, int]
    notices: list[str]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


Id = Annotated[str, Field(min_length=1, max_length=512)]


class NewMemory(Input):
    project: str
    content: str
    node_type: NodeType = "decision"
    reason: str = ""
    label: str = ""
    tags: list[str] = []
    personal: bool = False
    applies_to: list[str] = []


class MemoryChange(Input):
    content: str | None = None
    node_type: NodeType | None = None
    reason: str | None = None
    label: str | None = None
    tags: list[str] | None = None
    personal: bool | None = None
    applies_to: list[str] | None = None
    expected_version: str = ""


class NewRelation(Input):
    source_id: str
    relationship: Relationship
    target_id: str


class Settlement(Input):
    winner: str = ""
    note: str = ""


class BriefRequest(Input):
    project_id: Id


class RecallRequest(BriefRequest):
    query: str = Field(max_length=4000)
    limit: int = Field(5, ge=1, le=10)


class NewProposal(BriefRequest):
    memory_id: Id
    proposed_content: str = Field(max_length=20_000)
    reason: str = Field("", max_length=4000)
    evidence_ids: list[Id] = Field([], max_length=20)


class Verdict(Input):
    action: Literal["approve", "reject", "withdraw"]
    approved_content: str | None = None
    approved_reason: str | None = None
    review_note: str = ""


class Search(Input):
    project: str
    query: str
    include_superseded: bool = False


class Export(Input):
    project: str
    passphrase: str = Field("", max_length=1000)
