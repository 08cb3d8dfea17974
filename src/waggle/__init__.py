"""Project memory for people and AI coding agents. `docs/python-api.md` describes these names."""

from typing import TYPE_CHECKING

from waggle.model.errors import (
    InvalidInputError,
    NotFoundError,
    StaleReadError,
    StateError,
    StoreBusyError,
    StoreError,
    WaggleError,
)
from waggle.model.handoff import Handoff
from waggle.model.records import (
    Anchor,
    Evidence,
    Memory,
    Message,
    NewMessage,
    Project,
    Proposal,
    Relation,
)
from waggle.model.results import (
    Brief,
    Change,
    Checkup,
    Conflict,
    Erasure,
    Found,
    History,
    Observation,
    Reasons,
    Remembered,
    Result,
    Statistics,
    Undone,
)
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine import Waggle

__version__ = "0.1.0"
__all__ = [
    "Anchor",
    "Brief",
    "Change",
    "Checkup",
    "Conflict",
    "Erasure",
    "Evidence",
    "Found",
    "Handoff",
    "History",
    "InvalidInputError",
    "Memory",
    "Message",
    "NewMessage",
    "NotFoundError",
    "Observation",
    "Project",
    "Proposal",
    "Reasons",
    "Relation",
    "Remembered",
    "Result",
    "Settings",
    "StaleReadError",
    "StateError",
    "Statistics",
    "StoreBusyError",
    "StoreError",
    "Undone",
    "Waggle",
    "WaggleError",
]


def __getattr__(name: str) -> object:
    if name != "Waggle":
        raise AttributeError(f"module 'waggle' has no attribute {name!r}")
    # The engine imports NumPy, which the server's handshake must not wait for.
    from waggle.engine import Waggle

    return Waggle
