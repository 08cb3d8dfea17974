"""Says whether a statement replaces a rival, says the same, or stands beside it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from waggle.capture.models.network import Weights, layer, relu, softmax


class Chances(NamedTuple):
    unrelated: float
    replaces: float
    same: float


def judge(weights: Weights, rivals: Sequence[Mapping[str, float]]) -> list[Chances]:
    """Gives the chances of one statement beside each of its rivals, from their named features."""
    names = weights["names"].tolist()
    rows = np.array([[each[name] for name in names] for each in rivals], np.float32)
    scaled = np.asarray((rows - weights["mean"]) / weights["spread"], np.float32)
    own = relu(layer(weights, "first", scaled))
    strongest = own.max(axis=1, keepdims=True) @ weights["rivals"]
    hidden = relu(layer(weights, "second", own) + strongest)
    return [Chances(*each) for each in softmax(layer(weights, "output", hidden)).mean(0).tolist()]
