"""Loads the fitted weights, and has the arithmetic that the models share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from waggle.embedding.base import Floats

WEIGHTS_FOLDER = Path(__file__).with_name("weights")
TRAINED_ON = "Xenova/all-MiniLM-L6-v2"
"""The one model whose vectors the networks know. With any other they go by the text alone."""
DIMENSION = 384

Weights: TypeAlias = Mapping[str, NDArray[Any]]
"""An ensemble: each layer's first axis runs over members, which each left out other projects."""

loaded: dict[str, Weights] = {}
"""By model. Cross-validation puts single members here."""


def read_weights(name: str) -> Weights:
    with np.load(WEIGHTS_FOLDER / f"{name}.npz") as stored:
        arrays = {key: stored[key] for key in stored.files}
    return {
        key: array.astype(np.float32) if array.dtype == np.float16 else array
        for key, array in arrays.items()
    }


def load_weights(name: str) -> Weights:
    if name not in loaded:
        loaded[name] = read_weights(name)
    return loaded[name]


def layer(weights: Weights, name: str, inputs: Floats) -> Floats:
    return np.asarray(inputs @ weights[name] + weights[f"{name}_bias"], np.float32)


def relu(values: Floats) -> Floats:
    return np.maximum(values, np.float32(0))


def softmax(values: Floats) -> Floats:
    powers = np.exp(values - values.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2), np.float32)
