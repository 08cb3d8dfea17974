"""Finds the transcripts and documents that `ingest` is pointed at."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from waggle.exchange.documents.ingest import is_document
from waggle.exchange.transcripts.ingest import is_transcript
from waggle.model.errors import NotFoundError
from waggle.repo.checkout import Checkout

_NOT_SEARCHED = {".git", ".waggle", ".venv", "venv", "node_modules", "vendor", "site-packages"}


def _in_folder(folder: Path) -> Iterator[Path]:
    in_repository = Checkout.around(folder.resolve()).has_git

    def is_searched(path: Path) -> bool:
        """Whether to look inside. A worktree repeats the records; a submodule has others."""
        nested = in_repository and Checkout(path, path).has_git
        return path.name not in _NOT_SEARCHED and not nested

    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if is_searched(Path(parent, each))]
        for path in (Path(parent, each) for each in names):
            if is_document(path) or (is_transcript(path) and path.is_file()):
                yield path


def files_in(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if os.path.isfile(path):  # noqa: PTH113 (Path's methods raise on odd names)
            yield path
        elif not os.path.isdir(path):  # noqa: PTH112
            raise NotFoundError(f"{path} does not exist. Give a file or a folder.")
        elif found := list(_in_folder(path)):
            # Oldest first, so that each claim meets the ones that it may replace.
            yield from sorted(found, key=lambda each: (each.lstat().st_mtime, each))
        else:
            raise NotFoundError(f"{path} holds no transcripts or documents. Check the path.")
