"""The shipped models give what the training library's own gave for the same inputs."""

import json

import numpy as np
import pytest

from training import probes
from waggle.capture.compare.features import pair_features
from waggle.capture.extract.cues import cues_in
from waggle.capture.extract.plain import lasting_odds
from waggle.capture.extract.prompt_score import settling_odds
from waggle.capture.extract.sentences import read_prompt
from waggle.capture.models.judge import judge
from waggle.capture.models.linear import log_odds
from waggle.capture.models.network import load_weights
from waggle.capture.models.tagger import tag

PROMPTS = [read_prompt(text) for _, text in probes.MESSAGES]


def judged():
    weights = load_weights("judge")
    features = pair_features(probes.pairs(), weights["rarities"])
    assert list(features[0]) == weights["names"].tolist()
    return judge(weights, features)


OUTPUTS = {
    "settling": lambda: [settling_odds(each) for each in PROMPTS],
    "lasting": lambda: [lasting_odds(each, each.sentences[0]) for each in PROMPTS],
    "wording": lambda: [log_odds("wording", each.text, cues_in(each.text)) for each in PROMPTS],
    "tagger": lambda: np.vstack(
        [e.labels for e in tag(load_weights("tagger"), probes.session().turns)]
    ),
    "judge": judged,
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_inference_agrees_with_training(name):
    trained = json.loads(probes.OUTPUTS.read_text())[name]
    # The weights are rounded when they are stored.
    assert np.ravel(OUTPUTS[name]()) == pytest.approx(trained, abs=0.02), "Train it again"
