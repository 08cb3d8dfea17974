"""What stands in a text where words were taken out."""

import re
from zlib import crc32

REDACTED = "[redacted]"
PRIVATE = "[private]"
ERASED = "[deleted]"
PERSONAL_MARKER = re.compile(r"\[personal [0-9a-f]{4}\]")
BETWEEN_PIECES = "\n[…]\n"


def personal_marker(words: str) -> str:
    """Makes a marker whose digits tell which words it stands for, but cannot give them away."""
    return f"[personal {crc32(words.encode(errors='replace')) & 0xFFFF:04x}]"


def without_markers(text: str) -> str:
    """Removes the markers, so that two texts do not look alike for sharing one."""
    text = PERSONAL_MARKER.sub(" ", text) if "[personal " in text else text
    return text.replace(REDACTED, " ").replace(PRIVATE, " ").replace(ERASED, " ")
