"""A memory as the judge of replacements sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from waggle.capture.models.network import DIMENSION, TRAINED_ON
from waggle.embedding.base import Floats, stored_tokens, stored_vectors
from waggle.model.passages import Passage
from waggle.model.records import Memory
from waggle.text.gist import is_negated
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import (
    STOP_WORDS,
    content_terms,
    index_terms,
    is_cjk,
    mostly_cjk,
    normalise,
    subject_terms,
    word_terms,
    words,
)

CHANGES_KEY = "change_chance"
OPEN_KEY = "question_chance"
WITHDRAWS_KEY = "withdraws"

_NUMBER = lazy_pattern(
    r"(?<![A-Za-z])(\d+(?:[.,]\d+)*) ?([A-Za-z]{1,2}|[^\x00-\x7f\u3040-\u309f]|[%$])?"
)
_ADDITION = lazy_pattern(
    r"\b(?:also|too|as well|stays?|still|tho|though|same)\b|も|まま", re.IGNORECASE
)
_REPLACEMENT = lazy_pattern(
    r"\b(?:instead|no (?:more|longer)|any ?more|now|again|after all|back to|switch\w*|mov(?:e|ing)"
    r"|chang(?:e[sd]?|ing)|replac\w+|drop(?:s|ped|ping)?|bump\w*|rais\w+|lower(?:s|ed|ing)?"
    r"|actually|correction|update|scrap|over)\b"
    r"|変更|やめ|廃止|移行|戻|やっぱ|切り替|撤回|撤廃|上げ|下げ|延長|短縮",
    re.IGNORECASE,
)
_DUTY = lazy_pattern(
    r"\b(?:always|never|must|every|all|needs?|requires?|required|don'?t|do not|avoid|supports?)\b"
    r"|必ず|必須|禁止|こと$|対応",
    re.IGNORECASE,
)
_ONLY = lazy_pattern(r"\b(?:only|just|exclusively)\b|だけ|のみ", re.IGNORECASE)
_STOP_TERMS = frozenset(index_terms(" ".join(STOP_WORDS)))
# Two claims that both say "we decided" are not on one subject for that.
_DECIDING = frozenset(index_terms("decided decision chose picked agreed settled"))
_MOST_CHARS = 2000
_MOST_TOKENS = 160


@dataclass(frozen=True, slots=True)
class Statement:
    memory: Memory
    sequence: Sequence[str]
    """The content's words in order, or its characters where words are not spaced."""
    terms: frozenset[str]
    with_label: frozenset[str]
    with_talk: frozenset[str]
    """The terms of everything around it too: its reason, and the messages that it came from."""
    numbers: frozenset[str]
    units: frozenset[str]
    negated: bool
    is_rule: bool
    """A duty, a ban or something supported. A project has many of these in like words."""
    excludes: bool
    adds: bool
    says_replaces: bool
    in_cjk: bool
    """Then its terms are pairs of characters, and its vectors rough."""
    vector: Floats
    talk_vectors: Floats
    tokens: NDArray[np.uint64]
    talk_tokens: NDArray[np.uint64]

    @property
    def changes(self) -> float:
        chance = self.memory.metadata.get(CHANGES_KEY)
        return chance if isinstance(chance, float) else 0.3

    @property
    def is_open(self) -> float:
        chance = self.memory.metadata.get(OPEN_KEY)
        captured = self.memory.origin == "captured" and isinstance(chance, float)
        return chance if captured and chance else float(self.memory.node_type == "question")

    @property
    def subject(self) -> str:
        """Its first subject term."""
        return next((each for each in self.sequence if each in self.terms), "")

    @property
    def withdraws(self) -> bool:
        return WITHDRAWS_KEY in self.memory.metadata


def _sequence(content: str) -> list[str]:
    return [
        unit
        for word in words(content)[:60]
        for unit in (word if is_cjk(word) else word_terms(word)[:1])
    ]


def statement(memory: Memory, own: Sequence[Passage], talk: Sequence[Passage]) -> Statement:
    """Builds one from a memory, its `own` passages, and `talk`: the passages that it quotes."""
    content = normalise(memory.content[:_MOST_CHARS])
    said = " ".join(
        [content, memory.label, *(each.quote[:_MOST_CHARS] for each in memory.evidence[:1])]
    )
    terms = frozenset(content_terms(content)) - _DECIDING
    with_label = terms.union(content_terms(memory.label)) - _DECIDING
    around = {term for each in talk[:4] for term in each.terms.split()} - _STOP_TERMS - _DECIDING
    around = {
        term for term in around if not is_cjk(term) or term in subject_terms(term) or not term[1:]
    }
    quantities = _NUMBER.findall(f"{content} {normalise(memory.label)}")
    own, talk = (
        [p for p in each[:4] if p.model == TRAINED_ON and p.vector] for each in (own, talk)
    )
    vectors = stored_vectors(
        [own[0].vector if own else b"", *(each.vector for each in talk)], DIMENSION
    )
    tokens = stored_tokens(own[0].tokens if own else b"", DIMENSION)
    talk_tokens = stored_tokens(b"".join(each.tokens for each in (talk or own)), DIMENSION)
    return Statement(
        memory=memory,
        sequence=_sequence(content),
        terms=terms,
        with_label=with_label,
        with_talk=with_label.union(around, content_terms(memory.reason[:_MOST_CHARS])),
        numbers=frozenset(number for number, _ in _NUMBER.findall(content)),
        units=frozenset(unit.lower() for _, unit in quantities if unit),
        negated=is_negated(content),
        is_rule=_DUTY.search(content) is not None,
        excludes=_ONLY.search(content) is not None,
        adds=_ADDITION.search(said) is not None,
        says_replaces=_REPLACEMENT.search(said) is not None,
        in_cjk=mostly_cjk(content),
        vector=vectors[0],
        talk_vectors=vectors,
        tokens=tokens[:_MOST_TOKENS],
        talk_tokens=talk_tokens[:_MOST_TOKENS],
    )
