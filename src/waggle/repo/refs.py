"""Reads a checkout's branches and their logs from git's files, since hooks cannot wait for git.

Only a repository that keeps them as reftables, which are binary, is asked through git.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from waggle.repo.checkout import Stamp, stamp
from waggle.repo.git import git
from waggle.repo.git_files import file_text, own_folder, shared_folder

HEADS, REMOTES = "refs/heads/", "refs/remotes/"
COMMIT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")

_SYMBOLIC = "ref: "
_REFTABLE_STUB = f"{_SYMBOLIC}{HEADS}.invalid"
_PACKED_BYTES, _LOG_BYTES = 64_000_000, 4_000_000
_LOG_LINE = re.compile(r"^\w{40,64} (\w{40,64}) .*?> (\d{1,12}) [+-]\d+(?:\t(.*))?$", re.MULTILINE)
_SHOWN_LINE = re.compile(r"^(\w{40,64}) .*?@\{(\d{1,12})\} (.*)$", re.MULTILINE)
# What `git check-ref-format` refuses. It also keeps a name from leading out of `.git`.
_NO_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|(?:^|/)\.|\.lock(?:/|$)|^[-/]|[./]$|^@$|^HEAD$"
)


class ReflogEntry(NamedTuple):
    """One move of a ref."""

    commit: str
    at: int
    message: str


def is_branch_name(name: str) -> bool:
    return bool(name) and not _NO_BRANCH.search(name)


class Refs:
    """The refs as they stand when each is first asked for."""

    def __init__(self, top: Path) -> None:
        self.top, self.own = top, own_folder(top)
        self.shared = shared_folder(self.own)
        self._stamps: dict[str, Stamp] = {}
        head = self.read(f"{self.own}/HEAD").strip()
        self._in_tables = head == _REFTABLE_STUB
        for folder in (self.own, self.shared) if self._in_tables else ():
            self.watch(folder / "reftable" / "tables.list")
        if self.own != top / ".git":
            self.watch(top / ".git")
        self._values: dict[str, str] = {} if self._in_tables else {"HEAD": head}
        self._logs: dict[str, Sequence[ReflogEntry]] = {}

    def watch(self, path: Path | str) -> Stamp:
        """Notes that an answer rests on this file or folder, or on its absence."""
        return self._stamps.setdefault(str(path), stamp(str(path)))

    def read(self, path: Path | str, most_bytes: int = _LOG_BYTES) -> str:
        """Watches a file, and returns its text or as much of its end."""
        return file_text(path, most_bytes, from_end=True) if self.watch(path) else ""

    def are_current(self) -> bool:
        """Whether all that has been asked so far would be answered the same way."""
        return all(stamp(path) == seen for path, seen in list(self._stamps.items()))

    @cached_property
    def _packed(self) -> str:
        """A line for each ref: its value, a space and its name."""
        if not self._in_tables:
            return "\n" + self.read(f"{self.shared}/packed-refs", _PACKED_BYTES)
        value = f"%(if)%(symref)%(then){_SYMBOLIC}%(symref)%(else)%(objectname)%(end)"
        listed = git(self.top, "for-each-ref", f"--format={value} %(refname)", HEADS, REMOTES)
        branch = git(self.top, "symbolic-ref", "--quiet", "HEAD")
        head = _SYMBOLIC + branch if branch else git(self.top, "rev-parse", "HEAD")
        return f"\n{head or ''} HEAD\n{listed or ''}\n"

    def _value(self, ref: str) -> str:
        if ref not in self._values:
            value = "" if self._in_tables else self.read(f"{self.shared}/{ref}").strip()
            if not value and (end := self._packed.find(f" {ref}\n")) >= 0:
                value = self._packed[self._packed.rfind("\n", 0, end) + 1 : end]
            self._values[ref] = value
        return self._values[ref]

    def target(self, ref: str) -> str:
        """The ref that a symbolic ref points to, or nothing."""
        target = self._value(ref).removeprefix(_SYMBOLIC)
        return target if target.startswith("refs/") and is_branch_name(target) else ""

    def commit(self, ref: str) -> str:
        """The commit that a ref is at, or nothing if there is no such ref."""
        if ref != "HEAD" and not is_branch_name(ref):
            return ""
        value = self._value(self.target(ref) or ref)
        return value if COMMIT_ID.fullmatch(value) else ""

    @cached_property
    def local_branches(self) -> Mapping[str, str]:
        """The commit of each, by its name."""
        names = set(re.findall(f" {HEADS}(.+)", self._packed))
        for folder, _, files in os.walk(self.shared / HEADS):
            self.watch(folder)
            within = Path(folder).relative_to(self.shared / HEADS)
            names.update((within / each).as_posix() for each in files)
        return {name: found for name in sorted(names) if (found := self.commit(HEADS + name))}

    def log_file(self, ref: str) -> Path:
        """A ref's log. Others' `HEAD`s are `main-worktree/HEAD` and `worktrees/NAME/HEAD`."""
        if ref.startswith("refs/"):
            return self.shared / "logs" / ref
        folder = self.own if ref == "HEAD" else self.shared / ref.removeprefix("main-worktree/")
        return (folder if ref == "HEAD" else folder.parent) / "logs" / "HEAD"

    def log(self, ref: str) -> Sequence[ReflogEntry]:
        """Reads a log, oldest first. Git drops old entries, and a branch's log with the branch."""
        if ref not in self._logs:
            if self._in_tables:
                shown = ("log", "--walk-reflogs", "--date=unix", "--format=%H %gD %gs", ref, "--")
                found = _SHOWN_LINE.findall(git(self.top, *shown) or "")[::-1]
            else:
                found = _LOG_LINE.findall(self.read(self.log_file(ref)))
            self._logs[ref] = [ReflogEntry(commit, int(at), text) for commit, at, text in found]
        return self._logs[ref]

    @property
    def own_head(self) -> str:
        """This checkout's `HEAD`, as every worktree names it."""
        return (
            "main-worktree/HEAD" if self.own == self.shared else f"worktrees/{self.own.name}/HEAD"
        )

    @cached_property
    def heads(self) -> Sequence[str]:
        """The `HEAD` of each of the repository's worktrees, the main one's first."""
        self.watch(self.shared / "worktrees")
        others = sorted((self.shared / "worktrees").glob("*/HEAD"))
        return ["main-worktree/HEAD", *(f"worktrees/{each.parent.name}/HEAD" for each in others)]
