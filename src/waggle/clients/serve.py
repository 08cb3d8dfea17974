"""What a client gets when it starts `waggle-mcp serve`: this machine's store, or the team's."""

import gc
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from waggle.model.records import PERSONAL
from waggle.repo.checkout import working_tree
from waggle.repo.identity import is_not_a_project
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine import ModelLoader

_LISTEN_DELAY_SECONDS = 0.5


def uses_team(settings: Settings, folder: str, project: str = "") -> bool:
    """Whether the team's server has this project. Personal memory and an excluded one stay here."""
    if not settings.url or project.casefold() == PERSONAL:
        return False
    from waggle.repo.consent import is_excluded

    return not is_excluded(replace(settings, project=project or settings.project), folder)


def client_folder(given: str = "") -> str:
    """The first of the client's hints that may be a project. Cursor starts servers at home."""
    # Cursor joins a workspace's folders with commas, which a name may hold too.
    parts = os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")
    cursor = (",".join(parts[:count]) for count in range(1, len(parts) + 1))
    claude = os.environ.get("CLAUDE_PROJECT_DIR", "")
    for hint in filter(None, (given, claude or ".", *cursor)):
        # With no folder open, a client leaves its variable as it is written.
        with suppress(OSError, ValueError):
            path = Path(os.path.expanduser(hint)).resolve(strict=True)  # noqa: PTH111
            if path.is_dir() and not is_not_a_project(path):
                return str(working_tree(path, str(Path.cwd())) if hint == claude else path)
    return claude or "."


def _listen_for_hooks(
    settings: Settings, models: Callable[[], "ModelLoader"] | None = None
) -> None:
    """Starts a thread that does hooks' work. Where it cannot listen, they do their own."""

    def listen() -> None:
        from waggle.clients.hooks.listener import Listener

        try:
            Listener(settings, models).listen()
        except (OSError, RuntimeError) as error:
            logging.getLogger(__name__).info("Hooks cannot call this server: %s", error)

    # Clients run the start hook as they start the server, and the handshake must come first.
    timer = threading.Timer(_LISTEN_DELAY_SECONDS, listen)
    timer.daemon = True
    timer.start()


def serve_client(settings: Settings, given_folder: str = "") -> NoReturn:
    folder = client_folder(given_folder)
    # Importing builds many objects and frees none; collecting meanwhile only costs time.
    gc.disable()
    if uses_team(settings, folder):
        from waggle.clients.remote.bridge import serve

        _listen_for_hooks(settings)
    else:
        from waggle.mcp import stdio

        serve = partial(stdio.serve, on_start=partial(_listen_for_hooks, settings))
    gc.freeze()
    gc.enable()
    serve(settings, folder)
