"""Maps records to rows. A table's columns carry the names of its record's fields."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from waggle.model.records import (
    DERIVED_MEMORY_FIELDS,
    Activity,
    Anchor,
    Evidence,
    Memory,
    Message,
    Project,
    Proposal,
    Relation,
    Standing,
)

R = TypeVar("R", Project, Message, Memory, Relation, Proposal, Activity)

_ROWS_KEPT, _LARGEST_ROW_KEPT = 1024, 4000

SLOT_BITS = 32
"""A passage's row id is its shelf's number, shifted by this, plus its slot."""

AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes `listed(values)`, and so any number of them."""


def listed(values: Iterable[str] | Iterable[int]) -> str:
    return json.dumps(list(values))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=datetime.isoformat)


class _Codec(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def _evidence(text: str) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(**each | {"said_at": datetime.fromisoformat(each["said_at"])})
        for each in json.loads(text)
    )


def _records_json(records: Sequence[Any]) -> str:
    return _json([asdict(each) for each in records])


_TIME = _Codec(
    lambda time: time and time.isoformat(), lambda text: text and datetime.fromisoformat(text)
)
_CODECS: dict[object, _Codec] = {
    datetime: _TIME,
    datetime | None: _TIME,
    bool: _Codec(int, bool),
    tuple[str, ...]: _Codec(_json, lambda text: tuple(json.loads(text))),
    tuple[Evidence, ...]: _Codec(_records_json, _evidence),
    tuple[Anchor, ...]: _Codec(
        _records_json, lambda text: tuple(Anchor(**each) for each in json.loads(text))
    ),
    "standing": _Codec(str, {each: each for each in get_args(Standing)}.__getitem__),
    "metadata": _Codec(lambda mapping: _json(dict(mapping)), json.loads),
}


class Table(Generic[R]):
    def __init__(
        self,
        name: str,
        record: type[R],
        *,
        unique: str = "tenant, id",
        extra: Sequence[str] = (),
        derived: Sequence[str] = (),
    ) -> None:
        """`extra` columns exist only for indexes; `derived` fields are not stored."""
        self.name = name
        self._record: type[R] = record
        stored = [each for each in fields(record) if each.name not in derived]
        self.fields = [each.name for each in stored]
        self._codecs = {
            each.name: codec
            for each in stored
            if (codec := _CODECS.get(each.name) or _CODECS.get(each.type))
        }
        # Searches read the same few rows again and again, and records are immutable.
        self._decoded_before: Callable[[tuple[Any, ...]], R] = lru_cache(_ROWS_KEPT)(self._decoded)
        columns = ["tenant", *extra, *self.fields]
        self.select = f"SELECT {', '.join(self.fields)} FROM {name} WHERE tenant = ?"
        self.put = (
            f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})"
        )
        if unique:
            updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
            self.put += f" ON CONFLICT ({unique}) DO UPDATE SET {updates}"

    def row(self, record: R) -> list[Any]:
        values = {name: getattr(record, name) for name in self.fields}
        values.update((name, codec.write(values[name])) for name, codec in self._codecs.items())
        return list(values.values())

    def record(self, row: tuple[Any, ...]) -> R:
        small = sum(len(each) for each in row if type(each) is str) < _LARGEST_ROW_KEPT
        return self._decoded_before(row) if small else self._decoded(row)

    def _decoded(self, row: tuple[Any, ...]) -> R:
        values = dict(zip(self.fields, row, strict=True))
        try:
            for name, codec in self._codecs.items():
                values[name] = codec.read(values[name])
        except (ValueError, TypeError, KeyError) as error:
            raise sqlite3.DataError(f"a row of {self.name} cannot be read") from error
        return self._record(**values)


PROJECTS = Table("projects", Project)
MESSAGES = Table(
    "messages",
    Message,
    unique="tenant, project_id, key",
    extra=["key"],
    derived=["superseded", "superseded_by"],
)
MEMORIES = Table(
    "memories",
    Memory,
    extra=["began", "wording"],
    derived=DERIVED_MEMORY_FIELDS,
)
RELATIONS = Table("relations", Relation)
PROPOSALS = Table("proposals", Proposal)
ACTIVITY = Table("activity", Activity, unique="")
TABLES: Sequence[Table[Any]] = (PROJECTS, MESSAGES, MEMORIES, RELATIONS, PROPOSALS, ACTIVITY)
