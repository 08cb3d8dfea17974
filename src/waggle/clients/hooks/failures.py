"""Says that a hook failed, without failing."""

import sys
from contextlib import closing, suppress


def report(hook: str, message: str) -> None:
    """Tells a failure to the client's log, and keeps it for `doctor`."""
    with suppress(Exception):
        print(f"Waggle's {hook} hook failed: {message}", file=sys.stderr, flush=True)
    with suppress(Exception):
        from waggle.clients.hooks.state import State

        with closing(State()) as state:
            state.note_failure(hook, message)
