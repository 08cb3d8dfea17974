"""Makes a client's texts fit to store: without secrets, and within the limit."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from waggle.engine import inputs
from waggle.exchange.transcripts.own_words import own_words
from waggle.model import limits
from waggle.text.secrets import redact

_ROOM = 1000
"""A cut may leave something to redact, which can make a text longer."""


Cleaner: TypeAlias = Callable[[Sequence[str]], list[str]]
"""Takes the secrets out of a conversation's next texts, and what repeats its earlier ones."""


def _own(text: str) -> str:
    return own_words(text[: limits.TEXT_CHARS]).encode(errors="replace").decode()


def _cut(redacted: str) -> str:
    most = limits.TEXT_CHARS - _ROOM
    fitting = redacted if len(redacted) <= most else inputs.stored_text(redacted[:most], "message")
    return fitting.strip()


def storable(text: str) -> str:
    """Redacts a client's text, and cuts it to the limit, since nobody is there to mend it."""
    return _cut(redact(_own(text)))


def storable_together(texts: Sequence[str], clean: Cleaner) -> list[str]:
    """Does as `storable` for texts of one conversation, which may repeat each other's secrets."""
    return [_cut(each) for each in clean([_own(each) for each in texts])]
