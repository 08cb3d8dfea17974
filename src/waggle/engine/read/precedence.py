"""Where a personal rule and a project's own speak of one thing, the project's wins."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from waggle.model.records import Memory
from waggle.text.gist import key_terms
from waggle.text.terms import index_terms

_OF_SCOPE = frozenset(index_terms("all project repo repository here globally prefer want only"))
_FEWEST_SHARED, _LEAST_SHARE = 2, 0.6


def _subject(memory: Memory) -> frozenset[str]:
    return frozenset(key_terms(memory.content)) - _OF_SCOPE


def overruled(personal: Sequence[Memory], own: Iterable[Memory]) -> dict[str, Memory]:
    """By the id of a personal memory, the project's memory that has most of its words."""
    subjects = {each.id: _subject(each) for each in personal}
    by_term: dict[str, list[str]] = defaultdict(list)
    for memory_id, terms in subjects.items():
        for term in terms:
            by_term[term].append(memory_id)
    found: dict[str, Memory] = {}
    for memory in own if personal else ():
        terms = _subject(memory)
        for memory_id in {each for term in terms for each in by_term.get(term, ())}:
            theirs = subjects[memory_id]
            least = max(_FEWEST_SHARED, _LEAST_SHARE * len(theirs))
            if theirs == terms or len(theirs & terms) >= least:
                found.setdefault(memory_id, memory)
    return found
