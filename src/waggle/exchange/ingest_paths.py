"""Finds the transcripts and documents that `ingest` is pointed at."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from waggle.exchange.documents.discovery import files_under
from waggle.exchange.documents.kinds import is_document
from waggle.exchange.transcripts.files import is_transcript
from waggle.model.errors import NotFoundError


def _in_folder(folder: Path) -> Iterator[Path]:
    for path in files_under(folder):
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
