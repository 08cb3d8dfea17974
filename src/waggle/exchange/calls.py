"""The engine's operations that a laptop may have a team's server run, and their form as JSON."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import Signature, signature
from typing import Annotated, Any, get_type_hints

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from waggle.engine import (
    Bundle,
    Waggle,
    deliver,
    export_bundle,
    follow,
    import_bundle,
    shared_memories,
)
from waggle.exchange.abhi import layout
from waggle.exchange.archive import read_archive, write_archive
from waggle.exchange.team_folder_served import sync_contents
from waggle.model.records import Project

_STAY_WITH_THE_CALLER = ("progress",)


def _bundle_type(most_expanded: int) -> Any:
    """A bundle crosses as an `.abhi` file, whose reader checks every record."""

    def read(text: object) -> Bundle:
        return read_archive(base64.b64decode(str(text)), most_expanded=most_expanded).bundle

    def write(bundle: Bundle) -> str:
        return base64.b64encode(write_archive(bundle).data).decode()

    return Annotated[Any, PlainValidator(read), PlainSerializer(write)]


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    """It takes the engine first."""
    writes: bool

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)

    @cached_property
    def signature(self) -> Signature:
        return Signature(list(signature(self.function).parameters.values())[1:])

    @cached_property
    def _forms(self) -> dict[str, TypeAdapter[Any]]:
        sent = (each for each in self.signature.parameters if each not in _STAY_WITH_THE_CALLER)
        hints = {name: self._hints[name] for name in (*sent, "return")}
        return {name: TypeAdapter(each) for name, each in hints.items() if each is not Bundle}

    def _form(self, name: str, most_expanded: int = layout.MOST_BYTES) -> TypeAdapter[Any]:
        is_bundle = self._hints[name] is Bundle
        return TypeAdapter(_bundle_type(most_expanded)) if is_bundle else self._forms[name]

    def takes(self, name: str) -> bool:
        return name in self.signature.parameters and name not in _STAY_WITH_THE_CALLER

    def to_json(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Writes arguments, or under `return` the result."""
        sent = ((k, each) for k, each in values.items() if k not in _STAY_WITH_THE_CALLER)
        return {name: self._form(name).dump_python(each, mode="json") for name, each in sent}

    def from_json(
        self, values: Mapping[str, Any], most_expanded: int = layout.MOST_BYTES
    ) -> dict[str, Any]:
        return {k: self._form(k, most_expanded).validate_python(v) for k, v in values.items()}


def chosen_project(
    waggle: Waggle, project: str = ""
) -> tuple[Project, list[Project], tuple[str, ...]]:
    """The project that a caller means, all that there are, and notices about the choice."""
    choice = waggle.choose(project)
    return choice.project, list(choice.known), choice.notices


_READS = (
    *(Waggle.why, Waggle.check, Waggle.memories, Waggle.statistics, Waggle.inbox, Waggle.projects),
    *(chosen_project, shared_memories, export_bundle),
)
_WRITES = (
    *(Waggle.give_verdict, Waggle.confirm, Waggle.erase, Waggle.clear),
    *(deliver, follow, import_bundle, sync_contents),
)
OPERATIONS = {each.__name__: Operation(each, each in _WRITES) for each in (*_READS, *_WRITES)}
