"""The parts of a decision record, wherever its template puts them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from waggle.exchange.documents import languages
from waggle.exchange.documents.markdown import CELL, MarkdownBlock
from waggle.exchange.front_matter import texts_of

_FIELD = re.compile(r"\W{0,4}([^\W\d][\w /()-]{1,30}?)\s*[:：]\s*(.*)")
_NEXT_FIELD = re.compile(r"\s[|·•]\s|(?<=[\w.,;])\s+(?=(?:Status|Date|Deciders|Authors?):)")
_SECTION_NAMES = re.compile(r"status|date|context|decision|consequences|rationale")
_ONE_LINE_FIELDS = re.compile(
    r"status|date|deciders|authors?|owners?|decided (?:by|on)|tags|id"
    r"|(?:super[sc]ee?de[sd]|replace[sd]|amend(?:s|ed))(?: by)?"
)
_PARTS = re.compile(
    r"decision|context|problem|background|rationale|reasons?|reasoning|why|consequences"
    r"|implications|impact|trade ?offs?|(?:alternatives|options)(?: considered)?|considered options"
    r"|implementation(?: details| notes)?|decision (?:outcome|drivers)"
    r"|context and problem statement"
)
_FOOTER_BLOCKS = 6
_LONGEST_NAME = 80
_LONGEST_VALUE = 500
_MOST_VALUES = 40
_BELOW_ALL_HEADINGS = 7


def key_of(name: str) -> str:
    """Normalises a field's name: `2. Superseded-By:` and `supersededBy` are `superseded by`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_LONGEST_NAME])
    return languages.section_name(" ".join(re.findall(r"[^\W\d_]+", spaced.lower())))


def is_a_part(name: str) -> bool:
    """Whether records have a field or section of this name."""
    return bool(_PARTS.fullmatch(key := key_of(name)) or _ONE_LINE_FIELDS.fullmatch(key))


def field_name(line: str) -> str:
    """The name of the record's part that the line starts, as "Rationale: …" does."""
    match = _FIELD.match(line)
    return key_of(match[1]) if match and is_a_part(match[1]) else ""


def fields_as_sections(blocks: Sequence[MarkdownBlock]) -> Iterator[MarkdownBlock]:
    """Makes a section of "Decision: …" with the lines after it, and drops "Status: …"."""
    for block in blocks:
        if block.kind not in ("paragraph", "item"):
            yield block
            continue
        runs: list[tuple[str, list[str]]] = [("", [])]
        for line in (part for each in block.text.split("\n") for part in _NEXT_FIELD.split(each)):
            if not (name := field_name(line)):
                runs[-1][1].append(line)
            elif _PARTS.fullmatch(name):
                runs.append((name, [re.split("[:：]", line, maxsplit=1)[1]]))
        for name, lines in runs:
            if name:
                yield MarkdownBlock("heading", name, name, _BELOW_ALL_HEADINGS)
            if text := "\n".join(lines).strip():
                yield block._replace(text=text, linked=text)


def _as_heading(block: MarkdownBlock) -> MarkdownBlock:
    """Takes a line that only names a section for a heading, as some templates mean it."""
    name = block.text.lower().rstrip(":： ")
    if block.kind == "paragraph" and name.isalpha() and _SECTION_NAMES.fullmatch(key_of(name)):
        return block._replace(kind="heading", level=_BELOW_ALL_HEADINGS)
    return block


def _table_fields(rows: Sequence[MarkdownBlock]) -> Iterator[tuple[str, str]]:
    """Reads a table whose names stand in the first column, or in the head over one row."""
    table = [each.linked.split(CELL) for each in rows]
    if len(table) == 2 and (len(table[0]) > 2 or {"status", "date"} <= set(map(key_of, table[0]))):
        yield from zip(table[0], table[1], strict=False)
    elif len(table[0]) == 2:
        yield from ((row[0], row[-1]) for row in table)


def _line_fields(blocks: Sequence[MarkdownBlock]) -> Iterator[tuple[str, str]]:
    rows: list[MarkdownBlock] = []
    for at, block in enumerate(blocks):
        following = blocks[at + 1 : at + 9]
        if block.kind == "row":
            rows.append(block)
            if not following or following[0].kind != "row":
                yield from _table_fields(rows)
                rows = []
            continue
        lines = [part for line in block.linked.split("\n") for part in _NEXT_FIELD.split(line)]
        for number, line in enumerate(lines, 1):
            if match := _FIELD.match(line):
                yield match[1], match[2] or "".join(lines[number : number + 1])
                for item in () if match[2] or number < len(lines) else following:
                    if item.kind != "item" or item.level <= block.level:
                        break
                    yield match[1], item.linked


class Outline:
    def __init__(self, front: Mapping[str, Any], blocks: Sequence[MarkdownBlock]) -> None:
        self.blocks = [_as_heading(each) for each in blocks]
        self._headings = [
            (at, key_of(each.text)) for at, each in enumerate(self.blocks) if each.kind == "heading"
        ]
        self.fields: dict[str, list[str]] = defaultdict(list)
        """Named values: those of the front matter, then those above the record's main text."""
        for name, value in front.items():
            self.fields[key_of(name)] += texts_of(value)
        main = (at for at, key in self._headings if at and key.startswith(("context", "option")))
        self.head = self.blocks[: next(main, len(self.blocks))]
        for name, value in _line_fields(self.head):
            self.fields[key_of(name)] += texts_of(value)
        if not self.values("status"):
            # Some templates end with their status.
            for name, value in _line_fields(self.blocks[-_FOOTER_BLOCKS:]):
                if key_of(name) in ("status", "date"):
                    self.fields[key_of(name)] += texts_of(value)

    @property
    def title(self) -> str:
        headings = (
            each.text
            for each in self.blocks[:6]
            if each.kind == "heading"
            and key_of(each.text) not in ("title", "summary", "context and problem statement")
            and not _SECTION_NAMES.fullmatch(key_of(each.text))
            and not each.text.lower().startswith(("status:", "date:"))
        )
        own = (each.text for each in self.section("title")[:1])
        title = next(iter([*self.fields["title"][:1], *own, *headings]), "")
        return " ".join(title[:_LONGEST_VALUE].split())

    def section(self, *names: str) -> list[MarkdownBlock]:
        """What stands under a heading. The patterns are tried in their order."""
        for name in names:
            for at, key in self._headings:
                if re.fullmatch(name, key) and (found := self._under(at)):
                    return found
        return []

    def _under(self, at: int) -> list[MarkdownBlock]:
        level, rest = self.blocks[at].level, range(at + 1, len(self.blocks))
        blocks = (self.blocks[each] for each in rest)
        return list(takewhile(lambda each: each.kind != "heading" or each.level > level, blocks))

    def values(self, *names: str) -> list[str]:
        """The values of the first of these names that is given, as a field or section."""
        for name in names:
            found = [v for key in self.fields if re.fullmatch(name, key) for v in self.fields[key]]
            for block in self.section(name):
                if block.kind == "heading":
                    break
                found += block.linked.split("\n")
            if found:
                return [each[:_LONGEST_VALUE] for each in found[:_MOST_VALUES]]
        return []
