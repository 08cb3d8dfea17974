"""Asks git where a file went, what a name means, and what a branch changed."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import Checkout, Stamp, covers, stamp
from waggle.repo.git import git
from waggle.text.quoting import one_line

_MOST_RENAMES = 20
_MOST_UNTRACKED = 200
_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z")


def _listed(top: Path, *arguments: str) -> list[str]:
    return (git(top, "--literal-pathspecs", *arguments) or "").split("\0")[:-1]


@lru_cache(maxsize=64)
def _git_folder(top: Path) -> Path:
    plain = top / ".git"
    return plain if plain.is_dir() else Path(git(top, "rev-parse", "--absolute-git-dir") or plain)


def _state(top: Path) -> Stamp:
    folder = _git_folder(top)
    return tuple(n for name in ("index", "HEAD", "logs/HEAD") for n in stamp(f"{folder}/{name}"))


@lru_cache(maxsize=256)
def _renames(top: Path, commit: str, state: Stamp = ()) -> Mapping[str, str]:
    """Those of a commit, or without one those that are staged."""
    command = ("diff-tree", "-r", "--no-commit-id", commit) if commit else ("diff", "--cached")
    fields = _listed(top, *command, *_RENAMES)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _renamed(renames: Mapping[str, str], path: str) -> str | None:
    """A folder went where a file in it did."""
    moved = (
        new.removesuffix(old[len(path) :])
        for old, new in renames.items()
        if covers(path, old) and new.endswith(old[len(path) :])
    )
    return renames.get(path) or next(moved, None)


@lru_cache(maxsize=8)
def _untracked(top: Path, state: Stamp) -> Mapping[str, str]:
    """By git's name for their content."""
    listed = _listed(top, "ls-files", "-z", "--others", "--exclude-standard")
    files = [each for each in listed[:_MOST_UNTRACKED] if os.path.isfile(top / each)]  # noqa: PTH113
    hashes = git(top, "hash-object", "--", *files) if files else None
    return dict(zip((hashes or "").split(), files, strict=False))


def _next_name(top: Path, path: str, state: Stamp) -> str | None:
    if blob := git(top, "rev-parse", "--verify", "--quiet", f":0:{path}"):
        return _untracked(top, state).get(blob)  # Moved, and git has not been told.
    if staged := _renamed(_renames(top, "", state), path):
        return staged
    removal = ("log", "-1", "--no-renames", "--diff-filter=D", "--format=%H", "--", path)
    commit = git(top, "--literal-pathspecs", *removal)
    return _renamed(_renames(top, commit), path) if commit else None


@lru_cache(maxsize=4096)
def _followed(checkout: Checkout, path: str, state: Stamp) -> str | None:
    if checkout.inside(path) is None:
        return None
    seen = {path}
    while (name := _next_name(checkout.top, path, state)) and len(seen) < _MOST_RENAMES:
        if checkout.has(name):
            return name
        if name in seen:
            break
        seen.add(path := name)
    return None


def present_path(checkout: Checkout, path: str) -> str | None:
    """Where the file is now. Git is asked only about one that is gone, and only once."""
    if checkout.has(path):
        return path
    if not checkout.has_git:
        return None
    state = (*_state(checkout.top), *stamp(f"{checkout.top}/{path.rpartition('/')[0]}"))
    found = _followed(checkout, path, state)
    return found if found and checkout.has(found) else None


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


def changed_since(checkout: Checkout, ref: str) -> tuple[str, list[str]]:
    """The commit where this branch left `ref`, and the paths changed since, committed or not."""
    top, shown = checkout.top, one_line(ref)
    if not git(top, "rev-parse", "--verify", "--quiet", "HEAD"):
        raise InvalidInputError(f"--since needs git and a commit in {top}. Leave it out.")
    base = git(top, "merge-base", "--end-of-options", ref, "HEAD")
    if not base:
        shallow = git(top, "rev-parse", "--is-shallow-repository") == "true"
        mend = "This clone is shallow: run `git fetch --unshallow`." if shallow else "Fetch it."
        raise InvalidInputError(f"{shown} is not a commit that shares history with HEAD. {mend}")
    changed = _listed(top, "diff", "--name-only", "--no-renames", "-z", base, "--")
    return base, changed + _listed(top, "ls-files", "-z", "--others", "--exclude-standard")
