"""A working tree: which paths lie in it, and what its files say."""

import os
import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.repo.git_files import common_folder
from waggle.text.quoting import one_line

FILE_BYTES = 5_000_000
TEAM_FOLDER = ".waggle/memories"

_LINES = re.compile(r"(.+?)(?::|#)L?(\d{1,9})(?:[-–]L?(\d{1,9})|:\d{1,9})?")
# Where Claude Code puts worktrees. One may be gone by the time that its paths are read.
_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")

Stamp = tuple[int, ...]


class Target(NamedTuple):
    """A path, and lines of it unless `first` is 0."""

    path: str
    first: int = 0
    last: int = 0

    @classmethod
    def parse(cls, text: str) -> "Target":
        text = _WORKTREE.sub("", text.strip().replace("\\", "/"))
        if not (match := _LINES.fullmatch(text)):
            return cls(posixpath.normpath(text))
        first, last = sorted(max(1, int(each)) for each in (match[2], match[3] or match[2]))
        return cls(posixpath.normpath(match[1]), first, last)

    def __str__(self) -> str:
        if not self.first:
            return self.path
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


def stamp(path: str) -> Stamp:
    """A value that changes whenever the file does. It takes text: a `Path` is slow to build."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return ()
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


def _is_top(folder: Path) -> bool:
    """Whether a repository starts here. `.git` is a file in a worktree or a submodule."""
    return any(map(os.path.isfile, (f"{folder}/.git/HEAD", f"{folder}/.git")))


def covers(folder: str, path: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def read_text(path: Path, most_bytes: int = FILE_BYTES) -> str:
    """Line ends become `\\n`."""
    shown = one_line(str(path))
    try:
        if not path.is_file():
            raise InvalidInputError(f"{shown} is not a file. Check the path.")
        if path.stat().st_size > most_bytes:
            raise TooLargeError(f"{shown} is over the limit of {most_bytes:,} bytes. Split it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInputError(f"Cannot read {shown}: {error.strerror}. Check it.") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInputError(
            f"{shown} is binary, or not UTF-8. If it is text, save it as UTF-8."
        )
    return text


@dataclass(frozen=True, slots=True)
class Checkout:
    top: Path
    here: Path
    """Where the caller stands."""

    @classmethod
    def around(cls, folder: Path) -> "Checkout":
        """The repository or worktree that holds the folder, or else the folder itself."""
        tops = (each for each in (folder, *folder.parents) if _is_top(each))
        top, home = next(tops, folder), os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111
        # A home folder is a repository for its dotfiles, not for all that lies below it.
        return cls(folder if str(top) == home else top, folder)

    @property
    def has_git(self) -> bool:
        return _is_top(self.top)

    def worktree_of(self, path: str | Path) -> "Checkout":
        """The other worktree of this repository that the path lies in, or else this one."""
        try:
            top = Checkout.around(Path(os.path.realpath(self.top / path))).top
        except (OSError, ValueError):
            return self
        is_other = top != self.top and _is_top(top) and self.has_git
        is_ours = is_other and common_folder(top) == common_folder(self.top)
        return Checkout(top, top) if is_ours else self

    def inside(self, path: str | Path) -> str | None:
        """The path from the root, after links. `None` where it leads out."""
        try:
            return Path(os.path.realpath(self.top / path)).relative_to(self.top).as_posix()
        except (OSError, ValueError):
            return None

    def named(self, path: str | Path) -> str | None:
        """Like `inside`, but a file has one name in all the repository's worktrees."""
        found = self.worktree_of(path).inside(self.top / path)
        return found and _WORKTREE.sub("", found)

    def has(self, path: str) -> bool:
        version = self.version(path)
        return bool(version) and _stays_inside(self, path, version)

    def version(self, path: str) -> Stamp:
        return stamp(f"{self.top}/{path}")

    def target(self, given: str, *, nearest_first: bool = False) -> Target:
        """Reads what a caller typed: absolute, from the root, or from where they stand."""
        target = Target.parse(given)
        bases = (self.here, self.top) if nearest_first else (self.top, self.here)
        paths = [path for base in bases if (path := self.named(base / target.path))]
        if not paths:
            raise InvalidInputError(
                f"{one_line(given)} leads out of the repository. Give a path inside {self.top}."
            )
        return target._replace(path=next(filter(self.has, paths), paths[0]))


def working_tree(folder: Path, current: str) -> Path:
    """The folder, unless `current` lies in another worktree of its repository."""
    checkout = Checkout.around(Path(os.path.realpath(folder)))
    tree = checkout.worktree_of(current) if current else checkout
    return folder if tree is checkout else tree.top


@lru_cache(maxsize=4096)
def _stays_inside(checkout: Checkout, path: str, version: Stamp) -> bool:
    """Whether the path stays inside after links. That is slow, so it is cached by version."""
    return checkout.inside(path) is not None


def checkout_at(folder: str) -> Checkout:
    return Checkout.around(Path(os.path.realpath(folder)))
