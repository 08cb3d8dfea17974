"""Why each memory that a person might expect is not in a brief."""

from collections.abc import Collection
from typing import Literal, NamedTuple, TypeAlias

from waggle.engine.core.engine import Engine
from waggle.engine.read.view import View, read_project
from waggle.model.records import Memory
from waggle.model.results import Brief

Omission: TypeAlias = Literal[
    "no_room", "in_files", "repeat", "overruled", "other_folder", "other_branch", "noticed"
]


class BriefContents(NamedTuple):
    shown: list[Memory]
    left_out: dict[Omission, list[str]]
    """Ids by the cause. Those that had no room come best first, and the rest latest first."""


def brief_contents(engine: Engine, brief: Brief, shown: Collection[str]) -> BriefContents:
    """Accounts for all that holds, here or on an open branch. `shown` are the brief's lines."""
    named: dict[Omission, Collection[str]] = {
        "in_files": set(brief.in_files),
        "overruled": set(brief.overruled),
        "repeat": set(brief.repeats),
    }
    places = {memory_id: place for place, memory_id in enumerate(brief.by_worth)}

    def work(view: View) -> BriefContents:
        def cause(memory: Memory) -> Omission:
            if not memory.established:
                return "noticed"
            if not view.holds(memory):
                return "other_branch"
            if not view.applies_here(memory.applies_to):
                return "other_folder"
            return next((name for name, ids in named.items() if memory.id in ids), "no_room")

        away = (m for m in view.branch_memories() if m.branch_state in ("elsewhere", "unshared"))
        every = (*view.list_memories(), *view.personal_memories(), *away)
        left_out: dict[Omission, list[str]] = {}
        for memory in sorted(every, key=lambda each: places.get(each.id, len(places))):
            if memory.id not in shown:
                left_out.setdefault(cause(memory), []).append(memory.id)
        return BriefContents(list(view.show_by_id(shown).values()), left_out)

    return read_project(engine, "", work)
