"""Reads `AGENTS.md`, `CLAUDE.md` and their kind."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.documents.file_scope import globs_of, plain_value, properties
from waggle.exchange.documents.items import Item, PassedOver, read_items
from waggle.exchange.documents.kinds import is_for_its_folder
from waggle.exchange.front_matter import without_front_matter
from waggle.repo.checkout import Checkout
from waggle.text.marked_section import without_waggles_text

_IMPORT = re.compile(r"```.*?```|`[^`]*`|(?<![^\s(])@([\w./~-]*\.mdc?)\b", re.DOTALL)
_ONLY_IMPORTS = re.compile(r"(?:(?:see|read)\s+)?(?:@[\w./~-]+\s*)+", re.I)
_NAMES_NO_TOPIC = ("copilot-instructions.md", "conventions.md")


class FileItems(NamedTuple):
    items: Sequence[Item]
    passed_over: Sequence[PassedOver] = ()
    globs: Sequence[str] = ()
    linked: Sequence[Path] = ()
    """The files that it takes in, which are read with it."""


def body_of(text: str) -> str:
    """A text without its front matter and what Waggle wrote, each line at its own number."""
    body = without_front_matter(text)
    return without_waggles_text("\n" * (text.count("\n") - body.count("\n")) + body)


def _imported(path: Path, items: Sequence[Item]) -> dict[str, Path]:
    """The Markdown files of the same repository that it takes in with `@path`, by that path."""
    names = {m[1] for each in items for m in _IMPORT.finditer(each.content) if m[1]}
    place = Checkout.around(path.parent)
    files = {name: Path(os.path.normpath(path.parent / name)) for name in sorted(names)}
    return {n: file for n, file in files.items() if os.path.isfile(file) and place.inside(file)}  # noqa: PTH113


def read_instructions(path: Path, text: str) -> FileItems:
    given, globs = properties(text), globs_of(text)
    # Cursor adds a rule that has only a description when the task fits that.
    on_request = plain_value(given.get("alwaysapply", "")).lower() == "false" and not globs
    items, passed_over = read_items(
        body_of(text),
        topic=plain_value(given.get("description", "")).rstrip(".") if on_request else "",
        titled=is_for_its_folder(path) or path.name.lower() in _NAMES_NO_TOPIC or on_request,
    )
    imported, kept = _imported(path, items), []
    for item in items:
        words = item.wordings[0].rstrip(".")
        if not _ONLY_IMPORTS.fullmatch(words):
            kept.append(item)
        elif not all(name in imported for name in re.findall(r"@(\S+)", words)):
            why = "it imports no Markdown file of this repository"
            passed_over.append(PassedOver(item.line, words, why))
    return FileItems(kept, sorted(passed_over), globs, list(imported.values()))
