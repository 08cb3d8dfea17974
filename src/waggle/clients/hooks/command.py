"""`waggle-mcp hook EVENT [--client NAME]`. Any exit code but 0 would disturb the client.

It imports next to nothing until it knows that no running server does the work.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from waggle import pending_turns
from waggle.clients.hooks.channel import INPUT_BYTES, Answer, ask_a_server
from waggle.clients.hooks.failures import report
from waggle.model.errors import WaggleError

# Every step has a limit of its own. This one is for a machine that stalls, and ends the hook
# before the client does.
LAST_RESORT_SECONDS = 8.0
# A hook's objects are nearly all its modules', which are never garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _give_up(hook: str) -> None:
    report(hook, f"It was ended after {LAST_RESORT_SECONDS:.0f} seconds.")
    os._exit(0)


def _parsed(arguments: Sequence[str]) -> tuple[list[str], str]:
    """The plain words and the client's name. Options that it does not know are passed over."""
    words, client, rest = [], "", iter(arguments)
    for each in rest:
        option, has_value, value = each.partition("=")
        if option == "--client":
            client = value if has_value else next(rest, "")
        elif not each.startswith("-"):
            words.append(each)
    return words, client


def _answer(hook: str, client: str, raw: bytes) -> Answer:
    asked_at = time.time()
    if (served := ask_a_server(hook, client, raw)) and not served.was_dropped:
        return served
    from waggle.clients.hooks.entry import answer
    from waggle.clients.hooks.worker import IN_FULL, QUEUE_ONLY

    # Windows may end a hook's children with it, and has no lock that a child inherits.
    worker = QUEUE_ONLY if os.name == "posix" else IN_FULL
    return answer(hook, client, raw, worker._replace(dropped_at=asked_at) if served else worker)


def _run_for_client(hook: str, client: str) -> None:
    threading.Timer(LAST_RESORT_SECONDS, _give_up, [hook]).start()
    raw = sys.stdin.buffer.read(INPUT_BYTES + 1)
    answer = _answer(hook, client, raw)
    if answer.unfinished:
        from waggle.clients.hooks.background import start_finisher

        start_finisher(Path(answer.unfinished))
    if answer.failure:
        raise WaggleError(answer.failure)
    print(answer.output, end="", flush=True)


def _finish(own: Path) -> None:
    """Stores what a stop hook queued. If a server is ended in the middle of that, it goes on."""
    try:
        pending_turns.wait_for_earlier(own)
        answer = ask_a_server("finish", "", b"")
        if answer and answer.failure:
            raise WaggleError(answer.failure)
        if not answer or answer.unfinished or answer.was_dropped:
            from waggle.clients.hooks.backlog import finish
            from waggle.settings import Settings

            finish(Settings.load())
    except Exception as error:
        report("stop", _in_words(error))
    own.unlink(missing_ok=True)


def _run_in_background(job: str) -> None:
    from waggle.clients.hooks.backlog import store_all
    from waggle.clients.hooks.team_folder import read_in_background
    from waggle.settings import Settings

    if job == "flush":
        store_all(Settings.load(), in_background=True)
    else:
        read_in_background(Settings.load())


def _in_words(error: BaseException) -> str:
    return str(error) if isinstance(error, WaggleError) else repr(error)


def run_hook(arguments: Sequence[str]) -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    words, client = _parsed(arguments)
    hook = words[0] if words else "unnamed"
    try:
        match words:
            case ["finish", own] if pending_turns.is_finishers_file(Path(own)):
                _finish(Path(own))
            case ["flush" | "read-team-folder", *_]:
                _run_in_background(hook)
            case _:
                _run_for_client(hook, client)
    except BaseException as error:
        report(hook, _in_words(error))
    finally:
        # Everything is durable by now, and a model that is still loading must not be waited for.
        os._exit(0)
