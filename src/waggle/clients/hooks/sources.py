"""Where hooks read and write memory: this machine's store, or a team's server."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from waggle.exchange.transcripts.turns import Turn
from waggle.model.errors import ProjectRequiredError
from waggle.model.records import Memory
from waggle.replies import injection
from waggle.replies.injection import Injection
from waggle.replies.reviewing import Delivered, delivered
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.embedding.loader import ModelLoader
    from waggle.engine import Waggle
    from waggle.stores.protocol import Store

Claim: TypeAlias = Callable[[Sequence[str]], Collection[str]]
"""Marks memories as shown, and returns those that no other hook has shown."""

# Someone waits for a hook, so no fault may hold it for three seconds.
LOCK_WAIT_SECONDS = 0.7
MODEL_WAIT_SECONDS = 2.0
NETWORK_SECONDS = 2.2
_LAST_CALL_SECONDS = 0.3
_UNHURRIED_SECONDS = 15.0


def destination(settings: Settings) -> str:
    """Names the store that a turn is meant for, since projects may have their own settings."""
    return f"{settings.store_name} {settings.project}".strip()


class LocalSource:
    """One store and one model for any folder, each opened at its first use."""

    def __init__(self, settings: Settings, *, hurried: bool) -> None:
        # How long a hook waits for the model is not the server's choice.
        self.settings = replace(settings, startup_mode="normal")
        self._lock_wait = LOCK_WAIT_SECONDS if hurried else _UNHURRIED_SECONDS
        self._patience = MODEL_WAIT_SECONDS if hurried else None

    @cached_property
    def _store(self) -> "Store":
        from waggle.stores import open_store

        return open_store(self.settings, lock_wait=self._lock_wait)

    @cached_property
    def _models(self) -> "ModelLoader":
        from waggle.embedding.loader import ModelLoader, load_model

        return ModelLoader(lambda: load_model(self.settings.model, download=False))

    def _open(self, folder: str) -> "Waggle":
        from waggle.engine import Waggle

        return Waggle(
            self.settings,
            folder=folder,
            actor="hook",
            patience=self._patience,
            store=self._store,
            models=self._models,
        )

    def brief(self, folder: str, session_id: str = "") -> Injection:
        return injection.brief(self._open(folder), session_id)

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        waggle = self._open(folder)
        return injection.matches(waggle, query, shown, claim, with_nearest=with_nearest).text

    def behind(self, folder: str, paths: Sequence[str]) -> Sequence[Memory]:
        return self._open(folder).why(paths, strict=False).memories

    def is_ready(self) -> bool:
        """Waits a little for the model, which capture is better with. False if it still loads."""
        return bool(self._models.get(self._patience) or self._models.failure)

    def deliver(self, turn: Turn) -> Delivered:
        from waggle.exchange.transcripts.delivery import deliver

        return delivered(deliver(self._open(turn.folder), [turn]))

    def close(self) -> None:
        if "_store" in vars(self):
            self._store.close()


class TeamSource:
    def __init__(self, settings: Settings, *, hurried: bool) -> None:
        self.settings = settings
        self._until = time.monotonic() + NETWORK_SECONDS if hurried else None

    def _ask(self, route: str, folder: str, body: object) -> dict[str, Any]:
        from waggle.clients.remote.server import CALL_SECONDS, TeamServer, shared_name

        if not (project := shared_name(self.settings, folder)):
            raise ProjectRequiredError("The folder does not say which project this is.")
        left = self._until - time.monotonic() if self._until else CALL_SECONDS
        server = TeamServer(self.settings, max(left, _LAST_CALL_SECONDS))
        return server.call(f"/api/hooks/{route}", body, project)

    def brief(self, folder: str, session_id: str = "") -> Injection:
        """A team's server gives no handoff, so it is not told the session."""
        answer = self._ask("brief", folder, {})
        return Injection(answer["text"], answer["ids"], answer.get("waiting_turns", 0))

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        body = {"query": query, "shown": list(shown), "with_nearest": with_nearest}
        answer = self._ask("matches", folder, body)
        return str(answer["text"]) if claim(answer["ids"]) or with_nearest else ""

    def behind(self, folder: str, paths: Sequence[str]) -> Sequence[Memory]:
        """The server reads no checkout."""
        return ()

    def is_ready(self) -> bool:
        return True

    def deliver(self, turn: Turn) -> Delivered:
        # This machine's paths are nobody else's business.
        body = {key: each for key, each in asdict(turn).items() if key not in ("folder", "edited")}
        times = {"asked_at": turn.asked_at.isoformat(), "answered_at": turn.answered_at.isoformat()}
        capture = {"capture": self.settings.capture == "on"}
        answer = self._ask("turns", turn.folder, body | times | capture)
        return Delivered(answer["ids"], answer.get("notice", ""))

    def close(self) -> None:
        """No connection stays open."""


Source: TypeAlias = LocalSource | TeamSource


def open_source(settings: Settings, *, hurried: bool) -> Source:
    return (TeamSource if settings.url else LocalSource)(settings, hurried=hurried)
