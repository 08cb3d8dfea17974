"""Project memory for people and AI coding agents. `docs/python-api.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from waggle.engine.api import Waggle
    from waggle.model.errors import WaggleError
    from waggle.model.records import Memory, Message, NewMessage, Relation
    from waggle.settings import Settings

__version__ = "0.1.0"
__all__ = ["Memory", "Message", "NewMessage", "Relation", "Settings", "Waggle", "WaggleError"]

_HOMES = {"Waggle": "engine.api", "WaggleError": "model.errors", "Settings": "settings"}


def __getattr__(name: str) -> object:
    # The engine imports NumPy, which the server's handshake must not wait for.
    if name not in __all__:
        raise AttributeError(f"module 'waggle' has no attribute {name!r}")
    return getattr(import_module(f"waggle.{_HOMES.get(name, 'model.records')}"), name)
