"""What each change overwrote, so that it can be shown and taken back.

The log is part of each memory's metadata. So it is exported, backed up, redacted and erased with
its memory. A change to several memories leaves an entry on each. The first memory that it names
is its lead, whose entry also has what happened to relations and proposals.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

from waggle.model.records import (
    BRANCH_WORK,
    CHANGE_LOG,
    HOLDS_AGAIN_AFTER,
    KEPT,
    LANDED_FROM,
    MOVED_FROM,
    NOT_PERSONAL,
    PASSED_OVER,
    REWORDED_AS,
    Action,
    Evidence,
    Memory,
    Proposal,
    Relation,
)
from waggle.model.results import Change

if TYPE_CHECKING:
    from pydantic import TypeAdapter

R = TypeVar("R")
Values: TypeAlias = Mapping[str, Any]
Phase: TypeAlias = Literal["holds", "superseded", "dismissed"]
Citation: TypeAlias = tuple[str, str, int]
"""A session, a message and a length. The log never copies a message's words."""

MOST_CHANGES = 100
DETAILS = (
    *("node_type", "label", "reason", "tags", "anchors", "origin", "standing", "pinned"),
    *("applies_to", "branch"),
)
MARKS = (
    BRANCH_WORK,
    LANDED_FROM,
    KEPT,
    PASSED_OVER,
    REWORDED_AS,
    HOLDS_AGAIN_AFTER,
    MOVED_FROM,
    NOT_PERSONAL,
)
RELATION_STATE = (
    *("source_id", "target_id", "weight", "resolved_at", "resolution_note", "winner", "metadata"),
)
VERDICT = (
    *("status", "reviewed_at", "reviewed_by", "review_note", "approved_content", "applied_at"),
    *("result_memory_id", "reason"),
)


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One memory's part in a change. Every value is the one from before it."""

    id: str
    at: datetime
    actor: str
    action: Action
    lead: str
    named: bool = False
    """The change was made to this memory, and did not merely reach it."""
    undoes: tuple[str, ...] = ()
    details: Values = field(default_factory=dict)
    marks: Values = field(default_factory=dict)
    phases: tuple[Phase, Phase] | None = None
    """From and to."""
    valid_to: datetime | None = None
    gained: tuple[Citation, ...] = ()
    lost: tuple[Citation, ...] = ()
    # Only on the lead.
    members: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """Memories that came with the change, and are dismissed when it is taken back."""
    made: tuple[str, ...] = ()
    """Ids of new relations."""
    altered: Mapping[str, Values] = field(default_factory=dict)
    removed: tuple[Relation, ...] = ()
    proposals: Mapping[str, Values] = field(default_factory=dict)

    @property
    def is_own(self) -> bool:
        return bool(self.named or self.details or self.marks or self.phases)

    @property
    def relation_ids(self) -> set[str]:
        return {*self.made, *self.altered, *(each.id for each in self.removed)}


def phase(memory: Memory) -> Phase:
    return (
        "holds" if memory.holds else "dismissed" if memory.status == "dismissed" else "superseded"
    )


def citation(evidence: Evidence) -> Citation:
    """Identifies evidence without its start, which moves when earlier words are erased."""
    return evidence.session_id, evidence.message_id, evidence.end - evidence.start


def plain(value: Any) -> Any:
    """Converts a value to what JSON would hand back."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return value.isoformat() if isinstance(value, datetime) else value


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    # Hooks write the log and never read it, so they need not wait for this import.
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _checked(kind: type[R], values: object) -> R:
    """Validates a logged value, which anyone's file may have brought. Raises `ValueError`."""
    record: R = _adapter(cast(type, kind)).validate_python(values)
    for each in fields(record):  # type: ignore[arg-type]
        if isinstance(time := getattr(record, each.name), datetime) and time.tzinfo is None:
            raise ValueError(f"{each.name} has no time zone")
    return record


def overwritten(record: R, values: Values, allowed: Sequence[str]) -> R:
    """The record with those of the logged values that are `allowed`. Raises `ValueError`."""
    return _checked(type(record), plain(record) | {k: values[k] for k in allowed if k in values})


def _stored(memory: Memory) -> list[Any]:
    log = memory.metadata.get(CHANGE_LOG)
    return log if isinstance(log, list) else []


def entries(memory: Memory) -> list[LogEntry]:
    """Reads a memory's log, oldest first. What cannot be read as an entry is passed over."""
    found = []
    for each in _stored(memory):
        with suppress(ValueError):
            entry = _checked(LogEntry, each)
            removed = tuple(_checked(Relation, plain(relation)) for relation in entry.removed)
            found.append(replace(entry, removed=removed))
    return found


