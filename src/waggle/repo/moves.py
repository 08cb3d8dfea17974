"""Asks git where a file went, what a name means, and what a branch changed."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from waggle.model.batches import batches
from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import Checkout, Stamp, covers, stamp
from waggle.repo.git import git
from waggle.repo.sparse_checkout import not_checked_out
from waggle.repo.told_checkout import question
from waggle.text.quoting import one_line

_MOST_RENAMES = 20
_MOST_UNTRACKED = 200
_PATHS_AT_ONCE = 100
_REMOVALS = ("-M", "--diff-filter=DR", "--name-status", "-z")


def _listed(top: Path, *arguments: str) -> list[str]:
    return (git(top, *arguments) or "").split("\0")[:-1]


@lru_cache(maxsize=64)
def _git_folder(top: Path) -> Path:
    plain = top / ".git"
    return plain if plain.is_dir() else Path(git(top, "rev-parse", "--absolute-git-dir") or plain)


def _state(top: Path) -> Stamp:
    folder = _git_folder(top)
    return tuple(n for name in ("index", "HEAD", "logs/HEAD") for n in stamp(f"{folder}/{name}"))


def _removals(top: Path, *command: str) -> dict[str, str]:
    """For each file that a diff takes away, its new name or nothing. The first mention counts."""
    fields, found = iter(_listed(top, *command)), dict[str, str]()
    for status in fields:
        old = next(fields)
        found.setdefault(old, next(fields) if status.lstrip().startswith("R") else "")
    return found


def _renamed(removals: Mapping[str, str], path: str) -> str:
    """Where a path went. A folder went where a file in it did."""
    if path in removals:
        return removals[path]
    moved = (
        new.removesuffix(old[len(path) :])
        for old, new in removals.items()
        if covers(path, old) and new.endswith(old[len(path) :])
    )
    return next(moved, "")


@lru_cache(maxsize=8)
def _untracked(top: Path, state: Stamp) -> Mapping[str, str]:
    """Lists the untracked files, by git's name for their content."""
    listed = _listed(top, "ls-files", "-z", "--others", "--exclude-standard")
    files = [each for each in listed[:_MOST_UNTRACKED] if os.path.isfile(top / each)]  # noqa: PTH113
    hashes = git(top, "hash-object", "--", *files) if files else None
    return dict(zip((hashes or "").split(), files, strict=False))


def _next_names(top: Path, paths: Sequence[str], state: Stamp) -> dict[str, str]:
    """Follows each path one rename further, with a fixed number of calls to git."""
    entries = (each.partition("\t") for each in _listed(top, "ls-files", "-sz", "--", *paths))
    blobs = {path: entry.split()[1] for entry, _, path in entries}
    # Moved, and git has not been told.
    untold = {old: _untracked(top, state).get(blob, "") for old, blob in blobs.items()}
    names = {path: _renamed(untold, path) for path in paths}
    if rest := [path for path in paths if not names[path] and path not in blobs]:
        staged = _removals(top, "diff", "--cached", *_REMOVALS)
        latest = ["-1"] * (len(rest) == 1)
        log = ("log", *latest, "--no-renames", "--diff-filter=D", "--format=%H", "--", *rest)
        # A log of only these paths shows no renames, since it leaves out the new names.
        commits = (git(top, *log) or "").split()
        show = ("log", "--no-walk=unsorted", "--format=", *_REMOVALS, *commits, "--")
        removals = (_removals(top, *show) if commits else {}) | staged
        names |= {path: _renamed(removals, path) for path in rest}
    return names


class _Place(NamedTuple):
    path: str
    is_left_out: bool
    """The repository has it, and this checkout does not."""


def _followed(checkout: Checkout, gone: Sequence[str], state: Stamp) -> dict[str, _Place]:
    names, left_out = {path: path if checkout.inside(path) else "" for path in gone}, set[str]()
    for _ in range(_MOST_RENAMES):
        absent = {name for name in names.values() if name and not checkout.has(name)} - left_out
        left_out |= not_checked_out(checkout, absent)
        if not (lost := sorted(absent - left_out)):
            break
        steps = _next_names(checkout.top, lost, state)
        names = {path: steps.get(name, name) for path, name in names.items()}
    return {path: _Place(name, name in left_out) for path, name in names.items()}


@lru_cache(maxsize=8)
def _answers(top: Path, state: Stamp) -> dict[tuple[str, Stamp], _Place]:
    """Where paths went, for as long as git's state and their folders stay the same."""
    return {}


@question(lambda paths: {path: path for path in paths})
def present_paths(checkout: Checkout, paths: Collection[str]) -> dict[str, str]:
    """Where those files are that the repository still has, checked out or not."""
    found = {path: path for path in paths if checkout.has(path)}
    gone = {path: checkout.version(path.rpartition("/")[0]) for path in paths if path not in found}
    if not gone or not checkout.has_git:
        return found
    state = _state(checkout.top)
    answers = _answers(checkout.top, state)
    unasked = [path for path, folder in gone.items() if (path, folder) not in answers]
    state += tuple(n for folder in sorted(set(gone.values())) for n in folder)
    for part in batches(unasked, size=_PATHS_AT_ONCE):
        names = _followed(checkout, part, state)
        answers.update({(path, gone[path]): name for path, name in names.items()})
    moved = {path: answers[path, folder] for path, folder in gone.items()}
    return found | {
        path: name
        for path, (name, is_left_out) in moved.items()
        if is_left_out or (name and checkout.has(name))
    }


def present_path(checkout: Checkout, path: str) -> str | None:
    return path if checkout.has(path) else present_paths(checkout, [path]).get(path)


@lru_cache(maxsize=2)
def _by_name(top: Path, state: Stamp) -> Mapping[str, Sequence[str]]:
    paths = defaultdict(list)
    for path in _listed(top, "ls-files", "-z"):
        paths[path.rpartition("/")[2]].append(path)
    return paths


def only_file_named(checkout: Checkout, ending: str) -> str | None:
    """The one tracked file whose path ends like this."""
    if not checkout.has_git:
        return None
    named = _by_name(checkout.top, _state(checkout.top)).get(ending.rpartition("/")[2], ())
    found = [each for each in named if each.endswith(f"/{ending}")]
    return found[0] if len(found) == 1 and checkout.has(found[0]) else None


@question(lambda paths: sorted(paths))
def tracked(checkout: Checkout, paths: Collection[str]) -> list[str]:
    """Those of these files that git tracks."""
    return sorted(set(paths).intersection(_listed(checkout.top, "ls-files", "-z")))


def changed_since(checkout: Checkout, ref: str) -> tuple[str, list[str]]:
    """The commit where this branch left `ref`, and the paths changed since, committed or not."""
    top, shown = checkout.top, one_line(ref)
    if not git(top, "rev-parse", "--verify", "--quiet", "HEAD"):
        raise InvalidInputError(f"--since needs git and a commit in {top}. Leave it out.")
    base = git(top, "merge-base", "--end-of-options", ref, "HEAD")
    if not base:
        shallow = git(top, "rev-parse", "--is-shallow-repository") == "true"
        mend = (
            "This clone is shallow: run `git fetch --unshallow`."
            if shallow
            else "Check its name, or fetch it."
        )
        raise InvalidInputError(f"{shown} is not a commit that shares history with HEAD. {mend}")
    changed = _listed(top, "diff", "--name-only", "--no-renames", "-z", base, "--")
    return base, changed + _listed(top, "ls-files", "-z", "--others", "--exclude-standard")
