"""What a client has read into a conversation by itself, from its instruction files."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple


class LoadedItem(NamedTuple):
    content: str
    """As `ingest` would store it."""
    words: str = ""
    """The same without its headings. Empty if those turn its sense round."""
    is_written: bool = False
    """It is a memory in the section that `instructions` wrote."""


class LoadedFile(NamedTuple):
    source: str
    """Its path, from the repository's root if it lies there."""
    changed_at: datetime
    items: Sequence[LoadedItem]
    applies_to: tuple[str, ...] = ()
    is_whole: bool = True
    """False if the client stops reading before its end."""
