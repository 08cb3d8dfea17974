"""Finds what the clients keep about one project: conversations, and their own memory files.

Where a client's folder names do not tell the project, a transcript's header does.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from waggle.clients.description import Client, SetupTarget
from waggle.clients.known import claude_code, codex, copilot, cursor, gemini_cli, opencode
from waggle.exchange.transcripts import cursor as cursor_format
from waggle.exchange.transcripts.codex_files import is_a_continuation
from waggle.exchange.transcripts.files import conversation_folders, is_transcript
from waggle.repo.git_files import file_text
from waggle.repo.project_folders import ProjectFolders

_SLUG_CHARS = 200
"""Claude Code cuts a longer one, and adds a hash."""


class History(NamedTuple):
    client: Client
    conversations: int
    transcripts: list[Path]
    """OpenCode's one file has other projects' conversations too."""
    memory_files: list[Path]


def _history(
    client: Client, project: ProjectFolders, files: Iterable[Path], memory: Iterable[Path] = ()
) -> History:
    counts = {
        path: sum(map(project.holds, conversation_folders(path)))
        for path in files
        if is_transcript(path) and path.is_file()
    }
    transcripts = [path for path, count in counts.items() if count]
    notes = sorted(path for folder in memory for path in folder.glob("*.md") if path.is_file())
    conversations = sum(count for path, count in counts.items() if not is_a_continuation(path))
    return History(client, conversations, transcripts, notes)


def _claude_slug(folder: Path) -> str:
    # It counts in UTF-16, where an emoji is two characters.
    dashed = re.sub("[^A-Za-z0-9]", lambda each: "-" * (1 + (each[0] > "\uffff")), str(folder))
    return dashed[:_SLUG_CHARS]


def _claude_code(place: SetupTarget, project: ProjectFolders) -> History:
    slugs = tuple(map(_claude_slug, project.tops))
    folders = (claude_code.user_folder(place) / "projects").glob("*")
    near = [each for each in folders if each.name.startswith(slugs)]

    def is_only_ours(folder: Path) -> bool:
        """`shop-api` and `shop/api` share a folder, as do most names in Japanese."""
        held_in = (each for path in folder.glob("*.jsonl") for each in conversation_folders(path))
        return all(map(project.holds, filter(None, held_in)))

    memory = [each / "memory" for each in near if each.name in slugs and is_only_ours(each)]
    files = [path for folder in near for path in folder.glob("*.jsonl")]
    return _history(claude_code.CLIENT, project, files, memory)


def _gemini_cli(place: SetupTarget, project: ProjectFolders) -> History:
    folders = (gemini_cli.user_home(place) / ".gemini" / "tmp").glob("*")
    own = [each for each in folders if project.holds(file_text(each / ".project_root").strip())]
    files = [path for folder in own for path in folder.glob("chats/session-*")]
    return _history(gemini_cli.CLIENT, project, files, [each / "memory" for each in own])


def _cursor_files(place: SetupTarget, project: ProjectFolders) -> Iterator[Path]:
    slugs = tuple(map(cursor_format.slug_of, project.tops))
    for folder in (place.home / ".cursor" / "projects").glob("*"):
        if folder.name.lower().startswith(slugs):
            yield from (folder / cursor_format.FOLDER).rglob("*.jsonl")


def histories(place: SetupTarget, project: ProjectFolders) -> list[History]:
    """Leaves out Codex's memory file, which is about all projects at once."""
    rollouts = codex.user_folder(place).glob("*sessions/**/rollout-*")
    events = copilot.user_folder(place).glob("session-state/*/events.jsonl")
    return [
        _claude_code(place, project),
        _history(codex.CLIENT, project, rollouts),
        _history(copilot.CLIENT, project, events),
        _history(cursor.CLIENT, project, _cursor_files(place, project)),
        _gemini_cli(place, project),
        _history(opencode.CLIENT, project, [opencode.database(place)]),
    ]
