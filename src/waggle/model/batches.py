"""Works through many items in parts, and reports how far it is."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import length_hint
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Progress: TypeAlias = Callable[[str, int, int], None]
"""Hears of a stage's name, how much of it is done, and how much there is in all."""

BATCH = 1000


def silently(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who does not watch."""


def batches(
    items: Iterable[T], stage: str = "", progress: Progress = silently, size: int = BATCH
) -> Iterator[list[T]]:
    """Yields lists of at most `size` items, and reports each once the caller is done with it."""
    remaining, done, total = iter(items), 0, length_hint(items)
    while batch := list(islice(remaining, size)):
        yield batch
        progress(stage, done := done + len(batch), total)
