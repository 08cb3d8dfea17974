"""A Markdown file as its front matter and a flat list of blocks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from waggle.model.errors import InvalidInputError

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\s*(?:#|[\w\"' -]+:|---))")
_FRONT_MATTER_END = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_FRONT_MATTER_CHARS = 200_000
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>", re.DOTALL)
_ENDINGS = '.!?:;,…。！？："”'
CELL = " │ "


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "item", "row", "code"]
    text: str
    linked: str
    """The text with each link as `⟦words→address⟧`."""
    level: int = 0
    """A heading's level, or how many lists an item is in."""


def refuse_merge_markers(text: str, path: Path) -> None:
    if _MERGE_MARKER.search(text):
        raise InvalidInputError(
            f"{path} holds merge markers. Finish the merge, and run this again."
        )


def split_front_matter(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """Keys are in lower case, and values stay the text that was typed."""
    if not (start := _FRONT_MATTER.match(text)):
        return {}, text
    end = _FRONT_MATTER_END.search(text, start.end(), _FRONT_MATTER_CHARS)
    mend = f"{path} has broken front matter. It must be YAML between two lines of ---."
    try:
        loaded = end and (yaml.load(text[start.end() : end.start()], yaml.BaseLoader) or {})
    except (yaml.YAMLError, RecursionError) as error:
        raise InvalidInputError(mend) from error
    if not end or not isinstance(loaded, dict):
        raise InvalidInputError(mend)
    return {str(key).lower(): value for key, value in loaded.items()}, text[end.end() :]


def texts_of(value: object) -> list[str]:
    """A front matter's value as a list."""
    values = value if isinstance(value, list) else [value]
    return [each.strip() for each in values if isinstance(each, str) and each.strip()]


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


def blocks_of(body: str) -> Iterator[Block]:
    """Without markup, comments and what is struck out."""
    depth, cells = 0, list[tuple[str, str]]()
    tokens = _PARSER.parse(body)
    for at, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield Block("code", token.content.strip(), "")
        elif token.type == "html_block" and (text := _HTML.sub(" ", token.content).strip()):
            yield Block("paragraph", text, text)
        elif token.type == "tr_close":
            plain, linked = (CELL.join(each) for each in zip(*cells, strict=True))
            yield Block("row", plain, linked)
            cells = []
        elif token.type == "inline":
            opening, texts = tokens[at - 1], _inline(token.children or ())
            if opening.tag in ("td", "th"):
                cells.append(texts)
            elif opening.type == "heading_open":
                yield Block("heading", *texts, int(opening.tag[1]))
            elif texts[0]:
                yield Block("item" if depth else "paragraph", *texts, depth)


def prose(blocks: Sequence[Block]) -> str:
    """The running text, on one line."""
    parts = (" ".join(b.text.split()) for b in blocks if b.kind in ("paragraph", "item"))
    return " ".join(each + "." * (each[-1] not in _ENDINGS) for each in parts if each)
