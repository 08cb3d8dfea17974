"""Lets whatever uses a store wait for the turns that stop hooks have left to a finisher.

Each finisher holds the lock of a file beside the store, which the system frees however the process
ends. The file is named for the time of its hook. Windows has no finishers, and so no such files.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

WAIT_SECONDS = 10.0
"""Counted from the hook, so a finisher that hangs is waited for only once."""
_POLL_SECONDS = 0.003
_SUFFIX = "-pending"


def _folder(db_path: Path) -> Path:
    return Path(f"{db_path}{_SUFFIX}")


def announce(db_path: Path) -> tuple[Path, int]:
    """Makes a finisher's file, and returns it with the descriptor that holds its lock."""
    import fcntl

    folder = _folder(db_path.absolute())
    for each in (folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Without its lock, a file would pass for that of a finisher that was killed.
    draft = folder / f"new-{os.getpid()}"
    descriptor = os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return draft.replace(folder / str(time.time_ns())), descriptor


def is_finishers_file(path: Path) -> bool:
    return path.name.isdecimal() and path.parent.name.endswith(_SUFFIX)


def _files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(filter(is_finishers_file, folder.iterdir()))
    return []


def announced(db_path: Path) -> list[Path]:
    """The finishers' files, oldest first."""
    return _files(_folder(db_path))


def _is_at_work(path: Path) -> bool:
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _await(paths: list[Path], seconds: float) -> None:
    until = time.monotonic() + seconds
    for path in paths:
        too_old = int(path.name) / 1e9 + WAIT_SECONDS
        while time.time() < too_old and time.monotonic() < until and _is_at_work(path):
            time.sleep(_POLL_SECONDS)


def wait_for(db_path: Path, seconds: float | None = None) -> None:
    """Waits for the finishers that are at work now."""
    _await(announced(db_path), seconds or WAIT_SECONDS)


def wait_for_earlier(own: Path) -> None:
    """Waits for the finishers before this one, so that only one at a time loads the model."""
    _await([each for each in _files(own.parent) if each < own], WAIT_SECONDS)


def clear_killed(db_path: Path) -> bool:
    """Removes the files of finishers that were killed, and returns whether there were any."""
    found = False
    for path in announced(db_path):
        if not _is_at_work(path):
            # One that ends by itself has removed its file.
            with suppress(OSError):
                path.unlink()
                found = True
    return found
