"""A Markdown text as a flat list of blocks."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.token import Token

from waggle.text.secrets import redact

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>", re.DOTALL)
_ENDINGS = '.!?:;,…。！？："”'
_ASCIIDOC_HEADING = re.compile(r"^={1,6}(?= \S)", re.MULTILINE)
_OVERLINE = re.compile(r"^(([=*#-])\2{3,})\n *+(.+)\n\1$", re.MULTILINE)
_UNDERLINE = re.compile(r"(?<=\S\n)([~^*#])\1{3,}$", re.MULTILINE)
CELL = " │ "


class MarkdownBlock(NamedTuple):
    kind: Literal["heading", "paragraph", "item", "row", "code"]
    text: str
    linked: str
    """The text with each link as `⟦words→address⟧`."""
    level: int = 0
    """A heading's level, or how many lists an item is in."""


def as_markdown(text: str, suffix: str) -> str:
    """Rewrites the headings of AsciiDoc and reStructuredText, which is most of what differs."""
    if suffix == ".adoc":
        return _ASCIIDOC_HEADING.sub(lambda marks: "#" * len(marks[0]), text)
    if suffix == ".rst":
        return _UNDERLINE.sub("----", _OVERLINE.sub(r"# \3", text))
    return text


def _inline(tokens: Sequence[Token]) -> tuple[str, str]:
    plain, linked, address, struck = [], [], "", False
    for token in tokens:
        text = ""
        if token.type in ("s_open", "s_close"):
            struck = token.type == "s_open"
        elif struck:
            continue
        elif token.type == "link_open":
            address = str(token.attrs["href"])
            linked.append("⟦")
        elif token.type == "link_close":
            linked.append(f"→{address}⟧")
        elif token.type == "code_inline":
            text = f"`{token.content}`"
        elif token.type.endswith("break") or token.content.startswith("<br"):
            text = "\n"
        elif token.type == "text":
            text = token.content.replace("\xa0", " ")
        plain.append(text)
        linked.append(text)
    return "".join(plain).strip(), "".join(linked).strip()


def blocks_of(body: str) -> Iterator[MarkdownBlock]:
    """Parses a text, less its secrets, markup, comments and what is struck out."""
    depth, cells = 0, list[tuple[str, str]]()
    tokens = _PARSER.parse(redact(body))
    for at, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield MarkdownBlock("code", token.content.strip(), "")
        elif token.type == "html_block" and (text := _HTML.sub(" ", token.content).strip()):
            yield MarkdownBlock("paragraph", text, text)
        elif token.type == "tr_close":
            plain, linked = (CELL.join(each) for each in zip(*cells, strict=True))
            yield MarkdownBlock("row", plain, linked)
            cells = []
        elif token.type == "inline":
            opening, texts = tokens[at - 1], _inline(token.children or ())
            if opening.tag in ("td", "th"):
                cells.append(texts)
            elif opening.type == "heading_open":
                yield MarkdownBlock("heading", *texts, int(opening.tag[1]))
            elif texts[0]:
                yield MarkdownBlock("item" if depth else "paragraph", *texts, depth)


def prose(blocks: Sequence[MarkdownBlock]) -> str:
    """The running text, on one line."""
    parts = (" ".join(b.text.split()) for b in blocks if b.kind in ("paragraph", "item"))
    return " ".join(ended(each) for each in parts if each)


def ended(sentence: str) -> str:
    if sentence[-1] in _ENDINGS:
        return sentence
    return sentence + (
        "。" if east_asian_width(sentence[-1]) == "W" and sentence[-1].isalpha() else "."
    )
