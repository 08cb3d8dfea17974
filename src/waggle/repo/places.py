"""Where in a checkout a caller stands, and the paths that they give from there."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from waggle.model.errors import InvalidInputError
from waggle.model.scope import ROOT, Place, checked_paths, leaves_the_repository, split_glob
from waggle.repo.checkout import Checkout
from waggle.repo.told_checkout import ToldCheckout, question

_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml"),
    *("build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "pubspec.yaml"),
    "Package.swift",
)


@question(lambda path: None)
def package_of(checkout: Checkout, path: str) -> str | None:
    """The nearest folder below the root that holds the path and has a package's manifest."""
    while path not in ("", ROOT):
        if any(checkout.version(f"{path}/{name}") for name in _MANIFESTS):
            return path
        path = posixpath.dirname(path)
    return None


def folder_in(checkout: Checkout) -> str:
    """Where the caller stands, from the root. Both are real paths, so no file is read."""
    if isinstance(checkout, ToldCheckout):
        return checkout.place.folder
    inside = checkout.here.is_relative_to(checkout.top)
    return checkout.here.relative_to(checkout.top).as_posix() if inside else ROOT


def place_in(checkout: Checkout) -> Place:
    if isinstance(checkout, ToldCheckout):
        return checkout.place
    folder = folder_in(checkout)
    return Place(folder, package_of(checkout, folder) or folder)


def _from_root(checkout: Checkout, given: str) -> str:
    folder, rest = split_glob(given := given.strip().replace("\\", "/"))
    if not folder or isinstance(checkout, ToldCheckout):
        return given
    typed = Path(os.path.expanduser(folder))  # noqa: PTH111 (Path's raises for an unknown user)
    from_here = folder.partition("/")[0] in (".", "..")
    bases = [checkout.here] if from_here else [checkout.top, checkout.here]
    paths = [checkout.named(base / typed) for base in bases]
    path = next((each for each in paths if each and checkout.has(each)), paths[0])
    if path is None:
        raise leaves_the_repository(given)
    return posixpath.join(path, rest)


def paths_from_root(checkout: Checkout | None, given: Iterable[str]) -> tuple[str, ...]:
    """Takes folders and globs as a caller typed them: absolute, from the root, or from `./`."""
    return checked_paths(_from_root(checkout, each) if checkout else each for each in given)


@question(lambda name: None)
def folder_named(checkout: Checkout, name: str) -> str | None:
    """The path from the root, if the checkout has such a folder."""
    try:
        paths = paths_from_root(checkout, [name])
    except InvalidInputError:
        return None
    return paths[0] if paths and (checkout.top / paths[0]).is_dir() else None
