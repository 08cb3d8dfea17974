"""Tells a writer's own words from what they pasted and from what a program injected."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.quoting import PREFACE, TAG

Voice: TypeAlias = Literal["own", "pasted", "injected"]


class Block(NamedTuple):
    start: int
    end: int
    voice: Voice


_INJECTED_TAGS = lazy_pattern(
    rf"{TAG}|system[-_]reminder|persisted-output|hook_context|environment_(?:context|details)"
    r"|user_instructions|(?:local-)?command-[a-z]+|task-notification|ide_[a-z_]+"
)
# These count even if their end was cut off. Any other element counts only when it is closed.
_PASTED_TAGS = lazy_pattern(
    r"(?:tool|function)[-_](?:results?|outputs?|responses?|calls?|use(?:_error)?)"
    r"|bash-[a-z]+|stdout|stderr|documents?|file(?:_contents?)?|attachments?|pasted[-_a-z]*"
    r"|system|instructions|output|search_results?"
)
# Clients put what the person typed in these, and people mark up their own prompts.
_OWN_TAGS = lazy_pattern(
    r"(?:user[-_]?)?(?:query|request|message|prompt|input|task|feedback|answer|question)|user|human"
    r"|(?:decision|requirement|constraint|goal|note)s?|important|b|i|em|strong|p|li|[ou]l"
)
_NAME = r"[a-zA-Z][\w:-]{0,60}"
_TAG = lazy_pattern(rf"(?:<|&lt;)(?P<closes>/)?(?P<tag>{_NAME})(?:\s[^<>]{{0,500}})?(?:>|&gt;)")
_OPENING = lazy_pattern(
    rf"(?:<|&lt;)(?P<tag>{_NAME})(?:\s[^<>]{{0,500}})?(?:>|&gt;)"
    # Our replies without their wrapper: each memory's line starts with its type, id and date.
    r"|(?P<recalled>(?:- )?\[[a-z]+ (?:[^\[\]\n]{1,520} ·|[a-z]-[0-9a-f]{12,16} \S{1,3})"
    r" \d{4}-\d\d-\d\d[^\n]*)"
    # A system prompt or a summary that a client passed on as the user's message.
    r"|\A\s{0,40}(?:(?:system: ?)?You are (?:an?|the|\w+(?: \w+)?,) [^.\n]{0,120}"
    r"\b(?:assistant|agent|AI|model|CLI|expert|engineer|developer|programmer|reviewer)\b"
    r"|(?:あなたは|你是|당신은)[^。.\n]{0,60}(?:アシスタント|エンジニア|専門家|助手|专家|어시스턴트|AI)"
    r"|\W{0,3}system prompt\W{0,3}[:\n]|This session is being continued from|Caveat: The messages"
    r").*"
    r"|(?P<fence>`{3,20}|^~{3,20}|\"\"\"|^''').*?(?:(?P=fence)|\Z)"
    r"|^<!--.*?(?:-->|\Z)|<<SYS>>.*?(?:<</SYS>>|\Z)|<\|im_start\|>(?!user).*?(?:<\|im_end\|>|\Z)"
    r"|^[-=]{3,20} ?BEGIN\b.*?(?:^[-=]{3,20} ?END\b[^\n]*|\Z)"
    r"|^(?:diff --git |@@ -\d)[^\n]*(?:\n(?:[-+ @\\]|index )[^\n]*)*+"
    r"|^\$ (?:cat|head|tail|less|curl|grep|git (?:log|show)) [^\n]*(?:\n(?!\r?$)[^\n]*)*+"
    r"|^(?:-{2,20} ?(?:Forwarded|Original) message|Begin forwarded message:).*"
    r"|^From: [^\n]*\n(?:To|Sent|Date|Subject): .*"
    # A paragraph that says whose it is.
    r"|^(?:(?:system|assistant|tool(?:[ _](?:results?|outputs?))?):"
    r"|\[(?:system|assistant|tool(?:[ _](?:results?|outputs?))?)\]|thread '[^'\n]{1,80}' panicked)"
    r"[^\n]*(?:\n(?!user:|\r?$)[^\n]*)*+",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_STARTS_A_PART = lazy_pattern(r"(?:^[ \t]*|[>:] |>)\Z", re.MULTILINE)
_INDENT = 40
_RECALLED_LINE = lazy_pattern(
    rf"\s{{0,40}}(?:↳ |\(Waggle: |{re.escape(PREFACE)})"
    r"""|.{0,2000}["']kind\\?["']: ?\\?["'](?:memory|message)\\?["']"""
)
_PASTED_LINE = lazy_pattern(
    r"""\s{0,40}(?:
        >|\$\ |\#{1,6}\ |\||[{}]|\[[{"]|"[^"]{1,80}":|@@|\+\+\+|---|//|/\*|</?[a-zA-Z][^>]*>\s*$
      | Traceback\ \(|File\ "|at\ \S+(?:\ \(|\(|:\d)|Caused\ by:|npm\ (?:ERR|WARN)|E\ {3}
      | [\w.]{0,80}(?:Error|Exception|Warning)(?:\[\w+\])?:
      | (?:error|warning|fatal|panic)(?:\[\w+\])?:
      | \[?(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d
      | \[?(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAILED)\b
      | [\w./\\-]{1,200}\.\w{1,5}:\d+:
    )|.{0,400}(?:\{|\);)\s*$""",
    re.VERBOSE,
)
_INDENTED_CODE = lazy_pattern(r"(?: {4}|\t)\s*(?![-*•] |\d+[.)] )\S")
_LINE = lazy_pattern(r"[^\r\n]+")


