"""The ranking's fitted weights. `python -m training.ranking` writes them."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from waggle.model.passages import Kind
from waggle.recall.query import Query
from waggle.recall.signals import Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@cache
def all_weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def weight_set(kind: Kind, query: Query, between_people: bool) -> str:
    """Names the weights for a kind of record, the query's language, and who is talking."""
    if query.embedding is None:
        name = f"{kind} by keywords"
    else:
        name = f"{kind} in CJK" if query.in_cjk else kind
    has_its_own = between_people and kind == "message" and not name.endswith("CJK")
    return f"{name} between people" if has_its_own else name


class Weighed:
    """Each candidate's score: the sum of its weighted signals."""

    def __init__(self, name: str, signals: Signals) -> None:
        weights = all_weights()[name]
        self.weight_set = name
        self.signals = signals
        self._names = list(weights)
        self._parts = np.array([signals[name] for name in weights], np.float64)
        self._parts *= np.array(list(weights.values()))[:, None]
        self.scores: NDArray[np.float64] = self._parts.sum(axis=0)

    def why(self, row: int) -> Mapping[str, float]:
        parts = zip(self._names, self._parts[:, row].round(2).tolist(), strict=True)
        return {name: part for name, part in parts if part}
