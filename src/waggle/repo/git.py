"""Runs git."""

import os
import subprocess
from pathlib import Path

_TIMEOUT_SECONDS = 20
# A git hook exports these, and they would point every call at its own repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_PLAINLY = (
    "--no-optional-locks",
    # A user's settings would change what `log` prints.
    *("-c", "log.showSignature=false", "-c", "log.follow=false", "-c", "log.showRoot=true"),
    # A partial clone would fetch what it lacks.
    *("-c", "protocol.allow=never"),
)


def git(folder: Path, *arguments: str, seconds: float = _TIMEOUT_SECONDS) -> str | None:
    """The command's output, or `None` where it fails or git is not installed."""
    environment = {key: value for key, value in os.environ.items() if key not in _REDIRECTS}
    # `check-ignore` refuses the setting, and takes its paths as they are.
    environment["GIT_LITERAL_PATHSPECS"] = str(int(arguments[0] != "check-ignore"))
    try:
        done = subprocess.run(
            ["git", *_PLAINLY, "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=seconds,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.rstrip("\n")
