"""What the engine needs from a database: transactions, records and search candidates."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import Passage, Scope, Shelf
from waggle.model.records import (
    Activity,
    Memory,
    Message,
    NodeType,
    Project,
    Proposal,
    Relation,
    RelationKind,
    Role,
    Standing,
    Status,
)
from waggle.stores.admin import Admin

T = TypeVar("T")
Erasable: TypeAlias = Literal["memory", "message", "relation"]

LOCK_WAIT_SECONDS = 15.0
_BM25_K1 = 1.2
_BM25_B = 0.6
RETIRED_SHARE = 4
"""A search for `limit` passages returns that many that hold, and a quarter as many retired."""


def bm25_weight(
    counts: NDArray[np.float32], relative_lengths: NDArray[np.float32]
) -> NDArray[np.float32]:
    """What a term's occurrences in a passage count for, before its rarity is multiplied in."""
    damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * relative_lengths)
    return np.asarray(counts * (_BM25_K1 + 1) / (counts + damping), dtype=np.float32)


class Hits(NamedTuple):
    """Passage addresses and their scores, in no order."""

    addresses: NDArray[np.int64]
    scores: NDArray[np.float32]
    retired: NDArray[np.bool_]
    speakers: Sequence[str]


class TermCounts(NamedTuple):
    """A shelf's size and age, and the number of its passages that hold each term."""

    passages: int
    total_length: int
    last_said_at: float
    holding: Mapping[str, int]

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        count = self.holding.get(term, 0)
        return math.log(1 + (self.passages - count + 0.5) / (count + 0.5))


class Records(Protocol):
    """One tenant's records. `put` inserts or replaces by id; unknown ids are passed over."""

    def projects(self) -> list[Project]: ...

    def put_project(self, project: Project) -> None: ...

    def merge_projects(self, source_id: str, target_id: str) -> None:
        """Gives the target all the source's records, in their order of writing, and removes it.

        The two share no message key, and the source has no passages left.
        """

    def put_messages(self, messages: Sequence[Message]) -> None: ...

    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]: ...

    def last_messages(self, project_id: str, session_id: str, count: int) -> list[Message]:
        """The end of a session, in the order of writing."""

    def last_own_message(
        self,
        project_id: str,
        branches: Collection[str],
        since: datetime,
        until: datetime,
        but_sessions: Collection[str],
    ) -> Message | None:
        """The `own` one that was said last. No `branches` means any."""

    def scan_messages(self, project_id: str) -> Iterator[Message]:
        """Every message, in the order of writing."""

    def undistilled_messages(self, project_id: str, agent_id: str, limit: int) -> list[Message]:
        """The oldest first, then in the order of writing. Of one agent, if that is given."""

    def count_undistilled(self, project_id: str, agent_id: str = "") -> dict[Role, int]: ...

    def batch_messages(self, project_id: str, batch: str) -> list[Message]:
        """In the order of writing."""

    def erase_messages(self, project_id: str, keys: Collection[str]) -> None:
        """Removes them and keeps their keys. As with a memory, no file then holds their text."""

    def put_memory(self, memory: Memory) -> None: ...

    def memories(self, ids: Collection[str]) -> dict[str, Memory]: ...

    def list_memories(
        self,
        project_id: str,
        statuses: Collection[Status] = (),
        node_types: Collection[NodeType] = (),
        limit: int | None = None,
        standing: Standing | None = None,
        *,
        without_paths: bool = False,
    ) -> list[Memory]:
        """The latest `valid_from` first. An empty filter lets everything through."""

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        """Established ones that hold: the pinned, the approved, then those with most evidence."""

    def unjudged_memories(self, limit: int) -> list[Memory]:
        """Of every project, the earliest `valid_from` first."""

    def branch_memories(self, project_id: str) -> list[Memory]:
        """Those that have a branch and hold, the earliest `valid_from` first."""

    def memory_ids_starting(self, prefix: str, limit: int) -> list[str]: ...

    def memories_worded(self, project_id: str, content: str) -> list[Memory]:
        """Memories of any status whose content has the same `fingerprint`."""

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]: ...

    def anchor_targets(self, project_id: str) -> list[tuple[str, str]]:
        """Each anchor as its memory's id and its target, whatever the status, in no order."""

    def applied_paths(
        self, project_id: str, *, established: bool = False
    ) -> dict[str, tuple[str, ...]]:
        """Each `applies_to` by its memory's id: of any status, or of the established that hold."""

    def erase_memory(self, memory: Memory) -> None:
        """Removes it and keeps its id. After the commit, no file of the store holds its text."""

    def erased_ids(self, ids: Collection[str]) -> set[str]:
        """Those of these memories that were erased, and have not been put since."""

    def tombstones(self, project_id: str, kind: Erasable) -> set[str]:
        """The ids, or for messages the keys, that removals kept. An import passes over them."""

    def put_tombstones(self, project_id: str, kind: Erasable, ids: Collection[str]) -> None:
        """Keeps ids as a removal does, and removes nothing."""

    def put_relation(self, relation: Relation) -> None: ...

    def relation(self, relation_id: str) -> Relation | None: ...

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        """Relations with either end among these, oldest first."""

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        """The newest first."""

    def delete_relation(self, relation_id: str) -> None:
        """Removes it and keeps its id."""

    def put_proposal(self, proposal: Proposal) -> None: ...

    def proposal(self, proposal_id: str) -> Proposal | None: ...

    def list_proposals(self, project_id: str, memory_id: str | None = None) -> list[Proposal]:
        """The newest first."""

    def delete_proposal(self, proposal_id: str) -> None: ...

    def add_activity(self, activity: Activity) -> None: ...

    def list_activity(self, project_id: str, limit: int | None = None) -> list[Activity]:
        """The newest first."""

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]: ...

    def count_messages(self, project_id: str) -> dict[str, int]:
        """By session."""

    def count_relations(self, project_id: str) -> dict[RelationKind, int]: ...


