"""Has the start hook read a team folder that changed. It writes no file and erases nothing."""

import json
import os
import sqlite3
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from waggle.clients.hooks.background import start_background
from waggle.clients.hooks.clones import Reading
from waggle.clients.hooks.sources import LOCK_WAIT_SECONDS
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import destination
from waggle.model.errors import WaggleError
from waggle.replies import sharing
from waggle.replies.lines import notice_line
from waggle.repo.checkout import TEAM_FOLDER, Checkout, checkout_at
from waggle.repo.team_folder import folder_stamp, memory_files
from waggle.settings import Settings, hooks_path

if TYPE_CHECKING:
    from waggle.exchange.team_folder import Sync
    from waggle.exchange.team_idle import Idle

INLINE_FILES = 300
"""A larger folder is read by a process of its own, since all of it may be new."""
WAIT_SECONDS = 1.5
_POLL_SECONDS = 0.02
_UNHURRIED_SECONDS = 15.0


class TeamNews(NamedTuple):
    for_the_model: str = ""
    for_the_person: str = ""
    is_coming: bool = False
    """The folder is still being read, so the next prompt should bring the brief again."""


def _read(settings: Settings, state: State, checkout: Checkout, lock_wait: float) -> None:
    from waggle.engine import Waggle, open_store
    from waggle.exchange.team_folder import read_folder

    files = memory_files(checkout)
    # Taken first, so that a file that changes meanwhile is read next time.
    stamp, store = folder_stamp(checkout, files), open_store(settings, lock_wait=lock_wait)
    with Waggle(settings, folder=checkout.top, actor="hook", store=store) as waggle:
        done = read_folder(waggle, "")
    reading = Reading(stamp, sharing.news_line(done), sharing.waiting_line(done))
    state.clones.note_reading(destination(settings), checkout, reading)


def _job(settings: Settings, checkout: Checkout) -> str:
    return f"{destination(settings)} {checkout.top!a}"


def read_in_background(settings: Settings) -> None:
    """Reads the working folder's team folder, however long that takes."""
    checkout = checkout_at(".")
    with closing(State()) as state:
        try:
            if state.clones.is_synced(destination(settings), checkout):
                _read(settings, state, checkout, _UNHURRIED_SECONDS)
        finally:
            state.turns.end_background(_job(settings, checkout))


def _await_background(settings: Settings, state: State, checkout: Checkout, stamp: str) -> None:
    if state.turns.claim_background(_job(settings, checkout)):
        start_background("hook", "read-team-folder", folder=str(checkout.top))
    target, until = destination(settings), time.monotonic() + WAIT_SECONDS
    while state.clones.last_reading(target, checkout).stamp != stamp and time.monotonic() < until:
        time.sleep(_POLL_SECONDS)


def _news(settings: Settings, state: State, checkout: Checkout) -> TeamNews:
    target = destination(settings)
    if not (files := memory_files(checkout)):
        return TeamNews()
    if not state.clones.is_synced(target, checkout):
        # Where nothing can be noted, it would be said at every start.
        is_first = os.access(hooks_path(), os.W_OK) and state.clones.claim_introduction(
            target, checkout
        )
        return TeamNews(notice_line(sharing.UNREAD), sharing.UNREAD) if is_first else TeamNews()
    stamp = folder_stamp(checkout, files)
    if state.clones.last_reading(target, checkout).stamp != stamp:
        if len(files) <= INLINE_FILES:
            _read(settings, state, checkout, LOCK_WAIT_SECONDS)
        else:
            _await_background(settings, state, checkout, stamp)
    reading = state.clones.last_reading(target, checkout)
    if reading.stamp != stamp:
        return TeamNews(notice_line(sharing.BEHIND), is_coming=True)
    if reading.news:
        state.clones.note_reading(target, checkout, reading._replace(news=""))
    told = " ".join(filter(None, (reading.news, reading.waiting)))
    return TeamNews(reading.waiting and notice_line(reading.waiting), told)


def catch_up(settings: Settings, state: State, folder: str) -> TeamNews:
    """Reads the folder if a person has run `sync` in this clone, or says once that it is there."""
    checkout = checkout_at(folder)
    if settings.url or not checkout.has(TEAM_FOLDER):
        return TeamNews()
    try:
        return _news(settings, state, checkout)
    except (WaggleError, FileNotFoundError) as error:
        # The brief is still given, and the next start tries again.
        state.note_failure("start", str(error))
        return TeamNews(notice_line(sharing.BEHIND))


def last_idle(settings: Settings, checkout: Checkout) -> "Idle | None":
    from waggle.exchange.team_idle import Idle

    with suppress(OSError, sqlite3.Error), closing(State()) as state:
        if saved := state.clones.last_reading(destination(settings), checkout).idle:
            return Idle(*json.loads(saved))
    return None


def note_synced(settings: Settings, checkout: Checkout, sync: "Sync") -> None:
    """Lets the start hook read this clone's team folder from now on."""
    reading = Reading(waiting=sharing.waiting_line(sync))
    if sync.idle:
        reading = Reading(sync.idle.folder_stamp, idle=json.dumps(sync.idle))
    # In a sandbox the hooks' file cannot be written, and `sync` has done its work anyway.
    with suppress(OSError, sqlite3.Error), closing(State()) as state:
        state.clones.note_synced(destination(settings), checkout)
        state.clones.note_reading(destination(settings), checkout, reading)
