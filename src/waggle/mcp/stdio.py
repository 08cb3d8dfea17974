"""Serves this machine's store to one client."""

import ctypes
import gc
import logging
import sys
import threading
from collections.abc import Callable
from functools import partial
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
_MODEL_PATIENCE_SECONDS = 2
_WARM_UP_DELAY_SECONDS = 0.005
_M_ARENA_MAX = -8


def _share_one_heap() -> None:
    """glibc gives each thread a heap, whose end it would keep: up to 8 MB after the model loads."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, 1)


class _LazyWaggle:
    """Imports and opens the engine after the handshake, which must not wait for NumPy."""

    def __init__(self, settings: Settings, folder: str) -> None:
        self._settings, self._folder = settings, folder
        self._lock = threading.Lock()
        self._waggle: Waggle | None = None
        self._models: ModelLoader | None = None

    def get(self) -> "Waggle":
        with self._lock:
            if self._waggle is None:
                # Importing frees nothing, and later collections need not look at it either.
                gc.disable()
                try:
                    self._waggle = self._open()
                finally:
                    gc.freeze()
                    gc.enable()
            return self._waggle

    def _open(self) -> "Waggle":
        from waggle.engine import ModelLoader, load_model

        # The model loads on another core while the rest is imported.
        self._models = self._models or ModelLoader(partial(load_model, self._settings.model))
        self._models.get(patience=0)
        from waggle.engine import Waggle

        waggle = Waggle(
            self._settings,
            folder=self._folder,
            actor="agent",
            patience=_MODEL_PATIENCE_SECONDS,
            models=self._models,
        )
        waggle.follows_config = True
        return waggle

    def warm_up_soon(self) -> None:
        if self._waggle is None:
            timer = threading.Timer(_WARM_UP_DELAY_SECONDS, self._warm_up)
            timer.daemon = True
            timer.start()

    def _warm_up(self) -> None:
        try:
            waggle = self.get()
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
    _share_one_heap()
    logging.basicConfig(level=logging.WARNING, format="waggle: %(message)s")
    # Only our own logger: a library's debug lines may quote whole requests, secrets included.
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    waggle = _LazyWaggle(settings, folder)
    tools = offered_tools(settings.tools)
    methods = store_methods(lambda roots: in_workspace(waggle.get(), roots), tools)
    on_start(lambda: waggle.get().models)
    run_on_pipes(methods, on_listed=waggle.warm_up_soon)
