"""The instruction files that each client loads by itself, which a hook need not repeat."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from waggle.exchange.documents.kinds import folder_slug
from waggle.model.errors import InvalidInputError
from waggle.model.loaded import LoadedFile, LoadedItem
from waggle.repo.checkout import Checkout

if TYPE_CHECKING:
    from waggle.exchange.documents.items import Item

_MEMORY_LINES, _MEMORY_CHARS = 200, 25_000
MOST_BYTES = 200_000
"""Past this, a hook reads no further file, and its memories stay in the brief."""


class _Habits(NamedTuple):
    choices: tuple[tuple[str, ...], ...]
    """In each folder, every file of the first choice that has one."""
    reads_above: bool = True
    """It reads each folder from the root down to its own."""
    reads_below: bool = False
    """It reads a folder's files once the agent opens a file there."""
    follows_imports: bool = False
    rules: str = ""
    """The folder of rules, which it loads at the start unless they have globs."""
    most_bytes: int = MOST_BYTES


_AGENTS = ("AGENTS.md",)
_HABITS = {
    "claude-code": _Habits(
        (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), _AGENTS),
        reads_below=True,
        follows_imports=True,
        rules=".claude/rules/**/*.md",
    ),
    "codex": _Habits((("AGENTS.override.md",), _AGENTS), most_bytes=32 * 1024),
    "gemini-cli": _Habits((("GEMINI.md",),), follows_imports=True),
    "copilot": _Habits(
        (("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"),), reads_above=False
    ),
    "cursor": _Habits((_AGENTS,), reads_above=False, rules=".cursor/rules/**/*.mdc"),
    "antigravity": _Habits((_AGENTS,), reads_above=False),
    "opencode": _Habits((_AGENTS, ("CLAUDE.md",)), reads_above=False),
}


def loading_clients() -> dict[str, str]:
    """The title of each client that loads instruction files, by its name."""
    from waggle.clients.known import all_clients

    return {each.name: each.title for each in all_clients() if each.name in _HABITS}


def _paths(habits: _Habits, checkout: Checkout) -> Iterator[Path]:
    here = checkout.here
    above = [each for each in reversed(here.parents) if each.is_relative_to(checkout.top)]
    folders = [*above, here] if habits.reads_above else [here]
    found = [
        [[f / name for name in names if os.path.isfile(f / name)] for names in habits.choices]  # noqa: PTH113
        for f in folders
    ]
    # Claude Code falls back on AGENTS.md only where it has met no CLAUDE.md at all.
    if habits.reads_below and any(choices[0] for choices in found):
        found = [choices[:1] for choices in found]
    for choices in found:
        yield from next(filter(None, choices), ())


def sources_for_file(client: str, folder: str, path: str) -> set[str]:
    """The instruction files that the client loads when the agent opens this file."""
    habits, checkout = _HABITS.get(client), Checkout.around(Path(folder).resolve())
    if not (habits and habits.reads_below and (inside := checkout.inside(path))):
        return set()
    there = Checkout(checkout.top, (checkout.top / inside).parent)
    files = [*_paths(habits, there), *checkout.top.glob(habits.rules)]
    return set(filter(None, map(checkout.inside, files)))


def _as_loaded(items: Sequence["Item"]) -> list[LoadedItem]:
    return [LoadedItem(e.content, "" if e.is_turned_round else e.wordings[0]) for e in items]


def _read(path: Path, checkout: Checkout, room: int) -> tuple[LoadedFile, list[Path]]:
    from waggle.exchange.documents.file_scope import folder_of, paths_of
    from waggle.exchange.documents.instruction_files import read_instructions
    from waggle.exchange.documents.section_lines import written_contents
    from waggle.exchange.documents.text_files import document_text

    whole = document_text(path)
    text = whole.encode()[:room].decode(errors="ignore")
    read = read_instructions(path, text if text == whole else text.rpartition("\n")[0])
    items = _as_loaded(read.items)
    items += [LoadedItem(each, is_written=True) for each in written_contents(text)]
    file = LoadedFile(
        checkout.inside(path) or path.name,
        datetime.fromtimestamp(path.stat().st_mtime, UTC),
        items,
        paths_of(folder_of(f"{checkout.inside(path.parent)}/{path.name}"), ()),
        text == whole,
    )
    return file, list(read.linked)


def _claudes_own_memory(checkout: Checkout) -> list[LoadedFile]:
    """Reads the start of `MEMORY.md`. Claude Code opens the topic files only when it needs them."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    path = home / "projects" / folder_slug(checkout.top) / "memory" / "MEMORY.md"
    if not os.path.isfile(path):  # noqa: PTH113
        return []
    from waggle.exchange.documents.memory_files import read_memory_file
    from waggle.exchange.documents.text_files import document_text

    with suppress(InvalidInputError, OSError):
        whole = document_text(path)
        text = "\n".join(whole[:_MEMORY_CHARS].split("\n")[:_MEMORY_LINES])
        items = _as_loaded(read_memory_file(path, text).items)
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return [LoadedFile(path.resolve().as_posix(), changed, items, (), text == whole)]
    return []


def _loads_at_the_start(rule: Path) -> bool:
    from waggle.exchange.documents.file_scope import globs_of, properties
    from waggle.exchange.documents.text_files import document_text

    with suppress(InvalidInputError):
        text = document_text(rule)
        always = properties(text).get("alwaysapply", "").lower() == "true"
        return always if rule.suffix == ".mdc" else not globs_of(text)
    return False


def loaded_files(client: str, folder: str) -> list[LoadedFile]:
    """Reads what the client has loaded in this folder. A file that cannot be read is left out."""
    if not (habits := _HABITS.get(client)):
        return []
    checkout = Checkout.around(Path(folder).resolve())
    rules = sorted(checkout.here.glob(habits.rules)) if habits.rules else []
    own_rules = (each for each in rules if each.stem != "waggle")
    waiting = [*_paths(habits, checkout), *filter(_loads_at_the_start, own_rules)]
    files, seen, room = [], set[str](), habits.most_bytes
    for path in waiting:
        if room <= 0 or (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        with suppress(InvalidInputError, OSError):
            file, imported = _read(path, checkout, room)
            files.append(file)
            room -= path.stat().st_size
            waiting += imported if habits.follows_imports else []
    return files + (_claudes_own_memory(checkout) if client == "claude-code" else [])
