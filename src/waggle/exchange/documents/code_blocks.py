"""Writes a block of code so that it still reads rightly on one line."""

import re
from collections.abc import Iterator, Sequence

from waggle.exchange.documents.markdown import code_span

PART_CHARS = 800
_SHELLS = ("", "text", "txt", "sh", "bash", "zsh", "shell", "console", "powershell", "ps1", "cmd")
_TREE_LINE = re.compile(r"([\s│├└─|+`\\-]*)(\S+)\s*(?:(?:#|//|<-+|←|→|-+|—|–)\s*)?(.*)")
_BRANCH = re.compile(r"^[\s│|]*(?:[├└]─|[|`+\\]--)", re.MULTILINE)
_PATH = re.compile(r"[\w.@<>\[\](){},*/-]+")
_NOT_ONE_A_LINE = re.compile(r"<<|^[ \t]+\S|[{(\[]$|^[│┌]", re.MULTILINE)
_DEEPEST = 30


def _layout(code: str) -> list[str]:
    """Spells out the paths of a tree of files. Empty if the code is no such tree."""
    rows = [m for line in code.splitlines() if line.strip(" │|") and (m := _TREE_LINE.match(line))]
    has_folders = any(each[2].endswith("/") for each in rows)
    is_tree = has_folders and (_BRANCH.search(code) or any(each[1] for each in rows))
    if not (is_tree and all(_PATH.fullmatch(each[2]) for each in rows)):
        return []
    entries, above = [], list[tuple[int, str]]()
    for row, below in zip(rows, [*rows[1:], None], strict=True):
        above = [each for each in above if each[0] < len(row[1])][:_DEEPEST]
        path = "".join(name for _, name in above) + row[2]
        if is_parent := below is not None and len(below[1]) > len(row[1]):
            above.append((len(row[1]), f"{row[2].rstrip('/')}/"))
        if row[3] or not is_parent:
            entries.append(code_span(path) + (f" ({row[3].strip()})" if row[3] else ""))
    return entries


def _commands(code: str) -> list[str]:
    """Each run of commands, with its comments. Empty if the lines do not stand alone."""
    code = re.sub(r" ?\\\n\s*", " ", code)
    if _NOT_ONE_A_LINE.search(code):
        return []

    def shown(line: str, below: str) -> str:
        if line.startswith("# "):
            return line[2:].strip().rstrip(":.") + (". " if below.startswith("# ") else ": ")
        return code_span(re.sub(r"(?<!\s)\s{2,}+(?=# )", " ", line.strip())) + "; "

    runs = (each.splitlines() for each in re.split(r"\n\s*\n", code))
    return ["".join(map(shown, lines, [*lines[1:], ""])).rstrip(";: ") for lines in runs]


def in_parts(entries: Sequence[str], joint: str, most: int = PART_CHARS) -> Iterator[str]:
    """Joins entries, and starts anew where that would pass `most` characters. None is cut."""
    part = ""
    for entry in entries:
        if part and len(part) + len(entry) > most:
            yield part
            part = ""
        part += joint + entry if part else entry
    if part:
        yield part


def code_texts(code: str, language: str) -> list[str]:
    """Commands and layouts come in parts of a readable size. Other code stays as it is."""
    code, language = code.strip("\n").rstrip(), language.strip().partition(" ")[0].lower()
    if entries := _layout(code):
        return list(in_parts(entries, ", "))
    if (language in _SHELLS or "\n" not in code) and (entries := _commands(code)):
        return list(in_parts(entries, ". "))
    fence = "~~~~" if "```" in code else "```"
    return [f"{fence}{language}\n{code}\n{fence}"]
