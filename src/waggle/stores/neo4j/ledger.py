"""Each tenant's `Ledger` node, which is its lock, and the `Change` nodes of its latest writes.

Every write gives the ledger a new mark: the write's number, and a random part that tells a restored
database from the one that it replaced.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter

from waggle.model.passages import Kind
from waggle.stores.neo4j import schema

CHANGES_KEPT = 1000
_MOST_IDS = 2000

_STATE = (
    f"RETURN {schema.VERSION}, coalesce(l.mark, toString(l.writes), '0'),"
    " coalesce(l.last_rewrite, 0), COLLECT { MATCH (c:Change {tenant: $tenant})"
    " WHERE c.revision > $known AND c.ids IS NOT NULL RETURN c.ids ORDER BY c.revision }"
)
READ = f"OPTIONAL MATCH (l:Ledger {{tenant: $tenant}}) {_STATE}"
LOCK = (
    "MERGE (l:Ledger {tenant: $tenant}) ON CREATE SET l.writes = 0"
    f" SET l.writes = l.writes + 0 {_STATE}"
)
# A SET from a map or from its own property takes a second lock, which the next writer holds.
LOG = (
    "MATCH (l:Ledger {tenant: $tenant})"
    " SET l.writes = $revision, l.mark = $mark, l.last_rewrite = $last_rewrite"
    " MERGE (c:Change {tenant: $tenant, revision: $revision}) SET c.ids = $changes WITH c"
    " CALL (c) { MATCH (old:Change {tenant: $tenant, revision: c.revision - $kept}) DELETE old }"
)
START_ANEW = (
    "MATCH (l:Ledger) SET l.writes = l.writes + 1"
    " SET l.last_rewrite = l.writes, l.mark = toString(l.writes) + '-' + randomUUID()"
)


class LedgerState(NamedTuple):
    version: int
    mark: str
    last_rewrite: int
    """The number of the last write that changed or removed a record."""
    changes: Sequence[str]
    """Those of the writes after `$known`, as JSON."""


def revision_of(mark: str) -> int:
    return int(mark.partition("-")[0])


def next_mark(mark: str) -> str:
    return f"{revision_of(mark) + 1}-{secrets.token_hex(8)}"


@dataclass
class Changes:
    """What a write touched of all that a replica holds. It has ids, and no text."""

    after: str = ""
    """The ledger's mark before the write."""
    mark: str = ""
    everything: bool = False
    projects: bool = False
    memories: set[str] = field(default_factory=set)
    """Also the ends of each relation."""
    messages: set[tuple[str, str]] = field(default_factory=set)
    """Project and key."""
    passages: set[tuple[str, Kind, int]] = field(default_factory=set)
    """Project, kind and address."""

    def add(self, more: "Changes") -> None:
        self.everything |= more.everything
        self.projects |= more.projects
        self.memories |= more.memories
        self.messages |= more.messages
        self.passages |= more.passages

    def to_json(self) -> str:
        many = len(self.memories) + len(self.messages) + len(self.passages) > _MOST_IDS
        logged = Changes(self.after, self.mark, everything=True) if many else self
        return _CHANGES.dump_json(logged, exclude_defaults=True).decode()


_CHANGES = TypeAdapter(Changes)


def changes_since(mark: str, state: LedgerState) -> Changes | None:
    """All that was written from `mark` up to the ledger's, or `None` if the log has a gap."""
    total = Changes()
    for each in map(_CHANGES.validate_json, state.changes):
        if mark != state.mark and each.after == mark:
            total.add(each)
            mark = each.mark
    return total if mark == state.mark else None
