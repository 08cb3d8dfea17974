"""Takes out of a prompt what the client put there, so that only the person's words are left."""

import re
from pathlib import Path

from waggle.model.limits import TEXT_CHARS
from waggle.text.lazy_patterns import lazy_pattern

_ADDED = lazy_pattern(
    # Gemini CLI hands back what hooks injected, and the files that `@` names. A file may quote
    # the closing line, so only the last one counts.
    r"<hook_context>.*?(?:</hook_context>|\Z)"
    r"|^--- Content from referenced files ---\r?$(?:.*^--- End of content ---|.*)"
    # Copilot CLI's plan mode.
    r"|\A\[\[PLAN\]\] ?(?:I want to create an implementation plan\..*?^My request: ?)?",
    re.DOTALL | re.MULTILINE,
)
_CODEX_REQUEST = lazy_pattern(r"^## My request(?: for Codex)?:[ \t]*$", re.MULTILINE)
_COMMAND = lazy_pattern(
    r"\s*/[\w:-]+(?:\s+|\Z)"
    # "/health must stay public" is about a route.
    r"(?!(?:is|are|was|has|does(?:n't)?|must|should|will|can(?:not|'t)?|returns|needs|stays"
    r"|endpoint|route|page|folder|directory)\b|\s)"
)
_CODEX_PLAN = lazy_pattern(
    r"\s*(?:A previous agent produced the plan below\b[^\n]*|PLEASE IMPLEMENT THIS PLAN:)\r?\n(.*)",
    re.DOTALL,
)
_CODEX_PLAN_FILE = lazy_pattern(
    r"\s*Read the approved plan at ([^\0\n]{1,1000}approved-plan\.md) and implement it\.\s*"
)


def own_words(text: str) -> str:
    return _ADDED.sub("", text)


def codex_request(text: str) -> str:
    """Leaves out the open files that Codex's editor extension puts above a prompt."""
    return _CODEX_REQUEST.split(text)[-1] if text.lstrip().startswith("#") else text


def without_command(text: str) -> str:
    """Leaves only the arguments of what looks like a slash command."""
    return text[command.end() :] if (command := _COMMAND.match(text)) else text


def handed_plan(prompt: str) -> str | None:
    """The approved plan that Codex sends as a prompt, or `None` for any other prompt.

    It is empty if the plan's file is gone.
    """
    if inline := _CODEX_PLAN.fullmatch(prompt):
        return inline[1].strip()
    named = _CODEX_PLAN_FILE.fullmatch(prompt)
    return plan_in(Path(named[1]), "attachments") if named else None


def plan_in(path: Path, folder: str) -> str:
    """Reads a plan from the folder in which its client keeps them, and no other file."""
    try:
        path = path.resolve()
        if path.suffix != ".md" or folder not in path.parts[-3:-1] or not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(TEXT_CHARS).strip()
    except (OSError, ValueError, RuntimeError):
        return ""
