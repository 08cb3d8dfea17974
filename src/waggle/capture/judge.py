"""Judges whether a later statement replaces an earlier one, says the same, or stands beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from waggle.capture.comparison import compare
from waggle.capture.network import Weights, layer, relu, softmax
from waggle.capture.statements import Statement
from waggle.embedding.base import Floats

OUTCOMES = ("unrelated", "replaces", "same")


class Chances(NamedTuple):
    unrelated: float
    replaces: float
    same: float


def chances_of(weights: Weights, rows: Floats) -> Floats:
    scaled = np.asarray((rows - weights["mean"]) / weights["spread"], np.float32)
    own = relu(layer(weights, "first", scaled))
    hidden = relu(
        layer(weights, "second", own) + own.max(axis=1, keepdims=True) @ weights["rivals"]
    )
    return np.asarray(softmax(layer(weights, "output", hidden)).mean(axis=0), np.float32)


def judge(weights: Weights, pairs: Sequence[tuple[Statement, Statement]]) -> list[Chances]:
    """Each pair is (later, earlier). One statement is in all of them, with each of its rivals."""
    if not pairs:
        return []
    rows = compare(pairs, weights["rarities"])
    return [Chances(*each) for each in chances_of(weights, rows).tolist()]
