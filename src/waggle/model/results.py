"""What the engine's operations return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple

from waggle.model.handoff import Handoff
from waggle.model.records import Action, Memory, Message, NodeType, Proposal, Relation


@dataclass(frozen=True, slots=True)
class Remembered:
    memory: Memory
    created: bool
    """False for a repeat of a memory that already holds."""
    may_replace: tuple[Memory, ...] = ()
    extended: bool = False
    """The repeat changed the memory that holds: it gained details, or was established."""


@dataclass(frozen=True, slots=True)
class Conflict:
    relation: Relation
    source: Memory
    target: Memory


@dataclass(frozen=True, slots=True)
class Observation:
    project: str
    stored_messages: int
    repeated_messages: int
    stored: tuple[Memory, ...] = ()
    superseded: tuple[Memory, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    notices: tuple[str, ...] = ()
    challenged: tuple[Memory, ...] = ()
    """They still hold, but what was said may have changed them."""


@dataclass(frozen=True, slots=True)
class BatchMessage:
    message: Message
    """Its text is shortened to what matters."""
    follows: str = ""
    """The reply that it answers, where an earlier batch had that."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Turns that no reader has seen. It has no id when none wait."""

    id: str = ""
    turns: tuple[BatchMessage, ...] = ()
    known: tuple[Memory, ...] = ()
    remaining: int = 0


@dataclass(frozen=True, slots=True)
class Distilled:
    stored: tuple[Memory, ...]
    superseded: tuple[Memory, ...]
    proposals: tuple[Proposal, ...]
    refused: Mapping[int, str]
    """Why, by each memory's place in the answer."""
    remaining: int


