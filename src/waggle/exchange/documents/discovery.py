"""Finds the documents that a project already has. It stores nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.documents import kinds
from waggle.exchange.documents.instruction_files import read_instructions
from waggle.exchange.documents.record_files import read_records
from waggle.exchange.documents.text_files import document_text
from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import Checkout

_NOT_SEARCHED = {".git", ".waggle", ".venv", "venv", "node_modules", "vendor", "site-packages"}
_SAMPLES = {"fixtures", "testdata", "templates", "examples", "third_party", "dist", "build"}


class ProjectDocuments(NamedTuple):
    instruction_files: list[Path]
    decision_records: list[Path]
    """A log of many decisions counts once."""
    memory_files: list[Path]

    @property
    def all(self) -> list[Path]:
        return [*self.instruction_files, *self.decision_records, *self.memory_files]


def files_under(folder: Path) -> Iterator[Path]:
    """Every file, except those in dependencies, nested worktrees and submodules."""
    in_repository = Checkout.around(folder.resolve()).has_git

    def is_searched(path: Path) -> bool:
        """Whether to look inside. A worktree repeats the records; a submodule has others."""
        nested = in_repository and Checkout(path, path).has_git
        return path.name not in _NOT_SEARCHED and not nested

    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if is_searched(Path(parent, each))]
        yield from (Path(parent, each) for each in names)


def project_documents(top: Path) -> ProjectDocuments:
    """The files under `top` that `ingest` would take something from, less samples and builds."""
    found = ProjectDocuments([], [], [])
    for path in sorted(filter(kinds.is_document, files_under(top))):
        if not _SAMPLES.isdisjoint(path.relative_to(top).parts):
            continue
        with suppress(InvalidInputError):
            if kinds.is_memory_graph(path) or kinds.is_memory_file(path):
                found.memory_files.append(path)
            elif kinds.is_instruction_file(path):
                read = read_instructions(path, document_text(path))
                if (read.items or read.linked) and not kinds.is_written_by_setup(path):
                    found.instruction_files.append(path)
            elif read_records(path).records:
                found.decision_records.append(path)
    return found
