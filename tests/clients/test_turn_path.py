"""What a hook costs the store, and what it has to import."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.clients.support import respond
from tests.repo.support import commit, write
from tests.support import repository
from waggle import Waggle
from waggle.engine.core.projects import ProjectFinder
from waggle.stores.sqlite import SqliteStore


def run(hook, **payload):
    given = {"session_id": "one", "cwd": str(Path.cwd()), **payload}
    return respond(hook, "claude-code", json.dumps(given).encode())


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(owner, name):
        original = getattr(owner, name)

        def counted(*arguments):
            counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    for each in ((SqliteStore, "read"), (SqliteStore, "write"), (ProjectFinder, "choose")):
        count(*each)
    return counts


def test_a_turn_resolves_its_project_once_reads_once_and_writes_once(calls):
    write("db.py", "url = ''\n")
    commit(repository(Path.cwd()))
    # The first makes the project, and the second finds it.
    for prompt in ("Never log card numbers.", "We chose Postgres for db.py because of indexes."):
        run("prompt", prompt=prompt)
        calls.clear()
        run("stop", last_assistant_message="Done.")
        assert calls == {"choose": 1, "read": 1, "write": 1}
    with Waggle() as waggle:
        assert [[a.target for a in each.anchors] for each in waggle.memories()] == [["db.py"], []]


def test_the_hooks_that_recall_write_nothing_to_the_store(calls):
    write("db.py", "url = ''\n")
    commit(repository(Path.cwd()))
    with Waggle() as waggle:
        waggle.remember("Orders live in Postgres.", anchors=["db.py"])
    calls.clear()
    assert "Postgres" in run("start")
    assert "Postgres" in run("prompt", session_id="two", prompt="Do orders live in Postgres?")
    assert "Postgres" in run("file", session_id="three", tool_input={"file_path": "db.py"})
    assert calls["read"]
    assert not calls["write"]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("clients.hooks.entry", "numpy pydantic_core waggle.stores waggle.engine.read"),
        ("clients.hooks.command", "dataclasses sqlite3 subprocess waggle.settings"),
        ("engine.why_api", "numpy waggle.recall"),
        ("engine.prompt_api", "waggle.recall.ranking waggle.engine.read.brief"),
        ("stores.sqlite", "numpy"),
        ("engine.read_api", "numpy pydantic_core waggle.engine.write waggle.engine.observe"),
    ],
)
def test_a_hook_imports_only_what_it_calls(module, unwanted):
    code = f"import sys, waggle.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert f"waggle.{module}" in loaded.split()
    assert set(loaded.split()) & set(unwanted.split()) == set()
