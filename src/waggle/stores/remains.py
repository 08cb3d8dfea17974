"""What a damaged store still holds, from which the engine rebuilds it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from waggle.stores.protocol import Database
from waggle.stores.reads import Erasable

T = TypeVar("T")


@dataclass
class Remains:
    """One tenant's readable records."""

    records: dict[type, list[Any]] = field(default_factory=lambda: defaultdict(list))
    """By their class, in the order of writing."""
    tombstones: dict[tuple[str, Erasable], list[str]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By project id."""


Rebuild: TypeAlias = Callable[[Database, Mapping[str, Remains]], T]
"""Fills a new store from each tenant's remains."""
