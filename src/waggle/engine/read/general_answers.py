"""Search's answer to a question with no subject: what the brief would tell, of the kind asked."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.read.brief import brief_of
from waggle.engine.read.view import View
from waggle.model.records import HOLDING, LASTING_CHANCE, Memory, NodeType
from waggle.model.results import Found, Result

_MOST_WEIGHED = 200


def _established(view: View, kinds: Sequence[NodeType], limit: int) -> tuple[list[Memory], int]:
    """The worthiest, those of the first kind first, and how many there are in all."""
    brief = brief_of(view, per_type=max(limit, _MOST_WEIGHED))
    place = {memory_id: at for at, memory_id in enumerate(brief.by_worth)}
    found = [each for kind in kinds for each in brief.memories[kind]]
    closest = kinds[0] if len(kinds) < len(brief.memories) else None
    found.sort(key=lambda each: (each.node_type != closest, place[each.id]))
    return found[:limit], len(found)


def _noticed(view: View, kinds: Sequence[NodeType], limit: int) -> tuple[list[Memory], int]:
    latest = view.list_memories(HOLDING, kinds, _MOST_WEIGHED, "noticed")
    found = [each for each in latest if view.applies_here(each.applies_to)]
    found.sort(key=lambda each: -each.metadata.get(LASTING_CHANCE, 0))
    return view.show(found[:limit]), len(found)


def with_all_of(view: View, kinds: Sequence[NodeType], found: Found, limit: int) -> Found:
    """Adds them to `found`, whose clear matches stay first: "rules" may well be a subject."""
    memories, count = _established(view, kinds, limit)
    if not memories:
        memories, count = _noticed(view, kinds, limit)
    clear = [
        each
        for each in found.results
        if each.strong and isinstance(each.record, Memory) and each.record.established
    ]
    added = [Result(each, 0.0, via="being of the kind asked for") for each in memories]
    records = {each.record.id for each in clear}
    results = [*clear, *(each for each in added if each.record.id not in records)]
    records.update(each.id for each in memories)
    results += [each for each in found.results if each.record.id not in records]
    omitted = max(found.omitted, count - len(memories)) + len(results[limit:])
    return replace(found, results=tuple(results[:limit]), omitted=omitted)
