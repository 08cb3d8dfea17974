"""What the very wording of two claims shows, more surely than the judge's chances do.

`python -m training.evaluate --rules` shows what each entry of `RULES` earns.
"""

import re
from collections.abc import Callable
from typing import Literal, TypeAlias

from waggle.capture.compare.features import differs_quietly, same_sitting, swaps
from waggle.capture.compare.statements import Statement
from waggle.text.terms import content_terms, index_terms

_MOST_CHARS = 500
_WORDS_OF_A_RULE = 7
_WORDS_OF_A_SENTENCE = 3
_SOUNDS_LIKE_A_CHANGE = 0.6
_TERMS_OF_A_PART = 3
_BETWEEN_PARTS = re.compile(r" and |; |\. ")
_DROPPED = re.compile(
    r"\bfrom (\S+(?: \S+)?) to\b"
    r"|(?:\binstead of|\brather than|, not|\bno more|\breplaces?) (?:the )?(\S+)"
    r"|([A-Za-z0-9]+)(?:から.{1,20}[にへ](?:変更|移行)|[はを]やめ)",
    re.IGNORECASE,
)
_OPPOSITES = {
    frozenset(index_terms(pair))
    for pair in (
        *("enable disable", "on off", "allow block", "allow deny", "allow forbid", "show hide"),
        *("include exclude", "required optional", "public private", "always never", "true false"),
        ">= <=",
    )
}
_OF_CHANGE = frozenset(index_terms("now instead switch move change replace drop migrate"))
_AMENDING = frozenset(
    index_terms(
        "make set change bump raise lower wait actually sorry mean say go let no ok okay oh"
    )
)
_NEGATING = frozenset(
    index_terms("do does not no never don't dont doesn't longer can cannot can't")
)


def _differences(later: Statement, earlier: Statement) -> list[tuple[int, str, str]]:
    """The place and the words of each difference, if they have as many words."""
    if len(later.sequence) != len(earlier.sequence):
        return []
    pairs = enumerate(zip(later.sequence, earlier.sequence, strict=True))
    return [(at, ours, theirs) for at, (ours, theirs) in pairs if ours != theirs]


def _affirmed(claim: Statement) -> list[str]:
    """Its words, without those that negate."""
    return [unit for unit in claim.sequence if unit not in _NEGATING]


def negates(later: Statement, earlier: Statement) -> bool:
    """Whether they have the very same words, but for a negation or one opposite."""
    match _differences(later, earlier):
        case [(_, *swapped)] if frozenset(swapped) in _OPPOSITES:
            return True
    return _affirmed(later) == _affirmed(earlier) and later.negated != earlier.negated


def renumbers(later: Statement, earlier: Statement) -> bool:
    """Whether they differ only in one number that stands too late to name their subject."""
    match _differences(later, earlier):
        case [(at, ours, theirs)]:
            return at > 1 and ours[0].isdigit() and theirs[0].isdigit()
    return False


def names_as_dropped(later: Statement, earlier: Statement) -> bool:
    """Whether the later drops the earlier's choice, as "from MySQL to Postgres" does MySQL."""
    content = later.memory.content[:_MOST_CHARS]
    named = {
        term
        for match in _DROPPED.finditer(content)
        for term in content_terms(match[match.lastindex or 0])
    }
    return (
        not named.isdisjoint(earlier.terms)
        and not earlier.negated
        and bool(later.with_label & earlier.with_label - named)
    )


def _alike_but_for_a_thing(later: Statement, earlier: Statement) -> bool:
    """Whether, negation aside, they open alike or differ in one word, and neither says "only"."""
    if later.in_cjk or later.excludes or earlier.excludes or not differs_quietly(later, earlier):
        return False
    ours, theirs = _affirmed(later), _affirmed(earlier)
    swapped = len(ours) == len(theirs) > 1 and sum(map(str.__ne__, ours, theirs)) == 1
    return swapped or (max(len(ours), len(theirs)) <= _WORDS_OF_A_RULE and ours[:1] == theirs[:1])


def are_like_rules(later: Statement, earlier: Statement) -> bool:
    """Whether both are duties or bans in like words. One of those seldom ends another."""
    both = (later.is_rule and earlier.is_rule) or (later.negated and earlier.negated)
    return both and _alike_but_for_a_thing(later, earlier)


def bans_another_thing(later: Statement, earlier: Statement) -> bool:
    """Whether it bans something else, as "do not retry POSTs" does after "retry GETs"."""
    return (
        later.negated != earlier.negated
        and _alike_but_for_a_thing(later, earlier)
        and bool(swaps(_affirmed(later), _affirmed(earlier)))
    )


def changes_a_part(later: Statement, earlier: Statement) -> bool:
    """Whether the earlier states two things, and the later does not speak of one of them."""
    texts = _BETWEEN_PARTS.split(earlier.memory.content[:_MOST_CHARS])
    parts = [terms for each in texts if len(terms := set(content_terms(each))) >= _TERMS_OF_A_PART]
    if len(parts) < 2 or later.withdraws:
        return False
    common = set.intersection(*parts)
    spoken_of = [bool((each - common) & later.terms) for each in parts]
    return any(spoken_of) and not all(spoken_of)


def are_unrelated(later: Statement, earlier: Statement) -> bool:
    """Whether they share no word, and nothing sounds like a change or an answer."""
    changes = later.says_replaces or later.withdraws or later.changes >= _SOUNDS_LIKE_A_CHANGE
    return not (changes or earlier.is_open > 0.5 or later.with_talk & earlier.with_talk)


def have_other_subjects(later: Statement, earlier: Statement) -> bool:
    """Whether only the verb is the same: "the API runs on Fly", "the site runs on Vercel"."""
    ours, theirs = (
        [unit for unit in each.sequence if unit in each.terms and unit not in _OF_CHANGE]
        for each in (later, earlier)
    )
    if later.in_cjk or min(len(ours), len(theirs)) < _WORDS_OF_A_SENTENCE:
        return False
    apart = ours[0] not in earlier.with_label and theirs[0] not in later.with_talk
    return apart and ours[1] == theirs[1] and ours[2:] != theirs[2:]


def amends(later: Statement, earlier: Statement) -> bool:
    """Whether it only gives a new number, as "make it 20" does straight after a claim."""
    bare = all(term[0].isdigit() or term in _AMENDING for term in later.terms)
    one_for_one = len(later.numbers) == len(earlier.numbers) == 1
    return (
        bare
        and one_for_one
        and later.numbers != earlier.numbers
        and same_sitting(later.memory, earlier.memory)
    )


Effect: TypeAlias = Literal[
    "replaces", "named", "side by side", "at most a doubt", "at least a doubt"
]

RULES: dict[str, tuple[Callable[[Statement, Statement], bool], Effect]] = {
    "same words, negated": (negates, "replaces"),
    "a bare number amends": (amends, "replaces"),
    "changes a part": (changes_a_part, "at most a doubt"),
    "names what it drops": (names_as_dropped, "named"),
    "like rules": (are_like_rules, "side by side"),
    "bans another thing": (bans_another_thing, "side by side"),
    "no word in common": (are_unrelated, "side by side"),
    "only the verb is shared": (have_other_subjects, "side by side"),
    "same words, another number": (renumbers, "at least a doubt"),
}


def effect_of_wording(later: Statement, earlier: Statement) -> Effect | None:
    """The effect of the first rule that applies."""
    return next((effect for applies, effect in RULES.values() if applies(later, earlier)), None)
