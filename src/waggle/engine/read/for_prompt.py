"""Chooses the memories that the prompt hook adds unasked."""

from collections.abc import Collection

from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import RECALLED_STEPS, heirs
from waggle.engine.read.precedence import overruled
from waggle.engine.read.view import View, read_project
from waggle.model.passages import IndexPartition, SearchFilter
from waggle.model.records import PERSONAL, Memory
from waggle.model.scope import are_named, may_reach
from waggle.recall.bearing import LIKELY, LIKELY_FOR_A_QUESTION, bearing, is_plain_question
from waggle.recall.query import Query, read_query
from waggle.stores.protocol import Transaction

_CANDIDATES = 48
_WORTH_THE_MODEL = 0.1
"""A chance by words alone. From below it, no vector makes a memory likely."""


def _chances(tx: Transaction, home: str, talk_of: str, prompt: Query) -> dict[str, float]:
    """How likely each of the closest memories in `home` is to bear on the prompt, by its id."""
    partition, scope = IndexPartition(home, "memory"), SearchFilter()
    hits = [tx.keyword_candidates(partition, scope, prompt.terms, _CANDIDATES)]
    if prompt.embedding is not None:
        vector = prompt.embedding.vector
        hits.append(tx.vector_candidates(partition, scope, prompt.model, vector, _CANDIDATES))
    passages = tx.passages_at(partition, {at for each in hits for at in each.addresses.tolist()})
    shared = prompt.telling.intersection(term for each in passages for term in each.terms.split())
    talk = tx.term_counts(IndexPartition(talk_of, "message"), shared)
    # In rising order, so that a long memory keeps its best passage's.
    rated = sorted((bearing(prompt, each, talk), each.owner) for each in passages)
    return {owner: chance for chance, owner in rated}


def _likely(view: View, prompt: Query, least: float) -> list[Memory]:
    """The established memories that hold here and reach that chance, the likeliest first."""
    floor = min(least, LIKELY_FOR_A_QUESTION) if is_plain_question(prompt) else least
    chances = {
        key: chance
        for home in (view.project_id, *[PERSONAL] * view.choice.has_personal)
        for key, chance in _chances(view.tx, home, view.project_id, prompt).items()
        if chance >= floor
    }
    found = view.memories(chances)
    # A prompt in the words of a replaced decision gets the one that holds.
    ended = [each for each in found.values() if each.established and not view.holds(each)]
    for key, successors in heirs(view, ended, automatic_steps=RECALLED_STEPS).items():
        for heir in successors:
            found[heir.id], chances[heir.id] = heir, max(chances[key], chances.get(heir.id, 0))
    here = {
        key: each
        for key, each in found.items()
        if each.established and view.holds(each)
        if not each.applies_to
        or may_reach(each.applies_to, view.folder)
        or are_named(each.applies_to, prompt.text)
    }
    if view.choice.has_personal and (personal := [m for m in here.values() if m.personal]):
        own = view.list_memories(standing="established")
        own = [each for each in own if view.applies_here(each.applies_to)]
        for key, winner in overruled(view, personal, own).items():
            chances[winner.id] = max(chances[key], chances.get(winner.id, 0))
            here[winner.id] = winner
            del here[key]
    ranked = sorted(here.values(), key=lambda each: -chances[each.id])
    return [each for each in ranked if chances[each.id] >= least] or ranked[:1]


def knows_more(
    engine: Engine, prompt: str, shown: Collection[str], *, again: bool = False, project: str = ""
) -> bool:
    """Whether `bearing_on` may find a memory besides those shown, or with `again` one of them.

    It needs no model.
    """

    def any_unseen(view: View) -> bool:
        here = (
            *view.list_memories(limit=len(shown) + 1, standing="established", without_paths=True),
            *view.applying_here(),
            *view.personal_memories(standing="established"),
        )
        return any(each.id not in shown for each in here)

    def work(view: View) -> bool:
        words = read_query(prompt, None)
        if is_plain_question(words) and any_unseen(view):
            return True
        return any(again or m.id not in shown for m in _likely(view, words, _WORTH_THE_MODEL))

    return read_project(engine, project, work)


def bearing_on(engine: Engine, prompt: str, limit: int, *, project: str = "") -> list[Memory]:
    """The established memories that likely bear on a prompt, the likeliest first."""
    query = read_query(prompt, engine.model())
    return read_project(
        engine, project, lambda view: view.show(_likely(view, query, LIKELY)[:limit])
    )
