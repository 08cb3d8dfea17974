"""The clients that setup knows. A module here that defines `CLIENT` is one more."""

from importlib import import_module
from pkgutil import iter_modules

from waggle.clients.description import Client


def all_clients() -> list[Client]:
    return [import_module(each.name).CLIENT for each in iter_modules(__path__, f"{__name__}.")]


def client_named(name: str) -> Client | None:
    wanted = "-".join(name.lower().replace("_", " ").split())
    return next((each for each in all_clients() if wanted in (each.name, *each.aliases)), None)
