"""What differs between the processes that may do a hook's work."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, NamedTuple

from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.hooks.sources import Source


def _opened(settings: Settings) -> "AbstractContextManager[Source]":
    from waggle.clients.hooks.sources import open_source

    return closing(open_source(settings, hurried=True))


class Worker(NamedTuple):
    stop_chars: int
    """If more than this is queued, the stop hook leaves the storing to a finisher."""
    source: Callable[[Settings], "AbstractContextManager[Source]"] = _opened


IN_FULL = Worker(sys.maxsize)
QUEUE_ONLY = Worker(0)
