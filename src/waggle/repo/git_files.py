"""Reads a repository's own files. Git may be missing, or refuse a folder of another owner.

Nothing here runs a program or follows an `include`, so a stranger's configuration is only text.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 4_000_000
_SECTION = re.compile(r'\s*\[([\w-]+)(?:\s+"((?:[^"\\]|\\.)*)"|\.([^\]]*))?\]')
_ENTRY = re.compile(r'\s*([\w-]+)\s*=((?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*+")*+)')
_CONTINUED = re.compile(r"(\\\\)|\\\r?\n")
_QUOTING = re.compile(r'\\(.)|"')


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_MOST_BYTES).decode("utf-8-sig", errors="replace")
    return ""


def _followed(folder: Path, pointer: str) -> Path:
    return Path(os.path.realpath(folder / pointer.strip().replace("\0", "")))


def common_folder(top: Path) -> Path:
    """The `.git` folder that a checkout shares with its worktrees."""
    own = _followed(top, _text(top / ".git").removeprefix("gitdir:") or ".git")
    return _followed(own, _text(own / "commondir"))


def config_values(file: Path, section: str, key: str) -> dict[str, str]:
    """The first value of `key` under each `[section "NAME"]`, by that name."""
    found: dict[str, str] = {}
    name = ""
    for line in _CONTINUED.sub(r"\1", _text(file)).split("\n"):
        if header := _SECTION.match(line):
            is_wanted = header[1].lower() == section
            name = _QUOTING.sub(r"\1", header[2] or header[3] or "") if is_wanted else ""
        entry = _ENTRY.match(line, header.end() if header else 0)
        if name and entry and entry[1].lower() == key:
            found.setdefault(name, _QUOTING.sub(r"\1", entry[2].strip()))
    return found
