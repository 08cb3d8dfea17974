"""Moves the turns that wait into the store. A turn leaves the backlog only once it is there."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from waggle.clients.hooks.background import start_background
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import Waiting, destination
from waggle.clients.hooks.worker import IN_FULL
from waggle.clients.known import client_named
from waggle.model.errors import ProjectRequiredError, StoreError
from waggle.model.turns import Turn
from waggle.repo.consent import is_excluded, paused_at
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.hooks.sources import Source

INLINE_CHARS = 20_000
INLINE_SECONDS = 1.0
# A turn that fails or stalls this often is left to the background, and then to doctor.
_INLINE_TRIES, _BACKGROUND_TRIES = 2, 4


def _store(state: State, source: "Source", waiting: Waiting) -> None:
    """Stores one turn that waits, and keeps what the person may be told of it."""
    stored: Sequence[str] = ()
    turn, settings, notice = state.turns.to_store(waiting), source.settings, ""
    # Counted first, since the hook may be ended in the middle.
    state.turns.count_try(waiting.number, 1)
    try:
        if not paused_at(settings, turn.asked_at) and not is_excluded(settings, turn.folder):
            stored, notice = source.deliver(turn)
    except ProjectRequiredError:
        pass
    except StoreError:
        state.turns.count_try(waiting.number, -1)
        raise
    except Exception as error:  # One bad turn must not hold up those behind it.
        state.note_failure("stop", f"A turn could not be stored: {error}")
        return
    with state.turns.alone():
        # The conversation need not be told what it has just said.
        state.shown.claim(turn.session_id, stored)
        if notice and (client := client_named(turn.client)) and client.shows_messages:
            state.notices.keep(turn, notice)
        state.turns.drop(waiting.number)


def queued(state: State, settings: Settings) -> Iterator[Turn]:
    """The turns that wait for this store, oldest first."""
    if settings.capture != "off":
        for waiting in state.turns.due(destination(settings), _BACKGROUND_TRIES):
            yield waiting.turn


def has_work(state: State, settings: Settings) -> bool:
    return any(queued(state, settings))


def _store_short_ones(state: State, source: "Source") -> bool:
    """Stores turns, oldest first, while that is quick. Returns whether none is left."""
    if source.settings.capture == "off":
        return True
    until, is_done = time.monotonic() + INLINE_SECONDS, True
    for waiting in state.turns.due(destination(source.settings), _BACKGROUND_TRIES):
        if waiting.turn.size > INLINE_CHARS or waiting.tries >= _INLINE_TRIES:
            is_done = False
        elif time.monotonic() < until and source.is_ready():
            _store(state, source, waiting)
        else:
            return False
    return is_done


def store_quickly(state: State, source: "Source") -> None:
    """Stores the turns that wait. What would take long goes to the background."""
    is_done = _store_short_ones(state, source)
    if not is_done and state.turns.claim_background(destination(source.settings)):
        start_background("hook", "flush")


def finish_quickly(source: "Source") -> bool:
    """A server's share of a finisher's work. Returns whether none is left."""
    with closing(State()) as state:
        return _store_short_ones(state, source)


def finish(settings: Settings) -> None:
    """A finisher's work. It gives up on a store that is away as soon as a hook would."""
    with closing(State()) as state:
        if not has_work(state, settings):
            return
        with IN_FULL.source(settings) as source:
            if _store_short_ones(state, source):
                return
        if not state.turns.claim_background(destination(settings)):
            return
    store_all(settings, in_background=True)


def store_all(settings: Settings, *, in_background: bool = False) -> None:
    """Stores every turn that waits, however long that takes."""
    from waggle.clients.hooks.sources import open_source

    if settings.capture == "off":
        return
    target = destination(settings)
    with closing(State()) as state, closing(open_source(settings, hurried=False)) as source:
        try:
            for waiting in state.turns.due(
                target, _BACKGROUND_TRIES if in_background else sys.maxsize
            ):
                state.turns.keep_background(target)
                _store(state, source, waiting)
        finally:
            state.turns.end_background(target)
