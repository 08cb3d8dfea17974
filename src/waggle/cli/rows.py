"""A reply's records as rows for a person. They are read from its JSON, which a team's server
sends too."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from waggle.model.times import day_of
from waggle.replies.changes import CHANGE_NAMES, spelled
from waggle.replies.handoff import PARTS
from waggle.replies.json_shapes import Json
from waggle.replies.lines import AWAY, branch_note

Part = tuple[str, str]
"""Text, and its style."""
_WARNING = "bold yellow"
ID_CHARS = 14
_LONG_ID = re.compile("m-[0-9a-f]{16}")


class Row(NamedTuple):
    id: str
    kind: str
    day: str
    lines: list[list[Part]]


def _day(time: str) -> str:
    return str(day_of(datetime.fromisoformat(time)))


def _note(text: str, style: str = "dim") -> list[Part]:
    return [(text, style)]


def _ids(record: Json, field: str) -> str:
    return ", ".join(record.get(field, ()))


def _words(record: Json, text: str) -> Iterator[list[Part]]:
    """What no longer holds says so in words, since colour may be off."""
    state = {"superseded": "REPLACED", "dismissed": "DISMISSED", "disputed": "DISPUTED"}
    flag = state.get(record["status"])
    if record.get("branch_state"):
        flag, _, where = AWAY[record["branch_state"]].format(record["branch"]).partition(", ")
        yield [(flag, _WARNING), (text, "dim")]
        yield _note(where)
        return
    style = "dim" if record["status"] in ("superseded", "dismissed") else "none"
    yield [*([(flag, _WARNING)] if flag else []), (text, style)]
    if record["status"] == "superseded" and "superseded_by" in record:
        when = f" on {_day(record['valid_to'])}" if "valid_to" in record else ""
        yield _note(f"replaced{when} by {_ids(record, 'superseded_by')}")


def _marks(memory: Json) -> Iterator[str]:
    yield from (name for name in ("pinned", "personal") if memory.get(name))
    if memory.get("standing") == "noticed":
        yield "only noticed"
    if memory["origin"] in ("approved", "imported"):
        yield memory["origin"]
    lists = {"applies_to": "for", "tags": "tags:", "supersedes": "replaces"}
    yield from (f"{word} {_ids(memory, name)}" for name, word in lists.items() if name in memory)
    texts = {"source": "from"} | ({} if "branch_state" in memory else {"branch": "on the branch"})
    yield from (f"{word} {memory[name]}" for name, word in texts.items() if name in memory)


def _memory_lines(memory: Json) -> Iterator[list[Part]]:
    yield from _words(memory, memory["content"])
    label = memory.get("label", "")
    if label.rstrip("…").casefold() not in " ".join(memory["content"].casefold().split()):
        yield _note(f"label: {label}")
    if "reason" in memory:
        yield [("why:", "green"), (memory["reason"], "none")]
    if "conflicts_with" in memory:
        yield _note(f"in conflict with {_ids(memory, 'conflicts_with')}", "yellow")
    later = zip(memory.get("challenged_by", ()), memory.get("later_words", ()), strict=False)
    yield from (_note(f'may have changed: {id_} says "{words}"', "yellow") for id_, words in later)
    yield from (_note(branch_note(each), "yellow") for each in memory.get("on_branches", ()))
    if "needs_review" in memory:
        yield _note(f"needs a look, since {_ids(memory, 'needs_review')} is gone", "yellow")
    for each in memory.get("anchors", ()):
        intact = each["state"] == "intact"
        state = "" if intact else f" is {each['state']}: check this"
        yield _note(f"code: {each['target']}{state}", "dim" if intact else "yellow")
    for each in memory.get("evidence", ()):
        yield _note(f'{each["role"]} said: "{each["quote"]}"')
    if marks := " · ".join(_marks(memory)):
        yield _note(marks)


def _extras(record: Json) -> Iterator[list[Part]]:
    if why := record.get("explanation"):
        signals = ", ".join(f"{name} {value:+.2f}" for name, value in why["signals"].items())
        via = f" through {why['via']}" if why["via"] else ""
        yield _note(f"score {why['score']:.2f}{via}: {signals}".rstrip(": "))
    if record.get("truncated"):
        yield _note("cut short")


def _relation_lines(relation: Json) -> Iterator[list[Part]]:
    notes = ["automatic"] if relation.get("automatic") else []
    if "resolved_at" in relation:
        notes.append("undone" if relation["relationship"] == "updates" else "settled")
    notes += ["on a branch"] if relation.get("waits_for_branch") else []
    ends = f"{relation['source_id']} {relation['relationship']} {relation['target_id']}"
    yield _note(ends + (f" ({', '.join(notes)})" if notes else ""), "none")
    if "why" in relation:
        yield _note(relation["why"])


def _handoff_lines(handoff: Json) -> Iterator[list[Part]]:
    for name, (label, _) in PARTS.items():
        if name in handoff:
            text = _ids(handoff, name) if name == "files" else handoff[name]
            yield [(f"{label}:", "green"), (text, "none")]
    if "branch" in handoff:
        yield _note(f"on the branch {handoff['branch']}")


def rows_of(record: Any) -> list[Row]:
    """The rows of a record, and none for anything else."""
    match record:
        case {"kind": "memory", "content": _}:
            lines = [*_memory_lines(record), *_extras(record)]
            # A document's memory has a longer id, and every command takes its start.
            id_ = record["id"][:ID_CHARS] if _LONG_ID.fullmatch(record["id"]) else record["id"]
            return [Row(id_, record["node_type"], _day(record["valid_from"]), lines)]
        case {"kind": "message", "role": role}:
            on = f"on the branch {record['branch']}" if "branch" in record else ""
            source = f"said by {role} {record.get('speaker', '')} {on}"
            lines = [*_words(record, record["text"]), _note(source), *_extras(record)]
            id_ = f"{record['session_id']}/{record['id']}"
            return [Row(id_, "message", _day(record["timestamp"]), lines)]
        case {"edge": edge, "source_node": source, "target_node": target}:
            return [*rows_of(edge), *rows_of(target), *rows_of(source)]
        case {"relationship": _, "created_at": at}:
            return [Row(record["id"], "relation", _day(at), list(_relation_lines(record)))]
        case {"proposal_id": id_, "proposed_content": text}:
            state = _note(f"{record['status']}, for {record['memory_id']}")
            return [Row(id_, "proposal", "", [_note(text, "none"), state])]
        case {"action": action, "before": before, "actor": actor, "undone": undone}:
            what = f"{CHANGE_NAMES[action].capitalize()}, by {actor}{', undone' * undone}"
            was = [f"{k.removeprefix('node_')} before: {spelled(v)}" for k, v in before.items()]
            lines = [_note(what, "none"), *map(_note, was)]
            return [Row(record["memory_id"], "change", _day(record["at"]), lines)]
        case {"kind": kind, "id": id_, "text": text, "how": how}:
            lines = [*[_note(text, "none")] * bool(text), _note(how, "yellow")]
            return [Row(id_, kind.replace("_", " "), "", lines)]
        case {"session_id": id_, "first_words": words, "project": project}:
            lines = [*_words(record, words or "(no messages)"), _note(f"in {project}")]
            return [Row(id_, "session", _day(record["started_at"]), lines)]
        case {"session_id": _, "at": at}:
            return [Row("", "handoff", _day(at), list(_handoff_lines(record)))]
        case {"index": index, "why": why}:
            return [Row("", f"no. {index}", "", [_note(why, "yellow")])]
    return []
