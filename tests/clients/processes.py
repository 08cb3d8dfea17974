"""Hooks, servers and finishers as the processes that clients start."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support import WAGGLE, cleared_environment
from waggle import Settings, pending_turns
from waggle.clients.hooks import channel

# On a busy machine, the product's own waits would make every test a timed one.
_PATIENT = """
import os, signal, sys, time
from waggle import pending_turns
from waggle.clients.hooks import channel, command
channel.SHARED_FOLDER, channel.READY_SECONDS = {shared!r}, 60
command.LAST_RESORT_SECONDS = pending_turns.WAIT_SECONDS = 120
role = next(each for each in ("serve", "finish", "hook", "-m") if each in sys.orig_argv)
if role == "serve":
    from waggle.clients.hooks import lending, listener, sources
    lending.ANSWER_SECONDS = lending.FINISH_SECONDS = listener._READ_SECONDS = 60
    sources.MODEL_WAIT_SECONDS = listener._BUSY_SECONDS = 60

def before(owner, name, step):
    original = getattr(owner, name)
    setattr(owner, name, lambda *given, **named: (step(), original(*given, **named))[1])

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def hold():
    while not os.path.exists({go!r}):
        time.sleep(0.01)
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Ran(NamedTuple):
    output: dict
    complaints: list
    was_served: bool

    @property
    def added(self):
        return self.output.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def told(self):
        return self.output.get("systemMessage", "")


class Processes:
    """Each runs the product's own code, after a `sitecustomize` that a test may add to."""

    def __init__(self, folder, shared):
        self.folder, self.shared = folder, shared
        folder.mkdir()
        self.prepare()

    def prepare(self, code=""):
        start = _PATIENT.format(shared=str(self.shared), go=str(self.folder / "go"))
        (self.folder / "sitecustomize.py").write_text(start + code)

    def go(self):
        """Lets the processes go on that were told to `hold`."""
        (self.folder / "go").touch()

    def environment(self, **more):
        return cleared_environment(PYTHONPATH=str(self.folder), **more)

    def start(self, name, session="one", env=None, **fields):
        process = subprocess.Popen(
            [sys.executable, "-X", "importtime", *WAGGLE[1:], "hook", name, "--client=claude-code"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.environment(**env or {}),
            start_new_session=True,
        )
        return process, json.dumps({"session_id": session} | fields)

    def hook(self, *given, **fields):
        """Runs a hook until its pipes close, as clients do."""
        process, payload = self.start(*given, **fields)
        output, errors = process.communicate(payload)
        complaints = [each for each in errors.splitlines() if not each.startswith("import time")]
        return Ran(json.loads(output or "{}"), complaints, "clients.hooks.entry" not in errors)

    def turn(self, prompt, reply="Understood.", **fields):
        self.hook("prompt", prompt=prompt, **fields)
        return self.hook("stop", last_assistant_message=reply, **fields)

    def sockets(self, pid="*"):
        return list(self.shared.glob(f"waggle-{os.geteuid()}/[!.]*-{pid}"))

    def await_finishers(self):
        files = pending_turns.announced(Settings.load().db_path)
        until(lambda: not any(map(pending_turns._is_at_work, files)))

    @contextmanager
    def server(self, **variables):
        """A server in another folder, as some clients start it."""
        with subprocess.Popen(
            [*WAGGLE, "serve", "--transport", "stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path.home(),
            env=self.environment(**variables),
        ) as process:
            try:
                until(lambda: self.sockets(process.pid))
                yield process
            finally:
                process.kill()
                assert process.stdout.read() == b""


def patient(monkeypatch, shared):
    monkeypatch.setattr(channel, "SHARED_FOLDER", str(shared))
    monkeypatch.setattr(pending_turns, "WAIT_SECONDS", 120)
