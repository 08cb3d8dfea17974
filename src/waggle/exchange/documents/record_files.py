"""Reads a file that may hold one decision record, or a log of them."""

import re
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.documents.logs import read_log
from waggle.exchange.documents.markdown import asciidoc_as_markdown, blocks_of
from waggle.exchange.documents.outline import Outline
from waggle.exchange.documents.records import DecisionRecord, read_record
from waggle.exchange.documents.restructured_text import restructured_blocks
from waggle.exchange.documents.text_files import document_text
from waggle.exchange.front_matter import split_front_matter
from waggle.text.marked_section import without_waggles_text

_MARKDOWN_TITLE = re.compile(r"\s*#{1,6} \S")


class RecordFile(NamedTuple):
    records: list[DecisionRecord]
    is_log: bool = False
    passed_over: tuple[str, ...] = ()
    """The titles of a log's parts that hold no decision."""


def read_records(path: Path, *, named: bool = False) -> RecordFile:
    """Reads a file's records, if it has any. If a person `named` it, less proof will do."""
    front, body = split_front_matter(without_waggles_text(document_text(path)), path)
    suffix = path.suffix.lower()
    if suffix == ".rst" and not _MARKDOWN_TITLE.match(body):
        blocks = restructured_blocks(body, path)
    else:
        blocks = list(blocks_of(asciidoc_as_markdown(body) if suffix == ".adoc" else body))
    if (log := read_log(path, blocks)) and any(log):
        return RecordFile(log[0], True, tuple(log[1]))
    record = read_record(path, Outline(front, blocks), named=named)
    return RecordFile([record] if record else [])
