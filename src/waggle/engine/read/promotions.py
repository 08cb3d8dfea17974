"""Finds the rules that a person has said in so many projects that they may be personal."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from waggle.capture.compare.rarity import rarity_of
from waggle.engine.read.view import View
from waggle.model.records import HOLDING, NOT_PERSONAL, PERSONAL, Memory, NodeType
from waggle.model.results import Promotion
from waggle.text.gist import gist, is_negated, key_terms

PROJECTS_FOR_PROMOTION = 3
_RULES: tuple[NodeType, ...] = ("constraint", "preference", "decision")
_LATEST_COMPARED = 1000
_SAME_RULE = 0.8
"""The share of two wordings' terms, by rarity, that both have."""


class _Rule(NamedTuple):
    memory: Memory
    terms: dict[str, float]


def _rules(memories: Iterable[Memory]) -> list[_Rule]:
    return [_Rule(each, dict(rarity_of(key_terms(each.content)))) for each in memories]


def _said_by_the_person(view: View) -> list[_Rule]:
    """Whether it is not a teammate's or a document's, nor one for some paths or a branch."""
    listed = view.list_memories(HOLDING, _RULES, _LATEST_COMPARED, without_paths=True)
    own = (m for m in listed if m.origin != "imported" and "source" not in m.metadata)
    return _rules(each for each in own if not each.branch)


def _says_the_same(one: _Rule, other: _Rule) -> bool:
    shared = one.terms.keys() & other.terms.keys()
    if 2 * len(shared) <= max(len(one.terms), len(other.terms)):
        return False
    ours, theirs = one.memory.content, other.memory.content
    if one.terms.keys() == other.terms.keys():
        return gist(ours) == gist(theirs)
    # One may add a word. Where each has one of its own, they may choose differently.
    every = one.terms | other.terms
    return (
        len(shared) == min(len(one.terms), len(other.terms))
        and is_negated(ours) == is_negated(theirs)
        and sum(every[each] for each in shared) >= _SAME_RULE * sum(every.values())
    )


def _twin(rule: _Rule, among: Sequence[_Rule]) -> Memory | None:
    return next((each.memory for each in among if _says_the_same(rule, each)), None)


def promotions(view: View) -> list[Promotion]:
    """This project's rules that two others have too, unless they are personal or were declined."""
    others = [p for p in view.choice.known if p.id not in (view.project_id, PERSONAL)]
    if view.project_id == PERSONAL or not view.engine.finder.keeps_personal:
        return []
    if len(others) < PROJECTS_FOR_PROMOTION - 1:
        return []
    elsewhere = {each.name: _said_by_the_person(view.of(each)) for each in others}
    settled, found = _rules(view.personal_memories(statuses=())), []
    for rule in _said_by_the_person(view):
        if not rule.memory.established or _twin(rule, settled):
            continue
        twins = {name: twin for name, rules in elsewhere.items() if (twin := _twin(rule, rules))}
        declined = any(NOT_PERSONAL in each.metadata for each in (rule.memory, *twins.values()))
        if len(twins) + 1 >= PROJECTS_FOR_PROMOTION and not declined:
            found.append(Promotion(rule.memory, (view.choice.project.name, *twins)))
            settled.append(rule)
    return found
