"""A prompt with its final reply."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from waggle.engine import inputs
from waggle.model import limits
from waggle.model.records import NewMessage, Position
from waggle.repo.branches import USUAL_DEFAULTS
from waggle.text.secrets import redact

ID_PREFIX = "h-"
HEADLESS_CLAUDE = "sdk-cli"
"""The entry point that Claude Code names for `claude -p`."""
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
    """Redacts a client's text, and cuts it to the limit, since nobody is there to mend it."""
    return _cut(redact(_own(text)))


def storable_together(texts: Sequence[str], clean: Cleaner) -> list[str]:
    """Does as `storable` for texts of one conversation, which may repeat each other's secrets."""
    return [_cut(each) for each in clean([_own(each) for each in texts])]


@dataclass(frozen=True, slots=True)
class Turn:
    """A prompt and its final reply. Both have been through `storable`, and either may be empty."""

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
    began_on: Position | None = None
    ended_on: Position | None = None
    scripted: bool = False

    @property
    def size(self) -> int:
        return len(self.prompt) + len(self.reply)

    def messages(self) -> list[NewMessage]:
        """Makes its messages, with ids that a hook and a transcript agree on."""
        sides = (
            ("user", self.prompt, self.asked_at, self._prompt_position),
            ("assistant", self.reply, self.answered_at, self.ended_on or self.began_on),
        )
        return [
            NewMessage(
                role,
                text,
                self._message_id(role, text),
                "",
                at,
                self.session_id,
                position,
                self.scripted,
            )
            for role, text, at, position in sides
            if text
        ]

    @property
    def _prompt_position(self) -> Position | None:
        """A prompt that has the agent start a branch is meant for that branch."""
        began, ended = self.began_on, self.ended_on
        if not (began and ended) or began.branch == ended.branch:
            return began or ended
        # A transcript gives no commits, so there only the name shows the default branch.
        back_on_default = not ended.commits and (began.commits or ended.branch in USUAL_DEFAULTS)
        return began if back_on_default else ended

    def _message_id(self, role: str, text: str) -> str:
        said = f"{self.id or self.asked_at.timestamp()} {role} {text}"
        return ID_PREFIX + hashlib.sha256(said.encode()).hexdigest()[:12]
