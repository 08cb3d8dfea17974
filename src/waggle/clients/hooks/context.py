"""The text that hooks add to a conversation, less what it has already been shown."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from waggle.clients.description import Client
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.state import State
from waggle.model.times import now
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.hooks.sources import Source

CATCH_UP_TURNS = 20
_CHARS_WEIGHED = 20_000
_FILE_MARK = "file:"


def distills_by_itself(client: Client) -> bool:
    """Whether the person's own file turns `auto_distill` on. A project's environment cannot."""
    return client.runs_headless and Settings.load({}).auto_distill


def _catch_up(state: State, event: Event, waiting: int) -> str:
    """Asks the agent to distill the turns that wait, at most once a day in a project."""
    from waggle.replies import injection

    if waiting < CATCH_UP_TURNS or distills_by_itself(event.client):
        return ""
    first_today = state.shown.claim(f"catch-up {event.folder}", [str(now().astimezone().date())])
    return injection.catch_up_notice(waiting) if first_today else ""


def brief(source: "Source", state: State, event: Event, occasion: str, *, may_ask: bool) -> str:
    found = source.brief(event.folder, event.newcomer, event.client.name)
    mark = hashlib.sha256(ascii((occasion, found.text)).encode()).hexdigest()
    if not state.shown.claim_brief(event.listener, mark):
        return ""
    state.shown.claim(event.listener, found.ids)
    notice = _catch_up(state, event, found.waiting_turns) if may_ask else ""
    return "\n".join(filter(None, (found.text, notice)))


def request_for(prompt: str) -> str:
    """The line that asks the agent to store what the prompt settles, if it may settle anything."""
    from waggle.engine import may_settle
    from waggle.replies import injection

    return injection.REQUEST if may_settle(injection.query_of(prompt, _CHARS_WEIGHED)) else ""


def for_prompt(source: "Source", state: State, event: Event, with_nearest: bool) -> str:
    """The few clear matches that this conversation has not seen, or nothing."""
    from waggle.replies import injection

    shown = {each for each in state.shown.ids(event.listener) if not each.startswith(_FILE_MARK)}
    claim = partial(state.shown.claim, event.listener)
    return source.matches(
        event.folder, injection.query_of(event.prompt), shown, claim, with_nearest
    )


def not_looked_up(state: State, event: Event, paths: Sequence[str]) -> list[str]:
    shown = state.shown.ids(event.listener)
    return [each for each in paths if _FILE_MARK + each not in shown]


def for_files(source: "Source", state: State, event: Event, paths: Sequence[str]) -> str:
    """The decisions behind these files that the conversation has not seen, or nothing."""
    shown = state.shown.ids(event.listener)
    ids = {each for each in shown if not each.startswith(_FILE_MARK)}
    claim = partial(state.shown.claim, event.listener)
    text = source.behind(event.folder, paths, ids, claim, event.client.name)
    claim([_FILE_MARK + each for each in paths])
    return text