def in_force(log: Sequence[LogEntry]) -> list[LogEntry]:
    """The entries that no undo took back, the latest first. An undo can be taken back too."""
    found, undone = [], set[str]()
    for entry in reversed(log):
        if entry.id not in undone:
            found.append(entry)
            undone.update(entry.undoes)
    return found


def _written(entry: LogEntry) -> dict[str, Any]:
    return {name: value for name, value in plain(entry).items() if value}


def _with_stored(memory: Memory, log: list[Any]) -> Memory:
    rest = {key: value for key, value in memory.metadata.items() if key != CHANGE_LOG}
    return replace(memory, metadata=rest | ({CHANGE_LOG: log} if log else {}))


def with_entries(memory: Memory, log: Sequence[LogEntry]) -> Memory:
    return _with_stored(memory, list(map(_written, log)))


def with_log_of(memory: Memory, other: Memory) -> Memory:
    return _with_stored(memory, _stored(other))


def without_approvals(memory: Memory) -> Memory:
    """Strips the log, so that undoing gives no pin or approval that nobody here vouches for."""

    def unapproved(entry: LogEntry) -> LogEntry:
        details = {k: v for k, v in entry.details.items() if k not in ("origin", "pinned")}
        return replace(entry, details=details, proposals={})

    return with_entries(memory, list(map(unapproved, entries(memory))))


def appended(memory: Memory, entry: LogEntry) -> Memory:
    """Adds an entry. A full log drops its oldest, but an earlier reason goes last."""
    log = _stored(memory)
    if len(log) < MOST_CHANGES:
        return _with_stored(memory, [*log, _written(entry)])
    known = entries(memory)[-MOST_CHANGES:]
    older = known[: MOST_CHANGES // 2]
    spare = [each for each in older if not each.details.get("reason")] or older
    return with_entries(memory, [*(each for each in known if each not in spare[:1]), entry])


def changes(memory: Memory) -> Iterator[Change]:
    """What its history shows, oldest first."""
    log = entries(memory)
    standing = {each.id for each in in_force(log)}
    for entry in (each for each in log if each.is_own):
        with suppress(ValueError):
            earlier = overwritten(memory, entry.details, DETAILS)
            before = {name: getattr(earlier, name) for name in DETAILS if name in entry.details}
            said = (entry.id, memory.id, entry.at, entry.actor, entry.action)
            yield Change(*said, before, undone=entry.id not in standing)


@dataclass(slots=True)
class Recording:
    """A change under way: each record as it was at the first touch, or `None` if it is new."""

    action: Action
    named: list[str]
    memories: dict[str, Memory | None] = field(default_factory=dict)
    relations: dict[str, Relation | None] = field(default_factory=dict)
    proposals: dict[str, Proposal] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)
    undoes: list[str] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)
    """Memories that get an entry even if they did not change."""


def _differing(before: object, after: object, names: Sequence[str]) -> dict[str, Any]:
    return {n: getattr(before, n) for n in names if getattr(before, n) != getattr(after, n)}


def memory_entry(blank: LogEntry, before: Memory, after: Memory) -> LogEntry:
    def cited_only_by(one: Memory, other: Memory) -> tuple[Citation, ...]:
        if one.project_id != other.project_id:
            return ()  # A move takes its evidence along, and so does the move back.
        shared = set(other.evidence)
        return tuple(citation(each) for each in one.evidence if each not in shared)

    moved = phase(before) != phase(after)
    was, now = before.metadata, after.metadata
    return replace(
        blank,
        details=_differing(before, after, DETAILS),
        marks={key: was.get(key) for key in MARKS if was.get(key) != now.get(key)},
        phases=(phase(before), phase(after)) if moved else None,
        valid_to=before.valid_to if moved else None,
        gained=cited_only_by(after, before),
        lost=cited_only_by(before, after),
    )


def lead_entry(
    entry: LogEntry,
    relations: Sequence[tuple[Relation | None, Relation | None]],
    proposals: Sequence[tuple[Proposal, Proposal | None]],
) -> LogEntry:
    """Adds a change's relations and proposals, each as a pair of before and after."""
    return replace(
        entry,
        made=tuple(after.id for before, after in relations if after and not before),
        altered={
            before.id: values
            for before, after in relations
            if before and after and (values := _differing(before, after, RELATION_STATE))
        },
        removed=tuple(before for before, after in relations if before and not after),
        proposals={
            before.id: {name: getattr(before, name) for name in VERDICT}
            for before, after in proposals
            if before != after
        },
    )
