"""Whether hooks capture, and whether what they captured has reached the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from waggle.clients.doctor.finding import RUN_FIX, Finding
from waggle.clients.hooks.backlog import store_all
from waggle.clients.hooks.state import State
from waggle.clients.hooks.waiting import ANY_STORE, destination
from waggle.model.times import local, now, parse_time
from waggle.repo.consent import paused_at
from waggle.settings import Settings, hooks_path


def consent(settings: Settings) -> Iterator[Finding]:
    if paused_at(settings, now()):
        yield Finding("settings", "warning", "Capture is paused.", "Run `waggle-mcp resume`.")
    if settings.exclude:
        yield Finding("settings", "ok", f"Excluded: {', '.join(settings.exclude)}")


def _clear_failure(seen: object) -> None:
    with closing(State()) as state:
        if state.last_failure() == seen:
            state.clear_failure()


def hooks(settings: Settings | None) -> Iterator[Finding]:
    try:
        with closing(State()) as state:
            due, failure = state.turns.count_due(), state.last_failure()
    except (OSError, sqlite3.Error) as error:
        mend = "Make it writable. If it is damaged, delete it; only turns that wait are lost."
        yield Finding("hooks", "problem", f"Hooks cannot use {hooks_path()}: {error}", mend)
        return
    for target, count in due.items():
        message = f"Turns that wait to be stored: {count:,}."
        if settings and target in (ANY_STORE, destination(settings)):
            mend = f"{RUN_FIX} To discard them instead, delete {hooks_path()}."
            yield Finding("hooks", "warning", message, mend, lambda: store_all(settings))
        else:
            mend = (
                f"They are for {target or 'your store'}. Go back to it and run `waggle-mcp doctor "
                f"--fix`, or delete {hooks_path()} to discard them."
            )
            yield Finding("hooks", "warning", message, mend)
    if failure:
        at = local(parse_time(failure.at, "at"))
        message = (
            f"The {failure.hook} hook failed at {at:%Y-%m-%d %H:%M}: {failure.message} "
            f"Failures since this was last cleared: {failure.times:,}."
        )
        mend = "Once the cause is mended, `waggle-mcp doctor --fix` clears this."
        yield Finding("hooks", "warning", message, mend, lambda: _clear_failure(failure))
    elif not due:
        yield Finding("hooks", "ok", "No hook has failed, and no turn waits.")
