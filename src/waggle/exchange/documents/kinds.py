"""Tells what kind of document a file is: by its path, or by its first line."""

import os
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

RECORD_SUFFIXES = (".md", ".markdown", ".mdx", ".adoc", ".rst")
MEMORY_INDEX = "MEMORY.md"

_FOR_ITS_FOLDER = re.compile(
    r"(?:agents?|claude|gemini)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline|roo)rules"
)
_OTHER_INSTRUCTIONS = re.compile(r"conventions\.md|.*[.-]instructions\.md|.*\.mdc")
_RULE_FOLDERS = ("rules", "steering")
_MEMORY_FOLDERS = ("memory", "memories")
_MEMORY_BANK = re.compile(r"\.?memory[-_ ]?bank|cline_docs", re.I)
_LOG = re.compile(
    r"(?:(?:architectur\w+|design|tech\w*|project|key)[-_ ]?)?(?:decisions?|adrs?)"
    r"(?:[-_ ]?(?:log|records?))?|(?:意思)?決定(?:ログ|事項|記録)",
    re.I,
)
_GRAPH_LINE = re.compile(rb'\s*\{\s*"type"\s*:\s*"(?:entity|relation)"')
_GRAPH_KEY = re.compile(rb'"(?:entityType|relationType)"\s*:')
_GRAPH_START = 4096


def is_for_its_folder(path: Path) -> bool:
    """Whether clients apply a file of this name to the folder that it lies in."""
    return bool(_FOR_ITS_FOLDER.fullmatch(path.name.lower()))


def is_instruction_file(path: Path) -> bool:
    folders = [each.lower() for each in path.parts[-5:-1]]
    in_rules = ".clinerules" in folders or any(
        one.startswith(".") and other in _RULE_FOLDERS for one, other in pairwise(folders)
    )
    return (
        is_for_its_folder(path)
        or bool(_OTHER_INSTRUCTIONS.fullmatch(path.name.lower()))
        or (in_rules and path.suffix.lower() == ".md")
    )


def is_named_as_a_log(path: Path) -> bool:
    return bool(_LOG.fullmatch(path.stem))


def is_in_a_memory_folder(path: Path) -> bool:
    """Whether it is a client's `MEMORY.md`, or one of the topic files beside that."""
    folder = path.parent
    return folder.name.lower() in _MEMORY_FOLDERS and os.path.isfile(folder / MEMORY_INDEX)  # noqa: PTH113


def is_memory_file(path: Path) -> bool:
    """Whether it is Markdown that an agent keeps as its memory."""
    in_a_bank = _MEMORY_BANK.fullmatch(path.parent.name)
    return path.suffix.lower() == ".md" and bool(
        path.name == MEMORY_INDEX or in_a_bank or is_in_a_memory_folder(path)
    )


def is_memory_graph(path: Path) -> bool:
    """Whether it is a file of the MCP reference memory server, which users name freely."""
    may_be = path.suffix.lower() == ".jsonl" or path.name.lower() == "memory.json"
    if may_be and os.path.isfile(path):  # noqa: PTH113 (Path's raises on odd names)
        with suppress(OSError), path.open("rb") as file:
            start = file.read(_GRAPH_START).removeprefix(b"\xef\xbb\xbf")
            # A transcript has these keys too, where the agent called that server.
            is_named = "memory" in path.stem.lower()
            return bool(_GRAPH_LINE.match(start) or (is_named and _GRAPH_KEY.search(start)))
    return False


def is_document(path: Path) -> bool:
    return (
        path.suffix.lower() in RECORD_SUFFIXES or is_instruction_file(path) or is_memory_graph(path)
    )


def is_written_by_setup(path: Path) -> bool:
    return path.name.partition(".")[0] == "waggle" and is_instruction_file(path)


def folder_slug(folder: Path) -> str:
    """What Claude Code calls a project's folder among its own."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))
