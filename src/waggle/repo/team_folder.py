"""Lists the memory files of a checkout's team folder, without reading them."""

import hashlib
import os
from collections.abc import Sequence, Set
from itertools import islice
from typing import NamedTuple

from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.repo.branches import branches_of
from waggle.repo.checkout import TEAM_FOLDER, Checkout
from waggle.repo.git import git

GUIDE_NAME = "README.md"
MOST_FILES = 100_000


def _is_memory_file(name: str) -> bool:
    # Editors and macOS leave hidden files beside the real ones.
    return name.endswith(".md") and name != GUIDE_NAME.lower() and not name.startswith(".")


def memory_files(checkout: Checkout) -> list[os.DirEntry[str]]:
    """Lists the files by name. Refuses a folder that is a link or a file."""
    folder = checkout.top / TEAM_FOLDER
    if checkout.inside(TEAM_FOLDER) != TEAM_FOLDER or folder.is_file():
        raise InvalidInputError(f"{folder} is a link or a file. Make it a plain folder.")
    try:
        with os.scandir(folder) as entries:
            wanted = (each for each in entries if _is_memory_file(each.name.lower()))
            files = list(islice(wanted, MOST_FILES + 1))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InvalidInputError(f"Cannot read {folder}: {error.strerror}. Check it.") from error
    if len(files) > MOST_FILES:
        raise TooLargeError(f"{folder} is over the limit of {MOST_FILES:,} files.")
    return sorted(files, key=lambda each: each.name)


def has_memory_files(checkout: Checkout) -> bool:
    return checkout.has(TEAM_FOLDER) and bool(memory_files(checkout))


def _default_tips(checkout: Checkout) -> tuple[str, ...] | None:
    """Where the default branch stands, or `None` on it, where every file counts."""
    branches = branches_of(checkout)
    if branches is None or (branches.current and branches.is_default(branches.current)):
        return None
    return branches.default_tips


def folder_stamp(checkout: Checkout, files: Sequence[os.DirEntry[str]]) -> str:
    """Changes whenever a file is added, removed or written, or may have been merged."""
    stats = ((each.name, each.stat(follow_symlinks=False)) for each in files)
    seen = [
        (name, each.st_mtime_ns, each.st_ctime_ns, each.st_size, each.st_ino)
        for name, each in stats
    ]
    return hashlib.sha256(ascii((seen, _default_tips(checkout))).encode()).hexdigest()


class Unmerged(NamedTuple):
    """The paths of the files in which a checkout differs from the default branch."""

    added: Set[str] = frozenset()
    """The default branch lacks them."""
    changed: Set[str] = frozenset()
    """It has them, and this branch's commits, which may be anyone's, have changed them."""
    edited: Set[str] = frozenset()
    """Changed in the working tree, and so by this person."""


def unmerged_files(checkout: Checkout, files: Sequence[os.DirEntry[str]]) -> Unmerged:
    """Lists the files that the default branch lacks. What git cannot list counts as such."""
    if not files or (tips := _default_tips(checkout)) is None:
        return Unmerged()
    present = {f"{TEAM_FOLDER}/{each.name}" for each in files}

    def listed(*command: str, otherwise: Set[str] = present) -> Set[str]:
        names = git(checkout.top, command[0], "-z", "--name-only", *command[1:], "--", TEAM_FOLDER)
        return otherwise if names is None else present.intersection(names.split("\0"))

    def differing(*commits: str) -> Set[str]:
        return listed("diff", "--no-renames", "--no-ext-diff", *commits)

    added = present.difference(*(listed("ls-tree", "-r", t, otherwise=set()) for t in tips))
    changed = present - added
    # A version that the default branch has, or had when this one left it, is no change.
    fork = git(checkout.top, "merge-base", "HEAD", *tips) if tips else None
    for commit in filter(None, (fork, *tips)):
        changed = changed and changed & differing(commit, "HEAD")
    return Unmerged(added, changed, differing("HEAD") - added - changed)
