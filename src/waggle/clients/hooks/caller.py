"""The process that a client started for a hook. A server may be doing its work."""

import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import NamedTuple


class Caller(NamedTuple):
    environment: Mapping[str, str]
    folder: str
    parent: int
    has_taken_over: Callable[[], bool] = lambda: False
    """It stopped waiting for the server and does the work itself, so the server must not."""


SERVED: ContextVar[Caller] = ContextVar("caller")
"""Set in a server's thread while it works for a hook."""


def caller() -> Caller:
    return SERVED.get(None) or Caller(os.environ, os.curdir, os.getppid())
