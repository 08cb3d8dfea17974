"""A text as hashed runs of characters and words, which every model here reads."""

import re
import zlib
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from waggle.text.terms import mostly_cjk, normalise

BUCKETS = 1 << 15
_LONGEST_SEQUENCE = 5
_LONGEST_CJK_SEQUENCE = 3
_DIGITS = re.compile(r"\d+")
_TOKEN = re.compile(r"[a-z0']+|[^\sa-z0']")


def hashed_sequences(text: str) -> NDArray[np.int64]:
    """Buckets for the runs of characters, the words and the word pairs in a clause."""
    plain = _DIGITS.sub("0", " ".join(normalise(text).lower().split()))
    codes = np.frombuffer(f"\x02 {plain} \x03".encode("utf-32-le"), np.uint32).astype(np.uint64)
    cjk = mostly_cjk(plain)
    hashes, rolling = [codes] if cjk else [], codes
    for length in range(2, (_LONGEST_CJK_SEQUENCE if cjk else _LONGEST_SEQUENCE) + 1):
        rolling = rolling[:-1] * np.uint64(1_000_003) + codes[length - 1 :]
        if cjk or length > 2:
            hashes.append(rolling)
    if not cjk:
        tokens = ["\x02", *_TOKEN.findall(plain), "\x03"]
        named = [*tokens, *map(" ".join, pairwise(tokens))]
        hashes.append(np.array([zlib.crc32(each.encode()) for each in named], np.uint64))
    mixed = np.concatenate(hashes) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(40)).astype(np.int64) % BUCKETS


def distinct_sequences(text: str) -> NDArray[np.int64]:
    # Plain `np.unique` imports NumPy's masked arrays, which takes a twentieth of a hook.
    return np.unique_counts(hashed_sequences(text)).values
