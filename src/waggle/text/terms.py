"""Turns text into index terms, the same way for every store."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.markers import without_markers

_KANJI = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao, Burmese and Khmer have no spaces between words either, and are cut in the same way.
_UNSPACED = "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
_CJK = f"{_KANJI}\u3040-\u30fa\u30fc-\u30ff\uac00-\ud7af{_UNSPACED}"
_CJK_RUN = lazy_pattern(f"[{_CJK}]+")
_KANJI_RUN = lazy_pattern(f"[{_KANJI}]+")
_HIRAGANA = lazy_pattern("[\u3040-\u309f]+")
_KANA = lazy_pattern("[\u3041-\u3096\u30a1-\u30fa]")
_KOREAN_SYLLABLE_WITH_PARTICLE = lazy_pattern(
    "[\uac00-\ud7af](?:[은는이가을를의에도만와과로]|에서|으로)"
)
# Soft hyphens, joiners, and the vowel marks that Hebrew and Arabic may leave out.
_OPTIONAL_MARKS = lazy_pattern(
    "[\xad\u200c\u200d\u2060\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]"
)
_OPERATOR = r"(?<![^\s`])(?:[=!]==?|[<>:]=|=>|::|&&|\|\||\?[?.])(?![^\s`])"
# Combining marks belong to their word in Indic scripts.
_LETTER = rf"(?:[^\W_{_CJK}]|[\u0900-\u0963\u0966-\u0dff])"
_SPELLED = r"{0}+(?:(?:[-_./\\:'\"@]{{1,3}}|(?<=\d),(?=\d{{3}})){0}+)*(?:\+\+|#)?"
_WORD = lazy_pattern(f"[{_CJK}]+|{_SPELLED.format(_LETTER)}|{_OPERATOR}")
# The same for ASCII, in a tenth of the time to compile.
_ASCII_WORD = lazy_pattern(f"{_SPELLED.format('[A-Za-z0-9]')}|{_OPERATOR}")
_JOINERS = lazy_pattern(r"[-_./\\:'\"@+#]+")
_CASE_OR_DIGIT_CHANGE = lazy_pattern(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)
_ACCENTS = lazy_pattern("[\u0300-\u036f]")
_CONTRACTION = lazy_pattern(r"(\w+?)(?:'(?:s|re|ve|ll|d|m))", re.IGNORECASE)
_LONGEST_TERM = 80
_LONGEST_WORD = 800

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by
    can could did do does doing don't for from had has have having he her here hers him his how i if
    in into is it its just me more most my of on once only or other our ours out over own she should
    so some such than that the their theirs them then there these they this those through to too up
    us very was we were what when where which while who whom why will with would you your
    yours""".split()  # noqa: SIM905
)

# A stemmer only strips endings, so "chose" would never find "choose".
_IRREGULAR = {
    form: forms[0]
    for line in """begin began begun,break broke broken,bring brought,build built,buy bought,
    catch caught,child children,choose chose chosen,come came,draw drew drawn,drive drove driven,
    eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,forget forgot forgotten,
    freeze froze frozen,get got gotten,give gave given,go went gone,grow grew grown,hear heard,
    hide hid hidden,hold held,index indices,keep kept,know knew known,lose lost,make made,
    mean meant,meet met,pay paid,person people,rewrite rewrote rewritten,run ran,say said,
    see saw seen,sell sold,send sent,speak spoke spoken,spend spent,take took taken,teach taught,
    tell told,think thought,throw threw thrown,win won,write wrote written""".split(",")  # noqa: SIM905
    if (forms := line.split())
    for form in forms[1:]
}
_english, _russian = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)


def normalise(text: str) -> str:
    """Folds full-width and half-width forms and curly apostrophes."""
    if text.isascii():
        return text
    # In pieces, because the time for a run of combining marks grows with its square.
    pieces = (text[at : at + _LONGEST_WORD] for at in range(0, len(text), _LONGEST_WORD))
    return "".join(unicodedata.normalize("NFKC", each) for each in pieces).replace("’", "'")


def words(text: str) -> list[str]:
    """Words, identifiers such as `src/app.py`, and runs of Chinese, Japanese or Korean."""
    text = without_markers(text)
    if text.isascii():
        found = _ASCII_WORD.findall(text)
    else:
        found = _WORD.findall(_OPTIONAL_MARKS.sub("", normalise(text)))
    return [word[:_LONGEST_WORD] for word in found]


def is_cjk(word: str) -> bool:
    return not word.isascii() and _CJK_RUN.match(word) is not None


def has_kana(text: str) -> bool:
    """Tells Japanese from Chinese."""
    return _KANA.search(text) is not None


def mostly_cjk(text: str) -> bool:
    # One such character says about as much as three Latin letters.
    return not text.isascii() and 4 * sum(map(len, _CJK_RUN.findall(text))) > len(text)


def _stem(word: str) -> str:
    word = word.casefold()[:_LONGEST_TERM]
    if not word.isascii():
        word = _russian.stemWord(word) or word
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    stem: str = _english.stemWord(_IRREGULAR.get(word, word))
    return stem or word


def _without_contraction(word: str) -> str:
    match = _CONTRACTION.fullmatch(word)
    return match[1] if match else word


def is_stop_word(word: str) -> bool:
    return (_without_contraction(word) if "'" in word else word).lower() in STOP_WORDS


@lru_cache(maxsize=20_000)
def _spelled_word_terms(word: str) -> tuple[str, ...]:
    word = _without_contraction(word).replace(",", "")
    chunks = [chunk for chunk in _JOINERS.split(word) if chunk]
    parts = [part for chunk in chunks for part in _CASE_OR_DIGIT_CHANGE.split(chunk)]
    if parts in ([word], []):
        return (_stem(word),)
    # As written, so that foo-bar ranks above foo_bar; joined, so that either finds FooBar.
    wholes = [word.casefold()[:_LONGEST_TERM], _stem("".join(chunks))]
    if word.lower().endswith("n't"):
        return tuple(dict.fromkeys(wholes))
    return tuple(dict.fromkeys([*wholes, *map(_stem, chunks), *map(_stem, parts)]))


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _korean_syllable(word: str) -> str:
    """Splits a word of one syllable from its particle, since no bigram would find it."""
    return word[0] if _KOREAN_SYLLABLE_WITH_PARTICLE.fullmatch(word) else ""


def word_terms(word: str) -> tuple[str, ...]:
    """A word's stem; an identifier whole and in parts; a CJK run's bigrams and single kanji."""
    if not is_cjk(word):
        return _spelled_word_terms(word)
    if len(word) == 1:
        return (word,)
    return (*_bigrams(word), *"".join(_KANJI_RUN.findall(word)), *_korean_syllable(word))


def index_terms(text: str) -> list[str]:
    return [term for word in words(text) for term in word_terms(word)]


@lru_cache(maxsize=20_000)
def subject_terms(word: str) -> tuple[str, ...]:
    """The terms of a word that show two texts to share a subject, not just grammar."""
    if not is_cjk(word):
        return () if is_stop_word(word) else word_terms(word)
    runs = [run for run in _HIRAGANA.split(word) if run]
    return (*(term for run in runs for term in (_bigrams(run) or [run])), *_korean_syllable(word))


def content_terms(text: str) -> list[str]:
    return [term for word in words(text) for term in subject_terms(word)]


def fingerprint(text: str) -> str:
    """Gives one key to texts that differ only in case, width, spacing and a full stop."""
    return " ".join(normalise(text).casefold().split()).rstrip(".!。")
