"""Tells where a project's own rule takes the place of a personal one.

Only a sure clash leaves the personal rule out. Otherwise both are shown, and the brief says which
wins: "run the linter before committing" and "run the tests before committing" both hold.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from waggle.engine.core.lineage import heirs
from waggle.engine.read.view import View
from waggle.model.records import Memory
from waggle.model.scope import overruled_ids
from waggle.text.gist import is_negated, key_terms

_SAY_LITTLE = "all my project repo repository here globally prefer want only write written indent"
_ALTERNATIVES = (
    "british american canadian australian",
    "english japanese chinese korean german french spanish",
    "tabs spaces",
    "single double",
    "npm pnpm yarn bun",
    "pip uv poetry pipenv conda",
    "pytest unittest",
    "jest vitest mocha",
    "rebase squash",
)
_IN_ENGLISH = {"英語": "english", "日本語": "japanese", "タブ": "tabs", "スペース": "spaces"}
_IN_JAPANESE = re.compile("|".join(_IN_ENGLISH))
_IGNORED = frozenset(key_terms(_SAY_LITTLE))
_CHOICE_OF = {term: choice for choice in _ALTERNATIVES for term in key_terms(choice)}
_NUMBER = "a number"


class _Rule(NamedTuple):
    subject: frozenset[str]
    choices: dict[str, str]
    """By each well-known choice that it makes, the alternative that it names first."""
    negated: bool


def _rule(memory: Memory) -> _Rule:
    subject, choices = set(), dict[str, str]()
    text = _IN_JAPANESE.sub(lambda word: f" {_IN_ENGLISH[word[0]]} ", memory.content)
    for term in (each for each in key_terms(text) if each not in _IGNORED):
        if choice := _NUMBER if term[0].isdigit() else _CHOICE_OF.get(term):
            choices.setdefault(choice, term)
        else:
            subject.add(term)
    return _Rule(frozenset(subject), choices, is_negated(memory.content))


def _takes_the_place(own: _Rule, personal: _Rule) -> bool:
    if own.choices == personal.choices:
        opposite = own.negated != personal.negated and own.subject <= personal.subject
        return bool(own.subject or own.choices) and (own.subject == personal.subject or opposite)
    differing = {
        key for key, term in own.choices.items() if personal.choices.get(key, term) != term
    }
    if not differing or own.negated or personal.negated:
        return False
    if differing == {_NUMBER}:
        return bool(personal.subject) and personal.subject <= own.subject
    fewer, more = sorted((len(own.subject), len(personal.subject)))
    return 2 * len(own.subject & personal.subject) >= fewer if fewer else more <= 1


def overruled(view: View, personal: Sequence[Memory], own: Sequence[Memory]) -> dict[str, Memory]:
    """By the id of a personal memory, the project's memory that takes its place."""
    found = clashing(personal, own)
    named = {key: each for each in own for key in overruled_ids(each)} if personal else {}
    # It goes on doing so when the personal one is corrected.
    for key, holding in heirs(view, view.memories(named).values()).items() if named else ():
        found |= {each.id: named[key] for each in holding}
    return {each.id: found[each.id] for each in personal if each.id in found}


def clashing(personal: Sequence[Memory], own: Iterable[Memory]) -> dict[str, Memory]:
    """By the id of a personal memory, the project's memory that repeats or contradicts it."""
    rules = {each.id: _rule(each) for each in personal}
    by_word: dict[str, list[str]] = defaultdict(list)
    for memory_id, rule in rules.items():
        for word in (*rule.subject, *rule.choices):
            by_word[word].append(memory_id)
    found: dict[str, Memory] = {}
    for memory in own if personal else ():
        rule = _rule(memory)
        near = {each for word in (*rule.subject, *rule.choices) for each in by_word.get(word, ())}
        found |= {each: memory for each in near if _takes_the_place(rule, rules[each])}
    return found
