"""What a transaction can read of one tenant, by role. Unknown ids are passed over."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

from waggle.model.passages import IndexPartition, Passage, SearchFilter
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

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Erasable: TypeAlias = Literal["memory", "message", "relation"]


_BM25_K1 = 1.2
_BM25_B = 0.6
RETIRED_SHARE = 4
"""A search for `limit` passages returns that many that hold, and a quarter as many retired."""


def bm25_weight(
    counts: NDArray[np.float32], relative_lengths: NDArray[np.float32]
) -> NDArray[np.float32]:
    """What a term's occurrences in a passage count for, before its rarity is multiplied in."""
    damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * relative_lengths)
    return (counts * (_BM25_K1 + 1) / (counts + damping)).astype("float32", copy=False)


class Hits(NamedTuple):
    """Passage addresses and their scores, in no order."""

    addresses: NDArray[np.int64]
    scores: NDArray[np.float32]
    retired: NDArray[np.bool_]
    speakers: Sequence[str]


class TermCounts(NamedTuple):
    """A partition's size, age and speakers, and how many of its passages hold each term."""

    passages: int
    total_length: int
    last_said_at: float
    holding: Mapping[str, int]
    speakers: frozenset[str] = frozenset()

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        count = self.holding.get(term, 0)
        return math.log(1 + (self.passages - count + 0.5) / (count + 0.5))


class MemoryReads(Protocol):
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
        """Lists the latest `valid_from` first. An empty filter lets everything through."""

    def weightiest_memories(self, project_id: str, limit: int) -> list[Memory]:
        """Established ones that hold: the pinned, the approved, then those with most evidence."""

    def unjudged_memories(self, limit: int) -> list[Memory]:
        """Lists those of every project, the earliest `valid_from` first."""

    def branch_memories(self, project_id: str | None = None) -> list[Memory]:
        """Those that have a branch and hold, the earliest first. By default, of every project."""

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

    def erased_ids(self, ids: Collection[str]) -> set[str]:
        """Those of these memories that were erased, and have not been put since."""

    def count_memories(self, project_id: str) -> dict[tuple[NodeType, Status, Standing], int]: ...


class ProjectReads(Protocol):
    def projects(self) -> list[Project]: ...

    def list_activity(self, project_id: str, limit: int | None = None) -> list[Activity]:
        """Lists the newest first."""

    def snapshot_mark(self) -> object:
        """A cheap value that equals an earlier read's only if both reads see the same."""

    def memory_digest(self, project_id: str) -> str:
        """Differs once any memory or relation does."""

    def tombstones(self, project_id: str, kind: Erasable) -> set[str]:
        """The ids, or for messages the keys, that removals kept. An import passes over them."""


class MessageReads(Protocol):
    def messages(self, project_id: str, keys: Collection[str]) -> dict[str, Message]: ...

    def last_messages(self, project_id: str, session_id: str, count: int) -> list[Message]:
        """Lists the end of a session, in the order of writing."""

    def last_own_message(
        self,
        project_id: str,
        branches: Collection[str],
        since: datetime,
        until: datetime,
        but_sessions: Collection[str],
        person: str = "",
    ) -> Message | None:
        """The person's `own` one that was said last. No `branches` means any."""

    def scan_messages(self, project_id: str) -> Iterator[Message]:
        """Yields every message, in the order of writing."""

    def undistilled_messages(self, project_id: str, agent_id: str, limit: int) -> list[Message]:
        """Lists the oldest first, then in the order of writing. Of one agent, if that is given."""

    def count_undistilled(self, project_id: str, agent_id: str = "") -> dict[Role, int]: ...

    def batch_messages(self, project_id: str, batch: str) -> list[Message]:
        """Lists those offered in a batch, in the order of writing."""

    def count_messages(self, project_id: str) -> dict[str, int]:
        """Counts them by session."""


class RelationReads(Protocol):
    def relation(self, relation_id: str) -> Relation | None: ...

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        """Relations with either end among these, oldest first."""

    def list_relations(
        self, project_id: str, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        """Lists the newest first."""

    def count_relations(self, project_id: str) -> dict[RelationKind, int]: ...


class ProposalReads(Protocol):
    def proposal(self, proposal_id: str) -> Proposal | None: ...

    def list_proposals(self, project_id: str, memory_id: str | None = None) -> list[Proposal]:
        """Lists the newest first."""


class IndexReads(Protocol):
    def passages_at(
        self, partition: IndexPartition, addresses: Collection[int]
    ) -> list[Passage]: ...

    def passages_of(self, partition: IndexPartition, owners: Collection[str]) -> list[Passage]:
        """Lists these records' passages, in the order of their addresses."""

    def passages_unread_by(
        self, partition: IndexPartition, model: str | None, limit: int
    ) -> list[Passage]:
        """Passages that `model` has not read; for `None`, those that no model has."""

    def count_passages(self, partition: IndexPartition) -> dict[str, int]:
        """Counts them by the model that read them."""

    def term_counts(self, partition: IndexPartition, terms: Collection[str]) -> TermCounts: ...

    def keyword_candidates(
        self, partition: IndexPartition, scope: SearchFilter, terms: Mapping[str, float], limit: int
    ) -> Hits:
        """The best by BM25 among those that hold any term. Each term's part is multiplied."""

    def vector_candidates(
        self,
        partition: IndexPartition,
        scope: SearchFilter,
        model: str,
        vector: NDArray[np.float32],
        limit: int,
    ) -> Hits:
        """The best by cosine among those that `model` read."""
