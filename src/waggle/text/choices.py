"""Tells whether a sentence goes against a project's choice of tool, such as pnpm over npm."""

import re
from typing import NamedTuple

from waggle.text.alternatives import are_alternatives, is_one_a_project, name_key
from waggle.text.gist import key_terms
from waggle.text.lazy_patterns import lazy_pattern

_MOST_CHARS = 1000
_WORD = lazy_pattern(r"[A-Za-z]+(?:[-/'’][\w]+|\.\w+)*|[.;!]")
_REJECTS = lazy_pattern(
    r"not|never|no|nor|avoid|don['’]t|instead|than|over|from|drop(?:ped)?", re.I
)
_TURNS_BACK = lazy_pattern(r"to|but|[.;!]|always|only", re.I)
_REASON = lazy_pattern(r",? \(?(?:because|since)\b.*", re.I | re.DOTALL)
_SAYS_NO_MORE = frozenset(
    key_terms(
        "we're we've switch switched move moved moving migrate chose using instead rather prefer "
        "now only everywhere project repo package manager management dependencies going forward"
    )
)
_EVERYDAY_WORDS = frozenset(map(name_key, ("tabs", "spaces", "british", "american")))


class Choices(NamedTuple):
    """Tools of which a project takes one."""

    taken: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()

    def go_against(self, settled: "Choices") -> bool:
        rivals = any(are_alternatives(a, b) for a in self.taken for b in settled.taken)
        return bool(
            self.taken & settled.rejected
            or self.rejected & settled.taken
            or (rivals and self.taken.isdisjoint(settled.taken))
        )


def choices_in(text: str) -> Choices:
    taken, rejected, rejects = set[str](), set[str](), False
    for word in _WORD.findall(text[:_MOST_CHARS]):
        if _REJECTS.fullmatch(word) or _TURNS_BACK.fullmatch(word):
            rejects = bool(_REJECTS.fullmatch(word))
        elif is_one_a_project(key := name_key(word)) and key not in _EVERYDAY_WORDS:
            (rejected if rejects else taken).add(key)
    return Choices(frozenset(taken - rejected), frozenset(rejected - taken))


def settled_choices(text: str) -> Choices:
    """The choices of a sentence that says nothing else, and so speaks for every job."""
    text = _REASON.sub("", text[:_MOST_CHARS])
    is_bare = all(each in _SAYS_NO_MORE or is_one_a_project(each) for each in key_terms(text))
    return choices_in(text) if is_bare else Choices()
