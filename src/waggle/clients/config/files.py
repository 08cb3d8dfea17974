"""Reads and replaces a user's file, keeping its mark, line ends, permissions and links."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from waggle.model.errors import WaggleError

FILE_BYTES = 64_000_000
_MARK = "\ufeff"


class ConfigError(WaggleError):
    code = "bad_config"


@dataclass(frozen=True)
class UserFile:
    path: Path
    exists: bool
    text: str
    """Without a byte order mark, and with plain line feeds unless its line ends are mixed."""
    _mark: str = ""
    _newline: str = "\n"

    @classmethod
    def read(cls, path: Path) -> "UserFile":
        try:
            if path.stat().st_size > FILE_BYTES:
                raise ConfigError(f"{path} is over {FILE_BYTES:,} bytes and was left untouched.")
            raw = path.read_bytes().decode()
        except FileNotFoundError:
            return cls(path, False, "")
        except OSError as error:
            raise ConfigError(f"{path} cannot be read: {error.strerror}. Allow it.") from error
        except UnicodeDecodeError as error:
            raise ConfigError(f"{path} was left untouched. Save it as UTF-8.") from error
        newline = "\r\n" if 0 < raw.count("\r\n") == raw.count("\n") else "\n"
        text = raw.removeprefix(_MARK).replace(newline, "\n")
        return cls(path, True, text, _MARK if raw.startswith(_MARK) else "", newline)

    def write(self, text: str, backup: Path | None = None) -> None:
        """Replaces the file, so that at any moment it is either the old one or the new one."""
        target = self.path.resolve()
        if self.exists and not os.access(target, os.W_OK):
            raise ConfigError(f"{self.path} is read-only and was left untouched. Make it writable.")
        try:
            if self.exists and backup:
                _replace(backup, target.read_bytes(), target)
            data = (self._mark + text.replace("\n", self._newline)).encode()
            _replace(target, data, target if self.exists else None)
        except OSError as error:
            raise ConfigError(
                f"{self.path} was left untouched: {error.strerror}. "
                "Check its folder's permissions and free space."
            ) from error


def _replace(target: Path, data: bytes, permissions_of: Path | None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=".waggle-")
    temporary = Path(name)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(handle)
        if permissions_of:
            shutil.copymode(permissions_of, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
