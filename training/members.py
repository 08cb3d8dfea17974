"""Takes one member out of each shipped ensemble: the one that never saw a fold's projects."""

import numpy as np

from training.real import FOLDS
from waggle.capture.models import network
from waggle.capture.models.network import Weights, read_weights

MODELS = ("settling", "lasting", "wording", "tagger", "judge")
_SHARED = ("names", "mean", "spread", "rarities", "types", "types_bias")


def member(name: str, fold: int) -> Weights:
    weights = dict(read_weights(name))
    for key in weights.keys() - set(_SHARED):
        axis = int((name, key) == ("tagger", "sequences"))
        weights[key] = np.split(weights[key], FOLDS, axis)[fold]
    return weights


def hold_out(fold: int | None, models: tuple[str, ...] = MODELS) -> None:
    """From now on capture runs without what it learned from this fold, or whole for `None`."""
    network.loaded.clear()
    if fold is not None:
        network.loaded.update({name: member(name, fold) for name in models})