class Index(Protocol):
    """The search index over passages."""

    def add_passages(self, shelf: Shelf, passages: Sequence[Passage]) -> None:
        """Gives each the next address: in its session for a message, on the shelf for a memory."""

    def replace_passages(self, shelf: Shelf, passages: Sequence[Passage]) -> None:
        """Overwrites the passages at these addresses."""

    def drop_passages(self, shelf: Shelf, addresses: Collection[int]) -> None:
        """Their addresses are not used again."""

    def passages_at(self, shelf: Shelf, addresses: Collection[int]) -> list[Passage]: ...

    def passages_of(self, shelf: Shelf, owners: Collection[str]) -> list[Passage]:
        """In the order of their addresses."""

    def passages_unread_by(self, shelf: Shelf, model: str | None, limit: int) -> list[Passage]:
        """Passages that `model` has not read; for `None`, those that no model has."""

    def count_passages(self, shelf: Shelf) -> dict[str, int]:
        """By the model that read them."""

    def term_counts(self, shelf: Shelf, terms: Collection[str]) -> TermCounts: ...

    def keyword_candidates(
        self, shelf: Shelf, scope: Scope, terms: Mapping[str, float], limit: int
    ) -> Hits:
        """The best by BM25 among those that hold any term. Each term's part is multiplied."""

    def vector_candidates(
        self, shelf: Shelf, scope: Scope, model: str, vector: NDArray[np.float32], limit: int
    ) -> Hits:
        """The best by cosine among those that `model` read."""


class Transaction(Records, Index, Protocol):
    """A consistent view of one tenant, which sees its own writes."""


class Store(Protocol):
    """Safe to share between threads. Every failure is a `StoreError`.

    `work` may run more than once, so it has no effects outside its transaction.
    """

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T: ...

    def write(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        """All or nothing, durable on return, and one at a time within a tenant."""

    def close(self) -> None: ...


class Database(Store, Protocol):
    """A whole store, with what a team's server keeps in it."""

    @property
    def admin(self) -> Admin: ...
