"""The parts of an instruction file that Waggle wrote, which it never reads back in."""

import re

from waggle.model.errors import InvalidInputError

BEGIN, END = "<!-- waggle:memory:begin -->", "<!-- waggle:memory:end -->"
_SETUP_BLOCK = re.compile(r"<!-- waggle:begin -->.*?(?:<!-- waggle:end -->|\Z)", re.DOTALL)
_MARK_OR_FENCE = re.compile(
    rf"^(?: {{0,3}}(?P<fence>`{{3,}}(?!.*`)|~{{3,}})(?P<info>.*)"
    rf"|[ \t]*(?P<mark>{BEGIN}|{END})[ \t\r]*)$",
    re.MULTILINE,
)


def section_span(text: str) -> tuple[int, int] | None:
    """Where the section of memories starts and ends. Marks in a code block are an example."""
    marks, quoted, fence = list[re.Match[str]](), list[re.Match[str]](), ""
    for found in _MARK_OR_FENCE.finditer(text):
        if found["mark"]:
            (quoted if fence else marks).append(found)
        elif not fence:
            fence = found["fence"]
        elif found["fence"].startswith(fence) and not found["info"].strip():
            fence, quoted = "", []
    marks += quoted  # Their code block has no end, so the section was added below it.
    if marks and [each["mark"] for each in marks] != [BEGIN, END]:
        raise InvalidInputError(
            f"The file needs one {BEGIN} and below it one {END}. Mend them, or remove the section."
        )
    return (marks[0].start("mark"), marks[1].end("mark")) if marks else None


def with_section(text: str, body: str) -> str:
    """Replaces the section, or adds it at the end. Every other character stays."""
    section = f"{BEGIN}\n{body}\n{END}"
    if span := section_span(text):
        return text[: span[0]] + section + text[span[1] :]
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}{section}\n"


def without_waggles_text(text: str) -> str:
    """Blanks the section and what `setup` wrote. The other lines keep their numbers."""
    if span := section_span(text):
        text = text[: span[0]] + "\n" * text.count("\n", *span) + text[span[1] :]
    return _SETUP_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
