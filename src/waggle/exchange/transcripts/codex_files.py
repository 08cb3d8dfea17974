"""Codex's files of one conversation. Each rewind starts another, and a week later all are zstd."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from waggle.exchange import json_lines
from waggle.model.errors import InvalidInputError

_FILE = re.compile(r"rollout-[\dT-]{19}-([0-9a-f-]{36})(_[0-9a-f-]{36})?\.jsonl(?:\.zst)?")
_HEADER_BYTES = 1_000_000


@contextmanager
def expanded(path: Path, file: BufferedIOBase) -> Iterator[BufferedIOBase]:
    """Decompresses a `.zst` file. Any other is given as it is."""
    if path.suffix.lower() != ".zst":
        yield file
        return
    # Hooks seldom get here, and import little.
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(file) as stream:
            yield stream
    except (zstd.ZstdError, EOFError) as error:
        raise InvalidInputError("Its compression is damaged. Copy it again.") from error


def header_of(path: Path) -> dict[str, object]:
    """The first record, or nothing if it cannot be read."""
    with (
        suppress(OSError, ValueError, InvalidInputError),
        path.open("rb") as file,
        expanded(path, file) as stream,
    ):
        if isinstance(record := json_lines.loaded(stream.readline(_HEADER_BYTES)), dict):
            return record
    return {}


def _same_conversation(path: Path) -> list[Path]:
    if not (name := _FILE.fullmatch(path.name)):
        return []
    folders = path.absolute().parents
    by_day = all(each.name.isdigit() for each in folders[:3])
    pattern = f"{'*/*/*/' * by_day}rollout-*-{name[1]}*"
    found = (each for each in folders[3 * by_day].glob(pattern) if _FILE.fullmatch(each.name))
    return sorted(found, key=lambda each: each.name)


def is_a_continuation(path: Path) -> bool:
    return bool((name := _FILE.fullmatch(path.name)) and name[2])


def first_rewound(path: Path) -> int | None:
    """The ordinal from which a later file has taken the place of this one's records."""
    later = (each for each in _same_conversation(path) if each.name > path.name)
    ordinals = (header_of(each).get("ordinal") for each in later if is_a_continuation(each))
    return min((each for each in ordinals if isinstance(each, int)), default=None)


def earlier_files(path: Path) -> list[Path]:
    """The files of the conversation before the rewind that began this one."""
    files = _same_conversation(path) if is_a_continuation(path) else []
    return [each for each in files if each.name < path.name and each.suffix == ".jsonl"]
