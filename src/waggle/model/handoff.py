"""Where a conversation stopped. It is worked out from the messages at each reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


class WorkSummary(NamedTuple):
    """Each part is sentences of the conversation, the most telling first."""

    began: Sequence[str] = ()
    """The task, where `asked` follows it up."""
    asked: Sequence[str] = ()
    then: Sequence[str] = ()
    """A later prompt that says little by itself, such as "commit it"."""
    summary: Sequence[str] = ()
    """A reader's own words, in place of the other parts."""
    done: Sequence[str] = ()
    next: Sequence[str] = ()
    unanswered: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Handoff:
    session_id: str
    at: datetime
    branch: str
    progress: WorkSummary
    files: tuple[str, ...]
    """The latest first."""
    folder: str = ""
    """The package that the conversation ran in. Empty for the root."""
