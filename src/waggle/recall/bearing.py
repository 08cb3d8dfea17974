"""How likely a memory is to bear on a prompt, which unlike a search has asked for nothing."""

import math
import re

from waggle.embedding.base import stored_vectors
from waggle.model.passages import Passage
from waggle.recall.query import Query
from waggle.stores.reads import TermCounts

WEIGHTS = {"bias": -3.49, "meaning": 6.32, "shared": 2.59, "length": -0.52}
"""`python -m training.bearing DATA` prints these."""
LIKELY = 0.7
LIKELY_FOR_A_QUESTION = 0.12
"""For the one closest memory. A question lacks the words of its answer, and does ask."""

_PASSAGES_ASSUMED = 30
_MEANING_OF_NO_OVERLAP, _MEANING_PER_OVERLAP = 0.15, 0.7
_ONE_SHORT_QUESTION = re.compile(r"\s*(?:[^.!?。\n]|\.\S){1,160}\?\s*")
_POINTS_AT_THE_TALK = re.compile(
    r"(?i)\b(?:you|your|it|th(?:is|at|ese|ose)(?! (?:project|repo))|they|them)\b"
    r"|[你这這]|これ|それ|くれ"
)


def is_plain_question(prompt: Query) -> bool:
    """Whether it is one short question that reads on its own."""
    text = prompt.text
    return bool(_ONE_SHORT_QUESTION.fullmatch(text)) and not _POINTS_AT_THE_TALK.search(text)


def _rarity(talk: TermCounts, term: str) -> float:
    """From 1 for a term that the project's messages never use, to 0 for one that all do."""
    passages = talk.passages + _PASSAGES_ASSUMED
    return 1 - math.log1p(talk.holding.get(term, 0)) / math.log(passages)


def bearing_signals(prompt: Query, memory: Passage, talk: TermCounts) -> dict[str, float]:
    """`talk` counts the terms that the two share in the project's messages."""
    terms = set(memory.terms.split())
    shared, said = prompt.telling & terms, prompt.embedding
    if said is not None and memory.vector and memory.model == prompt.model:
        meaning = float(stored_vectors([memory.vector], len(said.vector))[0] @ said.vector)
    else:
        overlap = len(shared) / math.sqrt(len(prompt.telling) * len(terms) or 1)
        meaning = _MEANING_OF_NO_OVERLAP + _MEANING_PER_OVERLAP * overlap
    return {
        "bias": 1.0,
        "meaning": meaning,
        "shared": math.log1p(sum(_rarity(talk, term) for term in shared)),
        "length": math.log1p(len(prompt.telling)),
    }


def bearing(prompt: Query, memory: Passage, talk: TermCounts) -> float:
    """The probability that an agent who answers the prompt should heed the memory."""
    signals = bearing_signals(prompt, memory, talk)
    return 1 / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in signals.items())))
