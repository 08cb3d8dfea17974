"""A query, read once: its words, their index terms and its embedding."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from waggle.embedding.base import Embedder, Embedding, unit
from waggle.embedding.encoder import embed_understood
from waggle.text.kana import Respelling, respellings
from waggle.text.terms import (
    index_terms,
    is_cjk,
    mostly_cjk,
    normalise,
    subject_terms,
    word_terms,
    words,
)

_MOST_WORDS = 96
_MOST_TERMS = 160
_SINGLE_KANJI_FACTOR = _OTHER_SCRIPT_FACTOR = 0.5


@cache
def _terms_of_a_period_question() -> frozenset[str]:
    return frozenset(
        index_terms(
            "decide decision say discuss talk happen change agree work anything everything "
            "last past ago yesterday today day week month year one two three few january february "
            "march april may june july august september october november december "
            "先週 今週 先月 今月 昨日 今日 去年 今年 何 決定 話 変更"
        )
    )


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    words: Sequence[str]
    terms: Mapping[str, float]
    """Each index term, and what its score is multiplied by."""
    telling: frozenset[str]
    """The terms whose presence shows that a passage is on the subject."""
    respellings: Sequence[Respelling] = ()
    model: str = ""
    """Empty while no model works."""
    embedding: Embedding | None = None
    """Its pieces are the words. There is none where the model does not know the language."""
    speakers: frozenset[str] = frozenset()
    """Whose words it asks for."""

    @property
    def in_cjk(self) -> bool:
        """Whether it is mostly Chinese, Japanese or Korean, where terms count more than vectors."""
        return mostly_cjk(self.text)

    @property
    def terms_in_any_script(self) -> Mapping[str, float]:
        other = {term: _OTHER_SCRIPT_FACTOR for each in self.respellings for term in each.other}
        return other | dict(self.terms)

    @property
    def asks_only_for_period(self) -> bool:
        usual = _terms_of_a_period_question()
        return all(term in usual or term[0].isdigit() for term in self.telling)


def _factors(word: str) -> dict[str, float]:
    terms = word_terms(word)
    if is_cjk(word):
        alone = subject_terms(word)
        return {
            term: 1.0 if len(term) > 1 or term in alone else _SINGLE_KANJI_FACTOR for term in terms
        }
    # An identifier's many terms must not outweigh the other words.
    return dict.fromkeys(terms, 1 / math.sqrt(len(terms)))


def read_query(text: str, model: Embedder | None) -> Query:
    text = normalise(text)
    all_words = words(text)[:_MOST_WORDS]
    # A query of stop words alone, such as "don't", is searched as it is.
    searched = [word for word in all_words if is_cjk(word) or subject_terms(word)] or all_words
    terms: dict[str, float] = {}
    for word in searched:
        for term, factor in _factors(word).items():
            if len(terms) < _MOST_TERMS:
                terms[term] = max(factor, terms.get(term, 0.0))
    telling = frozenset(term for word in searched for term in subject_terms(word)) - {"ー"}
    respelled = [each for each in respellings(" ".join(searched)) if terms.keys() >= set(each.own)]
    query = Query(text, all_words, terms, telling or frozenset(terms), respelled)
    if model is None or not all_words:
        return query
    embedded = embed_understood(model, [[*all_words, "?"] if "?" in text else all_words])
    return query if embedded is None else replace(query, model=model.name, embedding=embedded[0])


def name_words(name: str) -> list[str]:
    return name.lower().replace("'s", "").split()


def with_speakers_apart(query: Query, speakers: Collection[str]) -> Query:
    """Moves the words that say who spoke, not what was said, from its subject to `speakers`."""
    asked = set(name_words(" ".join(query.words)))
    named = {each: words for each in speakers if (words := asked.intersection(name_words(each)))}
    if not named:
        return query
    query, names = replace(query, speakers=frozenset(named)), set().union(*named.values())
    name_terms = {term for name in names for term in word_terms(name)}
    if not (terms := {t: factor for t, factor in query.terms.items() if t not in name_terms}):
        return query
    if (embedding := query.embedding) is not None:
        others = [at for at, word in enumerate(query.words) if names.isdisjoint(name_words(word))]
        embedding = replace(embedding, vector=unit(embedding.pieces[others].sum(axis=0)))
    return replace(query, terms=terms, embedding=embedding)
