"""The text that hooks add to a conversation, less what it has already been shown."""

import hashlib
from functools import partial

from waggle.clients.hooks.backlog import Engines
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.replies import injection
from waggle.replies.injection import Injection

_MODEL_WAIT_SECONDS = 1.5


def brief(engines: Engines, state: State, event: Event, occasion: str) -> str:
    if engines.settings.url:
        found = Injection(**engines.ask_team("brief", event.folder, {}))
    else:
        found = injection.brief(engines.open(event.folder))
    mark = hashlib.sha256(f"{occasion} {found.text}".encode()).hexdigest()
    if not state.claim_brief(event.session_id, mark):
        return ""
    state.claim(event.session_id, found.ids)
    return found.text


def for_prompt(engines: Engines, state: State, event: Event, prompt: str) -> str:
    """The few clear matches that this conversation has not seen, or nothing."""
    query, shown = injection.query_of(prompt), state.shown(event.session_id)
    claim = partial(state.claim, event.session_id)
    if engines.settings.url:
        asked = {"query": query, "shown": list(shown)}
        found = Injection(**engines.ask_team("matches", event.folder, asked))
        return found.text if claim(found.ids) else ""
    waggle = engines.open(event.folder, _MODEL_WAIT_SECONDS)
    return injection.matches(waggle, query, shown, claim).text
