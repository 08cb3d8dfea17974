"""Knows a sentence that tells of something tried and given up."""

import re

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import index_terms

CUE_TERMS = frozenset(
    index_terms(
        "tried attempt failed revert rolled abandon dropped scrapped dead gave didn't doesn't "
        "unreliable luck still same worse difference effect help 直って "
        "試した 失敗 断念 駄目 ダメ だめ うまくいかない 効果 解決 戻した 見送り"
    )
)
"""Search takes the passages with these as its candidates."""

_NO_GOOD = (
    r"(?:(?:did|does|would|could|wo)(?: not|n['’]?t) (?:work|help|fix|solve|scale|pan out)"
    r"|made (?:it|things) worse|made no difference|had no effect|no luck|to no avail)"
)
_JAPANESE_NO_GOOD = (
    r"(?:だめ|ダメ|駄目|失敗|(?:うま|上手)くい[かき]|効果が?(?:な|あり)|解決[しせ][なずま]|断念)"
)
# By how surely they tell of a dead end, and not of a bug or a passing step.
_WORDINGS = {
    3: rf"\b(?:tried|attempted|experimented with)\b(?! to (?:run|open|start|log|install)\b| it\b)"
    rf".{{3,200}}\b(?:but|{_NO_GOOD}|failed|too slow|broke|reverted|dropped|gave up)\b"
    r"|\bdead end\b|\b(?:we|i|was|were|been|and) (?:abandoned|scrapped)\b|\bg[ai]ve up on\b"
    r"|^(?:abandoned|scrapped)\b|\bproved (?:unreliable|too \w+|unworkable)"
    r"|\b(?:reverted|rolled back|(?:we|i) dropped|backed out)\b"
    r".{3,120}\b(?:because|since it|as it)\b"
    rf"|(?<![-`])\b(?:approach|attempt|idea|workaround|experiment)\b.{{0,80}}\b(?:{_NO_GOOD}|failed)\b"
    rf"|(?:試し|[てで]み)(?:た|ました).{{0,60}}(?:{_JAPANESE_NO_GOOD}|やめ|戻し)|断念し|見送りま?し",
    2: r"\b(?:did(?: not|n['’]?t) (?:work|help|fix|solve)|made (?:it|things) worse|no luck"
    r"|(?:does|wo|can)(?: not|n['’]?t) work (?:because|here|for us)"
    r"|made no difference|had no effect|still (?:does(?: not|n['’]?t) work|not working))\b"
    r"|^(?:no\w*\W+)?(?:it(?: is|'s)? )?still (?:fails|failing|broken|the same)\b"
    r"|^same (?:error|issue|problem)\b|直って(?:い?ない|いません)"
    r"|(?:だめ|ダメ|駄目)(?:だった|でした|そう)|(?:うま|上手)くい(?:かなかった|きませんでした)"
    r"|効果が?(?:なかった|ありませんでした)|解決し(?:なかった|ませんでした)",
    1: rf"\b{_NO_GOOD}\b|\b(?:reverted|rolled back)\b|元に戻し[たま]|失敗し[たま]",
}
_PATTERNS = {strength: lazy_pattern(each, re.IGNORECASE) for strength, each in _WORDINGS.items()}
_SUPPOSED = lazy_pattern(r"^\W*(?:if|in case|unless)\b|[?？]\W*$|場合|もし|temporar", re.IGNORECASE)


def may_tell_of_dead_end(text: str) -> bool:
    return any(each.search(text) for each in _PATTERNS.values())


def dead_end_strength(sentence: str) -> int:
    """Rates a text: 3 for an attempt and its failure, 2 a failure, 1 perhaps a bug, else 0."""
    if _SUPPOSED.search(sentence):
        return 0
    return next((strength for strength, each in _PATTERNS.items() if each.search(sentence)), 0)
