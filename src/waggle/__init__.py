"""Project memory for people and AI coding agents. `docs/python-api.md` describes these names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.engine import Waggle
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
_MODULES = ("model.errors", "model.records", "model.handoff", "model.results", "settings", "engine")


def __getattr__(name: str) -> object:
    """Imports a name at its first use, since every hook imports this package."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(__import__(f"waggle.{module}", fromlist=["__name__"]), name, None):
            return found
    raise AttributeError(f"module 'waggle' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
