import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.clients.processes import Processes, patient
from waggle.clients.hooks import backlog, sources


@pytest.fixture(autouse=True)
def unhurried_hooks(request, monkeypatch):
    """On a busy machine, the hooks' own waits would make every test a timed one."""
    for name in ("MODEL_WAIT_SECONDS", "NETWORK_SECONDS"):
        monkeypatch.setattr(sources, name, 60)
    monkeypatch.setattr(backlog, "INLINE_SECONDS", 60)
    # Tests that lock the store ask for its file, and want the hook to give up.
    monkeypatch.setattr(
        sources, "LOCK_WAIT_SECONDS", 0.3 if "db_path" in request.fixturenames else 60
    )


@pytest.fixture
def processes(tmp_path, monkeypatch):
    if os.name != "posix":
        pytest.skip("On Windows a hook does all its work itself.")
    # A test's own folder is too deep for a socket.
    with TemporaryDirectory(dir="/tmp") as shared:
        patient(monkeypatch, shared)
        started = Processes(tmp_path / "site", Path(shared))
        yield started
        started.go()
        started.await_finishers()
