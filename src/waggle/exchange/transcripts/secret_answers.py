"""Finds the secret in a dialog's answer, which only the question shows to be one."""

import re

from waggle.text.lazy_patterns import lazy_pattern

_SECRET = (
    r"(?<![a-z])(?:pass(?:word|phrase|code)|token|secret|(?:api|access|private|licen[cs]e)[ _-]?key"
    r"|pin|otp|(?:2fa|mfa|one-time|verification|recovery) code|credentials?)(?![a-z])"
    r"|パスワード|トークン|密码"
)
_NAMES_A_SECRET = lazy_pattern(_SECRET, re.IGNORECASE)
# "What is the staging password?", but not "Which password hash?" or "Where is the token kept?"
_ASKS_FOR_ITS_VALUE = lazy_pattern(
    r"(?:\b(?:what(?:[’']s| is| are)|which|enter|paste|provide|type|give me)\b[^.?!]{0,60}?"
    rf"|\bwhat (?:should )?\S{{0,40}}?)(?:{_SECRET})`?"
    r"(?:\s*(?:[?:.(]|\Z)| (?:for|of|to|should|shall|do|be|here)\b)",
    re.IGNORECASE,
)
_OPENS_A_SENTENCE = lazy_pattern(
    r"(?:skip|none|no|not|never|yes|later|cancel|same|default|unknown|use|ask|see|read|leave|keep"
    r"|generate|check|look|don[’']t|do|i|it|we|you|the|a|in|from|there)\b",
    re.IGNORECASE,
)
_WORD_WITH_A_DIGIT = lazy_pattern(r"(?<!\S)(?=\S*\d)\S{3,}[^\s.,;]")


def as_private(words: str) -> str:
    """Marks words rather than dropping them, so that they also go where a reply repeats them."""
    return f"<private>{re.sub('[<>`]', ' ', words)}</private>"


def with_secrets_marked(question: str, answer: str) -> str:
    if _ASKS_FOR_ITS_VALUE.search(question):
        if not (_OPENS_A_SENTENCE.fullmatch(answer.rstrip(".!")) or _is_a_sentence(answer)):
            return as_private(answer)
        return _WORD_WITH_A_DIGIT.sub(lambda word: as_private(word[0]), answer)
    is_a_value = len(answer.split()) == 1 and not answer.rstrip(".!").isalpha()
    return as_private(answer) if is_a_value and _NAMES_A_SECRET.search(question) else answer


def _is_a_sentence(answer: str) -> bool:
    return len(answer.split()) > 1 and bool(_OPENS_A_SENTENCE.match(answer))
