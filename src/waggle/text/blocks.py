"""Tells a writer's own words from what they pasted and from what a program injected."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from waggle.text.quoting import PREFACE, TAG

Voice: TypeAlias = Literal["own", "pasted", "injected"]


class Block(NamedTuple):
    start: int
    end: int
    voice: Voice


_INJECTED_TAGS = (
    rf"{TAG}|system[-_]reminder|persisted-output|hook_context|environment_context|user_instructions"
    r"|(?:local-)?command-[a-z]+|task-notification|ide_[a-z_]+"
)
_PASTED_TAGS = (
    r"(?:tool|function)[-_](?:results?|outputs?|responses?|calls?|use(?:_error)?)"
    r"|bash-[a-z]+|stdout|stderr|documents?|file(?:_contents?)?|attachments?|pasted[-_a-z]*"
    r"|system|instructions|output|search_results?"
)
_ENCLOSED = re.compile(
    rf"<(?P<injected>{_INJECTED_TAGS})(?:\s[^<>]{{0,500}})?>.*?(?:</(?P=injected)>|\Z)"
    rf"|(?:^[ \t]*|(?<=[>:] )|(?<=>))<(?P<pasted>{_PASTED_TAGS})(?:\s[^<>]{{0,500}})?>"
    r".*?(?:</(?P=pasted)>|\Z)"
    # Our replies without their wrapper: each memory's line starts with its type, id and date.
    r"|(?P<recalled>(?:- )?\[[a-z]+ [^\[\]\n]{1,520} · \d{4}-\d\d-\d\d[^\n]*)"
    # A system prompt that a client passed on as the user's message.
    r"|\A\s{0,40}(?:system: ?)?You are (?:an?|the|\w+,) [^.\n]{0,120}"
    r"\b(?:assistant|agent|AI|model)\b.*"
    r"|(?P<fence>`{3,20}|^~{3,20}|\"\"\").*?(?:(?P=fence)|\Z)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_RECALLED_LINE = re.compile(
    rf"\s{{0,40}}(?:↳ |\(Waggle: |{re.escape(PREFACE)})"
    r'|.{0,2000}"kind": ?"(?:memory|message)"'
)
_PASTED_LINE = re.compile(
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
_INDENTED_CODE = re.compile(r"(?: {4}|\t)\s*(?![-*•] |\d+[.)] )\S")
_LINE = re.compile(r"[^\r\n]+")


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


def blocks(text: str) -> Iterator[Block]:
    """Enclosed blocks whole, and the rest line by line."""
    at = 0
    for match in _ENCLOSED.finditer(text):
        yield from _lines(text, at, match.start())
        injected = match["injected"] or match["recalled"]
        yield Block(match.start(), match.end(), "injected" if injected else "pasted")
        at = match.end()
    yield from _lines(text, at, len(text))
