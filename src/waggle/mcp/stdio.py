"""Serves one client over standard input and output, and leaves when the client does."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

import anyio
from mcp.server.stdio import stdio_server

from waggle.mcp.server import build_server, offered_tools
from waggle.model.errors import WaggleError
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine.api import Waggle

logger = logging.getLogger(__name__)

# Loading from disk takes well under this. A download or a slow disk is not waited for.
_MODEL_PATIENCE_SECONDS = 1.5
_WARM_UP_DELAY_SECONDS = 0.005


class _LazyWaggle:
    """Imports and opens the engine after the handshake, which must not wait for NumPy."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._waggle: Waggle | None = None

    def get(self) -> "Waggle":
        with self._lock:
            if self._waggle is None:
                from waggle.engine.api import Waggle

                folder = os.environ.get("CLAUDE_PROJECT_DIR") or "."
                self._waggle = Waggle(
                    self._settings, folder=folder, actor="agent", patience=_MODEL_PATIENCE_SECONDS
                )
            return self._waggle

    def warm_up_soon(self) -> None:
        if self._waggle is None:
            timer = threading.Timer(_WARM_UP_DELAY_SECONDS, self._warm_up)
            timer.daemon = True
            timer.start()

    def _warm_up(self) -> None:
        waggle = self.get()
        try:
            waggle.models.get(patience=0)
            projects = waggle.projects()
            if model := waggle.models.get(patience=None):
                for project in projects:
                    waggle.backfill.catch_up(project.id, model)
        except WaggleError as error:
            logger.error("%s", error)


def _leave() -> NoReturn:
    # Threads may be inside the model, a download or a read of standard input, and none can be
    # interrupted. Acknowledged writes are on disk, and SQLite discards an unfinished one.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(0)


def serve(settings: Settings) -> NoReturn:
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING, format="waggle: %(message)s")
    # Only our own logger: the SDK's debug lines quote whole requests, secrets included.
    logging.getLogger("waggle").setLevel(settings.log_level.upper())
    waggle = _LazyWaggle(settings)
    tools = offered_tools(settings.tools)
    server = build_server(lambda _: waggle.get(), tools, on_listed=waggle.warm_up_soon)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            try:
                await server.run(incoming, outgoing, server.create_initialization_options())
            except anyio.get_cancelled_exc_class():
                # Output broke, and the transport would now wait for input for ever.
                _leave()
        _leave()

    try:
        anyio.run(run)
    except* (KeyboardInterrupt, OSError):
        logger.debug("The client has gone.")
    _leave()
