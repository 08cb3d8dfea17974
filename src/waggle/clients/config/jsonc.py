"""Edits JSON with comments in place: every character outside the changed value stays."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

KeyPath: TypeAlias = Sequence[str | int]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z)'
# Each takes all that it leaves alone in one match: Claude Code's file can have megabytes.
_COMMENT = re.compile(rf'(?:[^"/]++|{_STRING})++|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_TRAILING_COMMA = re.compile(rf'(?:[^",]++|{_STRING}|,(?!\s*[}}\]]))++|(,)', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_REST_OF_LINE = re.compile(r"[ \t]*[\r\n]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


@lru_cache(maxsize=4)
def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Turns matches into spaces, which keeps every offset and line number."""
    return pattern.sub(lambda m: re.sub(r"[^\n]", " ", m[0]) if m[1] else m[0], text)


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def loads(text: str) -> dict[str, Any]:
    """Parses the text, or raises `ValueError`. An empty text is an empty object."""
    value = json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)).rstrip() or "{}")
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


class _Container:
    """The object or array at a path."""

    def __init__(self, text: str, path: KeyPath) -> None:
        self.text = text
        self._bare = _blanked(_COMMENT, text)
        self._plain = _blanked(_TRAILING_COMMA, self._bare)
        self._enter(self._plain.index("{"))
        for key in path:
            self._enter(self.members[self.index(key)].value)

    def _enter(self, opening: int) -> None:
        plain, self.opening = self._plain, opening
        self.members: list[_Member] = []
        at = _after(_BETWEEN, plain, opening + 1)
        while plain[at] not in "}]":
            key, value = len(self.members), at
            if plain[opening] == "{":
                key, value = _DECODER.raw_decode(plain, at)
                value = _after(_BETWEEN, plain, value)
            end = _DECODER.raw_decode(plain, value)[1]
            self.members.append(_Member(key, at, value, end))
            at = _after(_BETWEEN, plain, end)
        self.closing = at

    def index(self, key: str | int) -> int:
        """Finds a member's position, or -1. Of a key that is given twice, the last counts."""
        return max((n for n, each in enumerate(self.members) if each.key == key), default=-1)

    def comma_after(self, index: int) -> int:
        following = self.members[index + 1 : index + 2]
        limit = following[0].start if following else self.closing
        return self._bare.find(",", self.members[index].end, limit)

    def follows_line_comment(self, at: int) -> bool:
        end = len(self.text[:at].rstrip())
        line = slice(self.text.rfind("\n", 0, end) + 1, end)
        return self.text[line].count("//") > self._bare[line].count("//")

    def indent_at(self, at: int) -> str:
        line = self.text.rfind("\n", 0, at) + 1
        return self.text[line : _after(_INDENT, self.text, line)]

    @property
    def step(self) -> str:
        found = _FIRST_INDENT.search(self._bare)
        return found[1] if found else "  "

    def render(self, value: object, indent: str) -> str:
        if self.members and "\n" not in self.text[self.opening : self.closing]:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self.step)
        return lines.replace("\n", f"\n{indent}")


def _appended(inside: _Container, key: str | int, value: object) -> str:
    text, outer = inside.text, inside.indent_at(inside.opening)
    name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    one_line = "\n" not in text[inside.opening : inside.closing]
    at = len(text[: inside.closing].rstrip())
    if not inside.members:
        indent = outer + inside.step
        member = f"\n{indent}{name}{inside.render(value, indent)}"
        return text[:at] + member + (f"\n{outer}" if one_line else "") + text[at:]
    last = inside.members[-1]
    indent = inside.indent_at(last.start)
    member = (" " if one_line else f"\n{indent}") + name + inside.render(value, indent)
    if inside.comma_after(len(inside.members) - 1) >= 0:
        return f"{text[:at]}{member},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"


def put(text: str, path: KeyPath, value: object) -> str:
    """Replaces or adds a value in a container that exists. An index past the end appends."""
    if not _blanked(_COMMENT, text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    inside = _Container(text, path[:-1])
    if (index := inside.index(path[-1])) < 0:
        return _appended(inside, path[-1], value)
    old = inside.members[index]
    return text[: old.value] + inside.render(value, inside.indent_at(old.start)) + text[old.end :]


def delete(text: str, path: KeyPath) -> str:
    """Removes a value that exists, as the inverse of adding it with `put`."""
    inside = _Container(text, path[:-1])
    index = inside.index(path[-1])
    member, comma = inside.members[index], inside.comma_after(index)
    before = text[: member.start]
    after = text[member.end : comma] + text[comma + 1 :] if comma >= 0 else text[member.end :]
    # What follows must not move up into a line comment.
    if _REST_OF_LINE.match(after) or not inside.follows_line_comment(member.start):
        before = before.rstrip()
    if comma < 0 and index > 0:
        earlier = inside.comma_after(index - 1)
        before = before[:earlier] + before[earlier + 1 :]
    if len(before) == inside.opening + 1 and after.lstrip()[0] in "}]":
        after = after.lstrip()
    return before + after
