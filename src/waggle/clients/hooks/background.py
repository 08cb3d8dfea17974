"""Starts the processes that outlive a hook. Each ends by itself when its work is done."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from waggle import pending_turns
from waggle.clients.hooks.caller import caller


def start_background(
    *arguments: str, folder: str | None = None, descriptors: Sequence[int] = ()
) -> None:
    """Starts a Waggle command with none of the hook's pipes, and outside its process group."""
    subprocess.Popen(
        # -P, so that a `waggle` folder in the user's project is never imported.
        [sys.executable, "-P", "-m", "waggle", *arguments],
        cwd=folder or caller().folder,
        env=caller().environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=descriptors,
        start_new_session=os.name == "posix",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def start_finisher(db_path: Path) -> None:
    """Leaves the queued turns to another process. From now on, readers wait for that one."""
    path, lock = pending_turns.announce(db_path)
    start_background("hook", "finish", str(path), descriptors=[lock])
