"""Writes memories as the Markdown of an instruction file's section, and reads their words back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from waggle.exchange.documents.markdown import code_span, ended, whole_sentences
from waggle.model.records import Memory, NodeType
from waggle.text.marked_section import section_span
from waggle.text.quoting import one_line
from waggle.text.secrets import redact
from waggle.text.tokens import estimate_tokens

_TITLE = "## Project memory"
_NOTE = "Written by `waggle-mcp instructions --write`, which replaces any edit here."
_HEADINGS: dict[NodeType, str] = {
    "constraint": "Constraints",
    "decision": "Decisions",
    "preference": "Preferences",
    "goal": "Goals",
    "question": "Open questions",
}
_OTHERS = "Facts and notes"
_WHY = " _Why:_ "
_REASON_CHARS = 300
_LONGEST_LINE = 4000
_FRAME_TOKENS = 90
# Clients read `@path` outside code as an order to load that file.
_MARKUP = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))|(?P<at>(?<![^\W_])@[^\s`]*[\w/])"
    r"|[`\\<\[\]*~@]|(?<![^\W_])_|_(?![^\W_])"
)
_OPENS_A_BLOCK = re.compile(r"^(?:(?=[#>+=|-])|\d{1,9}(?=[.)](?: |$)))")
_LINE = re.compile(rf"^- (?P<paths>_In .*?:_ )?(?P<content>.*?)(?:{_WHY}.*)?\r?$", re.MULTILINE)
_ESCAPE = re.compile(r"`[^`]*`|\\(.)")


class Section(NamedTuple):
    text: str
    ids: list[str]
    omitted: int


def _as_text(words: str) -> str:
    """Keeps words on one line, from which no mark, tag, link or import can come."""

    def escaped(found: re.Match[str]) -> str:
        if not found["at"]:
            return found["code"] or f"\\{found[0]}"
        # Backticks that touch would be read as one longer run.
        before, after = found.string[: found.start()], found.string[found.end() :]
        return f"{' ' * before.endswith('`')}`{found[0]}`{' ' * after.startswith('`')}"

    # Marks are sought in code too, so a comment's opening is broken everywhere.
    line = " ".join(one_line(redact(words)).split()).replace("<!--", "<! --")
    return _MARKUP.sub(escaped, line)


def _line(memory: Memory) -> str:
    content = _OPENS_A_BLOCK.sub(r"\g<0>\\", ended(_as_text(memory.content) or "."))
    paths = ", ".join(_as_text(code_span(each)) for each in memory.applies_to)
    reason = whole_sentences(memory.reason, _REASON_CHARS)
    why = _WHY + _as_text(reason) if reason and reason not in memory.content else ""
    return f"- {f'_In {paths}:_ ' * bool(paths)}{content}{why}"


def section_of(memories: Sequence[Memory], budget: int) -> Section:
    """Takes memories in their order while they fit, each whole, and lists them oldest first."""
    room, lines, omitted = budget - _FRAME_TOKENS, dict[str, Memory](), 0
    for memory in memories:
        line = _line(memory) if room > 0 and len(memory.content) <= _LONGEST_LINE else ""
        if line in lines:
            continue
        if line and (cost := estimate_tokens(line) + 1) <= room:
            lines[line], room = memory, room - cost
        else:
            omitted += 1
    # An order that new evidence does not change keeps the file's diffs small.
    ordered = sorted(lines, key=lambda line: (lines[line].valid_from, line))
    parts = [_TITLE, _NOTE]
    for heading in (*_HEADINGS.values(), _OTHERS):
        if own := [e for e in ordered if _HEADINGS.get(lines[e].node_type, _OTHERS) == heading]:
            parts += [f"### {heading}", "\n".join(own)]
    if omitted:
        parts.append(f"Memories left out for length: {omitted:,}.")
    return Section("\n\n".join(parts), [lines[each].id for each in ordered], omitted)


def written_contents(text: str) -> list[str]:
    """The content of each memory for the whole project in a file's section."""
    lines = _LINE.finditer(text, *(section_span(text) or (0, 0)))
    contents = (each["content"] for each in lines if not each["paths"])
    return [_ESCAPE.sub(lambda found: found[1] or found[0], each) for each in contents]
