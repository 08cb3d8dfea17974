"""Moves the turns that wait into the store."""

import math
import os
import subprocess
import sys
import time
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from waggle.clients.hooks.state import State, Waiting
from waggle.exchange.transcripts.consent import is_excluded, paused_at
from waggle.exchange.transcripts.turns import Turn
from waggle.model.errors import ProjectRequiredError, StoreError
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.embedding.loader import ModelLoader
    from waggle.engine.api import Waggle
    from waggle.stores.protocol import Store

_INLINE_CHARS = 20_000
_INLINE_SECONDS = 1.0
_MOST_FAILURES = 2
_NETWORK_SECONDS = 2.0


def destination(settings: Settings) -> str:
    """Projects may have settings of their own, and a turn must reach the store it was meant for."""
    store = [str(settings.db_path.absolute())]
    if settings.url:
        store = [settings.url]
    elif settings.backend == "neo4j":
        store = [settings.neo4j_uri, settings.neo4j_database]
    return " ".join(filter(None, (*store, settings.default_tenant_id, settings.project)))


class Engines:
    """One store and one model for any folder, each opened at its first use."""

    def __init__(self, settings: Settings, lock_wait: float) -> None:
        # How long a hook waits for the model is not the server's choice.
        self.settings = replace(settings, startup_mode="normal")
        self._lock_wait = lock_wait

    @cached_property
    def _shared(self) -> tuple["Store", "ModelLoader"]:
        from waggle.embedding.loader import ModelLoader, load_model
        from waggle.stores import open_store

        models = ModelLoader(lambda: load_model(self.settings.model, download=False))
        return open_store(self.settings, lock_wait=self._lock_wait), models

    def open(self, folder: str, patience: float | None = None) -> "Waggle":
        from waggle.engine.api import Waggle

        store, models = self._shared
        return Waggle(
            self.settings,
            folder=folder,
            actor="hook",
            patience=patience,
            store=store,
            models=models,
        )

    def ask_team(self, route: str, folder: str, body: object) -> Any:
        from waggle.clients.remote.server import TeamServer, shared_name

        if not (project := shared_name(self.settings, folder)):
            raise ProjectRequiredError("The folder does not say which project this is.")
        team = TeamServer(self.settings, self._lock_wait + _NETWORK_SECONDS)
        return team.call(f"/api/hooks/{route}", body, project)

    def deliver(self, turn: Turn) -> list[str]:
        """Returns the ids of the memories that came of it."""
        if self.settings.url:
            times = {
                "asked_at": turn.asked_at.isoformat(),
                "answered_at": turn.answered_at.isoformat(),
            }
            # This machine's paths are nobody else's business.
            body = {
                name: value
                for name, value in asdict(turn).items()
                if name not in ("folder", "edited")
            }
            return list(self.ask_team("turns", turn.folder, body | times)["ids"])
        from waggle.exchange.transcripts.delivery import deliver

        seen = deliver(self.open(turn.folder), [turn])
        return [each.id for each in seen.stored] if seen else []

    def close(self) -> None:
        if "_shared" in vars(self):
            self._shared[0].close()


def _store(state: State, engines: Engines, waiting: Waiting) -> None:
    turn, settings = waiting.turn, engines.settings
    try:
        allowed = not paused_at(settings, turn.asked_at) and not is_excluded(settings, turn.folder)
        if allowed:
            # The conversation need not be told what it has just said.
            state.claim(
                turn.session_id, engines.deliver(replace(turn, edited=state.edits(waiting.number)))
            )
    except ProjectRequiredError:
        pass
    except StoreError:
        raise
    except Exception as error:  # One bad turn must not hold up those behind it.
        state.postpone(waiting.number)
        state.note_failure("stop", f"A turn could not be stored: {error}")
        return
    state.drop(waiting.number)


def store_backlog(state: State, engines: Engines, *, in_a_hook: bool) -> None:
    """Oldest first. A hook hands what would take long to a process that ends when it is done."""
    started, number = time.monotonic(), 0
    target, most_failures = destination(engines.settings), _MOST_FAILURES if in_a_hook else math.inf
    while engines.settings.capture == "on" and (
        waiting := state.next_due(target, number, most_failures)
    ):
        if in_a_hook and (
            waiting.turn.size > _INLINE_CHARS or time.monotonic() > started + _INLINE_SECONDS
        ):
            _continue_in_background()
            return
        _store(state, engines, waiting)
        number = waiting.number


def _continue_in_background() -> None:
    subprocess.Popen(
        # -P, so that a `waggle` folder in the user's project is never imported.
        [sys.executable, "-P", "-m", "waggle", "hook", "flush"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=os.name == "posix",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
