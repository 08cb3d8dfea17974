"""Tells a place that may not be written from one that is broken."""

import errno
import sqlite3


def may_not_write(error: BaseException) -> bool:
    """Whether a read-only disk, permissions or a sandbox caused this."""
    if isinstance(error, OSError):
        return error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
