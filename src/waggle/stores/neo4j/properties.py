"""Maps records to the properties of nodes and relationships, which carry their fields' names."""

import json
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from waggle.model.records import (
    DERIVED_MEMORY_FIELDS,
    Activity,
    Memory,
    Message,
    Project,
    Proposal,
    Relation,
)
from waggle.model.team import ApiKey, AuditEvent, Tenant

R = TypeVar("R", Project, Message, Memory, Relation, Proposal, Activity, Tenant, ApiKey, AuditEvent)

# A property cannot hold a map, so these are JSON text.
_NESTED = {"evidence", "anchors", "metadata", "details"}


class Codec(Generic[R]):
    def __init__(self, record: type[R], *derived: str) -> None:
        """`derived` fields are not stored."""
        self._record: type[R] = record
        self._derived = set(derived)
        self._nested = _NESTED.intersection(each.name for each in fields(record))

    @cached_property
    def _adapter(self) -> TypeAdapter[R]:
        return TypeAdapter(self._record)

    def properties(self, record: R) -> dict[str, Any]:
        values: dict[str, Any] = self._adapter.dump_python(
            record, mode="json", exclude=self._derived, fallback=dict, warnings=False
        )
        return values | {
            name: json.dumps(values[name], ensure_ascii=False) for name in self._nested
        }

    def record(self, properties: Mapping[str, Any]) -> R:
        nested = {name: json.loads(properties[name]) for name in self._nested}
        return self._adapter.validate_python({**properties, **nested})


PROJECTS = Codec(Project)
MESSAGES = Codec(Message, "superseded", "superseded_by")
MEMORIES = Codec(Memory, *DERIVED_MEMORY_FIELDS)
RELATIONS = Codec(Relation)
PROPOSALS = Codec(Proposal)
ACTIVITY = Codec(Activity)
TENANTS = Codec(Tenant)
KEYS = Codec(ApiKey)
EVENTS = Codec(AuditEvent)
