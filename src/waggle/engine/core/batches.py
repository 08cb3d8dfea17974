"""Works through many records in parts, and reports how far it is."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

T = TypeVar("T")


Progress: TypeAlias = Callable[[str, int, int], None]
"""Hears of a stage's name, how much of it is done, and how much there is in all."""


BATCH = 1000


def silently(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who does not watch."""


def batches(
    items: Sequence[T], stage: str = "", progress: Progress = silently, size: int = BATCH
) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]
        progress(stage, min(start + size, len(items)), len(items))
