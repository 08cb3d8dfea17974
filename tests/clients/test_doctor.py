import json
import sys

import pytest

from tests.clients.support import command, hook, setup, stored, write
from tests.support import run
from waggle.clients.description import SetupTarget
from waggle.clients.doctor import configs, machine, store
from waggle.clients.launch import Launch, this_program
from waggle.settings import DEFAULT_MODEL, Settings


@pytest.fixture(autouse=True)
def no_clients_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")


def doctor(*flags):
    done = command("doctor", "--json", *flags)
    report = json.loads(done.stdout)
    assert done.exit_code == (0 if report["ok"] else 1)
    faults = [each for each in report["findings"] if each["status"] in ("warning", "problem")]
    assert all(each["mend"] for each in faults)
    return report["ok"], " ".join(each["message"] for each in report["findings"])


def test_faults_are_named_and_the_safe_ones_are_fixed(home, waggle):
    setup("--clients", "claude,codex")
    for name in (".claude.json", ".codex/hooks.json"):
        moved = (home / name).read_text().replace(this_program()[0], "/moved/waggle-mcp")
        write(home / name, moved)
    hook("prompt", prompt="We chose SQLite for the cache.")
    hook("end")
    run("hook", "stop", stdin="{oops")

    sound, said = doctor()
    assert not sound
    assert said.count("/moved/waggle-mcp, which does not exist") == 2
    for words in ("listed 12 tools", "not JSON", "wait to be stored: 1", "have not run yet"):
        assert words in said

    sound, said = doctor("--fix")
    assert sound
    assert "No hook has failed, and no turn waits" in said
    assert stored(waggle) == ["We chose SQLite for the cache."]


def test_broken_settings_and_configs_are_findings(home):
    write(home / ".waggle/config.toml", "tools = 'some'")
    write(home / ".cursor/mcp.json", "{")
    sound, said = doctor()
    assert not sound
    assert "WAGGLE_TOOLS" in said
    assert "mcp.json was left untouched" in said


def test_an_entry_with_another_database_is_pointed_out(home):
    entry = {"command": "waggle-mcp", "env": {"WAGGLE_DB_PATH": "~/.waggle/memory.db"}}
    write(home / ".cursor/mcp.json", json.dumps({"mcpServers": {"waggle": entry}}))
    setup()
    assert "waggle" in (home / ".cursor/hooks.json").read_text()
    write(home / ".cursor/mcp.json", json.dumps({"mcpServers": {"waggle": entry}}))
    assert any(
        "but hooks use" in each.message for each in configs.clients(SetupTarget(), Settings())
    )


def test_a_server_that_dies_is_a_problem():
    finding = machine.handshake(Launch((sys.executable, "-c", "raise SystemExit('No luck')")))
    assert (finding.status, finding.message) == ("problem", "The server did not answer: No luck")


def test_a_damaged_store_is_a_problem(waggle, db_path):
    waggle.remember("Builds use Ninja.")
    waggle.close()
    assert [each.status for each in store.model_and_store(Settings.load())] == ["ok", "ok"]
    content = db_path.read_bytes()
    db_path.write_bytes(content[:-8192] + b"\xff" * 8192)
    assert [each.status for each in store.model_and_store(Settings.load())] == ["ok", "problem"]


def test_vectors_of_another_model_are_named_and_replaced(waggle, real_model):
    waggle.remember("Builds use Ninja.")
    settings = Settings(model=DEFAULT_MODEL)
    *_, mismatch = store.model_and_store(settings)
    assert f"vectors of deterministic, but the model is {DEFAULT_MODEL}" in mismatch.message
    mismatch.fix()
    assert [each.status for each in store.model_and_store(settings)] == ["ok", "ok"]


def test_a_client_that_is_set_up_for_this_project_alone_is_fine(home):
    (home / ".cursor").mkdir()
    setup("--project", ".")
    said = [each.message for each in configs.clients(SetupTarget(), Settings())]
    assert said[0].startswith("Set up for this project")
    assert not any("no Waggle entry" in each for each in said)


def test_the_handshake_leaves_the_store_alone(db_path):
    assert machine.handshake(Launch()).status == "ok"
    assert not db_path.exists()
