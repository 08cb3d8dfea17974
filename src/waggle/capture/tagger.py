"""Gives each clause the chance of each label, from the clause, its message and those beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from waggle.capture.features import Turn, hashed_sequences, likeness, neighbours, shapes
from waggle.capture.network import Weights, layer, relu, sigmoid, softmax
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
LABELS = (*CLAIM_TYPES, "accept", "retract", "why", "offer", "echo", "none")
FLAGS = ("continues", "changes")
VECTOR_SCALE = 8.0


class Tags(NamedTuple):
    """A row for each clause of a turn."""

    labels: Floats
    continues: Floats
    """That it belongs to the same claim or reason as the clause before."""
    changes: Floats
    """That it speaks of changing something."""

    def of(self, label: str) -> Floats:
        return self.labels[:, LABELS.index(label)]

    @property
    def claims(self) -> Floats:
        return np.asarray(self.labels[:, : len(CLAIM_TYPES)].sum(axis=1), np.float32)


def _encode(weights: Weights, turn: Turn) -> Floats:
    buckets = [hashed_sequences(turn.clause_text(at)) for at in range(len(turn.clauses))]
    counts = np.array([len(each) for each in buckets])
    rows = weights["sequences"][np.concatenate(buckets)]
    sums = np.add.reduceat(rows, np.cumsum(counts) - counts, dtype=np.int32)
    bags = (sums * (weights["sequence_scale"] / np.sqrt(counts))[:, None]).astype(np.float32)
    members = len(weights["clause"])
    by_member = bags.reshape(len(counts), members, -1).transpose(1, 0, 2)
    dense = np.concatenate([turn.vectors * VECTOR_SCALE, shapes(turn)], axis=1)
    return relu(layer(weights, "clause", dense) + by_member @ weights["bag"])


def tag(weights: Weights, turns: Sequence[Turn]) -> list[Tags | None]:
    """`turns` are one session's, in order. A turn without words of its own gets no tags."""
    encoded = [_encode(weights, turn) if turn.clauses else None for turn in turns]
    tags: list[Tags | None] = []
    for at, (turn, own) in enumerate(zip(turns, encoded, strict=True)):
        if own is None:
            tags.append(None)
            continue
        beside = neighbours(turns, at)
        nothing = np.zeros_like(own[:, :1])
        messages = [own, *(nothing if each is None else encoded[each] for each in beside)]
        whole = np.concatenate(
            [each.max(axis=1, keepdims=True) for each in messages if each is not None], axis=2
        )
        padded = np.concatenate([nothing, own, nothing], axis=1)
        window = np.concatenate([own, padded[:, :-2], padded[:, 2:]], axis=2)
        alike = np.hstack(
            [likeness(turn, None if each is None else turns[each]) for each in beside]
        )
        hidden = relu(
            layer(weights, "window", window) + whole @ weights["whole"] + alike @ weights["alike"]
        )
        scores = layer(weights, "output", hidden)
        flags = sigmoid(scores[..., len(LABELS) :]).mean(axis=0)
        tags.append(
            Tags(softmax(scores[..., : len(LABELS)]).mean(axis=0), flags[:, 0], flags[:, 1])
        )
    return tags
