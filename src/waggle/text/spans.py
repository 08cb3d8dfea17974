"""Stretches of a text, by their start and end."""

from collections.abc import Iterable
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]


def merged_spans(spans: Iterable[Span], *, join_touching: bool = True) -> list[Span]:
    """Sorts spans, joins those that overlap, and drops the empty ones."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1] + join_touching:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged
