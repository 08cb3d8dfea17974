import os

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from hypothesis import settings as hypothesis_settings

from waggle import Settings, Waggle
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.embedding.loader import ModelLoader, load_model
from waggle.settings import DEFAULT_MODEL
from waggle.stores.sqlite import SqliteStore

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, but for the model cache."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("WAGGLE_", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "CURSOR", "XDG_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    monkeypatch.setenv("WAGGLE_MODEL", "deterministic")
    work = tmp_path / "shop"
    work.mkdir()
    monkeypatch.chdir(work)
    return folder


@pytest.fixture
def db_path(home):
    return home / ".waggle" / "waggle.db"


@pytest.fixture
def store(db_path):
    store = SqliteStore(db_path)
    yield store
    store.close()


@pytest.fixture
def open_waggle(store):
    """Opens the test's store with a model, or with none."""
    opened = []

    def open_with(model, **options):
        def load():
            if model is None:
                raise OSError("no network")
            return model

        opened.append(Waggle(Settings(), store=store, models=ModelLoader(load), **options))
        return opened[-1]

    yield open_with
    for each in opened:
        each.backfill.stop()


@pytest.fixture
def waggle(open_waggle):
    return open_waggle(DeterministicEmbedder())


@pytest.fixture(scope="session")
def real_model():
    return load_model(DEFAULT_MODEL)


@pytest.fixture
def real_waggle(open_waggle, real_model):
    return open_waggle(real_model)


@pytest.fixture(params=["real", "deterministic"])
def any_waggle(request):
    """Capture has to hold with the real model, and without its vectors."""
    return request.getfixturevalue("real_waggle" if request.param == "real" else "waggle")


@pytest.fixture
def anyio_backend():
    return "asyncio"
