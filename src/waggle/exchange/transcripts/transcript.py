"""Reads a conversation line by line, and pairs each prompt with its final reply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from io import BufferedIOBase
from itertools import chain, islice, takewhile
from pathlib import Path

from waggle.engine import SecretTracker
from waggle.exchange import json_lines
from waggle.exchange.transcripts import cursor, gemini_cli, opencode
from waggle.exchange.transcripts.codex_files import first_rewound
from waggle.exchange.transcripts.formats import FORMATS, Line
from waggle.exchange.transcripts.opencode_database import Database, Session
from waggle.exchange.transcripts.pairing import Pairing, Round
from waggle.exchange.transcripts.turns import Cleaner, storable_together
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.turns import Turn

LINE_BYTES = 64_000_000
MOST_BYTES = 4_000_000_000
"""Of a whole transcript, once it is expanded."""
_HEADER_LINES = 50
_FORMATS = {**FORMATS, "gemini-cli": gemini_cli.line_of, "cursor": cursor.line_of}


def cleaned(turn: Turn, clean: Cleaner) -> Turn:
    prompt, reply = storable_together([turn.prompt, turn.reply], clean)
    return replace(turn, prompt=prompt, reply=reply)


class Conversation(ABC):
    """One conversation, however its client keeps it."""

    client = ""
    """Empty until a record of a known client has been read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.unreadable_lines = 0

    @property
    def _written(self) -> datetime:
        return datetime.fromtimestamp(self._path.stat().st_mtime, UTC)

    @abstractmethod
    def _lines(self) -> Iterator[Line]: ...

    def folder(self) -> str:
        """Where a person held it, from its first lines. Nothing for a sub-agent's."""
        lines = islice(self._lines(), _HEADER_LINES)
        own = takewhile(lambda each: each.role != "subagent", lines)
        return next((each.folder for each in own if isinstance(each.folder, str)), "")

    def rounds(self) -> Iterator[Round]:
        """Yields what was said as it is written, with any secrets."""
        lines = self._lines()
        if first := next(lines, None):
            name = Path(self._path.name.removesuffix(".zst")).stem
            pairing = Pairing(self.client, name, self._written)
            yield from pairing.rounds(chain([first], lines))
            self.unreadable_lines += pairing.unreadable_lines

    def _raw_turns(self) -> Iterator[Turn]:
        return (turn for each in self.rounds() for turn in each.finished())

    def turns(self) -> Iterator[Turn]:
        """Yields each turn once, fit to store. Those that were rewound say so."""
        clean = SecretTracker().clean
        return (cleaned(each, clean) for each in self._raw_turns())

    def prompts(self, clean: Cleaner) -> list[str]:
        return storable_together([each.prompt for each in self._raw_turns()], clean)


class Transcript(Conversation):
    """A file with a JSON record on each line."""

    def __init__(self, path: Path, stream: BufferedIOBase) -> None:
        super().__init__(path)
        self._stream = stream

    def _raw_lines(self) -> Iterator[bytes]:
        overlong, size = False, 0
        while raw := self._stream.readline(LINE_BYTES):
            if (size := size + len(raw)) > MOST_BYTES:
                raise TooLargeError(f"It is over the limit of {MOST_BYTES:,} bytes. Split it.")
            continued, overlong = overlong, len(raw) == LINE_BYTES and not raw.endswith(b"\n")
            if overlong and not continued:
                self.unreadable_lines += 1
            elif not continued and raw.strip():
                yield raw

    def _recorded_lines(self) -> Iterator[Line]:
        cut = first_rewound(self._path)
        for raw in self._raw_lines():
            try:
                record = json_lines.loaded(raw)
            except (ValueError, InvalidInputError):
                self.unreadable_lines += 1
                continue
            for client in [self.client] if self.client else _FORMATS:
                if isinstance(record, dict) and (line := _FORMATS[client](record)):
                    self.client = client
                    ordinal = record.get("ordinal")
                    is_cut = cut is not None and isinstance(ordinal, int) and ordinal >= cut
                    yield line._replace(rewound=True) if is_cut else line
                    break

    def _lines(self) -> Iterator[Line]:
        """Adds what Gemini CLI and Cursor keep outside the file, or not at all."""
        lines = self._recorded_lines()
        if (first := next(lines, None)) is None:
            return
        lines = chain([first], lines)
        if self.client == "gemini-cli" and first.role != "subagent":
            yield Line("header", folder=gemini_cli.folder_of(self._path))
            lines = gemini_cli.with_scripts_marked(lines, self._path)
        elif self.client == "cursor":
            is_own = not cursor.is_a_subagents(self._path)
            yield Line("header" if is_own else "subagent", folder=cursor.folder_of(self._path))
            lines = cursor.dated(lines, self._written)
        yield from lines


class OpenCodeSession(Conversation):
    client = "opencode"

    def __init__(self, path: Path, database: Database, session: Session, latest: int = 0) -> None:
        super().__init__(path)
        self._database, self._session, self._latest = database, session, latest

    def _lines(self) -> Iterator[Line]:
        before = self._database.unreadable_rows
        messages = self._database.messages(self._session, self._latest)
        yield from opencode.lines_of(self._session, messages)
        self.unreadable_lines += self._database.unreadable_rows - before
