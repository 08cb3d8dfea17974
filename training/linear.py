"""Fits the linear models.

`settling` says whether a prompt settles something, and `lasting` whether a sentence of it lasts.
Both learn from real people. `wording` learns from written examples to tell a rule from an order.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.linear_model import LogisticRegression

from training.corpus import Conversation
from training.real import FOLDS, RealProject, covered, written_prompts
from training.sessions import fold_of
from waggle.capture.extract.cues import cues_in
from waggle.capture.extract.forms import stating_form
from waggle.capture.extract.plain import lasting_inputs
from waggle.capture.extract.prompt_score import settling_inputs
from waggle.capture.extract.sentences import read_prompt
from waggle.capture.models.sequences import BUCKETS, distinct_sequences

SEQUENCE_SCALE = 4.0
STRENGTH = {"settling": 0.25, "lasting": 0.3, "wording": 0.5}
# Model-written talk teaches that a short prompt can settle something. More of it misleads.
WRITTEN_WEIGHT, WRITTEN_PROMPT_WEIGHT = 0.008, 0.05
LASTING_IN_CONTEXT = 0.3
_OPENING_CHARS = 80


class Example(NamedTuple):
    text: str
    features: dict[str, float]
    target: float
    weight: float
    fold: int


def _weights(texts: list[str]) -> list[float]:
    """A prompt that a person pastes every day counts once."""
    openings = [each[:_OPENING_CHARS].lower() for each in texts]
    counts = Counter(openings)
    return [1 / counts[each] for each in openings]


def settling_examples(real: list[RealProject], written: list[Conversation]) -> Iterator[Example]:
    for project in real:
        prompts = project.prompts
        for each, weight in zip(prompts, _weights([p["text"] for p in prompts]), strict=True):
            core = any(fact["weight"] == "core" for fact in project.facts_of(each["id"]))
            yield Example(*settling_inputs(read_prompt(each["text"])), core, weight, project.fold)
    for number, (text, marks) in enumerate(written_prompts()):
        inputs = settling_inputs(read_prompt(text))
        yield Example(*inputs, bool(marks), WRITTEN_PROMPT_WEIGHT, number % FOLDS)
    for conversation in written:
        for turn in (each for each in conversation.turns if each.role == "user"):
            inputs = settling_inputs(read_prompt(turn.text))
            yield Example(*inputs, bool(turn.marks), WRITTEN_WEIGHT, fold_of(conversation))


def lasting_examples(real: list[RealProject]) -> Iterator[Example]:
    for project in real:
        said = [(each["id"], read_prompt(each["text"])) for each in project.prompts]
        sentences = [(key, prompt, each) for key, prompt in said for each in prompt.sentences]
        weights = _weights([each.words for _, _, each in sentences])
        for (key, prompt, sentence), weight in zip(sentences, weights, strict=True):
            plain, lasting = (
                covered(project.marks[key], grade, sentence.start, sentence.end)
                for grade in ("plain", "lasting")
            )
            target = 1 if plain > 0.45 else LASTING_IN_CONTEXT * (plain > 0.1 or lasting > 0.3)
            yield Example(*lasting_inputs(prompt, sentence), target, weight, project.fold)


def wording_examples(written: list[Conversation]) -> Iterator[Example]:
    for number, (text, marks) in enumerate(written_prompts()):
        for each in read_prompt(text).sentences:
            plain = covered(marks, "plain", each.start, each.end) > 0.45
            yield Example(each.words, cues_in(each.words), plain, 1, number % FOLDS)
    # The conversations mark every claim, plain or not, so only the explicit forms learn from them.
    for conversation in written:
        for turn in (each for each in conversation.turns if each.role == "user"):
            claims = [mark for mark in turn.marks if mark.name != "why"]
            for each in read_prompt(turn.text).sentences:
                if (form := stating_form(each.words)) and form.explicit:
                    plain = any(m.start < each.end and each.start < m.end for m in claims)
                    yield Example(each.words, cues_in(each.words), plain, 1, fold_of(conversation))


def design_matrix(inputs: list[tuple[str, dict[str, float]]]) -> csr_matrix:
    buckets = [distinct_sequences(text) for text, _ in inputs]
    counts = np.array([len(each) for each in buckets])
    values = np.repeat(SEQUENCE_SCALE * counts**-0.5, counts)
    sequences = csr_matrix(
        (values, np.concatenate(buckets), np.cumsum([0, *counts])), shape=(len(inputs), BUCKETS)
    )
    return hstack([sequences, np.array([list(each.values()) for _, each in inputs])]).tocsr()


def train(name: str, examples: list[Example]) -> list[LogisticRegression]:
    """For each fold, a model that never saw it."""
    rows = design_matrix([(each.text, each.features) for each in examples])
    targets, weights, folds = np.array([each[2:] for each in examples], float).T
    models = []
    for fold in range(FOLDS):
        # A soft target is a positive and a negative example, each with a part of the weight.
        yes, no = (np.flatnonzero((folds != fold) & side) for side in (targets > 0, targets < 1))
        shares = np.r_[weights[yes] * targets[yes], weights[no] * (1 - targets[no])]
        model = LogisticRegression(C=STRENGTH[name], solver="liblinear", intercept_scaling=5)
        labels = np.r_[np.ones(len(yes)), np.zeros(len(no))]
        models.append(model.fit(rows[np.r_[yes, no]], labels, sample_weight=shares))
    return models


def weights_of(models: list[LogisticRegression], names: list[str]) -> dict[str, np.ndarray]:
    coefficients = np.concatenate([each.coef_ for each in models]).astype(np.float32)
    return {
        "sequences": (coefficients[:, :BUCKETS] * SEQUENCE_SCALE).round(3),
        "features": coefficients[:, BUCKETS:],
        "bias": np.concatenate([each.intercept_ for each in models]).astype(np.float32),
        "names": np.array(names),
    }
