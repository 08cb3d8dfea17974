import os
import time

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from hypothesis import settings as hypothesis_settings

from tests import neo4j_support
from waggle import Settings, Waggle
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.embedding.loader import ModelLoader, load_model
from waggle.settings import DEFAULT_MODEL
from waggle.stores import open_store

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


# These read or break the SQLite file, as does every test that asks for `db_path`.
_ABOUT_THE_FILE = {
    "test_a_turn_waits_for_the_store_that_it_was_meant_for",
    "test_deleting_leaves_the_words_in_no_file",
    "test_vectors_of_another_model_are_named_and_replaced",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "limit: tries a row of docs/limits.md")
    config.addinivalue_line("markers", "sqlite: is about the SQLite file, whichever store is named")
    config.addinivalue_line("markers", "neo4j: runs on Neo4j when WAGGLE_TEST_NEO4J_URI names one")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "db_path" in item.fixturenames or item.originalname in _ABOUT_THE_FILE:
            item.add_marker("sqlite")
        stored = {"store", "any_waggle", "neo4j_settings"}.intersection(item.fixturenames)
        if stored and not item.get_closest_marker("sqlite"):
            item.add_marker("neo4j")


def pytest_terminal_summary(terminalreporter):
    if not neo4j_support.ENVIRONMENT:
        terminalreporter.write_line(
            "Skipped: the run of these tests on Neo4j. It needs Java and Maven: .ci/checks/neo4j"
        )


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, but for the model cache."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(
            ("WAGGLE_", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "CURSOR", "OPENCODE", "XDG_")
        ):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    monkeypatch.setenv("WAGGLE_MODEL", "deterministic")
    work = tmp_path / "shop"
    work.mkdir()
    monkeypatch.chdir(work)
    return folder


@pytest.fixture(autouse=True)
def live_in():
    """Tests are in UTC until they move."""
    with pytest.MonkeyPatch.context() as patch:

        def move(zone):
            patch.setenv("TZ", zone)
            tzset()

        tzset = getattr(time, "tzset", lambda: None)
        move("UTC")
        yield move
    tzset()


@pytest.fixture
def db_path(home):
    return home / ".waggle" / "waggle.db"


@pytest.fixture
def neo4j_notices():
    """Any warning of Neo4j's that the test leaves here fails it."""
    with neo4j_support.notices() as notices:
        yield notices
    assert notices == []


@pytest.fixture
def neo4j_settings(home, neo4j_notices):
    """The settings of an empty Neo4j database."""
    if not neo4j_support.ENVIRONMENT:
        pytest.skip("needs Neo4j: run .ci/checks/neo4j")
    return neo4j_support.emptied()


@pytest.fixture
def store(request, home, monkeypatch):
    """SQLite, or Neo4j if one is named. Commands that the test runs use the same store."""
    if neo4j_support.ENVIRONMENT and not request.node.get_closest_marker("sqlite"):
        request.getfixturevalue("neo4j_settings")
        for name, value in neo4j_support.ENVIRONMENT.items():
            monkeypatch.setenv(name, value)
    store = open_store(Settings.load())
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
