"""The hook's end of the socket to a running server, which has the engine and the model loaded.

The hook sends a line of JSON that says who it is. The server hangs up, or answers with how long it
may take. Only then is the input sent, so a server that wakes up late has nothing to act on.
"""

import json
import os
import stat
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

READY_SECONDS = 0.2
"""For all servers together."""
INPUT_BYTES = 64_000_000
SERVED_BYTES = 2_000_000
"""A larger input would swell the server's memory, so the hook keeps it."""
TAKEN_OVER = b"!"
# Not below the home folder, whose path may be too long for a socket, and not a variable's choice,
# since clients give their servers and their hooks different variables.
SHARED_FOLDER = "/tmp"


class Answer(NamedTuple):
    output: str = ""
    failure: str = ""
    unfinished: str = ""
    """The path of the store that turns still wait for, if another process is to store them."""
    was_dropped: bool = False
    """The server took the input and gave no answer, so it may have done a part of the work."""


def sockets_folder(*, create: bool = False) -> Path:
    """The folder of this user's sockets. Raises `OSError` unless nobody else can enter it."""
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets on Windows.")
    folder = Path(SHARED_FOLDER, f"waggle-{os.geteuid()}")
    if create:
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not this user's alone.")
    return folder


def surroundings() -> str:
    """What a server must share with a hook: its code, home, time zone and view of the system."""
    code, root = Path(__file__).stat(), Path(os.sep).stat()
    shared: list[object] = [code.st_dev, code.st_ino, code.st_mtime_ns, root.st_dev, root.st_ino]
    shared += [str(Path.home()), os.environ.get("TZ"), time.tzname, time.timezone, time.altzone]
    for kind in ("mnt", "pid"):
        # In a container or a sandbox, the same path or process id means something else.
        with suppress(OSError):
            shared.append(Path("/proc/self/ns", kind).stat().st_ino)
    return ascii(shared)


def name_start(shared: str) -> str:
    """How the sockets of servers in these surroundings are named, so that no other is tried."""
    return f"{zlib.crc32(shared.encode()):08x}-"


def _exchange(path: Path, greeting: bytes, raw: bytes, ready_by: float) -> Answer:
    import socket

    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as lines:
        server.settimeout(max(ready_by - time.monotonic(), 0.001))
        server.connect(str(path))
        server.sendall(greeting)
        server.settimeout(float(lines.readline()))
        server.sendall(raw)
        try:
            return Answer(*json.loads(lines.readline()))
        except (OSError, ValueError):
            with suppress(OSError):
                server.sendall(TAKEN_OVER)
            return Answer(was_dropped=True)


def ask_a_server(hook: str, client: str, raw: bytes) -> Answer | None:
    """Has a server do the hook's work. `None` if there is none that can, and soon."""
    if len(raw) > SERVED_BYTES:
        return None
    try:
        folder, shared = sockets_folder(), surroundings()
        paths = sorted(folder.glob(f"{name_start(shared)}*"), key=os.path.getmtime, reverse=True)
        caller = [dict(os.environ), str(Path.cwd()), os.getppid()]
    except (OSError, RuntimeError):
        return None
    greeting = f"{json.dumps([shared, hook, client, len(raw), *caller])}\n".encode()
    ready_by = time.monotonic() + READY_SECONDS
    for path in paths:
        try:
            return _exchange(path, greeting, raw, ready_by)
        except ConnectionRefusedError:
            path.unlink(missing_ok=True)
        except TimeoutError:
            # Its client may be suspended. From now on the others are tried first.
            with suppress(OSError):
                os.utime(path, (0, 0))
            break
        except (OSError, ValueError):
            continue
    return None
