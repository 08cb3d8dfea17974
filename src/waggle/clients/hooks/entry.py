"""Turns a client's input into what the hook prints."""

import json
import sqlite3
from contextlib import closing

from waggle.clients.hooks.channel import INPUT_BYTES, Answer
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.failures import report
from waggle.clients.hooks.handlers import HANDLERS, HookOutput, handle
from waggle.clients.hooks.state import State, set_aside_if_damaged
from waggle.clients.hooks.worker import Worker
from waggle.exchange.json_lines import check_tokens
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.permissions import may_not_write
from waggle.settings import hooks_path


def _handled(hook: str, event: Event, worker: Worker) -> HookOutput:
    try:
        with closing(State()) as state:
            if worker.dropped_at:
                state.shown.take_back(event.listener, since=worker.dropped_at)
            return handle(hook, event, state, worker)
    except (OSError, sqlite3.OperationalError) as error:
        if not may_not_write(error):
            raise
        report(hook, f"{hooks_path()} cannot be written, so no turn can wait there: {error}")
    # Recall needs no writing. No finisher could see a queue that is in memory.
    with closing(State(in_memory=True)) as state:
        return handle(hook, event, state, worker._replace(has_finisher=False))


def _answer(hook: str, event: Event, worker: Worker) -> Answer:
    done = _handled(hook, event, worker)
    output = event.client.output(event.name, done.for_the_model)
    if done.for_the_person and event.client.shows_messages:
        output = {**(output or {}), "systemMessage": done.for_the_person}
    return Answer("" if output is None else json.dumps(output) + "\n", unfinished=done.unfinished)


def answer(hook: str, client: str, raw: bytes, worker: Worker) -> Answer:
    if hook not in HANDLERS:
        raise InvalidInputError(f"The hooks are {', '.join(HANDLERS)}. Run `waggle-mcp setup`.")
    if len(raw) > INPUT_BYTES:
        raise TooLargeError(f"The hook's input is over {INPUT_BYTES:,} bytes.")
    check_tokens(raw)
    event = Event.parse(raw, client)
    try:
        return _answer(hook, event, worker)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        if not (kept := set_aside_if_damaged()):
            raise
    report(hook, f"Its file was damaged, and is now {kept}, with any turns that waited.")
    return _answer(hook, event, worker)
