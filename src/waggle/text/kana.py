"""Spells a query's katakana in hiragana and its hiragana in katakana, so that either finds both."""

import re
from typing import NamedTuple

_HIRAGANA, _KATAKANA = "ぁ-ゖー", "ァ-ヶー"
_OTHER_SCRIPT = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_OTHER_SCRIPT |= {katakana: hiragana for hiragana, katakana in _OTHER_SCRIPT.items()}
# Nothing marks where a word in kana ends, so every three in a row are tried. Two hiragana are
# mostly grammar, and count only where they open a phrase.
_PIECES = [
    re.compile(pattern)
    for pattern in (
        f"(?=([{_HIRAGANA}]{{3}}|[{_KATAKANA}]{{3}}))",
        f"(?<![{_KATAKANA}])([{_KATAKANA}]{{2}})(?![{_KATAKANA}])",
        rf"(?<!\w)(?![こそあど][のれこう])([{_HIRAGANA}]{{2}})(?=[のはがをにでとも]|\b)",
    )
]


class Respelling(NamedTuple):
    """The index terms of a short piece of kana, as it was written and in the other script."""

    own: tuple[str, ...]
    other: tuple[str, ...]


def _pairs(piece: str) -> tuple[str, ...]:
    return tuple(piece[at : at + 2] for at in range(len(piece) - 1))


def respellings(text: str) -> list[Respelling]:
    pieces = dict.fromkeys(piece for pattern in _PIECES for piece in pattern.findall(text))
    return [Respelling(_pairs(each), _pairs(each.translate(_OTHER_SCRIPT))) for each in pieces]
