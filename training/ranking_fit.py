"""Fits linear weights so that a softmax over each question's candidates favours the right ones."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

Weights = dict[str, dict[str, float]]

PULL = 0.004
# A few projects cannot carry weights of their own, so these sets stay near the English ones.
PULL_TO_ENGLISH = 0.015
ANY_WILL_DO = 0.7
# Set, not fitted: the questions hardly hold an identifier, while people who code often search one.
# Capture knows talk with an agent, so between people its guess ranks only as high as its message.
FIXED = {"identifiers": 2.0, "best_message": 1.0, "guess_between_people": -6.0}
# The glossary has nearly every word of the examples, and lacks many of a real project's own.
LEAST_IN_CJK = {"keywords": 0.5, "coverage_with_past": 2.0}
# Only talk between people has enough questions that name a period or a speaker.
BORROWED, LENDER = ("in_period", "speaker_named"), "message between people"
IN_PERIOD_OF_A_MEMORY = 3.0
# Chosen by whole searches. The fit overrates a guess, which rises to its message anyway, and
# underrates a reader's memory, since the labels' reader is made to miss some facts.
NUDGED, NUDGES = ("memory", "memory in CJK"), {"memory": -1.0, "vouched_for": 2.0}
# How much each set counts as a whole.
SHARES = {
    "message": {"locomo": 1.0, "longmemeval": 0.15, "jsquad": 0.5, "examples": 0.3, "real": 1.0},
    "memory": {"longmemeval": 0.15, "jsquad": 0.15, "examples": 0.7, "real": 1.0, "distilled": 1.0},
}


@dataclass(frozen=True)
class Case:
    """One question's candidates. `fixed` scores belong to rivals whose weights are not fitted."""

    weight_set: str
    source: str
    fold: int
    names: list[str]
    signals: np.ndarray
    fixed: np.ndarray
    right: np.ndarray
    any_will_do: bool
    """Each of a fact's messages states it, while a public set needs all of its evidence."""


def fit(
    cases: Sequence[Case],
    shares: Mapping[str, float],
    bounds: Sequence[tuple[float, float]],
    near: np.ndarray | None = None,
) -> np.ndarray:
    cases = [each for each in cases if each.right.any() and not each.right.all()]
    signals = np.vstack([each.signals for each in cases])
    fixed = np.concatenate([each.fixed for each in cases])
    right = np.concatenate([each.right for each in cases])
    sizes = np.array([len(each.right) for each in cases])
    starts, case_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(cases)), sizes)
    counts = Counter(each.source for each in cases)
    share = np.array([shares[each.source] / counts[each.source] for each in cases])
    of_any = share * ANY_WILL_DO * np.array([each.any_will_do for each in cases])
    of_each = ((share - of_any) / np.add.reduceat(right, starts, dtype=int))[case_of] * right
    # The pull is the same for every signal, whatever its scale.
    scale = signals[signals.any(axis=1)].std(axis=0) + 0.05
    signals = signals / scale
    centre, pull = (0 * scale, PULL) if near is None else (near * scale, PULL_TO_ENGLISH)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (signals @ weights.astype(np.float32) + fixed).astype(float)
        powers = np.exp(scores - np.maximum.reduceat(scores, starts)[case_of]) + 1e-30
        good, bad = (np.add.reduceat(powers * each, starts) for each in (right, ~right))
        total = of_any @ np.log1p(bad / good) + of_each @ np.log1p(bad[case_of] / powers)
        slopes = of_any[case_of] * powers * (1 / (good + bad)[case_of] - right / good[case_of])
        # Each right candidate competes with the wrong ones only.
        alone = of_each / (bad[case_of] + powers)
        slopes += ~right * powers * np.add.reduceat(alone, starts)[case_of] - alone * bad[case_of]
        away = weights - centre
        return total + pull * away @ away, slopes.astype(np.float32) @ signals + 2 * pull * away

    scaled_bounds = np.array(bounds) * scale[:, None]
    best = minimize(loss, centre.astype(float), jac=True, bounds=scaled_bounds, tol=1e-5)
    return best.x / scale


def _bounds(weight_set: str, signal: str, borrowed: Mapping[str, float]) -> tuple[float, float]:
    if (value := (FIXED | dict(borrowed)).get(signal)) is not None:
        return value, value
    if weight_set.endswith("CJK") and signal in LEAST_IN_CJK:
        return LEAST_IN_CJK[signal], np.inf
    # A closer match never counts against a candidate.
    matches = signal.startswith(("keywords", "coverage", "tokens", "meaning", "evidence", "tells"))
    return 0.0 if matches else -np.inf, np.inf


def fit_sets(kind: str, cases: Sequence[Case]) -> Weights:
    """Fits every set of weights for messages, or for memories."""
    by_set: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_set[case.weight_set].append(case)
    names, fitted = cases[0].names, dict[str, np.ndarray]()
    borrowed = {} if kind == "message" else {"in_period": IN_PERIOD_OF_A_MEMORY}
    for name in sorted(by_set, key=lambda each: (each != LENDER, each)):
        own = by_set[name] + (by_set[f"{kind} in CJK"] if name == kind else [])
        bounds = [_bounds(name, signal, borrowed) for signal in names]
        near = fitted[kind] if name.endswith("CJK") else None
        fitted[name] = fit(own, SHARES[kind], bounds, near)
        if name == LENDER:
            borrowed = {each: fitted[name][names.index(each)] for each in BORROWED}
    for name in fitted.keys() & NUDGED:
        fitted[name] += [NUDGES.get(signal, 0.0) for signal in names]
    return {
        name: {signal: w for signal, w in zip(names, each.round(2).tolist(), strict=True) if w}
        for name, each in fitted.items()
    }
