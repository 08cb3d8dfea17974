"""What waits for a person's look."""

from dataclasses import fields, replace
from typing import Any

from waggle.engine.core.engine import Engine
from waggle.engine.read.brief import worth
from waggle.engine.read.promotions import promotions
from waggle.engine.read.view import View, read_project
from waggle.model.records import LASTING_CHANCE, PASSED_OVER, PERSONAL, Memory
from waggle.model.results import Conflict, Inbox


def _promise(memory: Memory) -> float:
    lasts = memory.metadata.get(LASTING_CHANCE)
    return worth(memory) / 4 + (lasts if isinstance(lasts, float) else 0.0)


def _is_open_question(memory: Memory) -> bool:
    return memory.branch_state == "unknown" and memory.established


def _is_flagged(memory: Memory) -> bool:
    is_stale = any(each.state != "intact" for each in memory.anchors)
    return memory.established and (is_stale or bool(memory.needs_review))


def _weightiest_first(pairs: list[Conflict]) -> tuple[Conflict, ...]:
    return tuple(sorted(pairs, key=lambda each: worth(each.target), reverse=True))


def _waiting(view: View) -> Inbox:
    holding = {each.id: each for each in view.show(view.list_memories())}
    challenges = [
        each
        for each in view.list_relations("challenges")
        if each.is_open_challenge
        and each.target_id in holding
        and holding[each.target_id].established
    ]
    challengers = {each.source_id for each in challenges}
    noticed = [
        each
        for each in holding.values()
        if not (each.established or each.id in challengers or each.metadata.get(PASSED_OVER))
    ]
    return Inbox(
        challenges=_weightiest_first(view.with_ends(challenges)),
        conflicts=_weightiest_first(view.conflicts()),
        proposals=tuple(view.proposals(only_pending=True)),
        needs_review=tuple(sorted(filter(_is_flagged, holding.values()), key=worth, reverse=True)),
        branches=tuple(view.show(m for m in view.branch_memories() if _is_open_question(m))),
        noticed=tuple(sorted(noticed, key=_promise, reverse=True)),
    )


def inbox(engine: Engine, *, project: str = "") -> Inbox:
    """Challenges, conflicts, proposals, flagged memories, and what no reader has judged yet.

    Those of personal memory follow the project's.
    """

    def work(view: View) -> Inbox:
        homes = [
            view,
            *(view.of(p) for p in view.choice.known if p.id == PERSONAL != view.project_id),
        ]
        parts = [_waiting(each) for each in homes]
        joined: dict[str, Any] = {
            f.name: sum((getattr(p, f.name) for p in parts), ()) for f in fields(Inbox)
        }
        return replace(Inbox(**joined), promotions=tuple(promotions(view)))

    return read_project(engine, project, work)
