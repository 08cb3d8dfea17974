"""The evidence for a memory that was read from a file: the parts of that file which state it."""

import re

from waggle.engine.core.document_source import is_from_a_document
from waggle.engine.core.engine import Engine
from waggle.engine.read.view import read_memory
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import read_text
from waggle.text.quoting import shorten
from waggle.text.secrets import redact

_MOST_BLOCKS = 12
_BLOCK_CHARS = 2000
_TELLING_LETTERS = 12
"""Fewer letters than these could be the same by chance."""
_BLOCK_START = re.compile(r"\n\s*\n|\n(?=#{1,6} |(?:[-*+]|\d+[.)]) )|(?<=\n)(?=\|)")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_MARKUP = re.compile(r"\]\([^()\s]*\)|[\W_]")


def _letters(text: str) -> str:
    """Leaves out what reading a file changes: markup, links' targets and line breaks."""
    return _MARKUP.sub("", text).casefold()


def _passages(text: str, memory: Memory) -> list[tuple[str, bool]]:
    said = f"{memory.content}\n{memory.reason}"
    whole = _letters(said)
    parts = [_letters(each) for each in _SENTENCE_END.split(said)]
    sentences = [each for each in parts if len(each) >= _TELLING_LETTERS] or [whole]
    found: list[tuple[str, bool]] = []
    heading: list[tuple[str, bool]] = []
    for block in map(str.strip, _BLOCK_START.split(text)):
        letters = _letters(block)
        is_within = len(letters) >= _TELLING_LETTERS and letters in whole
        if is_within or any(each and each in letters for each in sentences):
            found += [*heading * (not block.startswith("#")), (block, True)]
            heading = []
        elif block.startswith("#"):
            heading = [(block, False)]
    return [(shorten(block, _BLOCK_CHARS), cited) for block, cited in found[:_MOST_BLOCKS]]


def document_passages(engine: Engine, memory: Memory) -> list[tuple[str, bool]]:
    """Quotes the file as it is now: each block that states the memory, below its heading.

    A heading that states nothing comes with `False`. Without the file, there is nothing.
    """
    if not (is_from_a_document(memory) and memory.anchors):
        return []
    checkout = read_memory(engine, memory.id, lambda view, _: view.checkout)
    anchor = memory.anchors[0]
    if not checkout or anchor.details.get(OUTSIDE) or not checkout.has(anchor.target):
        return []
    try:
        return _passages(redact(read_text(checkout.top / anchor.target)), memory)
    except InvalidInputError:
        return []