@dataclass(frozen=True, slots=True)
class Reviewed:
    """What a person's keeping, dismissing or pinning changed."""

    memories: tuple[Memory, ...]
    superseded: tuple[Memory, ...] = ()
    holding_again: tuple[Memory, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    """One memory's part in a change."""

    id: str
    memory_id: str
    at: datetime
    actor: str
    action: Action
    before: Mapping[str, Any]
    """The earlier value of each field that it overwrote."""
    undone: bool = False


class LoggedChange(NamedTuple):
    """A change that can be taken back, and the memory whose log has all of it."""

    memory_id: str
    id: str


@dataclass(frozen=True, slots=True)
class Undone:
    memory: Memory
    """The one that was named, or that the named proposal or relation belongs to."""
    action: Action | None = None
    """What was taken back. `None` if nothing was left to take back."""
    others: tuple[Memory, ...] = ()
    """The other memories that the change had reached, as they stand now."""
    proposal: Proposal | None = None


@dataclass(frozen=True, slots=True)
class Leftover:
    """A place that may still have erased words."""

    kind: Literal[
        "memory", "message", "proposal", "team_file", "team_folder", "document", "section", "file"
    ]
    id: str
    """What `erase` takes. For a team file it is its memory's id, and for other files the path."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class Erasure:
    """What an erasure took, or in a dry run would take, and what it leaves."""

    memories: tuple[Memory, ...] = ()
    relations: tuple[Relation, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    messages: int = 0
    blanked_messages: int = 0
    """They stay, without the erased words."""
    waiting_turns: int = 0
    """Turns that hooks had yet to store."""
    holding_again: tuple[Memory, ...] = ()
    dependents: tuple[Memory, ...] = ()
    """They depended on an erased memory, and stay."""
    versions: tuple[Memory, ...] = ()
    """Earlier and later versions, which stay."""
    left: tuple[Leftover, ...] = ()
    dry_run: bool = False

    def __add__(self, other: "Erasure") -> "Erasure":
        names = (each.name for each in fields(self) if each.name != "dry_run")
        sums = {name: getattr(self, name) + getattr(other, name) for name in names}
        return Erasure(**sums, dry_run=self.dry_run)


@dataclass(frozen=True, slots=True)
class Promotion:
    """A rule of this project that the person has said in others too."""

    memory: Memory
    projects: tuple[str, ...]
    """Their names, this one's first."""


@dataclass(frozen=True, slots=True)
class Inbox:
    """What waits for a person."""

    challenges: tuple[Conflict, ...]
    """The source of each may replace its target."""
    conflicts: tuple[Conflict, ...]
    proposals: tuple[tuple[Proposal, Memory], ...]
    needs_review: tuple[Memory, ...]
    """What they rest on has changed: another memory, or the code at an anchor."""
    noticed: tuple[Memory, ...]
    branches: tuple[Memory, ...] = ()
    """Of branches that are gone, where git cannot tell whether their work landed."""
    promotions: tuple[Promotion, ...] = ()


@dataclass(frozen=True, slots=True)
class Result:
    record: Memory | Message
    """A long message's text is the passage that matched."""
    score: float
    why: Mapping[str, float] = field(default_factory=dict)
    """What each signal added to the score."""
    via: str = ""
    """How it was reached, where that was not by its own words."""
    strong: bool = False
    """A clear match: worth showing to an agent that did not ask."""


@dataclass(frozen=True, slots=True)
class Found:
    results: tuple[Result, ...] = ()
    relations: tuple[Relation, ...] = ()
    omitted: int = 0
    as_of: datetime | None = None
    notices: tuple[str, ...] = ()
    handoffs: tuple[Handoff, ...] = ()
    """For a question about where work stopped."""


@dataclass(frozen=True, slots=True)
class Brief:
    project: str
    memories: Mapping[NodeType, tuple[Memory, ...]] = field(default_factory=dict)
    """Of each type the established ones that are worth most, best first, and each thing once."""
    total: int = 0
    """How many things are established in all."""
    conflicts: tuple[Conflict, ...] = ()
    recent_changes: tuple[Memory, ...] = ()
    notices: tuple[str, ...] = ()
    by_worth: tuple[str, ...] = ()
    """The ids of `memories`, best first."""
    noticed: int = 0
    elsewhere: int = 0
    """How many more are established for paths that do not cover the caller's folder."""
    overruled: tuple[str, ...] = ()
    """The ids of personal memories that are left out, since the project has its own rule."""
    in_files: tuple[str, ...] = ()
    """The ids of those that are left out, since the client has loaded a file that has them."""
    repeats: tuple[str, ...] = ()
    """The ids of those that are left out, since a better one says the same."""


@dataclass(frozen=True, slots=True)
class History:
    memory: Memory
    versions: tuple[Memory, ...]
    """What it replaced, itself and what replaced it, oldest first."""
    related: tuple[Memory, ...]
    relations: tuple[Relation, ...]
    changes: tuple[Change, ...] = ()
    """To any of the versions, oldest first."""


@dataclass(frozen=True, slots=True)
class Statistics:
    project: str
    by_type: Mapping[str, int]
    by_status: Mapping[str, int]
    relations: Mapping[str, int]
    messages: int
    sessions: int
    passages_by_model: Mapping[str, int]
    """Passages under the empty name still wait for their vectors."""
    projects: tuple[str, ...]
    notices: tuple[str, ...] = ()
    noticed: int = 0
    waiting_turns: int = 0
    """Turns that no reader has distilled."""


@dataclass(frozen=True, slots=True)
class Salvaged:
    store: str
    damaged_file: str
    kept: Mapping[str, int]
    """By kind: `memory`, `relation`, `message` and `proposal`."""
    lost: tuple[str, ...]
    """Ids of memories that the activity log names, and that were neither read nor deleted."""


@dataclass(frozen=True, slots=True)
class Reasons:
    paths: tuple[str, ...]
    memories: tuple[Memory, ...]
    """What holds: those anchored most closely first, and then the latest."""
    history: tuple[Memory, ...]
    """What they replaced, the latest first."""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Checkup:
    changed: tuple[Memory, ...]
    needs_review: tuple[Memory, ...]
    conflicts: tuple[Conflict, ...]
    since: str = ""
    touched: tuple[Memory, ...] = ()
    notices: tuple[str, ...] = ()
    unsynced: bool = False
    """The team folder has not been read here, so its memories were not checked."""

    @property
    def passed(self) -> bool:
        return not (self.changed or self.needs_review or self.conflicts or self.unsynced)
