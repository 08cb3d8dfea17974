"""The decisions behind a path, and the result of a check."""

import re
from collections.abc import Sequence

from waggle.model.records import Memory
from waggle.model.results import Checkup, Reasons
from waggle.model.times import day_of
from waggle.replies import json_shapes, lines
from waggle.replies.budget import DEFAULT_BUDGET, Page, Reply, conflict_forms, memory_forms
from waggle.text.quoting import one_line, shorten, wrap

_MARKUP = re.compile(r"[!#$&()*:<>@\[\\\]_`|~]")
_SHOWN_CHARS = 400
_CHANGED = "Their code changed"
_NEEDS_REVIEW = "They rest on a replaced decision"
_CONFLICTS = "Open conflicts"


def why_reply(reasons: Reasons, budget: int = DEFAULT_BUDGET) -> Reply:
    paths = shorten(one_line(", ".join(reasons.paths)), 200)
    sections = {"memories": f"Behind {paths}", "history": "History"}
    page = Page(
        budget, sections, "Raise the token budget.", fields={"path": paths}, notices=reasons.notices
    )
    for name, memories in (("memories", reasons.memories), ("history", reasons.history)):
        for memory in memories:
            page.add(name, memory_forms(memory), budget // 4)
    return page.reply(f"No memory is anchored to {paths}.")


def _sections(checkup: Checkup) -> dict[str, Sequence[Memory]]:
    flagged = {each.id for each in (*checkup.changed, *checkup.needs_review)}
    return {
        _CHANGED: checkup.changed,
        _NEEDS_REVIEW: checkup.needs_review,
        f"Touched by the changes since {checkup.since}": [
            each for each in checkup.touched if each.id not in flagged
        ],
    }


def _verdict(checkup: Checkup) -> str:
    if checkup.unsynced:
        return "Nothing was checked."
    if not checkup.passed:
        return "Confirm what still holds (waggle-mcp confirm ID), and correct or resolve the rest."
    untouched = checkup.since and not checkup.touched
    return "These changes touch no decision." if untouched else "Nothing needs a second look."


def check_reply(checkup: Checkup) -> Reply:
    conflicts = [next(conflict_forms(each)) for each in checkup.conflicts]
    body = []
    for heading, memories in _sections(checkup).items():
        body += [f"## {one_line(heading)}"] if memories else []
        body += [line for each in memories for line in lines.memory_lines(each, quotes=False)]
    body += [f"## {_CONFLICTS}"] if conflicts else []
    body += [line for each in conflicts for line in each.lines]
    body += map(lines.notice_line, (*checkup.notices, _verdict(checkup)))
    data = {
        "passed": checkup.passed,
        "changed": [json_shapes.memory_json(each) for each in checkup.changed],
        "needs_review": [json_shapes.memory_json(each) for each in checkup.needs_review],
        "conflicts": [each.data for each in conflicts],
        "touched": [json_shapes.memory_json(each) for each in checkup.touched],
        "notices": list(checkup.notices),
    }
    return Reply(data, wrap(body))


def _plain(text: str) -> str:
    """Escapes text for a pull request: no markup, no image and no mention."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(shorten(text, _SHOWN_CHARS)))
    return escaped.replace("@", "@\u200b")


def _code(text: str) -> str:
    return f"`{one_line(text).replace('`', chr(39))}`"


def _item(memory: Memory) -> list[str]:
    return [
        f"- **{_plain(memory.content)}** ({day_of(memory.valid_from)}, {_code(memory.id)})",
        *([f"  - Why: {_plain(memory.reason)}"] if memory.reason else []),
        *(
            f"  - {_code(each.target)}" + ("" if each.state == "intact" else f" is {each.state}")
            for each in memory.anchors
        ),
    ]


def check_markdown(checkup: Checkup) -> str:
    body = ["## Project decisions", ""]
    disputed = [end for each in checkup.conflicts for end in (each.source, each.target)]
    for heading, memories in (_sections(checkup) | {_CONFLICTS: disputed}).items():
        if memories:
            body += [f"### {_plain(heading)}", "", *(x for m in memories for x in _item(m)), ""]
    return "\n".join([*body, *map(_plain, checkup.notices), _verdict(checkup)])
