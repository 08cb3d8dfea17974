"""A prompt with its final reply, as a hook or a transcript gives it."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from waggle.model.records import NewMessage, Position
from waggle.model.scope import USUAL_DEFAULTS

TURN_ID_PREFIX = "h-"


@dataclass(frozen=True, slots=True)
class Turn:
    """A prompt and its reply, redacted and within the limit already. Either may be empty."""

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
    """A script ran the client, with no person there."""
    rewound: bool = False
    """The person went back to before it. It is not stored, and is taken back if it was."""
    asked_between: tuple[datetime, datetime] | None = None
    """All that is known of the time, where `asked_at` is a guess."""
    message_ids: tuple[str, str] | None = None
    """The ids of its prompt and reply, where its texts have changed since they gave them."""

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
        """Where the prompt counts as said: on the new branch, if it had the agent start one."""
        began, ended = self.began_on, self.ended_on
        if not (began and ended) or began.branch == ended.branch:
            return began or ended
        # A transcript gives no commits, so there only the name shows the default branch.
        back_on_default = not ended.commits and (began.commits or ended.branch in USUAL_DEFAULTS)
        return began if back_on_default else ended

    def reworded(self, prompt: str, reply: str) -> "Turn":
        """Copies it with other texts, whose messages keep their ids."""
        ids = self._message_id("user", self.prompt), self._message_id("assistant", self.reply)
        return replace(self, prompt=prompt, reply=reply, message_ids=ids)

    def _message_id(self, role: str, text: str) -> str:
        if self.message_ids:
            return self.message_ids[role != "user"]
        said = f"{self.id or self.asked_at.timestamp()} {role} {text}"
        return TURN_ID_PREFIX + hashlib.sha256(said.encode()).hexdigest()[:12]
