"""Finds values again by their keyed digests, so that the values themselves need not be kept.

Only letters and digits count, in any case and width: "Kestrel 9" repeats "kestrel-9".
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate
from os import urandom
from typing import NamedTuple

from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.markers import ERASED, PRIVATE, REDACTED
from waggle.text.secrets import Redaction, asks_for_secret, in_conversation
from waggle.text.secrets.detection import plain
from waggle.text.spans import Span, merged_spans

KEY_BYTES = 32
_DIGESTED_CHARS = 32
"""Of a longer value only the start is digested, which bounds the work at each word of a text."""
# Scripts without spaces can have a word end at any character.
_UNSPACED = "\u0e00-\u0eff\u3005-\ud7af\uf900-\ufaff\uff66-\uff9f"
_MARKERS = "|".join(map(re.escape, (REDACTED, PRIVATE, ERASED)))
_PIECE = lazy_pattern(rf"{_MARKERS}|\\[nrt](?=\w{{4}})|([^\W_{_UNSPACED}]+|[^\W_])")
_SIGNS = "!#$%^~"


class Trace(NamedTuple):
    """All that is kept of a value."""

    digest: bytes
    length: int
    marker: str


def _pieces(text: str) -> list[re.Match[str]]:
    return [each for each in _PIECE.finditer(plain(text)) if each[1]]


def _with_signs(text: str, start: int, end: int) -> Span:
    """Widens a span over the signs at its ends, which are part of a password."""
    before, after = text[max(0, start - 4) : start], text[end : end + 4]
    return (
        start - len(before) + len(before.rstrip(_SIGNS)),
        end + len(after) - len(after.lstrip(_SIGNS)),
    )


class SecretTracker:
    """What one conversation must not repeat."""

    def __init__(self, key: bytes = b"", traces: Iterable[Trace] = ()) -> None:
        self._keyed = blake2b(key=key or urandom(KEY_BYTES), digest_size=8)
        self._traces: dict[bytes, Trace] = {}
        self._lengths: set[int] = set()
        self._asked = False
        self._add(traces)

    def _add(self, traces: Iterable[Trace]) -> None:
        for each in traces:
            self._traces[each.digest] = each
            self._lengths.add(min(each.length, _DIGESTED_CHARS))

    def _digest(self, letters: str) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(letters.encode())
        return keyed.digest()

    def learn(self, values: Iterable[tuple[str, str]]) -> list[Trace]:
        """Remembers each value, with the marker that is to stand for it."""
        traces = []
        for value, marker in values:
            # Also as written, since a password may itself hold a backslash and an "n".
            for spelling in {value, value.replace("\\", " ")}:
                if letters := "".join(each[1] for each in _pieces(spelling)).casefold():
                    digest = self._digest(letters[:_DIGESTED_CHARS])
                    traces.append(Trace(digest, len(letters), marker))
        self._add(traces)
        return traces

    def _found(self, text: str) -> Iterator[tuple[Span, str]]:
        pieces = _pieces(text)
        folded = [each[1].casefold() for each in pieces]
        letters, offsets = "".join(folded), [0, *accumulate(map(len, folded))]
        ends = {offset: each.end() for offset, each in zip(offsets[1:], pieces, strict=True)}
        lengths = sorted(self._lengths, reverse=True)
        for at, first in zip(offsets, pieces, strict=False):
            for length in lengths:
                if (at + length in ends or length == _DIGESTED_CHARS) and (
                    trace := self._traces.get(self._digest(letters[at : at + length]))
                ):
                    # A long value may be quoted only in part.
                    stop = at + trace.length if at + trace.length in ends else at + length
                    while stop not in ends and stop < len(letters):
                        stop += 1
                    yield (first.start(), ends[min(stop, len(letters))]), trace.marker
                    break

    def edits(self, text: str) -> dict[Span, str]:
        """Finds the known values in a text. Returns spans in their order, each with its marker."""
        if not self._traces:
            return {}
        markers = {
            _with_signs(text, *span) if marker == REDACTED else span: marker
            for span, marker in self._found(text)
        }
        by_start = {start: marker for (start, _), marker in markers.items()}
        return {span: by_start[span[0]] for span in merged_spans(markers, join_touching=False)}

    def blanked(self, text: str) -> str:
        kept, kept_from = [], 0
        for (start, end), marker in self.edits(text).items():
            kept += [text[kept_from:start], marker]
            kept_from = end
        return "".join([*kept, text[kept_from:]])

    def clean(self, texts: Sequence[str]) -> list[str]:
        """The texts without their secrets, and without those of earlier calls."""
        redactions = in_conversation(texts, asked=self._asked)
        self._asked = asks_for_secret(texts[-1]) if texts else self._asked
        self.learn(values_of(redactions))
        return [self.blanked(each.text) for each in redactions]


def values_of(redactions: Iterable[Redaction]) -> list[tuple[str, str]]:
    if not (found := [each for each in redactions if each.secrets or each.private]):
        return []
    # Few turns hold a secret, and every hook would wait for this.
    from waggle.engine.core.revealing_values import revealing_values

    return list(dict.fromkeys(value for each in found for value in revealing_values(each)))
