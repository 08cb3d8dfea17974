"""Reads a transcript line by line, and pairs each prompt with its final reply."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from io import BufferedIOBase
from pathlib import Path

from waggle.engine import SecretTracker
from waggle.exchange import json_lines
from waggle.exchange.transcripts.formats import FORMATS, Line
from waggle.exchange.transcripts.turns import Cleaner, storable_together
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.limits import LIST_ITEMS, TEXT_CHARS
from waggle.model.records import Position
from waggle.model.times import parse_time
from waggle.model.turns import Turn
from waggle.repo.refs import is_branch_name

LINE_BYTES = 64_000_000
MOST_BYTES = 4_000_000_000
"""Of a whole transcript, once it is expanded."""
_TAIL_BYTES = 4_000_000
RESUMED_BYTES = 32_000_000
_UNUSABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")


def _name(value: object) -> str:
    return value if isinstance(value, str) and not _UNUSABLE.search(value) else ""


def _cleaned(turn: Turn, clean: Cleaner) -> Turn:
    prompt, reply = storable_together([turn.prompt, turn.reply], clean)
    return replace(turn, prompt=prompt, reply=reply)


class Transcript:
    def __init__(self, path: Path, stream: BufferedIOBase) -> None:
        self._path, self._stream = path, stream
        self.client = ""
        """Empty until a record of a known client has been read."""
        self.unreadable_lines = 0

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

    def _lines(self) -> Iterator[Line]:
        for raw in self._raw_lines():
            try:
                record = json_lines.loaded(raw)
            except (ValueError, InvalidInputError):
                self.unreadable_lines += 1
                continue
            for client in [self.client] if self.client else FORMATS:
                if isinstance(record, dict) and (line := FORMATS[client](record)):
                    self.client = client
                    yield line
                    break

    def turns(self) -> Iterator[Turn]:
        clean = SecretTracker().clean
        return (_cleaned(each, clean) for each in self._raw_turns())

    def last_turn(self, clean: Cleaner) -> Turn | None:
        return next((_cleaned(each, clean) for each in deque(self._raw_turns(), maxlen=1)), None)

    def prompts(self, clean: Cleaner) -> list[str]:
        return storable_together([each.prompt for each in self._raw_turns()], clean)

    def _raw_turns(self) -> Iterator[Turn]:
        session_id = folder = ""
        at = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        turn: Turn | None = None
        reply_id: object = None
        position: Position | None = None
        for line in self._lines():
            if line.role == "subagent":
                # Its prompts are another agent's words. Codex says so once, for the whole file.
                if self.client == "codex":
                    return
                continue
            session_id, folder = session_id or _name(line.session_id), folder or _name(line.folder)
            if line.branch is not None:
                # Claude Code writes `HEAD` for a detached head, which is no branch's name.
                position = Position(name) if is_branch_name(name := _name(line.branch)) else None
            if turn and line.edited:
                edited = tuple(dict.fromkeys((*turn.edited, *line.edited)))
                turn = replace(turn, edited=edited[:LIST_ITEMS])
            if not (text := line.text.strip()):
                continue
            try:
                at = parse_time(_name(line.at) or at, "timestamp")
            except InvalidInputError:
                self.unreadable_lines += 1
                continue
            if line.role == "user" or turn is None:
                if turn:
                    yield turn
                session = session_id or Path(self._path.name.removesuffix(".zst")).stem
                turn = Turn(self.client, session, folder, _name(line.turn_id), "", at, "", at)
            if line.role == "user":
                turn, reply_id = replace(turn, prompt=text, began_on=position), None
                turn = replace(turn, scripted=line.scripted)
                continue
            if line.part_of and line.part_of == reply_id:
                text = f"{turn.reply}\n{text}"[:TEXT_CHARS]
            turn = replace(turn, reply=text, answered_at=at, ended_on=position)
            reply_id = line.part_of
        if turn:
            yield turn


@contextmanager
def _end_of(path: Path, size: int) -> Iterator[Transcript]:
    """Reads only the end, so that a transcript of any size takes the same time."""
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
        yield Transcript(path, stream)


def last_turn(path: Path, clean: Cleaner) -> Turn | None:
    with _end_of(path, _TAIL_BYTES) as transcript:
        return transcript.last_turn(clean)


def latest_prompts(path: Path, clean: Cleaner) -> list[str]:
    with _end_of(path, RESUMED_BYTES) as transcript:
        return transcript.prompts(clean)
