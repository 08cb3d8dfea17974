"""A Markdown text as a flat list of blocks, and the running text of such blocks."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.token import Token

from waggle.text.secrets import redact

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>", re.DOTALL)
HTML_TAG = re.compile(
    r"</?(?:a|b|i|u|s|p|em|strong|code|kbd|sub|sup|span|div|img|br|hr|details|summary|small|mark"
    r"|font|center|table|thead|tbody|t[rdh]|[uo]l|li|h[1-6]|pre)\b(?!-)|<!--",
    re.I,
)
"""Anything else in angle brackets is a placeholder, as in `src/<name>`."""
LINK = re.compile(r"⟦([^⟦⟧→]*)→([^⟦⟧]*)⟧")
_ENDINGS = '.!?:;,…。！？："”'
_ASCIIDOC_HEADING = re.compile(r"^={1,6}(?= \S)", re.MULTILINE)
_SENTENCE_END = re.compile(
    r"`[^`]*`|\b(?:e\.g|i\.e|vs|cf|etc|approx|incl|\d{1,2}(?=\. [A-Z]))\."
    r"|(?P<end>[.!?][)\"”]?(?= [^a-z])|[。！？])"
)
_SHORT_CODE = 300
CELL = " │ "


class MarkdownBlock(NamedTuple):
    kind: Literal["heading", "paragraph", "item", "row", "code"]
    text: str
    linked: str
    """The text with each link as `⟦words→address⟧`."""
    level: int = 0
    """A heading's level, or how many lists an item is in."""
    struck: bool = False
    """Some of a heading is struck out."""


def asciidoc_as_markdown(text: str) -> str:
    """Rewrites the headings of AsciiDoc, which is most of what differs."""
    return _ASCIIDOC_HEADING.sub(lambda marks: "#" * len(marks[0]), text)


def parse(body: str) -> list[Token]:
    """Parses a text less its secrets, which markup could otherwise split."""
    return _PARSER.parse(redact(body))


def _literal_marks(tokens: Sequence[Token]) -> set[int]:
    """Finds the emphasis that is part of a name, as in `__init__.py` or `src/*/test/*.ts`."""
    found, opened = set[int](), list[int]()
    for at, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(at)
        elif token.type in ("em_close", "strong_close"):
            inner = tokens[(start := opened.pop()) + 1].content
            is_dunder = token.markup == "__" and inner.isidentifier() and inner.islower()
            if is_dunder or (
                start and tokens[start - 1].content.endswith("/") and inner[:1] in "/."
            ):
                found |= {start, at}
    return found


def inline_texts(tokens: Sequence[Token]) -> tuple[str, str]:
    """A run of text without its markup and what is struck out, and the same with its links."""
    plain, linked, address, struck = [], [], "", False
    literal = _literal_marks(tokens)
    for at, token in enumerate(tokens):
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
            text = code_span(token.content)
        elif token.type.endswith("break") or token.content.startswith("<br"):
            text = "\n"
        elif token.type == "text" or (
            token.type == "html_inline" and not HTML_TAG.match(token.content)
        ):
            text = token.content.replace("\xa0", " ")
        elif at in literal:
            text = token.markup
        plain.append(text)
        linked.append(text)
    return "".join(plain).strip(), "".join(linked).strip()


def code_span(code: str) -> str:
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def without_html(text: str) -> str:
    return _HTML.sub(" ", text).strip()


def unlinked(text: str) -> str:
    return LINK.sub(r"\1", text)


def blocks_of(body: str) -> Iterator[MarkdownBlock]:
    """Parses a text, less its secrets, markup, comments and what is struck out."""
    depth, cells = 0, list[tuple[str, str]]()
    tokens = parse(body)
    for at, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield MarkdownBlock("code", token.content.strip(), "")
        elif token.type == "html_block" and (text := without_html(token.content)):
            yield MarkdownBlock("paragraph", text, text)
        elif token.type == "tr_close":
            plain, linked = (CELL.join(each) for each in zip(*cells, strict=True))
            yield MarkdownBlock("row", plain, linked)
            cells = []
        elif token.type == "inline":
            opening, texts = tokens[at - 1], inline_texts(token.children or ())
            if opening.tag in ("td", "th"):
                cells.append(texts)
            elif opening.type == "heading_open":
                struck = any(each.type == "s_open" for each in token.children or ())
                yield MarkdownBlock("heading", *texts, int(opening.tag[1]), struck)
            elif texts[0]:
                yield MarkdownBlock("item" if depth else "paragraph", *texts, depth)


def prose(blocks: Sequence[MarkdownBlock]) -> str:
    """The running text, on one line."""
    parts = (" ".join(b.text.split()) for b in blocks if b.kind in ("paragraph", "item"))
    return " ".join(ended(each) for each in parts if each)


def with_sentences_completed(blocks: Sequence[MarkdownBlock]) -> list[MarkdownBlock]:
    """Gives a sentence that ends in a colon the short code or the table that it announces."""
    completed, in_table = [], False
    for block, following in pairwise([*blocks, MarkdownBlock("heading", "", "")]):
        text, announces = block.text, block.text.endswith((":", "："))
        if block.kind == "row" and in_table:
            completed.append(block._replace(kind="item", text=text.replace(CELL, " | ")))
            continue
        in_table = announces and following.kind == "row"
        if announces and following.kind == "code":
            code = code_span(" ".join(following.text.split()))
            text = f"{text} {code if len(code) <= _SHORT_CODE else '(code in the record)'}"
        completed.append(block._replace(text=text))
    return completed


def ended(sentence: str) -> str:
    if sentence[-1] in _ENDINGS:
        return sentence
    last = sentence[-1]
    is_hangul = "가" <= last <= "힣"  # Korean is wide too, but ends with a plain stop.
    is_wide = east_asian_width(last) == "W" and last.isalpha() and not is_hangul
    return sentence + ("。" if is_wide else ".")


def whole_sentences(text: str, most: int) -> str:
    """The sentences that fit into `most` characters, and the first one in any case."""
    cut = 0
    for match in _SENTENCE_END.finditer(text) if len(text) > most else ():
        if match["end"]:
            if cut and match.end() > most:
                break
            cut = match.end()
    return text[:cut] if cut else text
