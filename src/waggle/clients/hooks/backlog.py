"""Moves the turns that wait into the store. A turn leaves the backlog only once it is there."""

import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

from waggle.clients.hooks.sources import Source, destination, open_source
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import Waiting
from waggle.model.errors import ProjectRequiredError, StoreError
from waggle.repo.consent import is_excluded, paused_at
from waggle.settings import Settings

INLINE_CHARS = 20_000
INLINE_SECONDS = 1.0
# A turn that fails or stalls this often is left to the background, and then to doctor.
_INLINE_TRIES, _BACKGROUND_TRIES = 2, 4


def _store(state: State, source: Source, waiting: Waiting) -> str:
    """Stores one turn that waits, and returns what the person may be told of it."""
    notice = ""
    turn, settings = waiting.turn, source.settings
    # Counted first, since the hook may be ended in the middle.
    state.turns.count_try(waiting.number, 1)
    try:
        if not paused_at(settings, turn.asked_at) and not is_excluded(settings, turn.folder):
            stored, notice = source.deliver(replace(turn, edited=state.turns.edits(waiting.number)))
            # The conversation need not be told what it has just said.
            state.shown.claim(turn.session_id, stored)
    except ProjectRequiredError:
        pass
    except StoreError:
        state.turns.count_try(waiting.number, -1)
        raise
    except Exception as error:  # One bad turn must not hold up those behind it.
        state.note_failure("stop", f"A turn could not be stored: {error}")
        return ""
    state.turns.drop(waiting.number)
    return notice


def store_quickly(state: State, source: Source) -> dict[str, list[str]]:
    """Stores the turns that wait, oldest first. What would take long goes to the background.

    Returns what the person may be told, by conversation.
    """
    notices: dict[str, list[str]] = {}
    if source.settings.capture == "off":
        return notices
    target, until, left = destination(source.settings), time.monotonic() + INLINE_SECONDS, False
    for waiting in state.turns.due(target, _BACKGROUND_TRIES):
        if waiting.turn.size > INLINE_CHARS or waiting.tries >= _INLINE_TRIES:
            left = True
        elif time.monotonic() < until and source.is_ready():
            if notice := _store(state, source, waiting):
                notices.setdefault(waiting.turn.session_id, []).append(notice)
        else:
            left = True
            break
    if left and state.turns.claim_background(target):
        start_background("hook", "flush")
    return notices


def store_all(settings: Settings, *, in_background: bool = False) -> None:
    """Stores every turn that waits, however long that takes."""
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


def start_background(*arguments: str, folder: str | None = None) -> None:
    """Starts a Waggle command that outlives the hook."""
    subprocess.Popen(
        # -P, so that a `waggle` folder in the user's project is never imported.
        [sys.executable, "-P", "-m", "waggle", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=os.name == "posix",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
