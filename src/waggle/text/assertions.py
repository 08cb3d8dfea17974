"""Tells by their words alone whether two memories agree or clash.

It needs no model and no order, so every teammate's store comes to the same verdict. It answers only
where two sentences are the same but for one value, since a false conflict costs more than a missed
one. `python -m benchmarks.team_folder` measures both errors.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from waggle.text.alternatives import are_alternatives, is_listed, is_one_a_project, name_key
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.terms import fingerprint, normalise

MOST_CHARS = 300
_FEW_WORDS = 3
"""A subject this short is the same in any order."""
_DONE_BY = "←"
"""Stands for the verb in "use X for Y", which is read as "Y ← X"."""

_TOKEN = lazy_pattern(
    r"[$€£¥]?\d+(?:[.,:x]\d+)*(?![\d_-]|[A-Za-z]+\d)|[A-Za-z0-9]\w*(?:[-./']\w+)*(?:\+\+|#)?"
    r"|[\u3041-\u3096]+|[\u30a1-\u30fc]+|時間|[秒分日回円](?![\u4e00-\u9fff]{3})(?<=\d.)"
    r"|[\u3005\u4e00-\u9fff]+|[.,;!](?=\S)|[^\s.,;!`、。]",
    re.ASCII,
)
_PREAMBLE = lazy_pattern(
    r"^(?:(?:ok(?:ay)?|so|actually|please|decision|note|from now on|going forward|let'?s"
    r"|remember(?: that)?"
    r"|(?:we|i|the team)(?:'ve| have| has)? (?:decided|agreed)(?: that| to)?)[:,]? )+",
    re.IGNORECASE,
)
_REASON = lazy_pattern(
    r"(?:,? \(?because|, (?:since|so|as)| so that) .*", re.IGNORECASE | re.DOTALL
)
_REJECTED = lazy_pattern(
    r"(?:, (?:not|never)|,? instead of|,? rather than) (\S+?)[.!]?$", re.IGNORECASE
)
_SAME_SENSE = [
    (lazy_pattern(pattern, re.IGNORECASE), sense)
    for pattern, sense in (
        (r"\b(?:we|i)(?:'re|'ll|'ve| are)\b", "we"),
        (r"\b(?:don'?t|doesn'?t|do not|does not|won'?t|mustn'?t|shouldn'?t|never)\b", "not"),
        (r"\b(is|are)n'?t\b", r"\1 not"),
        (r"\b(?:chose|picked|using|(?:decided|settled) on|(?:went|going|go) with)\b", "use"),
        (r"\btime(?:s|d)? out after\b", "timeout is"),
        (r"^(?:we )?(?:always )?(not )?use (\S+) (?:for|as) ([^,;]+?)\.?$", rf"\3 \1{_DONE_BY} \2"),
        (r"を(?:使う|使います|使用する|採用する)。?$", ""),
        (r"(?:です|[にと](?:する|します|した|しました)|に決めた|に決定)。?$", ""),
    )
]
_CHANGE = lazy_pattern(
    r"^(?:we )?(?:mov|switch|migrat|chang|rais|lower|bump|set)(?:e|ed|ing|ting)? (.+?)"
    r"(?: from \S+(?: \S+)?)? to (\S+(?: \S+)?)$",
    re.IGNORECASE,
)


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(name_key, words.split()))


_FILLERS = _keys("the a an we our always now will do does")
_COPULAS = _keys("is are be は = :")
_VERBS_OF_BEING = _COPULAS | {"use", _DONE_BY}
_LIGHT = _VERBS_OF_BEING | _keys("must should for of at in on with as by の を に で が")
_BEFORE_A_VALUE = _COPULAS | _keys(
    "to at with after every than under over within most least port version max limit keep use "
    "allow have show cost get hold retry wait need require"
)
_PLACES = _keys("on in with")
_VERBS_OF_PLACE = _keys("run host deploy store live write render draw send")
_ATTRIBUTES = _keys("colour color currency branch timezone locale prefix region level licence")
"""Whatever follows "the currency is" names the only one."""
_JOBS = _keys("cache queue broker database db store search auth ci test config hash log")
"""A cache uses one product, where a service uses many."""
_UNCERTAIN = _keys("sometimes was were took this here ?")
"""It depends on where or when it was said."""
_ADDING = _keys("support accept also too include offer add another may can も 対応")
_THIS_PROJECT = lazy_pattern(r"\b(?:(?:in|for) )?this (?:project|repo|repository|codebase)\b", re.I)
_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second 秒": 1,
        "min minute 分": 60,
        "h hr hour 時間": 3600,
        "day 日": 86400,
        "week": 604800,
        "month": 2592000,
        "year": 31536000,
    },
    "size": {"byte": 1, "kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40},
    "share": {"% percent": 1},
    "count": {"times 回": 1},
    "length": {"char character": 1},
    "pixels": {"px pixel": 1},
    "yen": {"円": 1},
}
_UNITS = {
    key: (kind, size)
    for kind, sizes in _SIZES.items()
    for names, size in sizes.items()
    for key in _keys(names)
}
_NUMBERS = dict(
    zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)  # noqa: SIM905
)
_ROUGHLY = 0.03
"""Twelve months are a year, and 1,000 MB a gigabyte."""


class Assertion(NamedTuple):
    """A sentence with one value taken out."""

    topic: Hashable
    """The rest of the sentence."""
    kind: Literal["polarity", "quantity", "name", "alternative"]
    value: str | float

    def contradicts(self, other: "Assertion") -> bool:
        """Whether two assertions on one topic cannot both hold."""
        ours, theirs = self.value, other.value
        if isinstance(ours, float) and isinstance(theirs, float):
            return abs(ours - theirs) > _ROUGHLY * max(ours, theirs)
        if ours == theirs or self.kind in ("polarity", "quantity"):
            return ours != theirs
        one, two = str(ours), str(theirs)
        if is_listed(one) and is_listed(two):
            return are_alternatives(one, two)
        return self.kind == other.kind == "name" and not (one in two or two in one)


class _Word(NamedTuple):
    key: str
    is_name: bool


@lru_cache(maxsize=20_000)
def _word(token: str) -> _Word:
    key = str(_NUMBERS.get(token.lower(), "")) or name_key(token)
    # An abbreviation as often describes a thing as names it: "the cache is LRU".
    return _Word(key, token[0].isalpha() and token not in (token.lower(), token.upper()))


def _plain(text: str) -> str:
    text = _PREAMBLE.sub("", " ".join(_THIS_PROJECT.sub("", normalise(text)).split()))
    for pattern, sense in _SAME_SENSE:
        text = pattern.sub(sense, text)
    return text


def _words(plain: str) -> list[_Word]:
    tokens = _TOKEN.findall(plain)
    # "A" inside a sentence is a name, as in "plan A".
    return [
        word
        for at, token in enumerate(tokens)
        if (word := _word(token)).key not in _FILLERS or (at and token == "A")
    ]


def agreement_key(text: str) -> Hashable:
    """Gives one key to "We chose SQLite for the cache" and "The cache is SQLite"."""
    keys = [each.key for each in _words(_plain(text))] if len(text) <= MOST_CHARS else []
    if len(keys) < 2:
        return fingerprint(text)
    return tuple("is" if key in _VERBS_OF_BEING else key for key in keys)


def _topic(kind: str, keys: Sequence[str]) -> Hashable:
    telling = [key for key in keys if key not in _LIGHT]
    in_any_order = len(telling) <= _FEW_WORDS and "to" not in telling
    return kind, *(sorted(telling) if in_any_order else telling)


def _is_number(key: str) -> bool:
    return key.lstrip("$€£¥")[:1].isdigit()


def _quantities(words: Sequence[_Word]) -> Iterator[Assertion]:
    """Finds numbers, but not one that says which thing is meant, as in "shard 2 is the cache"."""
    keys = [each.key for each in words]
    for at, key in enumerate(keys):
        if not _is_number(key):
            continue
        before, after, digits = keys[:at], keys[at + 1 :], key.replace(",", "")
        if not _COPULAS.isdisjoint(after[:4]) and _COPULAS.isdisjoint(before):
            continue
        if after and after[0] in _UNITS and re.fullmatch(r"\d{1,15}(?:\.\d+)?", digits):
            kind, size = _UNITS[after[0]]
            if _LIGHT.issuperset(rest := [*before, *after[1:]]):
                continue
            amount = float(digits) * size
            exact = kind not in ("time", "size")
            yield Assertion(_topic(kind, rest), "quantity", str(amount) if exact else amount)
        elif before and not _LIGHT.issuperset([*before, *after]):
            is_named = words[at - 1].is_name and not _VERBS_OF_BEING.isdisjoint(before[-2:-1])
            is_version = is_named and not after
            if before[-1] in _BEFORE_A_VALUE or is_version or "x" in key or not key[0].isdigit():
                number = digits.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.0+", key) else digits
                yield Assertion(_topic("number", [*before, *after]), "quantity", number)


def _names(words: Sequence[_Word]) -> Iterator[Assertion]:
    """A listed name wherever it is not the subject, and any name that ends "the cache is"."""
    keys = [each.key for each in words]
    for at, word in enumerate(words[1:], 1):
        before, after = keys[:at], keys[at + 1 :]
        has_subject = not _LIGHT.issuperset(before)
        ends_a_definition = has_subject and not after and before[-1] in _COPULAS
        if ends_a_definition and (word.is_name or before[-2] in _ATTRIBUTES):
            yield Assertion(_topic("name", before), "name", word.key)
        elif is_listed(word.key) and before[-1] != "to" and (before[-1] in _LIGHT or not after):
            rest = _without_verb_of_place(before) + after
            is_subject = not (has_subject or "use" in before) or not _COPULAS.isdisjoint(after)
            uses_many = before[-1] == "use" and _JOBS.isdisjoint(before[-2:])
            names_a_job = not (uses_many or _LIGHT.issuperset(rest))
            if not is_subject and (names_a_job or is_one_a_project(word.key)):
                yield Assertion(_topic("name", rest), "alternative", word.key)


def _without_verb_of_place(before: Sequence[str]) -> list[str]:
    has_one = len(before) > 2 and before[-1] in _PLACES and before[-2] in _VERBS_OF_PLACE
    return list(before[:-2] if has_one else before)


def _polarity(keys: Sequence[str]) -> Assertion:
    rest = [key for key in keys if key not in ("not", "must", "should")]
    topic = ("polarity", *("is" if key in _VERBS_OF_BEING else key for key in rest))
    return Assertion(topic, "polarity", "no" if keys.count("not") % 2 else "yes")


def assertions(text: str) -> list[Assertion]:
    """Each way to read a short text as a topic and its one value. Its reason is left aside."""
    if len(text := _REASON.sub("", text[: 2 * MOST_CHARS]).rstrip(". ")) > MOST_CHARS:
        return []
    rejected = _REJECTED.search(text)
    words = _words(_CHANGE.sub(r"\1 is \2", _plain(text[: rejected.start()] if rejected else text)))
    keys = [each.key for each in words]
    if len(keys) < 2 or not _UNCERTAIN.isdisjoint(keys):
        return []
    if not _ADDING.isdisjoint(keys):
        return [_polarity(keys)]
    found = [_polarity(keys), *_quantities(words)]
    if "not" not in keys and "no" not in keys:
        found += _names(words)
        if rejected:
            found.append(_polarity(["not", *keys[:-1], name_key(rejected[1])]))
    return found
