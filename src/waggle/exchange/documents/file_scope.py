"""The paths that an instruction file applies to: its folder, and the globs on top of it."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from waggle.exchange.documents.kinds import is_for_its_folder
from waggle.exchange.front_matter import without_front_matter
from waggle.model.scope import checked_paths

_GLOB_KEYS = ("globs", "applyto", "paths", "filematchpattern")
# Cursor's front matter is not YAML (`globs: *.ts`), so it is read by its lines.
_PROPERTY = re.compile(r"^(\w+)[ \t]*+[:=](.*(?:\n(?:[ \t\]]|- ).*)*)", re.MULTILINE)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*)?$", re.MULTILINE)


def properties(text: str) -> dict[str, str]:
    """The front matter's values as they were typed, by their names in lower case."""
    head = text[: len(text) - len(without_front_matter(text))]
    return {name.lower(): value.strip() for name, value in _PROPERTY.findall(head)}


def plain_value(value: str) -> str:
    return " ".join(value.lstrip(">|-").split()).strip("\"'")


def globs_of(text: str) -> list[str]:
    """The globs that limit a file. One that always applies has none."""
    given = properties(text)
    always = (plain_value(given.get(each, "")).lower() for each in ("alwaysapply", "trigger"))
    if not {"true", "always_on"}.isdisjoint(always):
        return []
    value = _COMMENT.sub("", next((given[each] for each in _GLOB_KEYS if each in given), ""))
    value = value.strip().lstrip(">|")
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    globs = (each.strip().removeprefix("- ").strip("\"' ") for each in _GLOB.findall(value))
    return [each for each in globs if each not in ("", "null", "~", "-")]


def folder_of(source: str) -> str:
    """The folder that a file speaks for. `source` is its path from the repository's root."""
    parts = PurePosixPath(source).parts[:-1]
    above = list(takewhile(lambda part: not part.startswith("."), parts))
    hidden = parts[len(above) :]
    if is_for_its_folder(Path(source)) and hidden not in ((".claude",), (".gemini",), (".codex",)):
        return "/".join(parts)
    return "/".join(above) if hidden else ""


def paths_of(folder: str, globs: Sequence[str]) -> tuple[str, ...]:
    """Joins a folder and its globs. Exclusions are left out, since `applies_to` has none."""
    wanted = [each.removeprefix("/") for each in globs if not each.startswith("!")]
    if folder:
        # A glob without a slash matches at any depth.
        deep = (f"**/{each}" if "/" not in each and "*" in each else each for each in wanted)
        wanted = [each if each.startswith(f"{folder}/") else f"{folder}/{each}" for each in deep]
    return checked_paths(wanted or [folder])
