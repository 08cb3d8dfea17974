"""A client's own interface, on a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager

PATIENCE_SECONDS = 200
UP, DOWN, ENTER = "\x1b[A", "\x1b[B", "\r"
_DRAWING = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\s")
# Keys that come at once count as pasted text.
_BETWEEN_KEYS_SECONDS = 1


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._seen = descriptor, b""

    def _read(self, seconds):
        until = time.monotonic() + seconds
        while select.select([self._descriptor], [], [], max(0, until - time.monotonic()))[0]:
            self._seen += os.read(self._descriptor, 65536)
            if time.monotonic() > until:
                break

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self._screen()[-2000:]
            self._read(0.2)

    def _screen(self):
        return _DRAWING.sub("", self._seen.decode(errors="replace"))

    def answer(self, shown, *keys):
        """Waits for a text to be drawn, and then types."""
        self.wait(lambda: shown.replace(" ", "") in self._screen())
        for each in keys:
            self._read(_BETWEEN_KEYS_SECONDS)
            self._seen = b""
            os.write(self._descriptor, each.encode())


@contextmanager
def opened(clients, name, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
    command = [clients.programs[name], *arguments]
    environment = clients.environment | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=environment, start_new_session=True, **streams) as client:
        try:
            yield Terminal(ours)
        finally:
            client.kill()
            os.close(ours)
            os.close(theirs)
