"""Keeps a conversation's secrets out of its later turns, before they wait or leave the machine."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.engine import SecretTracker, Withheld
from waggle.exchange.transcripts.turns import storable_together
from waggle.model.errors import InvalidInputError, StoreError

_SAID = ("prompt", "last_assistant_message", "prompt_response", "text")


@dataclass(frozen=True)
class Conversation:
    hook: str
    session_id: str
    withheld: Withheld
    state: State

    def clean(self, texts: Sequence[str]) -> list[str]:
        try:
            return self.withheld.said(self.session_id, texts)
        except StoreError as error:
            # The turn must still wait, and recall go on.
            self.state.note_failure(self.hook, str(error))
            return SecretTracker().clean(texts)

    def cleaned(self, event: Event) -> Event:
        if not (keys := [each for each in _SAID if event.text(each)]):
            return event
        texts = storable_together([event.text(each) for each in keys], self.clean)
        return replace(event, payload={**event.payload, **dict(zip(keys, texts, strict=True))})

    def resume(self, event: Event) -> None:
        """Learns a resumed conversation's secrets again, since the model sees its prompts."""
        if event.text("source") in ("resume", "fork") and event.transcript:
            from waggle.exchange.transcripts.files import latest_prompts

            with suppress(OSError, InvalidInputError):
                latest_prompts(event.transcript, event.session_id, self.clean)
