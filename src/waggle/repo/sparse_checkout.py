"""Finds paths that a repository has and its checkout leaves out. They are not missing."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from waggle.repo.checkout import Checkout, covers
from waggle.repo.git import git
from waggle.repo.git_files import config_values, own_folder


def _outside_sparse_checkout(top: Path, paths: Collection[str]) -> set[str]:
    if not (own_folder(top) / "info" / "sparse-checkout").exists():
        return set()
    entries = (git(top, "ls-files", "-tz", "--", *paths) or "").split("\0")
    skipped = [each[2:] for each in entries if each.startswith("S ")]
    return {path for path in paths if any(covers(path, each) for each in skipped)}


def _in_empty_submodule(top: Path, paths: Collection[str]) -> set[str]:
    declared = config_values(top / ".gitmodules", "submodule", "path").values()
    empty = [each.rstrip("/") for each in declared if not os.path.lexists(top / each / ".git")]
    return {path for path in paths if any(covers(each, path) for each in empty)}


def not_checked_out(checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Those of these absent paths that a sparse checkout or an uninitialised submodule explains."""
    by_repository: dict[Path, dict[str, str]] = defaultdict(dict)
    for path in paths:
        whole = checkout.top / path
        # A submodule may leave out files of its own.
        if (top := Checkout.around(whole.parent).top).is_relative_to(checkout.top):
            by_repository[top][whole.relative_to(top).as_posix()] = path
    return {
        inner[each]
        for top, inner in by_repository.items()
        for each in _outside_sparse_checkout(top, inner) | _in_empty_submodule(top, inner)
    }
