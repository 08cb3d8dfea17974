"""Pairs what a document says now with the memories of what it said before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from heapq import nlargest
from typing import NamedTuple

from waggle.model.records import Memory, NodeType, Standing
from waggle.text.terms import index_terms

_REWORDED = 0.6
_COMPARED = 5
_COMPARED_CHARS = 1000
_MOST_LEADS = 8


class DocumentStatement(NamedTuple):
    """One item or decision of a document. Its texts have been through `inputs`."""

    node_type: NodeType
    content: str
    label: str = ""
    reason: str = ""
    tags: tuple[str, ...] = ()
    date: datetime | None = None
    ended: bool = False
    wordings: tuple[str, ...] = ()
    """What a memory of it may say in place of `content`. The first gives a new one its id."""
    standing: Standing = "established"


class Pair(NamedTuple):
    said: DocumentStatement
    earlier: list[Memory]
    """The memories that it takes the place of. One list of steps may stand for several."""
    is_edited: bool = False
    """Its own words changed, and not only what is read with them."""


def _without_leads(content: str) -> Iterator[str]:
    """The content, and what is left of it after each heading or lead-in."""
    for _ in range(_MOST_LEADS):
        if content:
            yield content
            content = content.partition(": ")[2]


def pair_up(
    statements: Sequence[DocumentStatement], known: Sequence[Memory], *, by_title: bool
) -> tuple[list[Pair], list[Memory]]:
    """Pairs by the same content, then the same own words, then the same title or close words.

    `known` has each memory's latest edition. Those that the document dropped are returned too.
    """
    by_content = {each.content: each for each in known}
    stated = {each.content for each in statements}
    left = {text: each for text, each in by_content.items() if text not in stated}
    by_words = defaultdict(list)
    for text in left:
        for words in _without_leads(text):
            by_words[words].append(text)

    def with_its_words(said: DocumentStatement) -> list[Memory]:
        firsts = (next((t for t in by_words.get(w, ()) if t in left), "") for w in said.wordings)
        return [left.pop(text) for text in firsts if text in left]

    pairs = [
        Pair(each, [old] if (old := by_content.get(each.content)) else with_its_words(each))
        for each in statements
    ]
    titles = {each.label: text for text, each in left.items() if by_title and each.label}
    for at, (said, earlier, _) in enumerate(pairs):
        if not earlier and titles.get(said.label) in left:
            pairs[at] = Pair(said, [left.pop(titles[said.label])], is_edited=True)
    holding = {text[:_COMPARED_CHARS]: text for text, each in left.items() if each.holds}
    terms = {start: set(index_terms(start)) for start in holding}
    for at, (said, earlier, _) in enumerate(pairs):
        if not earlier and holding:
            # Comparing letter by letter is slow, so shared words pick the few to compare.
            own = set(index_terms(start := said.content[:_COMPARED_CHARS]))
            likely = nlargest(_COMPARED, holding, lambda text: len(own & terms[text]))  # noqa: B023
            for close in get_close_matches(start, likely, 1, _REWORDED):
                pairs[at] = Pair(said, [left.pop(holding.pop(close))], is_edited=True)
    return pairs, list(left.values())
