"""`waggle-mcp hook EVENT [--client NAME]`. Any exit code but 0 would disturb the client."""

import argparse
import json
import os
import sqlite3
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NoReturn

from waggle.clients.hooks.backlog import store_all
from waggle.clients.hooks.event import Event
from waggle.clients.hooks.handlers import HANDLERS, HookOutput, handle
from waggle.clients.hooks.state import State, set_aside_if_damaged
from waggle.exchange.json_lines import check_tokens
from waggle.model.errors import InvalidInputError, TooLargeError, WaggleError
from waggle.model.permissions import may_not_write
from waggle.settings import Settings, hooks_path

INPUT_BYTES = 64_000_000
# Every step has a limit of its own. This one is for a machine that stalls, and ends the hook
# before the client does.
LAST_RESORT_SECONDS = 8.0


def _report(hook: str, message: str) -> None:
    with suppress(Exception):
        print(f"Waggle's {hook} hook failed: {message}", file=sys.stderr, flush=True)
    with suppress(Exception), closing(State()) as state:
        state.note_failure(hook, message)


def _give_up(hook: str) -> None:
    _report(hook, f"It was ended after {LAST_RESORT_SECONDS:.0f} seconds.")
    os._exit(0)


def _handled(hook: str, event: Event) -> HookOutput:
    try:
        with closing(State()) as state:
            return handle(hook, event, state)
    except (OSError, sqlite3.OperationalError) as error:
        if not may_not_write(error):
            raise
        _report(hook, f"{hooks_path()} cannot be written, so no turn can wait there: {error}")
    # Recall needs no writing.
    with closing(State(in_memory=True)) as state:
        return handle(hook, event, state)


def _answer(hook: str, event: Event) -> str:
    answer = _handled(hook, event)
    output = event.client.output(event.name, answer.for_the_model)
    if answer.for_the_person and event.client.shows_messages:
        output = {**(output or {}), "systemMessage": answer.for_the_person}
    return "" if output is None else json.dumps(output) + "\n"


def respond(hook: str, client: str, raw: bytes) -> str:
    """What the hook prints for this input."""
    if len(raw) > INPUT_BYTES:
        raise TooLargeError(f"The hook's input is over {INPUT_BYTES:,} bytes.")
    check_tokens(raw)
    event = Event.parse(raw, client)
    try:
        return _answer(hook, event)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        if not (kept := set_aside_if_damaged()):
            raise
    _report(hook, f"Its file was damaged, and is now {kept}, with any turns that waited.")
    return _answer(hook, event)


def run_hook(arguments: Sequence[str]) -> NoReturn:
    hook = "unnamed"
    try:
        parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
        parser.add_argument("hook", nargs="?", default=hook)
        parser.add_argument("--client", default="")
        given = parser.parse_known_args(arguments)[0]
        hook = given.hook
        if hook == "flush":
            store_all(Settings.load(), in_background=True)
        elif hook == "read-team-folder":
            from waggle.clients.hooks.team_folder import read_in_background

            read_in_background(Settings.load())
        elif hook not in HANDLERS:
            raise InvalidInputError(f"The hooks are {', '.join(HANDLERS)}. Run `waggle-mcp setup`.")
        else:
            threading.Timer(LAST_RESORT_SECONDS, _give_up, [hook]).start()
            output = respond(hook, given.client, sys.stdin.buffer.read(INPUT_BYTES + 1))
            print(output, end="", flush=True)
    except BaseException as error:
        _report(hook, str(error) if isinstance(error, WaggleError) else repr(error))
    finally:
        # Everything is durable by now, and a model that is still loading must not be waited for.
        os._exit(0)
