"""A prompt with its final reply."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from waggle.engine.core import inputs
from waggle.model import limits
from waggle.model.records import NewMessage
from waggle.text.secrets import redact

ID_PREFIX = "h-"
_ROOM = 1000
"""A cut may leave something to redact, which can make a text longer."""

# Gemini CLI hands back what hooks injected as part of the prompt.
_INJECTED = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)


Cleaner: TypeAlias = Callable[[Sequence[str]], list[str]]
"""Takes the secrets out of a conversation's next texts, and what repeats its earlier ones."""


def _own(text: str) -> str:
    return _INJECTED.sub("", text[: limits.TEXT_CHARS]).encode(errors="replace").decode()


def _cut(redacted: str) -> str:
    most = limits.TEXT_CHARS - _ROOM
    fitting = redacted if len(redacted) <= most else inputs.stored_text(redacted[:most], "message")
    return fitting.strip()


def storable(text: str) -> str:
    """A client's text as it may be written anywhere. Nobody is there to mend it, so it is cut."""
    return _cut(redact(_own(text)))


def storable_together(texts: Sequence[str], clean: Cleaner) -> list[str]:
    """The same for texts of one conversation."""
    return [_cut(each) for each in clean([_own(each) for each in texts])]


@dataclass(frozen=True, slots=True)
class Turn:
    """Its texts have been through `storable`. Either may be empty."""

    client: str
    session_id: str
    folder: str
    id: str
    """The client's id for the turn, where it has one."""
    prompt: str
    asked_at: datetime
    reply: str
    answered_at: datetime
    edited: tuple[str, ...] = ()
    """The files that the agent changed meanwhile."""

    @property
    def size(self) -> int:
        return len(self.prompt) + len(self.reply)

    def messages(self) -> list[NewMessage]:
        """A hook and a transcript give the same ids to the same turn."""
        sides = (("user", self.prompt, self.asked_at), ("assistant", self.reply, self.answered_at))
        return [
            NewMessage(role, text, self._message_id(role, text), "", at, self.session_id)
            for role, text, at in sides
            if text
        ]

    def _message_id(self, role: str, text: str) -> str:
        said = f"{self.id or self.asked_at.timestamp()} {role} {text}"
        return ID_PREFIX + hashlib.sha256(said.encode()).hexdigest()[:12]
