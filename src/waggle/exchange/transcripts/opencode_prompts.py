"""Tells what a person typed into OpenCode from what a script or a command's template says.

OpenCode marks neither, and hands over a command's prompt only once it is expanded.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from waggle.repo.checkout import Stamp, checkout_at, stamp
from waggle.repo.git_files import file_text

# `opencode run` puts an argument with a space in quotes, and what was piped on the next lines.
_QUOTED_ARGUMENT = re.compile(r'"(?=[^"]* )(?:[^"\\]|\\.)*+"(?:\n|\Z)', re.DOTALL)
_NO_QUESTIONS = {"permission": "question", "pattern": "*", "action": "deny"}
_BUILT_IN = (
    "Create or update `AGENTS.md` for this repository.\n\nThe goal is",
    "You are a code reviewer. Your job is to review code changes",
)
"""How `/init` and `/review` begin."""
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---[ \t]*\n", re.DOTALL)
_ARGUMENTS = "$ARGUMENTS"
_FILLED_IN = re.compile(r"(\$ARGUMENTS|\$\d+|!`[^`]+`)")
_LEAST_TEMPLATE_CHARS = 20
"""With fewer of its own, a template could be what somebody typed."""


def is_scripted(prompt: str, permission: object) -> bool:
    """Whether `opencode run` sent it. Only OpenCode 1 also denies such a session its questions."""
    denied = isinstance(permission, list) and _NO_QUESTIONS in permission
    return denied or bool(_QUOTED_ARGUMENT.match(prompt))


def _command_files(folder: str) -> Iterator[Path]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    checkout = checkout_at(folder)
    for base in {config, checkout.top / ".opencode", checkout.here / ".opencode"}:
        yield from base.glob("command*/**/*.md")


def _templates(folder: str) -> list[list[str]]:
    return _read_templates(frozenset((each, stamp(str(each))) for each in _command_files(folder)))


@lru_cache(maxsize=64)
def _read_templates(files: frozenset[tuple[Path, Stamp]]) -> list[list[str]]:
    """Each as its own texts, with the placeholders between them. The longest comes first."""
    texts = (file_text(each).replace("\r\n", "\n") for each, _ in sorted(files))
    bodies = sorted((_FRONT_MATTER.sub("", each).strip() for each in texts), key=len, reverse=True)
    split = map(_FILLED_IN.split, bodies)
    return [each for each in split if len("".join(each[::2])) >= _LEAST_TEMPLATE_CHARS]


def _arguments(prompt: str, template: list[str]) -> str | None:
    """What was typed after the command, if the prompt was made from this template."""
    texts, placeholders = [each.strip() for each in template[::2]], template[1::2]
    if not prompt.startswith(texts[0]):
        return None
    rest, typed = prompt.removeprefix(texts[0]), ""
    for at, (placeholder, text) in enumerate(zip(placeholders, texts[1:], strict=True), 1):
        if not text:
            if at == len(placeholders):
                # Where two placeholders touch, nothing shows where the first one ends.
                is_alone = at == 1 or texts[at - 1]
                return typed or (rest if placeholder == _ARGUMENTS and is_alone else "")
            continue
        filled, found, rest = rest.partition(text)
        if not found:
            return None
        if placeholder == _ARGUMENTS and (at == 1 or texts[at - 1]):
            typed = typed or filled
    # Arguments that have no placeholder follow the template.
    return typed or rest


def typed_words(prompt: str, folder: str) -> str:
    """The prompt, or if a command made it, only the command's arguments."""
    text = prompt.replace("\r\n", "\n").strip()
    if text.startswith(_BUILT_IN):
        return ""
    found = (_arguments(text, each) for each in _templates(folder))
    return next((each.strip() for each in found if each is not None), prompt)
