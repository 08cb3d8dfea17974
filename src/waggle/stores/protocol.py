"""What the engine needs from a database: transactions, made of `reads` and `writes`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from waggle.stores import reads, writes

if TYPE_CHECKING:
    from waggle.stores.admin import Admin

T = TypeVar("T")

TermCounts = reads.TermCounts
LOCK_WAIT_SECONDS = 15.0


class Transaction(
    reads.ProjectReads,
    reads.MessageReads,
    reads.MemoryReads,
    reads.RelationReads,
    reads.ProposalReads,
    reads.IndexReads,
    Protocol,
):
    """A consistent view of one tenant. It has no way to write."""


class WriteTransaction(
    Transaction,
    writes.ProjectWrites,
    writes.MessageWrites,
    writes.MemoryWrites,
    writes.RelationWrites,
    writes.ProposalWrites,
    writes.IndexWrites,
    Protocol,
):
    """Also changes the tenant, and sees its own writes."""


class Store(Protocol):
    """Safe to share between threads. Every failure is a `StoreError`.

    `work` may run more than once, so it has no effects outside its transaction.
    """

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T: ...

    def write(self, tenant: str, work: Callable[[WriteTransaction], T]) -> T:
        """All or nothing, durable on return, and one at a time within a tenant."""

    def close(self) -> None: ...


class Database(Store, Protocol):
    """A whole store, with what a team's server keeps in it."""

    @property
    def admin(self) -> "Admin": ...
