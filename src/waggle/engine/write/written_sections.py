"""Finds erased memories in the sections that `instructions --write` has put into files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from waggle.engine.anchors import checkout_of
from waggle.engine.core.engine import Engine
from waggle.model.errors import InvalidInputError
from waggle.model.results import Erasure, Leftover
from waggle.repo.checkout import Checkout
from waggle.repo.git import git
from waggle.repo.git_files import file_text
from waggle.text.gist import key_terms
from waggle.text.marked_section import BEGIN, section_span

_SEARCH_SECONDS = 5


def _candidates(checkout: Checkout) -> set[Path]:
    """The files in which git finds a section, and those at hand, which it may ignore."""
    search = ("grep", "--untracked", "-lzIF", "-e", BEGIN)
    found = git(checkout.top, *search, seconds=_SEARCH_SECONDS) if checkout.has_git else ""
    at_hand = {each for folder in (checkout.top, checkout.here) for each in folder.glob("*.md")}
    return at_hand | {checkout.top / each for each in (found or "").split("\0") if each}


def _section_lines(path: Path) -> list[str]:
    text = file_text(path)
    with suppress(InvalidInputError):
        return text[slice(*section_span(text) or (0, 0))].replace("\\", "").splitlines()
    # Its marks do not pair up, so any line may be of the section.
    return text.replace("\\", "").splitlines()


def _files_with(checkout: Checkout, contents: Sequence[str]) -> Iterator[str]:
    erased = [terms for each in contents if (terms := set(key_terms(each.replace("\\", ""))))]
    for name in sorted(set(filter(None, map(checkout.inside, _candidates(checkout))))):
        lines = [set(key_terms(each)) for each in _section_lines(checkout.top / name)]
        if any(terms <= line for line in lines for terms in erased):
            yield name


def with_written_sections(engine: Engine, erasure: Erasure) -> Erasure:
    """Adds to what is left each file whose section has an erased memory."""
    contents, files = defaultdict(list), list[Leftover]()
    for memory in erasure.memories:
        contents[memory.project_id].append(memory.content)
    for project in engine.read(lambda tx: tx.projects()):
        if project.id in contents and (checkout := checkout_of(engine, project)):
            files += (Leftover("section", e) for e in _files_with(checkout, contents[project.id]))
    return replace(erasure, left=(*files, *erasure.left))
