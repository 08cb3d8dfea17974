"""Gives each clause the chance of each label, from the clause, its message and those beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from waggle.capture.models.network import Weights, layer, relu, sigmoid, softmax
from waggle.capture.models.sequences import distinct_sequences, hashed_sequences
from waggle.capture.models.tagger_inputs import Clauses, informative_neighbours, likeness, shapes
from waggle.embedding.base import Floats
from waggle.model.records import NodeType

CLAIM_TYPES: tuple[NodeType, ...] = (
    "decision",
    "constraint",
    "preference",
    "goal",
    "fact",
    "question",
)
LABELS = ("claim", "accept", "retract", "why", "offer", "echo", "none")
FLAGS = ("continues", "changes")
VECTOR_SCALE = 8.0
_TURNS_AT_ONCE = 24
SEQUENCE_STEP = 0.025
"""The character sequences' weights are stored as whole multiples of this."""


class Tags(NamedTuple):
    """A row for each clause of a turn."""

    weights: Weights
    labels: Floats
    continues: Floats
    """That it belongs to the same claim or reason as the clause before."""
    changes: Floats
    """That it speaks of changing something."""

    def of(self, label: str) -> Floats:
        return self.labels[:, LABELS.index(label)]


def _encode(weights: Weights, turns: Sequence[Clauses]) -> Floats:
    """Encodes each clause on its own, once for each member of the ensemble."""
    buckets = [hashed_sequences(t.clause_text(at)) for t in turns for at in range(len(t.clauses))]
    table = weights["sequences"]
    sums = np.array([table.take(each, axis=0).sum(axis=0, dtype=np.int32) for each in buckets])
    scales = SEQUENCE_STEP / np.sqrt([len(each) for each in buckets])
    bags = (
        (sums * scales[:, None]).astype(np.float32).reshape(len(buckets), len(weights["bag"]), -1)
    )
    dense = np.vstack([np.hstack([turn.vectors * VECTOR_SCALE, shapes(turn)]) for turn in turns])
    return relu(layer(weights, "clause", dense) + bags.swapaxes(0, 1) @ weights["bag"])


def type_chances(weights: Weights, text: str) -> dict[NodeType, float]:
    buckets = distinct_sequences(text)
    scores = weights["types"][buckets].sum(axis=0) / np.sqrt(len(buckets)) + weights["types_bias"]
    return dict(zip(CLAIM_TYPES, softmax(scores).tolist(), strict=True))


def tag(weights: Weights, turns: Sequence[Clauses]) -> list[Tags | None]:
    """Tags one session's turns, given in order. A turn without words of its own gets `None`."""
    tags: list[Tags | None] = []
    for start in range(0, len(turns), _TURNS_AT_ONCE):
        first = max(0, start - 1)
        part = _tag_together(weights, turns[first : start + _TURNS_AT_ONCE + 1])
        tags += part[start - first :][:_TURNS_AT_ONCE]
    return tags


def _tag_together(weights: Weights, turns: Sequence[Clauses]) -> list[Tags | None]:
    spoken = [at for at, turn in enumerate(turns) if turn.clauses]
    tags: list[Tags | None] = [None] * len(turns)
    if not spoken:
        return tags
    counts = [len(turns[at].clauses) for at in spoken]
    starts, owners = np.cumsum([0, *counts]), np.repeat(np.arange(len(spoken)), counts)
    own = _encode(weights, [turns[at] for at in spoken])
    beside = [np.roll(own, by, axis=1) * (np.roll(owners, by) == owners)[:, None] for by in (1, -1)]
    beside[0][:, 0] = beside[1][:, -1] = 0

    # A last row of zeros stands for a missing neighbour.
    pooled = np.pad(np.maximum.reduceat(own, starts[:-1], axis=1), ((0, 0), (0, 1), (0, 0)))
    row_of: dict[int | None, int] = {at: row for row, at in enumerate(spoken)}
    around = [informative_neighbours(turns, at) for at in spoken]
    rows = [
        [row_of.get(n, -1) for n in (at, *pair)] for at, pair in zip(spoken, around, strict=True)
    ]
    whole = pooled[:, rows].reshape(len(own), len(spoken), -1) @ weights["whole"]
    alike = np.vstack(
        [
            np.hstack([likeness(turns[at], None if n is None else turns[n]) for n in pair])
            for at, pair in zip(spoken, around, strict=True)
        ]
    )
    window = layer(weights, "window", np.concatenate([own, *beside], axis=2))
    scores = layer(weights, "output", relu(window + whole[:, owners] + alike @ weights["alike"]))
    labels = softmax(scores[..., : len(LABELS)]).mean(axis=0)
    flags = sigmoid(scores[..., len(LABELS) :]).mean(axis=0)
    for at, start, stop in zip(spoken, starts, starts[1:], strict=False):
        tags[at] = Tags(weights, labels[start:stop], *flags[start:stop].T)
    return tags
