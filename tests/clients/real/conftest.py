import os
import threading
from pathlib import Path

import pytest

from tests.clients.real.mock_model import MockModel
from tests.clients.real.support import MODULES, Clients
from tests.support import repository


@pytest.fixture
def clients(home):
    if not MODULES.name:
        pytest.skip("the real clients are absent: run scripts/test-clients")
    repository(Path.cwd())
    with MockModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield Clients(home, model)
        model.shutdown()


@pytest.fixture
def readers(clients, home, monkeypatch):
    """The same clients, as this process and `clients.run` find them on the PATH."""
    folder = home.parent / "bin"
    folder.mkdir()
    for name in ("claude", "codex", "gemini"):
        (folder / name).symlink_to(clients.programs[name])
    clients.environment["PATH"] = f"{folder}:{clients.environment['PATH']}"
    # Left to choose a model, Gemini CLI first asks one, in a form that the mock does not speak.
    clients.environment["GEMINI_MODEL"] = "gemini-2.5-flash"
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST", "WAGGLE_MODEL"}:
        monkeypatch.delenv(name)
    for name, value in clients.environment.items():
        monkeypatch.setenv(name, value)
    return clients
