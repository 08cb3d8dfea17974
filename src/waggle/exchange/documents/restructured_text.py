"""A reStructuredText file as the blocks that the readers of records take."""

import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from docutils.core import publish_doctree
from docutils.utils import SystemMessage

from waggle.exchange.documents.markdown import CELL, MarkdownBlock, code_span, unlinked
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.text.secrets import redact

MOST_CHARS = 100_000
MOST_PARAGRAPH_CHARS = 10_000
"""The parser's time grows with the square of a paragraph's length."""

_SILENT = 5
_SETTINGS = {
    # A record may read no other file or address, and no `docutils.conf` may allow it to.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": _SILENT,
    "halt_level": _SILENT,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": MOST_PARAGRAPH_CHARS,
}
_NOT_TEXT = (nodes.system_message, nodes.Invisible, nodes.raw, nodes.image, nodes.footnote)
# Docutils does not know Sphinx's roles, and hands them back as they were typed.
_ROLE = re.compile(r":(?:[\w-]+:)*?([\w-]+):`[~!]?([^`<]*)(?:<([^`<>]*)>)?`")
_SPHINX_OPTION = re.compile(r"^ +:(?:linenos|caption|emphasize-lines|dedent|force):.*\n", re.M)
# Substitutions of substitutions let a small file stand for a huge text, so they become comments.
_SUBSTITUTION = re.compile(r"(?<!\.)(\.\.[^\S\n]+)\|(?=\S)")
_LINKING_ROLES = ("doc", "ref", "any")


def _role(match: re.Match[str]) -> str:
    words = match[2].strip()
    return f"⟦{words}→{match[3] or words}⟧" if match[1] in _LINKING_ROLES else words


def _linked(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return _ROLE.sub(_role, node.astext())
    if isinstance(node, (*_NOT_TEXT, nodes.footnote_reference)):
        return ""
    if isinstance(node, nodes.literal):
        return code_span(node.astext())
    joint = "" if isinstance(node, nodes.TextElement) else " "
    text = joint.join(map(_linked, node.children))
    if isinstance(node, nodes.reference) and node.get("refuri"):
        return f"⟦{text}→{node['refuri']}⟧"
    return text.rstrip("_").strip("`|") if isinstance(node, nodes.problematic) else text


def _blocks(node: nodes.Node, sections: int, lists: int) -> Iterator[MarkdownBlock]:
    if isinstance(node, _NOT_TEXT):
        return
    if isinstance(node, nodes.literal_block | nodes.doctest_block):
        yield MarkdownBlock("code", node.astext().strip(), "")
    elif isinstance(node, nodes.row):
        linked = CELL.join(_linked(each).strip() for each in node.children)
        yield MarkdownBlock("row", unlinked(linked), linked)
    elif isinstance(node, nodes.field):
        linked = ": ".join(_linked(each).strip() for each in node.children)
        yield MarkdownBlock("paragraph", unlinked(linked), linked)
    elif isinstance(node, nodes.TextElement):
        linked = _linked(node).strip()
        if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            yield MarkdownBlock("heading", unlinked(linked), linked, sections)
        elif linked:
            yield MarkdownBlock("item" if lists else "paragraph", unlinked(linked), linked, lists)
    else:
        sections += isinstance(node, nodes.section)
        lists += isinstance(node, nodes.list_item)
        for child in node.children:
            yield from _blocks(child, sections, lists)


def restructured_blocks(text: str, path: Path) -> list[MarkdownBlock]:
    """Parses a text, less its secrets, comments and the directives that docutils does not know."""
    if len(text) > MOST_CHARS:
        raise TooLargeError(f"{path} is over the limit of {MOST_CHARS:,} characters. Split it.")
    # Lists, tables and code may be long: they are not parsed as one run of text.
    if max(map(len, re.split(r"\n\n|\n(?=\s*[-*+|] |\+[-=])", text))) > MOST_PARAGRAPH_CHARS:
        raise TooLargeError(
            f"{path} has a paragraph over the limit of {MOST_PARAGRAPH_CHARS:,} characters. "
            "Split it."
        )
    text = _SUBSTITUTION.sub(r"\1/", _SPHINX_OPTION.sub("", redact(text)))
    try:
        tree = publish_doctree(text, settings_overrides=_SETTINGS)
        return list(_blocks(tree, 0, 0))
    except (SystemMessage, RecursionError, LookupError, ValueError, AssertionError) as error:
        raise InvalidInputError(
            f"{path} cannot be read as reStructuredText. Check its indentation and directives."
        ) from error
