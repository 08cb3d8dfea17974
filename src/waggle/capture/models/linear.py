"""A logistic model over a text's hashed sequences and a few named features."""

from collections.abc import Mapping

import numpy as np

from waggle.capture.models.network import load_weights
from waggle.capture.models.sequences import distinct_sequences


def log_odds(model: str, text: str, features: Mapping[str, float]) -> float:
    """Averages the log odds of the ensemble's members."""
    weights, buckets = load_weights(model), distinct_sequences(text)
    named = np.array([features[name] for name in weights["names"].tolist()], np.float32)
    by_sequences = weights["sequences"][:, buckets].sum(axis=1) / np.sqrt(len(buckets))
    return float((by_sequences + weights["features"] @ named + weights["bias"]).mean())


def chance_of(odds: float) -> float:
    return float(0.5 + 0.5 * np.tanh(odds / 2))
