"""Fits `waggle.recall.bearing`, and prints its weights and how they fare on unseen projects.

Usage: python -m training.bearing DATA
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from training.real import FOLDS, RealProject, real_projects
from waggle.embedding.encoder import TextEncoder
from waggle.embedding.loader import load_model
from waggle.model.passages import Passage
from waggle.recall.bearing import LIKELY, WEIGHTS, bearing_signals
from waggle.recall.query import read_query
from waggle.replies.injection import query_of
from waggle.settings import DEFAULT_MODEL
from waggle.stores.reads import TermCounts

LABELS = Path(__file__).parent / "labels" / "bearing.tsv"
"""A project, a prompt's id, a fact's place among the labels, and whether it bears on the prompt."""
_BLANK = Passage("", 0, 0, "", 0.0, 0.0)


class Example(NamedTuple):
    fold: int
    signals: dict[str, float]
    bears: bool


def examples(project: RealProject, encoder: TextEncoder) -> Iterator[Example]:
    rows = [each.split("\t") for each in LABELS.read_text(encoding="utf-8").splitlines()]
    pairs = [row[1:] for row in rows if row[0] == project.name]
    cutter, holding, passages = TextEncoder(None), Counter[str](), 0

    def signals(prompt: str, fact: str) -> dict[str, float]:
        memory = encoder.read("memory", fact).passages(_BLANK)[0]
        talk = TermCounts(passages, 0, 0.0, holding)
        return bearing_signals(read_query(query_of(prompt), encoder.model), memory, talk)

    for message in project.messages:
        for fact, bears in (row[1:] for row in pairs if row[0] == message["id"]):
            found = signals(message["text"], project.facts[int(fact)]["text"])
            yield Example(project.fold, found, bears == "1")
        for passage in cutter.read("message", message["text"]).passages(_BLANK):
            holding.update(set(passage.terms.split()))
            passages += 1


def fit(known: list[Example]) -> np.ndarray:
    inputs = [[each.signals[name] for name in list(WEIGHTS)[1:]] for each in known]
    model = LogisticRegression(C=30, max_iter=1000).fit(inputs, [each.bears for each in known])
    return np.array([*model.intercept_, *model.coef_[0]])


def main(data: Path) -> None:
    encoder = TextEncoder(load_model(DEFAULT_MODEL))
    known = [each for project in real_projects(data) for each in examples(project, encoder)]
    print(dict(zip(WEIGHTS, fit(known).round(2).tolist(), strict=True)))
    unseen = [fit([each for each in known if each.fold != fold]) for fold in range(FOLDS)]
    odds = np.array([unseen[e.fold] @ [e.signals[name] for name in WEIGHTS] for e in known])
    added = np.array([each.bears for each in known])[1 / (1 + np.exp(-odds)) >= LIKELY]
    print(f"Of {len(added)} pairs that reach {LIKELY}, {added.mean():.2f} bear on the prompt.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
