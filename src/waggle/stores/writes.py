"""What a write can change in one tenant, by role. `put` inserts or replaces by id."""

from collections.abc import Collection, Sequence
from typing import Protocol

from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import (
    Activity,
    Memory,
    Message,
    Project,
    Proposal,
    Relation,
)
from waggle.stores.reads import Erasable


class ProjectWrites(Protocol):
    def put_project(self, project: Project) -> None: ...

    def merge_projects(self, source_id: str, target_id: str) -> None:
        """Gives the target all the source's records, in their order of writing, and removes it.

        The two share no message key, and the source has no passages left.
        """

    def add_activity(self, activity: Activity) -> None: ...

    def put_tombstones(self, project_id: str, kind: Erasable, ids: Collection[str]) -> None:
        """Keeps ids as a removal does, and removes nothing."""

    def scrub(self) -> None:
        """Has the commit rid the store's files of overwritten text, as an erasure does."""


class MessageWrites(Protocol):
    def put_messages(self, messages: Sequence[Message]) -> None: ...

    def erase_messages(self, project_id: str, keys: Collection[str]) -> None:
        """Removes them and keeps their keys. As with a memory, no file then holds their text."""


class MemoryWrites(Protocol):
    def put_memory(self, memory: Memory) -> None: ...

    def erase_memory(self, memory: Memory) -> None:
        """Removes it and keeps its id. After the commit, no file of the store holds its text."""


class RelationWrites(Protocol):
    def put_relation(self, relation: Relation) -> None: ...

    def delete_relation(self, relation_id: str) -> None:
        """Removes it and keeps its id."""


class ProposalWrites(Protocol):
    def put_proposal(self, proposal: Proposal) -> None: ...

    def delete_proposal(self, proposal_id: str) -> None: ...


class IndexWrites(Protocol):
    def add_passages(self, partition: IndexPartition, passages: Sequence[Passage]) -> None:
        """Gives each the next address: in its session, or for a memory in the partition."""

    def replace_passages(self, partition: IndexPartition, passages: Sequence[Passage]) -> None:
        """Overwrites the passages at these addresses."""

    def drop_passages(self, partition: IndexPartition, addresses: Collection[int]) -> None:
        """Removes passages. Their addresses are not used again."""
