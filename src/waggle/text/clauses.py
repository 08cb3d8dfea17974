"""Cuts a text into clauses for capture, and groups the clauses into passages for search."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waggle.text.blocks import Block, blocks
from waggle.text.lazy_patterns import lazy_pattern

PASSAGE_CHARS = 800
"""About what the embedding model reads at once."""


class Clause(NamedTuple):
    start: int
    end: int
    own: bool
    """The writer's own words, not code, a log or a quotation."""
    opens_sentence: bool
    opens_line: bool


_BOUNDARY = lazy_pattern(
    r"""
    (?P<whole>`[^`]{1,300}`|\([^()]{1,120}\)|（[^（）]{1,120}）
      |\b(?:e\.g|i\.e|vs|etc|approx|incl|[MD]rs?)\.
      |^\s{0,20}(?:[-*]\ )?\**(?:\d{1,2}|[A-Za-z]|[iv]{2,3})[.)]\**\ )
    | (?P<quotation>(?<!\w)"[^"]{1,2000}"|“[^“”]{1,2000}”|「[^「」]{1,1000}」)
    | (?P<placeholder>(?<!\S)\[[A-Za-z][a-z]+:?\ [^\[\]]{1,500}\](?!\S)|\[personal\ \w{4}\])
    | (?P<sentence>[.!?…]{1,20}[*)]{0,3}(?:\s+|$)|[。！？]{1,20}\s*)
    | (?P<clause>[,;:]\**\s+|\s[-–—]{1,2}\s+|[、，；：—]\s*|(?<=ので)(?![、。すはもきし])
      |\s(?=(?:because|since|so|but|cause|cuz|bc|coz|otherwise|and\ (?:also|then))\ ))
    """,
    re.VERBOSE,
)
_SENTENCE_END = lazy_pattern(r"[.!?。！？]")
# A shorter quotation is a name or a value inside the writer's own sentence.
_SHORTEST_PASTED_QUOTATION = 40


def _is_pasted(quotation: str) -> bool:
    long = len(quotation.encode()) > _SHORTEST_PASTED_QUOTATION
    return long and (_SENTENCE_END.search(quotation) is not None or quotation.count(" ") > 6)


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span without outer spaces, in pieces no longer than a passage."""
    while start < end:
        stop = min(end, start + PASSAGE_CHARS)
        if stop < end:
            earliest = start + PASSAGE_CHARS // 2
            for separator in "\n ":
                if (found := text.rfind(separator, earliest, stop)) > 0:
                    stop = found
                    break
        piece = text[start:stop]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = stop


def _cuts(text: str, block: Block) -> Iterator[tuple[int, bool, bool]]:
    """Where each clause of a line ends, whether it is the writer's own and ends a sentence."""
    if block.voice == "own":
        for match in _BOUNDARY.finditer(text[block.start : block.end]):
            start, end = block.start + match.start(), block.start + match.end()
            if match["placeholder"] or match["quotation"]:
                # A placeholder, such as "[Image #1]", stands for something that was attached.
                if match["placeholder"] or _is_pasted(match["quotation"]):
                    yield start, True, False
                    yield end, False, True
            elif not match["whole"]:
                yield end, True, bool(match["sentence"])
    yield block.end, block.voice == "own", True


def split_passages(text: str, *, keep_injected: bool = False) -> list[list[Clause]]:
    """Every clause but injected ones, in groups that end at a sentence where they can."""
    passages: list[list[Clause]] = [[]]
    for block in blocks(text):
        if block.voice == "injected" and not keep_injected:
            passages.append([])
            continue
        at, opens_sentence, opens_line = block.start, True, True
        for cut, own, ends_sentence in _cuts(text, block):
            for start, end in _bounded(text, at, cut):
                _append(passages, Clause(start, end, own, opens_sentence, opens_line))
                opens_sentence = opens_line = False
            at, opens_sentence = cut, opens_sentence or ends_sentence
    return [passage for passage in passages if passage]


def _append(passages: list[list[Clause]], clause: Clause) -> None:
    last = passages[-1]
    last.append(clause)
    if clause.end - last[0].start > PASSAGE_CHARS:
        openings = [
            at
            for at, each in enumerate(last)
            if at and each.opens_sentence and clause.end - each.start <= PASSAGE_CHARS
        ]
        cut = openings[-1] if openings else len(last) - 1
        passages[-1:] = [last[:cut], last[cut:]]


def own_sentences(text: str) -> list[tuple[int, int]]:
    """Where each of the writer's own sentences starts and ends."""
    sentences: list[tuple[int, int]] = []
    for clause in (clause for passage in split_passages(text) for clause in passage):
        if clause.own:
            continues = sentences and not clause.opens_sentence
            sentences.append((sentences.pop()[0] if continues else clause.start, clause.end))
    return sentences
