"""The server's end of the socket that hooks call. It lives and ends with the server."""

import json
import logging
import os
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from waggle.clients.hooks import channel
from waggle.clients.hooks.caller import SERVED, Caller
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.hooks.lending import Lender
    from waggle.engine import ModelLoader

logger = logging.getLogger(__name__)

_GREETING_BYTES = 4_000_000
_READ_SECONDS = 2.0
_GLANCE_SECONDS = 0.001
_BUSY_SECONDS = 0.003


def _is_busy() -> bool:
    """Whether another thread computes. A hook's work would then get the interpreter in slices."""
    started, used = time.monotonic(), time.process_time()
    time.sleep(_GLANCE_SECONDS)
    return min(time.monotonic() - started, time.process_time() - used) > _BUSY_SECONDS


def _has_taken_over(hook: socket.socket) -> bool:
    (poll := select.poll()).register(hook, select.POLLIN)
    with suppress(OSError):
        # A hook that was killed says nothing, and its turn is still worth keeping.
        return bool(poll.poll(0)) and hook.recv(1, socket.MSG_PEEK) == channel.TAKEN_OVER
    return False


def _remove_dead(folder: Path) -> None:
    """Removes the sockets of servers that have ended, which no hook may ever try."""
    for path in folder.glob("[!.]*"):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                path.unlink()


class Listener:
    def __init__(self, settings: Settings, models: Callable[[], "ModelLoader"] | None) -> None:
        """`models` gives the server's own model. A relay to a team's server has none."""
        self._settings, self._models = settings, models
        self._surroundings = channel.surroundings()
        self._at_work: set[socket.socket] = set()

    @cached_property
    def _lender(self) -> "Lender":
        from waggle.clients.hooks.lending import Lender

        return Lender(self._settings, self._models)

    def listen(self) -> None:
        folder = channel.sockets_folder(create=True)
        name = f"{channel.name_start(self._surroundings)}{os.getpid()}"
        with socket.socket(socket.AF_UNIX) as server:
            # Until it listens, it would be taken for dead.
            (draft := folder / f".{name}").unlink(missing_ok=True)
            server.bind(str(draft))
            draft.chmod(0o600)
            server.listen()
            draft.replace(folder / name)
            _remove_dead(folder)
            while True:
                threading.Thread(target=self._serve, args=server.accept()[:1], daemon=True).start()

    def _serve(self, hook: socket.socket) -> None:
        with hook:
            try:
                self._answer(hook)
            except Exception as error:  # The hook then does the work itself.
                logger.info("A hook was not served: %s", type(error).__name__)
            finally:
                self._at_work.discard(hook)

    def _answer(self, hook: socket.socket) -> None:
        hook.settimeout(_READ_SECONDS)
        with hook.makefile("rb") as lines:
            shared, name, client, size, *who = json.loads(lines.readline(_GREETING_BYTES))
        if shared != self._surroundings or size > channel.SERVED_BYTES:
            return
        if not self._at_work and _is_busy():
            return
        self._at_work.add(hook)
        SERVED.set(Caller(*who)._replace(has_taken_over=partial(_has_taken_over, hook)))
        if not (seconds := self._lender.seconds_for(name)):
            return
        logger.debug("Serving the %s hook.", name)
        hook.sendall(f"{seconds}\n".encode())
        raw = bytearray()
        while len(raw) < size:
            if not (part := hook.recv(size - len(raw))):
                return
            raw += part
        hook.sendall(f"{json.dumps(self._lender.answer(name, client, bytes(raw)))}\n".encode())