def _lines(text: str, start: int, end: int) -> Iterator[Block]:
    for line in _LINE.finditer(text, start, end):
        if line[0].isspace():
            continue
        voice: Voice = "own"
        if _RECALLED_LINE.match(line[0]):
            voice = "injected"
        elif _PASTED_LINE.match(line[0]) or (
            line.start() > start and _INDENTED_CODE.match(line[0])
        ):
            voice = "pasted"
        yield Block(line.start(), line.end(), voice)


def _element_ends(text: str) -> dict[int, int]:
    """Where each closed element ends, by where it starts."""
    ends: dict[int, int] = {}
    unclosed: dict[str, list[int]] = defaultdict(list)
    last_closed: dict[str, int] = {}
    for match in _TAG.finditer(text):
        name = match["tag"].lower()
        if not match["closes"]:
            unclosed[name].append(match.start())
            continue
        last_closed[name] = match.end()
        if unclosed[name]:
            ends[unclosed[name].pop()] = match.end()
    # An element may mention its own tag, and then has one end too few.
    for name, end in last_closed.items():
        ends.update((start, end) for start in unclosed[name] if start < end)
    return ends


def _element(match: re.Match[str], end: int | None) -> Block | None:
    """Makes a block of an element, unless it is part of a sentence, as `<code>x</code>` is."""
    text, start, name = match.string, match.start(), match["tag"].lower()
    if _INJECTED_TAGS.fullmatch(name):
        return Block(start, end or len(text), "injected")
    if _OWN_TAGS.fullmatch(name):
        return None
    apart = _STARTS_A_PART.search(text, max(0, start - _INDENT), start)
    known = _PASTED_TAGS.fullmatch(name)
    if (end and (apart or known or not name.isalnum())) or (apart and known):
        return Block(start, end or len(text), "pasted")
    return None


def blocks(text: str) -> Iterator[Block]:
    """Cuts a text into blocks: enclosed ones whole, and the rest line by line."""
    ends, at, searched = _element_ends(text), 0, 0
    while match := _OPENING.search(text, searched):
        block: Block | None = Block(*match.span(), "injected" if match["recalled"] else "pasted")
        if match["tag"]:
            block = _element(match, ends.get(match.start()))
        searched = block.end if block else match.end()
        if block:
            yield from _lines(text, at, block.start)
            yield block
            at = block.end
    yield from _lines(text, at, len(text))
