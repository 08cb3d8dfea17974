"""The changes in a memory's history, as JSON and as text."""

from collections.abc import Iterator
from typing import Any

from waggle.model.records import Action, Anchor
from waggle.model.results import Change
from waggle.model.times import day_of
from waggle.replies.budget import Entry
from waggle.replies.json_shapes import Json
from waggle.replies.lines import DETAIL
from waggle.text.quoting import one_line, shorten

CHANGE_NAMES: dict[Action, str] = {
    "replaced": "a replacement",
    "edited": "an edit",
    "repeated": "what a repeat added",
    "merged": "a merge",
    "linked": "a link",
    "unlinked": "the removal of a link",
    "resolved": "the settling of a conflict",
    "kept": "a keep",
    "confirmed": "a confirmation",
    "pinned": "a pin",
    "unpinned": "the removal of a pin",
    "dismissed": "a dismissal",
    "restored": "the end of a dismissal",
    "demoted": "a demotion to noticed",
    "approved": "a proposal's approval",
    "rejected": "a proposal's rejection",
    "applied": "the applying of a proposal",
    "moved": "a move between a project and personal memory",
    "undone": "an undo",
}
_SHORTER_FORMS = (400, 120)


def _shown(value: Any) -> str | bool | list[str]:
    if isinstance(value, tuple):
        return [each.target if isinstance(each, Anchor) else each for each in value]
    return value if isinstance(value, bool) else str(value)


def change_json(change: Change) -> Json:
    return {
        "id": change.id,
        "memory_id": change.memory_id,
        "at": change.at.isoformat(),
        "actor": change.actor,
        "action": change.action,
        "before": {name: _shown(value) for name, value in change.before.items()},
        "undone": change.undone,
    }


def spelled(value: str | bool | list[str]) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, list) else value) or "(none)"


def _entry(change: Change, data: Json) -> Entry:
    notes = [f"change {change.memory_id}", str(day_of(change.at)), shorten(change.actor, 60)]
    head = " · ".join([*notes, *["UNDONE"] * change.undone]).replace("]", ")")
    lines = [f"- [{one_line(head)}] {CHANGE_NAMES[change.action].capitalize()}"]
    for name, value in data["before"].items():
        lines.append(DETAIL + one_line(f"{name.removeprefix('node_')} before: {spelled(value)}"))
    return Entry(data, lines)


def change_forms(change: Change) -> Iterator[Entry]:
    """Renders a change in each of its forms, from the fullest to the shortest."""
    data = change_json(change)
    yield _entry(change, data)
    for most in _SHORTER_FORMS:
        long = {k: v for k, v in data["before"].items() if len(spelled(v)) > most}
        cut = {k: shorten(v, most) if isinstance(v, str) else v[:1] for k, v in long.items()}
        if cut:
            yield _entry(change, data | {"before": data["before"] | cut, "truncated": True})
