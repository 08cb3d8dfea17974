"""Opens a server's sockets before it starts, so that a failure is one clear message."""

import os
import socket
from contextlib import ExitStack

from waggle.model.errors import SettingsError

LOOPBACK = "127.0.0.1"
_EVERY_IPV4, _EVERY_ADDRESS = "0.0.0.0", "::"


def _bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # asyncio skips this for such a socket, and each reply would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen(host: str, port: int) -> list[socket.socket]:
    """Opens the sockets. For `::` IPv4 gets its own, so its callers keep their addresses."""
    try:
        with ExitStack() as opened:
            listeners = [opened.enter_context(_bound(host, port))]
            if host == _EVERY_ADDRESS:
                listeners.append(_bound(_EVERY_IPV4, listeners[0].getsockname()[1]))
            opened.pop_all()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise SettingsError(
            f"Cannot listen on port {port} of {host}: {cause}. Choose another --port or --host."
        ) from error
    return listeners


def address_of(listeners: list[socket.socket]) -> str:
    """The host and port at which this machine reaches them, as a URL has them."""
    host, port = listeners[0].getsockname()[:2]
    if host in (_EVERY_IPV4, _EVERY_ADDRESS):
        host = LOOPBACK
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
