"""Puts plain English into a text where a small English model would know nothing.

The glossaries are model-written. A line is `gloss: word, word, ...`, and the gloss `(grammar)` is
read as nothing.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from waggle.text.terms import has_kana, is_cjk, normalise

_FOLDER = Path(__file__).with_name("glossaries")
_LONGEST_WORD = 12
_NOTHING = "(grammar)"
_LEAST_SHARE_KNOWN = 0.6
_STOPS = {"。": ".", "、": ","}
_ASCII = re.compile(r"[\x00-\x7f]+")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_NAME = re.compile(r"[A-Za-z0-9]+(?:[.-][A-Za-z0-9]+)*[+#]*")


@cache
def glossary(name: str) -> dict[str, str]:
    lines = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(": ") for line in lines)
    return {word: gloss for gloss, words in entries for word in words.split(", ")}


def _words(text: str, language: str) -> Iterator[str]:
    """The longest known word at each place, or else a run of ASCII or one character."""
    known, at = glossary(language), 0
    while at < len(text):
        if run := _ASCII.match(text, at):
            word = run[0]
        else:
            starts = (text[at : at + size] for size in range(_LONGEST_WORD, 1, -1))
            word = next((each for each in starts if each in known), text[at])
        yield word
        at += len(word)


def _share_known(text: str, language: str) -> float:
    """Measures how much of a text the glossary knows. Unknown hiragana are grammar."""
    words = [each for each in _words(text, language) if is_cjk(each)]
    known = sum(len(each) for each in words if each in glossary(language))
    unknown = sum(each not in glossary(language) and not _HIRAGANA.match(each) for each in words)
    return known / (known + unknown or 1)


def _language_of(text: str) -> str:
    """Picks Japanese if there are kana, or else the glossary that knows more of the text."""
    if has_kana(text):
        return "japanese"
    return max(("japanese", "chinese"), key=lambda language: _share_known(text, language))


def covers(text: str) -> bool:
    """Whether a glossary has most of the text's words."""
    text = normalise(text)
    return _share_known(text, _language_of(text)) > _LEAST_SHARE_KNOWN


def in_english(pieces: Sequence[str]) -> list[str]:
    """Glosses a text's pieces word for word, in their own order, less the words that it lacks."""
    pieces = [normalise(each) for each in pieces]
    if not any(map(is_cjk, whole := "".join(pieces))):
        return pieces
    known = glossary(language := _language_of(whole))

    def glossed(piece: str) -> str:
        glosses = (
            known.get(each, _NOTHING) if is_cjk(each) else _STOPS.get(each, each)
            for each in _words(piece, language)
        )
        return " ".join(each for each in glosses if each != _NOTHING)

    return [glossed(each) if any(map(is_cjk, each)) else each for each in pieces]


def with_names_explained(pieces: Sequence[str]) -> list[str]:
    """Says what a product is: "live in Postgres" becomes "live in Postgres database"."""
    known, said = glossary("names"), " ".join(pieces).lower()
    explained: set[str] = set()

    def explain(name: re.Match[str]) -> str:
        gloss = known.get(name[0].lower(), "")
        if gloss in explained or gloss in said:
            return name[0]
        explained.add(gloss)
        return f"{name[0]} {gloss}"

    return [_NAME.sub(explain, piece) for piece in pieces]
