"""Cuts the Markdown of an instruction or memory file into items that each read on their own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from waggle.exchange.documents import item_words
from waggle.exchange.documents.code_blocks import PART_CHARS, code_texts, in_parts
from waggle.exchange.documents.markdown import (
    HTML_TAG,
    LINK,
    ended,
    inline_texts,
    parse,
    without_html,
)
from waggle.model.records import NodeType
from waggle.text.quoting import shorten

_LISTS, _CODE = ("bullet_list", "ordered_list"), ("fence", "code_block")
_COLONS = (":", "：")
_ANNOUNCES = re.compile(r"\b(?:the following|these|below)\b[^.]*\.?$|以下|下記|次の", re.I)
_ONE_OF = re.compile(r"\b(?:one of|either|in (?:this )?order|both)\b|いずれか", re.I)
_GOES_ON = re.compile(r"(?:It|Its|This|That|They|These|Otherwise|Instead|Then|But|So|See)\b|[a-z(]")
_LABELLED = re.compile(r"[A-Z][\w /-]{1,24}[:：]")
_TAG_LINE = re.compile(r"<(/?)([A-Za-z][\w -]*)>\s*")
_ABOUT_THE_FILE = re.compile(
    r"This (?:file|document) (?:provides|contains|gives|records|tracks|documents)\b[^.`]*"
    r"(?:\.\w[^.`]*)?\.?"
)
_ONLY_A_JUMP = re.compile(r"⟦[^⟦⟧]*→#[^⟦⟧]*⟧")
_HIDES_NOTHING = re.compile(r"(?:\s*+</?\w+>)*+\s*")
_DEEPEST = 19
"""The level at which the parser stops."""
_CAPTION_WORDS = 4
_SHORT_LEAD_CHARS, _LEAD_CHARS = 100, 300
_HEADING_CHARS = 200
_STEPS_CHARS = 2000


class Item(NamedTuple):
    node_type: NodeType
    content: str
    """Its words after the headings and lead-ins that give them their sense."""
    heading: str
    line: int
    wordings: tuple[str, ...] = ()
    """Its words without those, and then its parts. They identify it under any heading."""
    reason: str = ""
    is_passing: bool = False
    """It is the state of the work, and soon out of date."""
    is_turned_round: bool = False
    """A heading such as "Never" makes it say the opposite of its own words."""


class PassedOver(NamedTuple):
    line: int
    text: str
    why: str


class _Unit(NamedTuple):
    leads: tuple[str, ...]
    text: str
    line: int
    parts: tuple[str, ...] = ()
    listed: bool = False


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _source(node: SyntaxTreeNode) -> str:
    return (node.children[0] if node.children else node).content


def _texts(node: SyntaxTreeNode) -> tuple[str, str]:
    inline = node.children[0].token if node.children else None
    return inline_texts(inline.children or ()) if inline else ("", "")


def _with_address(link: re.Match[str]) -> str:
    words, address = link.groups()
    says_no_more = address.startswith(("#", "mailto:")) or address.removeprefix("./") in words
    return words if says_no_more else f"{words} ({address})".strip()


def _lines(node: SyntaxTreeNode) -> list[str]:
    """The lines of a paragraph, heading or cell, with the addresses of its links."""
    text = LINK.sub(_with_address, _texts(node)[1]).removeprefix("[ ] ")
    return [" ".join(each.split()) for each in text.split("\n") if each.strip()]


def _joined(lines: Sequence[str]) -> str:
    """Joins wrapped lines. One that has a label of its own starts a new sentence."""
    following = [*lines[1:], ""][: len(lines)]
    return " ".join(
        ended(line) if _LABELLED.match(below) else line
        for line, below in zip(lines, following, strict=True)
    )


def _paragraphs(node: SyntaxTreeNode) -> tuple[str, ...]:
    """The plain text of each paragraph in it."""
    texts = (_texts(each)[0] for each in node.walk() if each.type == "paragraph")
    return tuple(ended(" ".join(each.split()).removeprefix("[ ] ")) for each in texts if each)


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[str, int]]:
    """Writes each row with the names of its columns."""
    rows = [each for each in table.walk() if each.type == "tr"]
    names = [shorten(_joined(_lines(cell)), _HEADING_CHARS) for cell in rows[0].children]
    if len(rows) == 1 and any(names):
        yield ended("; ".join(filter(None, names))), _line(table)
    for row in rows[1:]:
        cells = zip(names, (_joined(_lines(cell)) for cell in row.children), strict=False)
        if text := "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell):
            yield ended(text), _line(row)


def _entries(node: SyntaxTreeNode) -> list[str]:
    """Each item of a list as one text, with its number if it has one."""
    first = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
    texts = enumerate(map(flat_text, node.children), first or 0)
    return [text if first is None else f"({number}) {text}" for number, text in texts if text]


def flat_text(node: SyntaxTreeNode) -> str:
    """All that a block holds, as one text."""
    if node.type in ("paragraph", "heading"):
        return (text := _joined(_lines(node))) and ended(text)
    if node.type in _CODE:
        return " ".join(code_texts(node.content, node.info)) if node.content.strip() else ""
    if node.type == "html_block":
        return " ".join(without_html(node.content).split())
    if node.type == "table":
        return " ".join(text for text, _ in _rows(node))
    texts = _entries(node) if node.type in _LISTS else map(flat_text, node.children)
    return " ".join(filter(None, texts))


def _why_unsaid(node: SyntaxTreeNode) -> str:
    """Why a block says nothing to a reader of the page, if so."""
    if node.type == "html_block" and not without_html(node.content):
        return "a comment" if "<!--" in node.content else "only markup"
    return "struck out, or only an image" if node.type == "paragraph" and not _lines(node) else ""


def _is_caption(text: str) -> bool:
    return len(text.split()) <= _CAPTION_WORDS and ended(text) != text and ": " not in text


def _leads_into(text: str, following: SyntaxTreeNode | None) -> bool:
    """Whether the next block would lose its sense without this paragraph."""
    if following is None or following.type in ("heading", "hr"):
        return False
    if following.type in (*_LISTS, "table"):
        return text.endswith(_COLONS) or _is_caption(text) or bool(_ANNOUNCES.search(text[-200:]))
    turns_round = _is_caption(text) and item_words.is_a_ban(text.split()[-1])
    return following.type in _CODE or text.endswith(_COLONS) or turns_round


def _as_lead(text: str) -> str:
    return f"{text.rstrip(':：')}:" if _is_caption(text.rstrip(":：") or text) else ended(text)


def _tags_as_headings(body: str) -> str:
    """Takes `<never>` on a line of its own for a heading, which `</never>` ends."""
    lines, in_code = body.split("\n"), False
    for at, line in enumerate(lines):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (tag := _TAG_LINE.fullmatch(line)) and not HTML_TAG.match(line):
            lines[at] = "######" if tag[1] else f"###### {tag[2].replace('_', ' ')}"
    return "\n".join(lines)


class _Reader:
    def __init__(self) -> None:
        self.headings: dict[int, str] = {}
        self.passed_over: list[PassedOver] = []

    def pass_over(self, node: SyntaxTreeNode, text: str, why: str) -> None:
        self.passed_over.append(PassedOver(_line(node), text, why))

    def units(self, nodes: Sequence[SyntaxTreeNode], leads: tuple[str, ...]) -> Iterator[_Unit]:
        waiting: list[SyntaxTreeNode] = []
        nodes = [each for each in nodes if not _why_unsaid(each)]
        for at, node in enumerate(nodes):
            following = nodes[at + 1] if at + 1 < len(nodes) else None
            text = _joined(_lines(node)) if node.type == "paragraph" else ""
            if text and _leads_into(text, following):
                waiting.append(node)
                continue
            lead = " ".join(_as_lead(_joined(_lines(each))) for each in waiting)
            if not waiting:
                yield from self._block(node, leads)
            elif node.type in (*_LISTS, "table", "blockquote") and len(lead) <= _LEAD_CHARS:
                units = list(self._block(node, (*leads, lead)))
                yield from units or [_Unit(leads, lead, _line(waiting[0]))]
            else:
                is_split = node.type in _CODE and len(lead) <= _LEAD_CHARS
                texts = [each.text for each in self._block(node, ())] if is_split else []
                parts = tuple(part for each in (*waiting, node) for part in _paragraphs(each))
                for each in texts or [flat_text(node)]:
                    yield _Unit(leads, f"{lead} {each}".strip(), _line(waiting[0]), parts)
            waiting = []

    def _block(self, node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[_Unit]:
        if node.type == "paragraph":
            yield from self._paragraph(node, leads)
        elif node.type in _LISTS:
            yield from self._list(node, leads)
        elif node.type == "table":
            yield from (_Unit(leads, text, line, listed=True) for text, line in _rows(node))
        elif node.type in _CODE and node.content.strip():
            yield from (_Unit(leads, t, _line(node)) for t in code_texts(node.content, node.info))
        elif node.type == "blockquote":
            yield from self.units(node.children, leads)
        elif text := flat_text(node):
            yield _Unit(leads, ended(text), _line(node))

    def _paragraph(self, node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[_Unit]:
        lines, parts = _lines(node), _paragraphs(node)
        if _ONLY_A_JUMP.fullmatch(_texts(node)[1]):
            self.pass_over(node, lines[0], "a table of contents")
        elif _ABOUT_THE_FILE.fullmatch(text := _joined(lines)):
            self.pass_over(node, text, "it only describes the file")
        elif (
            node.level == 0
            and all(each[-1] in ".!。" for each in lines[:-1])
            and not any(map(_GOES_ON.match, lines[1:]))
        ):
            # A file without bullets has one rule a line.
            parts = parts if len(text) <= _STEPS_CHARS else ()
            for at, each in enumerate(lines):
                yield _Unit(leads, ended(each), _line(node) + at, parts)
        else:
            yield _Unit(leads, ended(text), _line(node), parts)

    def _belongs_together(self, node: SyntaxTreeNode, leads: tuple[str, ...]) -> bool:
        """Whether a list is steps, a choice or mere names, of which one alone would mislead."""
        caption = next(reversed([*self.headings.values(), *leads]), "")
        entries = _entries(node)
        if item_words.is_a_ban(caption) or _jumps(node):
            return False
        if node.type == "ordered_list":
            are_rules = 2 * sum(map(item_words.is_firm, entries)) >= len(entries)
            has_subject = bool(leads) or max(self.headings, default=0) > 1 or "flow" in caption
            return has_subject and not (are_rules or item_words.names_rules(caption))
        are_names = all(len(e.split()) < _CAPTION_WORDS and e.isascii() for e in entries)
        # A long lead-in would be most of each item.
        is_brief = len(caption) > _SHORT_LEAD_CHARS and sum(map(len, entries)) < PART_CHARS
        return bool(leads) and (are_names or is_brief or bool(_ONE_OF.search(caption)))

    def _list(self, node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[_Unit]:
        if self._belongs_together(node, leads):
            texts = list(in_parts(_entries(node), " ", _STEPS_CHARS))
            paragraphs = _paragraphs(node)
            for text in texts:
                parts = tuple(p for p in paragraphs if len(texts) == 1 or p in text)
                yield _Unit(leads, text, _line(node), parts, listed=True)
            return
        for item in (each for each in node.children if each.children):
            first, *rest = item.children
            own = _joined(_lines(first)) if first.type == "paragraph" else ""
            whole = flat_text(item)
            if not (own and rest) or (rest[0].type in _LISTS and _leads_into(own, rest[0])):
                units = self.units(item.children, leads)
            elif len(whole) > PART_CHARS and len(own) <= _LEAD_CHARS and not _jumps(item):
                units = self.units(rest, (*leads, _as_lead(own)))
            else:
                units = iter([_Unit(leads, whole, _line(item), _paragraphs(item))])
            yield from (each._replace(listed=True) for each in units)

    def section(
        self,
        heading: SyntaxTreeNode,
        nodes: Sequence[SyntaxTreeNode],
        title: str,
        *,
        has_parts: bool,
    ) -> list[Item]:
        level, text = int(heading.tag[1]), _joined(_lines(heading)).rstrip(":：")
        self.headings = {at: each for at, each in self.headings.items() if at < level}
        own = [self.item(_Unit((), ended(text), _line(heading)), title)] if text else []
        self.headings[level] = shorten(text, _HEADING_CHARS)
        items = [self.item(each, title) for each in self.units(nodes, ())]
        is_bare = bool(text) and text != title and not (items or has_parts)
        # A heading may be the whole rule.
        if len(text) > _HEADING_CHARS or (is_bare and item_words.is_a_statement(text)):
            return [*own, *items]
        if is_bare:
            path = (each for each in self.headings.values() if each and each != title)
            self.pass_over(heading, " > ".join(path), "an empty section")
        return items

    def item(self, unit: _Unit, title: str) -> Item:
        headings = [each for each in self.headings.values() if each]
        said = " ".join((*unit.leads, unit.text))
        telling = [each for each in headings if each != title and item_words.adds_sense(each, said)]
        content = f"{' > '.join(telling)}: {said}" if telling else said
        led = [" ".join((*unit.leads, each)) for each in unit.parts if unit.leads]
        return Item(
            item_words.type_of(headings, said, listed=unit.listed),
            content,
            headings[-1] if headings else "",
            unit.line,
            tuple(dict.fromkeys((said, unit.text, *unit.parts, *led))),
            is_passing=item_words.is_passing(headings),
            is_turned_round=any(map(item_words.turns_round, telling)),
        )


def _jumps(node: SyntaxTreeNode) -> list[str]:
    """The paragraphs in it that are only a link within the file."""
    texts = (_texts(each)[1] for each in node.walk() if each.type == "paragraph")
    return [each for each in texts if _ONLY_A_JUMP.fullmatch(each)]


def _sections(tree: SyntaxTreeNode) -> list[tuple[SyntaxTreeNode | None, list[SyntaxTreeNode]]]:
    sections: list[tuple[SyntaxTreeNode | None, list[SyntaxTreeNode]]] = [(None, [])]
    for node in tree.children:
        if node.type == "heading":
            sections.append((node, []))
        elif node.type != "hr":
            sections[-1][1].append(node)
    return sections


def read_items(
    body: str, *, topic: str = "", titled: bool = True
) -> tuple[list[Item], list[PassedOver]]:
    """Reads every item, and says what it passes over.

    `topic` is what the whole file is about. With `titled`, its one top heading only names it.
    """
    sections = _sections(tree := SyntaxTreeNode(parse(_tags_as_headings(body))))
    tops = [_joined(_lines(each)) for each, _ in sections if each and each.tag == "h1"]
    title = tops[0].rstrip(":：") if titled and len(tops) == 1 else ""
    title = "" if item_words.is_a_ban(title) else title
    reader, items = _Reader(), list[Item]()
    reader.headings[0] = shorten(topic, _HEADING_CHARS)
    for (heading, nodes), (below, _) in zip(sections, [*sections[1:], (None, [])], strict=True):
        if heading is None:
            items += [reader.item(each, title) for each in reader.units(nodes, ())]
        else:
            has_parts = below is not None and below.tag > heading.tag
            items += reader.section(heading, nodes, title, has_parts=has_parts)
    for node in tree.walk():
        if (why := _why_unsaid(node)) and not _HIDES_NOTHING.fullmatch(_source(node)):
            reader.pass_over(node, _source(node), why)
        elif node.type in ("list_item", "blockquote") and node.level >= _DEEPEST:
            reader.pass_over(node, "…", "nested too deeply to be read, with what follows it")
    return items, sorted(reader.passed_over)
