"""Scores how likely a prompt is to settle something that outlasts its task. It needs no vectors."""

import math

from waggle.capture.extract.cues import cues_in
from waggle.capture.extract.sentences import Prompt
from waggle.capture.models.linear import log_odds

_CHARS_AT_EACH_END = 1000


def settling_inputs(prompt: Prompt) -> tuple[str, dict[str, float]]:
    """The person's own words, and their named features."""
    own = " ".join(prompt.text[each.start : each.end] for each in prompt.sentences)
    if len(own) > 2 * _CHARS_AT_EACH_END:
        own = f"{own[:_CHARS_AT_EACH_END]} {own[-_CHARS_AT_EACH_END:]}"
    shape = {"length": math.log1p(len(own.encode())) / 2, "has_pasted": float(prompt.has_pasted)}
    return own, cues_in(own) | shape


def settling_odds(prompt: Prompt) -> float:
    return log_odds("settling", *settling_inputs(prompt))
