"""Holds a call that is over the size limit while it arrives in parts. It then runs once, whole."""

import hashlib
import threading
import time
from collections import OrderedDict
from typing import NamedTuple

from waggle.model.errors import TooLargeError

KEPT_SECONDS = 600
CALLS_PER_KEY = 2
HELD_BYTES = 256 * 2**20


class _Arriving(NamedTuple):
    body: bytearray
    last_at: float


class Parts:
    """It drops what is oldest when it is full. The laptop still has that, and sends it again."""

    def __init__(self) -> None:
        self._calls: OrderedDict[tuple[str, str], _Arriving] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, key_id: str, digest: str, offset: int, part: bytes, most: int) -> int:
        """Adds a part if it is the next one. Returns how many bytes of the call are held."""
        if offset + len(part) > most:
            raise TooLargeError(f"The call is over {most:,} bytes. Send less at once.")
        with self._lock:
            held = self._calls.pop((key_id, digest), None)
            body = held.body if held else bytearray()
            body += part if offset == len(body) else b""
            if body:
                self._make_room(key_id, len(body))
                self._calls[key_id, digest] = _Arriving(body, time.monotonic())
            return len(body)

    def _make_room(self, key_id: str, size: int) -> None:
        own = [each for each in self._calls if each[0] == key_id]
        for each in own[: max(0, len(own) + 1 - CALLS_PER_KEY)]:
            del self._calls[each]
        size += sum(len(each.body) for each in self._calls.values())
        for name, held in list(self._calls.items()):
            if size > HELD_BYTES or time.monotonic() - held.last_at > KEPT_SECONDS:
                size -= len(self._calls.pop(name).body)

    def take(self, key_id: str, digest: str) -> bytes | None:
        """Hands over the call, if all of it is here."""
        with self._lock:
            held = self._calls.get((key_id, digest))
            if held is None or hashlib.sha256(held.body).hexdigest() != digest:
                return None
            return bytes(self._calls.pop((key_id, digest)).body)
