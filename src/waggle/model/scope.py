"""The folders and globs that a memory applies to: checking them, and what they cover."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Memory

USUAL_DEFAULTS = ("main", "master", "trunk")
"""Names that show a default branch where git does not."""
ROOT = "."
OVERRULES = "overrules"
"""In the metadata of a project's memory: the ids of personal ones whose place it takes there."""
_WILDCARD = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_OUTSIDE = re.compile(r"/|~(?:/|$)|[A-Za-z]:|(?:.*/)?\.\.(?:/|$)")
_WORD = re.compile(r"\w+(?:[.-]\w+)*", re.ASCII)
_WHOLE_PROJECT = (ROOT, "*", "**", "**/*")


class Place(NamedTuple):
    """Where a caller stands, from the repository's root."""

    folder: str = ROOT
    package: str = ROOT
    """What "this package" means there."""


def _alternatives(pattern: str) -> list[str]:
    """Spells out `*.{ts,tsx}`."""
    waiting, spelled = [pattern], []
    while waiting:
        if braces := _BRACES.search(each := waiting.pop()):
            before, after = each[: braces.start()], each[braces.end() :]
            waiting += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            spelled.append(each)
        if len(waiting) + len(spelled) > limits.LIST_ITEMS:
            raise TooLargeError(
                f"A glob in applies_to has more than {limits.LIST_ITEMS} alternatives. Shorten it."
            )
    return spelled


@lru_cache(maxsize=4096)
def split_glob(pattern: str) -> tuple[str, str]:
    """The folder before its first wildcard, and the rest."""
    parts = pattern.split("/")
    count = len(list(takewhile(lambda part: not _WILDCARD.search(part), parts)))
    return "/".join(parts[:count]), "/".join(parts[count:])


def leaves_the_repository(given: str) -> InvalidInputError:
    return InvalidInputError(
        f"applies_to: {given!r} leads out of the repository. Give a folder or glob inside it, "
        "such as apps/web or src/**/*.sql.",
        "bad_paths",
    )


def checked_paths(given: Iterable[str]) -> tuple[str, ...]:
    """Gives each one spelling, in a fixed order. The whole project is no paths at all."""
    paths = set()
    for each in filter(None, map(str.strip, given)):
        folder, rest = split_glob(each.replace("\\", "/"))
        path = "/".join(filter(None, (folder and posixpath.normpath(folder), rest)))
        if each[0] in "/\\" or any(map(_OUTSIDE.match, _alternatives(path))):
            raise leaves_the_repository(each)
        if path.startswith("!"):
            raise InvalidInputError(
                "applies_to takes no exclusions. Name where it does apply.", "bad_paths"
            )
        path = posixpath.normpath(path)
        paths.add(re.sub(r"(?:/\*\*)+(?:/\*)?$", "", path))
    return () if paths.intersection(_WHOLE_PROJECT) else tuple(sorted(paths))


@lru_cache(maxsize=4096)
def _segments(pattern: str) -> list[list[str]]:
    """Splits a glob. As in `.gitignore`, one without a slash matches at any depth."""
    return [
        ["**", each] if "/" not in each and "*" in each else each.split("/")
        for each in _alternatives(pattern)
    ]


def _matches(segments: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the segments match the path, or a folder that it lies in."""
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            ahead = ((at, names[at]) for at in reached if at < len(names))
            # Brackets may be part of a name, as in `app/[id]`.
            reached = {at + 1 for at, n in ahead if n == segment or fnmatchcase(n, segment)}
        if not reached:
            return False
    return True


@lru_cache(maxsize=4096)
def _covers(pattern: str, path: str) -> bool:
    names = [] if path == ROOT else path.split("/")
    return any(_matches(each, names) for each in _segments(pattern))


def cover(patterns: Sequence[str], path: str) -> bool:
    """Whether what has these paths applies to the file, or throughout the folder."""
    return not patterns or any(_covers(each, path) for each in patterns)


@lru_cache(maxsize=4096)
def _nested(one: str, other: str) -> bool:
    return all(a == b for a, b in zip(one.split("/"), other.split("/"), strict=False) if a and b)


def may_overlap(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two sets of paths may share a file: not if each lies in other folders."""
    pairs = ((split_glob(a)[0], split_glob(b)[0]) for a in ours for b in theirs)
    return not (ours and theirs) or any(_nested(a, b) for a, b in pairs)


def may_reach(paths: Sequence[str], folder: str) -> bool:
    """Whether they may cover anything in the folder."""
    return folder == ROOT or may_overlap(paths, [folder])


@lru_cache(maxsize=4)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


def are_named(paths: Sequence[str], text: str) -> bool:
    """Whether the text has the name of one of their folders, such as "ledger"."""
    return any(split_glob(each)[0].rpartition("/")[2].lower() in _words(text) for each in paths)


def overruled_ids(memory: Memory) -> list[str]:
    ids = memory.metadata.get(OVERRULES)
    return [each for each in ids if isinstance(each, str)] if isinstance(ids, list) else []


def same_scope(one: Memory, other: Memory) -> bool:
    """Whether they hold in one place, as a repeat, a replacement or a rival must."""
    return one.applies_to == other.applies_to
