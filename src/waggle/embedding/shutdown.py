"""Keeps a process from ending in the middle of the model's native code.

Python ends its background threads wherever they are, and one that is inside ONNX Runtime, or holds
the lock of standard error, aborts the process. A download can take long, and is not waited for.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_inside: list[threading.Thread] = []
_exiting = threading.Event()


@contextmanager
def before_exit() -> Iterator[None]:
    """Holds off the process's end during the block. Once it is ending, a thread stops here."""
    thread = threading.current_thread()
    _inside.append(thread)
    try:
        if _exiting.is_set() and thread is not threading.main_thread():
            raise SystemExit
        yield
    finally:
        _inside.remove(thread)


@atexit.register
def _wait() -> None:
    _exiting.set()
    # A forked child has the list without the threads.
    while any(each.is_alive() for each in _inside.copy()):
        time.sleep(0.005)
