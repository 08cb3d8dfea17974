"""What Waggle stores. Records are immutable; a change makes a copy."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias

from waggle.model.times import has_come

NodeType: TypeAlias = Literal[
    "decision", "constraint", "preference", "goal", "question", "fact", "note", "entity", "concept"
]
Status: TypeAlias = Literal["current", "disputed", "superseded", "dismissed"]
Standing: TypeAlias = Literal["established", "noticed", "unjudged"]
"""A captured memory from an older store or file is `unjudged` until the engine has read it."""
Origin: TypeAlias = Literal["captured", "stated", "distilled", "approved", "imported"]
Role: TypeAlias = Literal["user", "assistant", "system", "tool"]
Relationship: TypeAlias = Literal[
    "updates", "contradicts", "depends_on", "part_of", "relates_to", "derived_from", "similar_to"
]
RelationKind: TypeAlias = Literal[Relationship, "challenges"]
"""Only the engine makes a challenge."""
RetrievalMode: TypeAlias = Literal["hybrid", "graph", "verbatim"]
ProposalStatus: TypeAlias = Literal["pending", "approved", "rejected", "applied", "stale"]
Verdict: TypeAlias = Literal[
    "keep", "confirm", "dismiss", "pin", "unpin", "approve", "reject", "drop"
]
BranchState: TypeAlias = Literal["", "elsewhere", "unshared", "dropped", "unknown"]
"""Why a branch's memory does not hold for a caller. `unshared` is of a team file that they lack."""
Action: TypeAlias = Literal[
    "replaced",
    "edited",
    "repeated",
    "merged",
    "linked",
    "unlinked",
    "resolved",
    "kept",
    "confirmed",
    "pinned",
    "unpinned",
    "dismissed",
    "restored",
    "demoted",
    "approved",
    "rejected",
    "applied",
    "moved",
    "undone",
]
"""The kinds of change that a memory's history names."""

DEFAULT_TENANT = "local-default"
DEFAULT_SESSION = "default"
PERSONAL = "(personal)"
"""The id and name of the project that holds personal memory, so that no other project has any."""
HOLDING: tuple[Status, ...] = ("current", "disputed")

# Keys of a memory's metadata.
KEPT = "kept"
"""A person said that it holds."""
LASTING_CHANCE = "lasting_chance"
"""Capture's chance that a noticed claim outlasts its task."""
PASSED_OVER = "passed_over"
"""A reader saw the turn that it was captured from, and did not keep it."""
REWORDED_AS = "reworded_as"
"""The id of the memory that says it in a reader's words."""
HOLDS_AGAIN_AFTER = "holds_again_after"
"""The id of its replacement, which was dismissed or erased. It stays until someone has looked."""
BRANCH_WORK = "branch_work"
"""How far the work on its branch has come."""
LANDED_FROM = "landed_from"
"""The branch that its words call "this branch"."""
CHANGE_LOG = "change_log"
"""What each change to it overwrote."""
MOVED_FROM = "moved_from"
"""The id of the project that had it before it was made personal, or the reverse."""
NOT_PERSONAL = "not_personal"
"""A person declined to make it personal."""
SHARED_AS = "shared_as"
"""What the store last agreed on with its file in the team folder."""

WAITS_FOR_BRANCH = "waits_for_branch"
"""In a relation's metadata: its source replaces its target on a branch that has not landed."""

CLOSED_WITH = "closed_with"
"""In a relation's metadata: the id of the memory whose dismissal closed it."""


def new_id(prefix: str) -> str:
    """Makes an id: short, because every reply has some; random, so that stores can merge."""
    return f"{prefix}-{secrets.token_hex(6)}"


def message_key(session_id: str, message_id: str) -> str:
    """Names a message within its project. Ids cannot hold the separator."""
    return f"{session_id}\x1f{message_id}"


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    name: str
    created_at: datetime
    keys: tuple[str, ...] = ()
    """What identifies its folder: remotes, first commits and paths."""
    root: str = ""
    """The folder where it was first seen on this machine."""


@dataclass(frozen=True, slots=True)
class Position:
    """Where a checkout stood when something was said in it."""

    branch: str = ""
    commits: tuple[str, ...] = ()
    """That of the branch, and then those of the default branch. The default branch gives none."""


@dataclass(frozen=True, slots=True)
class NewMessage:
    """A message as a caller hands it in."""

    role: str
    text: str
    id: str = ""
    speaker: str = ""
    timestamp: str | datetime | None = None
    session_id: str = ""
    position: Position | None = None
    """By default where the checkout stands now, if the message is of the last minutes."""
    scripted: bool = False
    """It is part of a run that a script started, and not of a person's conversation."""


