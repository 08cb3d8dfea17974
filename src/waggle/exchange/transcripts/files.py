"""Opens the files in which clients keep conversations: one in each, but all in OpenCode's."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from waggle.exchange.transcripts import opencode_database
from waggle.exchange.transcripts.codex_files import expanded
from waggle.exchange.transcripts.pairing import Round
from waggle.exchange.transcripts.transcript import Conversation, OpenCodeSession, Transcript
from waggle.exchange.transcripts.turns import Cleaner
from waggle.model.errors import InvalidInputError

_TAIL_BYTES = 4_000_000
RESUMED_BYTES = 32_000_000
_LATEST_MESSAGES = 1000
"""Of a conversation in a database, in place of those two."""


class Opened(NamedTuple):
    conversation: Conversation
    position: Callable[[], int]
    """About how many of the file's bytes have been read."""


def is_transcript(path: Path) -> bool:
    is_lines = path.name.lower().endswith((".jsonl", ".jsonl.zst"))
    return is_lines or opencode_database.is_database(path)


@contextmanager
def conversations_in(path: Path) -> Iterator[list[Opened]]:
    if not opencode_database.is_database(path):
        with path.open("rb") as file, expanded(path, file) as stream:
            yield [Opened(Transcript(path, stream), file.tell)]
        return
    with opencode_database.opened(path) as database:
        sessions, size = database.sessions(), path.stat().st_size
        yield [
            Opened(OpenCodeSession(path, database, each), partial(int, size * at / len(sessions)))
            for at, each in enumerate(sessions)
        ]


def conversation_folders(path: Path) -> list[str]:
    """Where each conversation was held. A file that cannot be read has none."""
    with suppress(OSError, InvalidInputError), conversations_in(path) as found:
        return [each.conversation.folder() for each in found]
    return []


@contextmanager
def _end_of(path: Path, session_id: str, size: int) -> Iterator[Conversation | None]:
    """Reads only the end, so that a conversation of any size takes the same time."""
    if opencode_database.is_database(path):
        with opencode_database.opened(path) as database:
            session = next(iter(database.sessions(session_id)), None)
            yield session and OpenCodeSession(path, database, session, _LATEST_MESSAGES)
        return
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
        yield Transcript(path, stream)


def latest_rounds(path: Path, session_id: str = "") -> list[Round]:
    with _end_of(path, session_id, _TAIL_BYTES) as conversation:
        return list(conversation.rounds()) if conversation else []


def latest_prompts(path: Path, session_id: str, clean: Cleaner) -> list[str]:
    with _end_of(path, session_id, RESUMED_BYTES) as conversation:
        return conversation.prompts(clean) if conversation else []
