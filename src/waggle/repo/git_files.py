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


def file_text(path: Path | str, most_bytes: int = _MOST_BYTES, *, from_end: bool = False) -> str:
    """Reads a file, or gives nothing. It also takes text, since a `Path` is slow to build."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):  # noqa: PTH113
            with open(path, "rb") as file:  # noqa: PTH123
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - most_bytes) if from_end else 0)
                return file.read(min(size, most_bytes)).decode("utf-8-sig", errors="replace")
    return ""


def _followed(folder: Path, pointer: str) -> Path:
    return Path(os.path.realpath(folder / pointer.strip().replace("\0", "")))


def own_folder(top: Path) -> Path:
    """The folder that has this checkout's `HEAD`."""
    return _followed(top, file_text(top / ".git").removeprefix("gitdir:") or ".git")


def shared_folder(own: Path) -> Path:
    pointer = file_text(own / "commondir")
    return _followed(own, pointer) if pointer else own


def common_folder(top: Path) -> Path:
    """The `.git` folder that a checkout shares with its worktrees."""
    return shared_folder(own_folder(top))


def config_values(file: Path, section: str, key: str) -> dict[str, str]:
    """The first value of `key` under each `[section "NAME"]`, by that name."""
    found: dict[str, str] = {}
    name = ""
    for line in _CONTINUED.sub(r"\1", file_text(file)).split("\n"):
        if header := _SECTION.match(line):
            is_wanted = header[1].lower() == section
            name = _QUOTING.sub(r"\1", header[2] or header[3] or "") if is_wanted else ""
        entry = _ENTRY.match(line, header.end() if header else 0)
        if name and entry and entry[1].lower() == key:
            found.setdefault(name, _QUOTING.sub(r"\1", entry[2].strip()))
    return found
