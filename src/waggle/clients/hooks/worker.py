"""What differs between the processes that may do a hook's work."""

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
    has_finisher: bool
    """The stop hook only queues its turn, and leaves the storing to a finisher."""
    source: Callable[[Settings], "AbstractContextManager[Source]"] = _opened
    dropped_at: float = 0
    """When a server was given the same work, if it never answered."""


IN_FULL = Worker(has_finisher=False)
QUEUE_ONLY = Worker(has_finisher=True)
