"""Marks that a folder or a clone keeps when it is renamed, and that a copy does not get.

A mark is `INODE-NANOSECONDS`. An inode alone would not do: a new folder often gets a deleted one's.
"""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

_AT_FDCWD, _STATX_BTIME, _STATX_BYTES = -100, 0x800, 256
_MASK_AND_BIRTH = struct.Struct("=I76xqI")


def _birth(path: Path, found: os.stat_result) -> int:
    if sys.platform == "linux":
        # Python's `stat` does not give the time of birth on Linux.
        import ctypes

        answer = ctypes.create_string_buffer(_STATX_BYTES)
        ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
        mask, seconds, nanoseconds = _MASK_AND_BIRTH.unpack_from(answer)
        return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0
    elif sys.platform == "win32":  # noqa: RET505 (mypy reads only this form)
        return int(getattr(found, "st_birthtime_ns", found.st_ctime_ns))
    else:
        return int(found.st_birthtime * 10**9)


def folder_mark(path: Path) -> str | None:
    """Marks a folder by its birth. `None` if it is gone, or the file system keeps none."""
    with suppress(OSError, ValueError, AttributeError):
        found = path.stat()
        if (born := _birth(path, found)) > 0:
            return f"{found.st_ino}-{born}"
    return None


def clone_mark(git_folder: Path) -> str | None:
    """Marks a clone by its `description` file, which git writes once, on any file system."""
    with suppress(OSError, ValueError):
        found = (git_folder / "description").stat()
        return f"{found.st_ino}-{max(found.st_mtime_ns, 0)}"
    return folder_mark(git_folder)


def made_at(mark: str) -> int:
    """When the marked thing was made, in nanoseconds."""
    return int(mark.rpartition("-")[2])
