"""Finds the earlier memory that a reason rests on: "since we're on Postgres anyway"."""

import re
from collections.abc import Sequence

from waggle.capture.compare.rarity import rarity_of
from waggle.model.records import Memory
from waggle.text.terms import content_terms

_LEANS_ON_THE_PROJECT = re.compile(
    r"\b(?:we(?:'?re| are)? (?:use|using|on|run|running|have|chose|picked|went|store|keep|only)"
    r"|already|anyway|(?:is|are|runs?|lives?) (?:on|in)|now that|our)\b"
    r"|どうせ|すでに|既に|もう|使って|にした|入って",
    re.IGNORECASE,
)
_RARE = 0.62
_MOST_OF_THE_REASON = 0.6
_MOST_CHARS = 2000


def support_for(reason: str, candidates: Sequence[Memory]) -> Memory | None:
    """The one memory that shares the reason's rare words, where it names something we have."""
    rarity = rarity_of(content_terms(reason[:_MOST_CHARS]))
    leans = _LEANS_ON_THE_PROJECT.search(reason) is not None
    scored = []
    for memory in candidates:
        shared = [
            rarity[t] for t in rarity.keys() & set(content_terms(memory.content[:_MOST_CHARS]))
        ]
        names_it = leans and (max(shared, default=0) >= _RARE or len(shared) > 1)
        restates_it = len(shared) > 1 and sum(shared) >= _MOST_OF_THE_REASON * sum(rarity.values())
        if (names_it or restates_it) and memory.node_type != "question":
            scored.append((sum(shared), memory))
    # Of equal matches the earliest is the one that made the choice.
    scored.sort(key=lambda each: (-round(each[0], 3), each[1].valid_from))
    return scored[0][1] if scored else None
