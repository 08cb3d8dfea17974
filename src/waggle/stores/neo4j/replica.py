"""What a process holds in memory of each tenant, so that most reads need no round trip.

One transaction at a time uses a replica. It first asks the ledger what was written since the last
one, on any server, and fetches that again when it needs it.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from waggle.model.errors import StoreBusyError
from waggle.model.passages import POSITION_BITS, IndexPartition
from waggle.model.records import Message, Project
from waggle.stores.neo4j.ledger import Changes, revision_of
from waggle.stores.neo4j.memory_cache import MemoryCache
from waggle.stores.neo4j.shelf_cache import ShelfCache
from waggle.stores.protocol import LOCK_WAIT_SECONDS

MOST_BYTES = 512 << 20
"""Beyond this, a process drops what it has not used for longest."""
NEVER_READ = 2**62
_MOST_MESSAGE_BYTES = 32 << 20
_MESSAGE_BYTES = 600
_MOST_STALE = 20_000
_MOST_THREADS = 10_000
_PROJECTS_OF_A_CALL = 2
"""Its own, and personal memory. These are kept whatever their size, with two shelves each."""
_LONG_SECONDS = 1.0


class MessageCache:
    def __init__(self) -> None:
        self.by_key: dict[tuple[str, str], Message | None] = {}
        """By project and key. `None` where there is none."""
        self.endings: dict[tuple[str, str], tuple[int, list[Message]]] = {}
        """By project and session: how many of its last messages were asked for, and those."""
        self.size = 0

    def has_room_for(self, found: list[Message], entries: int) -> bool:
        """Counts them in. A full cache starts anew after the transaction."""
        self.size += entries * _MESSAGE_BYTES + sum(len(each.text) for each in found)
        return self.size <= _MOST_MESSAGE_BYTES

    def forget(self, project_id: str, key: str) -> None:
        self.by_key.pop((project_id, key), None)
        self.endings.pop((project_id, key.partition("\x1f")[0]), None)


class Replica:
    def __init__(self) -> None:
        self.mark: str | None = None
        """The ledger's, when this last caught up."""
        self.size = 0
        """Roughly, in bytes, after the last transaction."""
        self.held_since: float | None = None
        self.lock = threading.Lock()
        self._queue = threading.Lock()
        self.clear()

    def acquire(self, seconds: float, *, to_write: bool) -> bool:
        """Takes `lock`. Readers queue first, so a writer, whom every server waits for, is next."""
        if to_write:
            return self.lock.acquire(timeout=seconds)
        if not self._queue.acquire(timeout=seconds):
            return False
        try:
            return self.lock.acquire(timeout=seconds)
        finally:
            self._queue.release()

    @property
    def revision(self) -> int:
        mark = self.mark
        return NEVER_READ if mark is None else revision_of(mark)

    def clear(self) -> None:
        self.projects: list[Project] | None = None
        self.memories, self.messages = MemoryCache(), MessageCache()
        self.shelves: OrderedDict[IndexPartition, ShelfCache] = OrderedDict()
        self.forget_threads()

    def forget_threads(self) -> None:
        self.threads: dict[tuple[IndexPartition, str], int] = {}
        """The number of each session."""
        self.lengths: dict[tuple[IndexPartition, int], int] = {}
        """How many addresses each of those numbers has given out."""

    def forget(self, changes: Changes) -> None:
        """Notes that what it holds of these things is out of date."""
        if changes.everything:
            self.clear()
            return
        if changes.projects:
            self.projects = None
        memories = self.memories
        if memories.entries or memories.projects or memories.has_branches:
            memories.stale |= changes.memories
        for project_id, key in changes.messages:
            self.messages.forget(project_id, key)
        for project_id, kind, address in changes.passages:
            partition = IndexPartition(project_id, kind)
            if shelf := self.shelves.get(partition):
                shelf.stale.add(address)
            number, position = divmod(address, 1 << POSITION_BITS)
            if self.lengths.get((partition, number), position + 1) <= position:
                self.lengths[partition, number] = position + 1

    def tidy(self, room: int) -> None:
        """Drops what has grown too large, and shrinks towards `room` bytes."""
        if self.messages.size > _MOST_MESSAGE_BYTES:
            self.messages = MessageCache()
        if len(self.threads) > _MOST_THREADS:
            self.forget_threads()
        for partition, shelf in list(self.shelves.items()):
            if len(shelf.stale) > _MOST_STALE:
                del self.shelves[partition]
        while self._measure() > room and len(self.shelves) > 2 * _PROJECTS_OF_A_CALL:
            self.shelves.popitem(last=False)
        crowded = self.size > room and not 0 < len(self.memories.projects) <= _PROJECTS_OF_A_CALL
        if crowded or len(self.memories.stale) > _MOST_STALE:
            self.memories = MemoryCache()
            self._measure()

    def _measure(self) -> int:
        shelves = sum(each.size for each in self.shelves.values())
        self.size = shelves + self.memories.size + self.messages.size
        return self.size


class Replicas:
    """Lends each tenant's replica to one transaction at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, bool], Replica] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, tenant: str, *, spare: bool = False) -> Replica:
        with self._lock:
            if (tenant, spare) not in self._kept:
                self._kept[tenant, spare] = Replica()
            self._kept.move_to_end((tenant, spare))
            return self._kept[tenant, spare]

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()

    @contextmanager
    def lend(self, tenant: str, *, to_write: bool = False) -> Iterator[Replica]:
        """During a long transaction, such as an import or an export, others share a spare."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while (now := time.monotonic()) < deadline:
            since = self.of(tenant).held_since or now
            replica = self.of(tenant, spare=now - since > _LONG_SECONDS)
            if replica.acquire(_LONG_SECONDS, to_write=to_write):
                break
        else:
            raise StoreBusyError("Neo4j is slow to answer. Try again.", rolled_back=True)
        replica.held_since = time.monotonic()
        try:
            yield replica
        finally:
            replica.held_since = None
            self._give_back(replica)

    def _give_back(self, replica: Replica) -> None:
        try:
            replica.tidy(MOST_BYTES)
        finally:
            replica.lock.release()
        with self._lock:
            excess = sum(each.size for each in self._kept.values()) - MOST_BYTES
            for name in list(self._kept) if excess > 0 else ():
                # Whoever is using it goes on with it, and the next transaction starts a new one.
                if excess > 0 and self._kept[name] is not replica:
                    excess -= self._kept.pop(name).size