@dataclass(frozen=True, slots=True)
class Message:
    project_id: str
    session_id: str
    id: str
    role: Role
    text: str
    timestamp: datetime
    speaker: str = ""
    agent_id: str = ""

    superseded_by: tuple[str, ...] = ()
    """Filled on reading: the memories that now hold in place of what this message stated."""
    superseded: bool = False
    distilled: bool = False
    """A reader has answered for it, or it is nothing that a reader is shown."""
    batch: str = ""
    """The batch in which it was last offered to a reader."""
    branch: str = ""
    """The branch that it was said on, the default one too. Empty where that is not known."""
    commits: tuple[str, ...] = ()
    folder: str = ""
    """The package that its conversation ran in, from the repository's root. Empty for the root."""
    # These serve the handoff, and never leave the store.
    own: bool = False
    """It is from a person's own conversation: not imported, and not a script's."""
    edited: tuple[str, ...] = ()
    """The files that were changed in its turn, from the repository's root."""
    handoff: str = ""
    """A reader's summary of where the conversation stood at this message."""
    person: str = ""
    """On a team's server, the holder of the key that sent it."""

    @property
    def position(self) -> Position:
        return Position(self.branch, self.commits)

    @property
    def key(self) -> str:
        return message_key(self.session_id, self.id)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The characters `start:end` of a message."""

    session_id: str
    message_id: str
    start: int
    end: int
    quote: str
    role: Role
    said_at: datetime

    @property
    def message_key(self) -> str:
        return message_key(self.session_id, self.message_id)


@dataclass(frozen=True, slots=True)
class Anchor:
    """A file, or lines of one, relative to the repository's root."""

    target: str
    state: Literal["intact", "changed", "missing"] = "intact"
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class BranchChange:
    """A memory that replaces another on a branch that the caller is not on."""

    id: str
    branch: str
    state: BranchState
    content: str


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    project_id: str
    node_type: NodeType
    content: str
    origin: Origin
    valid_from: datetime
    created_at: datetime
    status: Status = "current"
    valid_to: datetime | None = None
    label: str = ""
    reason: str = ""
    tags: tuple[str, ...] = ()
    session_id: str = ""
    agent_id: str = ""
    evidence: tuple[Evidence, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)

    # Filled from the relations on reading, never stored.
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    needs_review: tuple[str, ...] = ()
    """The superseded memories that it depends on, and a replacement of it that was taken back."""
    challenged_by: tuple[str, ...] = ()
    later_words: tuple[str, ...] = ()
    """What each of `challenged_by` says."""
    # Stored.
    standing: Standing = "established"
    pinned: bool = False
    applies_to: tuple[str, ...] = ()
    """Folders or globs, relative to the repository's root. With none, the whole project."""
    branch: str = ""
    """The branch on which alone it holds."""
    # Filled on reading, for the caller's branch.
    branch_state: BranchState = ""
    on_branches: tuple[BranchChange, ...] = ()

    @property
    def never_held(self) -> bool:
        """Whether it is of a branch that was dropped, or that the caller is not on."""
        return bool(self.branch) and (self.status, self.valid_to) == ("superseded", self.valid_from)

    @property
    def personal(self) -> bool:
        """Whether it holds in all of the person's projects. Then it is never shared."""
        return self.project_id == PERSONAL

    @property
    def established(self) -> bool:
        return self.standing == "established"

    @property
    def protected(self) -> bool:
        """Whether capture and readers may only propose to replace it."""
        return self.pinned or self.origin == "approved"

    @property
    def is_guess(self) -> bool:
        """Whether capture made it, and no person or reader has vouched for it."""
        return self.origin == "captured" and not (self.pinned or self.metadata.get(KEPT))

    @property
    def holds(self) -> bool:
        return self.status in HOLDING

    @property
    def version(self) -> str:
        """Differs once anything that a person can edit does, or it has stopped holding."""
        targets = [each.target for each in self.anchors]
        seen = (self.id, self.holds, self.node_type, self.label, self.reason, self.tags, targets)
        scope = (self.personal, self.applies_to, self.branch)
        return hashlib.sha256(ascii((seen, scope)).encode()).hexdigest()[:8]

    @property
    def message_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.message_id for each in self.evidence if each.message_id))

    @property
    def last_said(self) -> datetime:
        said = (each.said_at for each in self.evidence if each.role == "user")
        return max((self.valid_from, *said))

    def held_at(self, moment: datetime) -> bool:
        ended = self.status == "dismissed" or (self.valid_to and has_come(self.valid_to, moment))
        return has_come(self.valid_from, moment) and not ended


DERIVED_MEMORY_FIELDS = (
    *("supersedes", "superseded_by", "conflicts_with", "needs_review"),
    *("challenged_by", "later_words", "branch_state", "on_branches"),
)


@dataclass(frozen=True, slots=True)
class Relation:
    """`source_id` updates, contradicts or depends on `target_id`, and so on."""

    id: str
    project_id: str
    source_id: str
    target_id: str
    relationship: RelationKind
    created_at: datetime
    weight: float = 1.0
    why: str = ""
    automatic: bool = False
    resolved_at: datetime | None = None
    resolution_note: str = ""
    winner: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_open_conflict(self) -> bool:
        return self.relationship == "contradicts" and self.resolved_at is None

    @property
    def is_open_challenge(self) -> bool:
        return self.relationship == "challenges" and self.resolved_at is None

    @property
    def waits_for_branch(self) -> bool:
        """Whether it is a branch's replacement. As a `relates_to`, it retires nothing elsewhere."""
        return self.relationship == "relates_to" and WAITS_FOR_BRANCH in self.metadata

    def other_end(self, memory_id: str) -> str:
        return self.target_id if memory_id == self.source_id else self.source_id


@dataclass(frozen=True, slots=True)
class Proposal:
    """A correction that waits for a person."""

    id: str
    project_id: str
    memory_id: str
    proposed_content: str
    proposed_by: str
    created_at: datetime
    status: ProposalStatus = "pending"
    reason: str = ""
    evidence_ids: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    reviewed_at: datetime | None = None
    reviewed_by: str = ""
    review_note: str = ""
    approved_content: str = ""
    applied_at: datetime | None = None
    result_memory_id: str = ""

    def against(self, target: Memory) -> "Proposal":
        """The proposal as it stands: one that waits is stale while its target does not hold."""
        waits = self.status in ("pending", "approved")
        return replace(self, status="stale") if waits and not target.holds else self


@dataclass(frozen=True, slots=True)
class Activity:
    """Who changed what. It holds ids and no text, so that deleting a memory leaves none behind."""

    id: str
    project_id: str
    at: datetime
    actor: str
    action: str
    subject_id: str
    other_id: str = ""
