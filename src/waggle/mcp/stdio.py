"""Serves this machine's store to one client."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from waggle.mcp.pipes import run_on_pipes
from waggle.mcp.server import offered_tools, store_methods
from waggle.mcp.workspace import in_workspace
from waggle.model.errors import WaggleError
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine import ModelLoader, Waggle

logger = logging.getLogger(__name__)

# Loading from disk takes well under this. A download or a slow disk is not waited for.
_MODEL_PATIENCE_SECONDS = 1.5
_WARM_UP_DELAY_SECONDS = 0.005


class _LazyWaggle:
    """Imports and opens the engine after the handshake, which must not wait for NumPy."""

    def __init__(self, settings: Settings, folder: str) -> None:
        self._settings, self._folder = settings, folder
        self._lock = threading.Lock()
        self._waggle: Waggle | None = None

    def get(self) -> "Waggle":
        with self._lock:
            if self._waggle is None:
                from waggle.engine import Waggle

                self._waggle = Waggle(
                    self._settings,
                    folder=self._folder,
                    actor="agent",
                    patience=_MODEL_PATIENCE_SECONDS,
                )
                self._waggle.follows_config = True
            return self._waggle

    def warm_up_soon(self) -> None:
        if self._waggle is None:
            timer = threading.Timer(_WARM_UP_DELAY_SECONDS, self._warm_up)
            timer.daemon = True
            timer.start()

    def _warm_up(self) -> None:
        try:
            waggle = self.get()
            waggle.models.get(patience=0)
            projects = waggle.projects()
            if model := waggle.models.get(patience=None):
                for project in projects:
                    waggle.backfill.catch_up(project.id, model)
        except WaggleError as error:
            logger.error("%s", error)


def serve(
    settings: Settings,
    folder: str,
    on_start: Callable[[Callable[[], "ModelLoader"]], None] = lambda _: None,
) -> NoReturn:
    """`on_start` is given the way to the server's model, which others may share."""
    logging.basicConfig(level=logging.WARNING, format="waggle: %(message)s")
    # Only our own logger: a library's debug lines may quote whole requests, secrets included.
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    waggle = _LazyWaggle(settings, folder)
    tools = offered_tools(settings.tools)
    methods = store_methods(lambda roots: in_workspace(waggle.get(), roots), tools)
    on_start(lambda: waggle.get().models)
    run_on_pipes(methods, on_listed=waggle.warm_up_soon)
