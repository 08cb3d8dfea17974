"""Reads a transcript line by line, and pairs each prompt with its final reply."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

from waggle.engine import SecretTracker
from waggle.exchange import json_lines
from waggle.exchange.transcripts.codex_files import first_rewound
from waggle.exchange.transcripts.formats import FORMATS, Line
from waggle.exchange.transcripts.pairing import Pairing, Round
from waggle.exchange.transcripts.turns import Cleaner, storable_together
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.turns import Turn

LINE_BYTES = 64_000_000
MOST_BYTES = 4_000_000_000
"""Of a whole transcript, once it is expanded."""
_TAIL_BYTES = 4_000_000
RESUMED_BYTES = 32_000_000


def cleaned(turn: Turn, clean: Cleaner) -> Turn:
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
        cut = first_rewound(self._path)
        for raw in self._raw_lines():
            try:
                record = json_lines.loaded(raw)
            except (ValueError, InvalidInputError):
                self.unreadable_lines += 1
                continue
            for client in [self.client] if self.client else FORMATS:
                if isinstance(record, dict) and (line := FORMATS[client](record)):
                    self.client = client
                    ordinal = record.get("ordinal")
                    is_cut = cut is not None and isinstance(ordinal, int) and ordinal >= cut
                    yield line._replace(rewound=True) if is_cut else line
                    break

    def rounds(self) -> Iterator[Round]:
        """Yields what was said as it is written, with any secrets."""
        lines = self._lines()
        if first := next(lines, None):
            written = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
            pairing = Pairing(self.client, Path(self._path.name.removesuffix(".zst")).stem, written)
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


@contextmanager
def _end_of(path: Path, size: int) -> Iterator[Transcript]:
    """Reads only the end, so that a transcript of any size takes the same time."""
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
        yield Transcript(path, stream)


def latest_rounds(path: Path) -> list[Round]:
    with _end_of(path, _TAIL_BYTES) as transcript:
        return list(transcript.rounds())


def latest_prompts(path: Path, clean: Cleaner) -> list[str]:
    with _end_of(path, RESUMED_BYTES) as transcript:
        return transcript.prompts(clean)
