"""What a query is after, and which stored passages are only questions themselves."""

import re

from waggle.model.passages import Passage

_LONGEST_QUESTION = 300
_PAST = re.compile(
    r"\b(?:previous(?:ly)?|initial(?:ly)?|original(?:ly)?|formerly|earlier|earliest|used to (?:be"
    r"|have|use|do)|use to|at first|first time|back then|(?:in|at) the (?:beginning|start))\b"
    r"|\b(?:did|was|were|had)\b.{0,120}\b(?:before|first|prior to)\b"
    r"|以前|最初|当初|元々|もともと|前は|昔|原来|原來|原本|起初|一开始|一開始",
    re.IGNORECASE,
)
_PRESENT = re.compile(r"\b(?:currently|nowadays|these days)\b|現在|现在|今は", re.IGNORECASE)
_ABOUT_QUESTIONS = re.compile(
    r"\b(?:ask(?:ed)?|questions?|undecided|unresolved|still open|to decide)\b"
    r"|未定|未決|質問|聞い|问过|問過",
    re.IGNORECASE,
)
# These read index terms, in which "does" is "doe" and Japanese stands in pairs of characters.
_WH = r"(?:what|which|how|where|who|when)"
_ASKS_FOR_A_FACT = re.compile(
    rf"(?:\S+ ){{0,2}}{_WH} (?!about )|whi (?:do|doe|did|is|are|was|were) (?!you )"
    r"|(?:do|doe|did|is|are|was|were|have) (?!you )"
    r"|.*(?:何|なに|どこ|どれ|どの|どっ|どち|なぜ|いつ|いく|っけ|什么|什麼|哪|多少)"
)
_ASKS_WITHOUT_A_MARK = re.compile(rf"{_WH} (?:\S+ ){{0,3}}(?:do|did|are|were|should) (?:we|i) ")
_TERMS_OF_A_BARE_QUESTION = 16


def asks_about_the_past(text: str) -> bool:
    text = text[:_LONGEST_QUESTION]
    return bool(_PAST.search(text)) and not _PRESENT.search(text)


def asks_about_questions(text: str) -> bool:
    return _ABOUT_QUESTIONS.search(text[:_LONGEST_QUESTION]) is not None


def only_asks(passage: Passage) -> bool:
    """Whether a person asks for a fact here, in too few words to state one as well."""
    most = _TERMS_OF_A_BARE_QUESTION * (1 if passage.terms.isascii() else 2)
    pattern = _ASKS_FOR_A_FACT if passage.asks else _ASKS_WITHOUT_A_MARK
    return passage.role == "user" and passage.length <= most and bool(pattern.match(passage.terms))
