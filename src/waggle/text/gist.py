"""Tells whether two sentences say one thing, by their words alone."""

import re
from collections.abc import Hashable

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import content_terms, index_terms, normalise

_MOST_CHARS = 2000
_NEGATION = lazy_pattern(
    r"\b(?:no|not|never|nobody|none|without|cannot|(?:do|does|can|won|is|are|should)n?'?t)\b"
    r"|ない|しません|禁止|なし|不可|不要",
    re.IGNORECASE,
)
# They say that something is settled, and nothing about what.
_LIGHT = frozenset(
    index_terms(
        "use decide decision choose pick agree settle always make sure ensure please remember must "
        "forget let ever never not no don't dont"
    )
)
_HAS_A_DIRECTION = lazy_pattern(
    r"\b(?:over|than|instead|from|before|after|not|no|never|into|calls?|depends?)\b|から|より",
    re.IGNORECASE,
)


def is_negated(text: str) -> bool:
    return _NEGATION.search(normalise(text)) is not None


def key_terms(text: str) -> list[str]:
    return [term for term in content_terms(text[:_MOST_CHARS]) if term not in _LIGHT]


def gist(text: str) -> Hashable:
    """Gives one key to "We chose SQLite for the cache" and "The cache uses SQLite"."""
    terms = key_terms(text)
    if len(terms) < 2 or len(text) > _MOST_CHARS:
        return text
    numbers = tuple(term for term in terms if term[0].isdigit())
    # "Tabs over spaces" is not "spaces over tabs".
    ordered = _HAS_A_DIRECTION.search(text) or len(numbers) > 1
    return is_negated(text), tuple(terms) if ordered else frozenset(terms)
