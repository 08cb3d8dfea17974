"""Cuts a finished reply down to a token budget. A `Page` chooses better; this makes sure."""

import re
from dataclasses import replace
from typing import Any

from waggle.replies.budget import Reply, json_tokens
from waggle.replies.json_shapes import Json
from waggle.replies.lines import notice_line
from waggle.text.quoting import TAG, shorten
from waggle.text.tokens import estimate_tokens

_PROSE = ("content", "reason", "text", "quote", "proposed_content")
_LEAST_CHARS = 40
# A record is a line with the indented lines beneath it, which may say that it is in doubt.
_RECORD_START = re.compile(r"\n(?! )")


def _notice(omitted: int) -> str:
    return f"{omitted} left out, to fit the token budget."


def with_short_prose(value: Any, chars: int) -> Any:
    if isinstance(value, list):
        return [with_short_prose(each, chars) for each in value]
    if not isinstance(value, dict):
        return value
    long = [name for name in _PROSE if isinstance(value.get(name), str) and value[name][chars:]]
    cut = {name: shorten(value[name], chars) for name in long}
    whole = {name: with_short_prose(each, chars) for name, each in value.items()}
    return whole | cut | ({"truncated": True} if cut else {})


def fitted_data(data: Json, budget: int) -> Json:
    """Shortens long texts, then the largest list or field, until the JSON fits."""
    if json_tokens(data) <= budget:
        return data
    data = with_short_prose(data, max(budget // 4, _LEAST_CHARS))
    omitted = data.pop("omitted", 0)
    while True:
        notices = [*data.get("notices", ()), *[_notice(omitted)] * bool(omitted)]
        whole: Json = data | {"omitted": omitted, "notices": notices}
        sizes = {
            k: json_tokens(v) for k, v in data.items() if isinstance(v, list | dict | str) and v
        }
        if (excess := json_tokens(whole) - budget) <= 0:
            return whole
        if not sizes:
            data.popitem()
            continue
        name = max(sizes, key=sizes.__getitem__)
        value = data[name]
        # At most half at a time, so that the other lists give way too.
        keep = int(len(value) * max(1 - excess / sizes[name], 0.5))
        if isinstance(value, str):
            data |= {name: shorten(value, keep) if keep > 1 else "", "truncated": True}
        else:
            data[name] = value[:keep] if isinstance(value, list) else dict([*value.items()][:keep])
            omitted += len(value) - keep


def fitted_text(text: str, budget: int) -> str:
    """Shortens long lines and keeps the first records that fit. A wrapper is closed again."""
    if estimate_tokens(text) <= budget:
        return text
    opening, closing = f"<{TAG}>", f"</{TAG}>"
    chars = max(budget // 4, 3 * _LEAST_CHARS)
    records = _RECORD_START.split("\n".join(shorten(line, chars) for line in text.split("\n")))
    room = budget - estimate_tokens(f"{notice_line(_notice(len(records)))}\n{closing}")
    kept: list[str] = []
    for record in records:
        if (room := room - estimate_tokens(f"{record}\n")) < 0:
            break
        kept.append(record)
    omitted = sum(
        each not in (opening, closing) and each[:1] != "#" for each in records[len(kept) :]
    )
    kept += [notice_line(_notice(omitted))] if omitted else []
    return "\n".join(kept + [closing] * (kept.count(opening) - kept.count(closing)))


def fitted(reply: Reply, budget: int) -> Reply:
    return replace(
        reply, data=fitted_data(reply.data, budget), text=fitted_text(reply.text, budget)
    )
