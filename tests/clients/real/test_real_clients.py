"""Freshly installed clients against a mock model. `scripts/test-clients` runs these."""

import json
from pathlib import Path

import pytest

from tests.clients.real.mock_model import REPLY
from tests.clients.support import stored, write

ROOT = Path(__file__).parents[3]


def test_a_decision_typed_in_one_client_reaches_the_model_in_another(clients, waggle, home):
    write(Path.cwd() / "AGENTS.md", "The project's own rules.")
    clients.run("waggle", "setup", "--yes", "--clients", "claude,codex,gemini,copilot")
    clients.trust_codex_hooks()
    decisions = {
        "claude": "We chose SQLite for the cache.",
        "codex": "We decided to deploy on Hetzner because it is cheap.",
        "gemini": "We chose Ninja for the builds.",
        "copilot": "We decided to use Stripe for the payments.",
    }
    earlier = []
    for (name, decision), word in zip(
        decisions.items(), ["SQLite", "Hetzner", "Ninja", "Stripe"], strict=True
    ):
        sent = clients.converse(name, decision)
        assert [each for each in earlier if each not in sent] == [], name
        assert "keeps this project's decisions" in sent, f"{name} did not read the instructions"
        earlier.append(word)
    sent = clients.converse("claude", "Carry on.")
    assert [each for each in earlier if each not in sent] == []
    assert "The project's own rules." in sent
    assert "mcp__waggle__query_graph" in sent

    said = [text for prompt in [*decisions.values(), "Carry on."] for text in (prompt, REPLY)]
    assert stored(waggle) == said
    past = [home / ".claude/projects", home / ".codex/sessions"]
    again = json.loads(clients.run("waggle", "ingest", "--json", *past))
    assert (again["messages"], again["already_stored"]) == (0, 6)
    findings = json.loads(clients.run("waggle", "doctor", "--json"))["findings"]
    assert [each for each in findings if each["status"] != "ok"] == []

    clients.converse("claude", "/compact", "-c")
    assert "Stripe" in clients.converse("claude", "And on.", "-c")


def test_setup_for_one_project_works_too(clients, waggle):
    clients.run("waggle", "setup", "--yes", "--clients", "claude,gemini", "--project", ".")
    clients.converse("gemini", "We chose Ninja for the builds.")
    assert "Ninja" in clients.converse("claude", "Carry on.")
    assert len(stored(waggle)) == 4


def test_the_plugin_works_in_claude_code_without_setup(clients, home, monkeypatch):
    clients.run("claude", "plugin", "marketplace", "add", ROOT)
    clients.run("claude", "plugin", "install", "waggle@waggle")
    clients.converse("claude", "We chose Ninja for the builds.")
    assert "Ninja" in clients.converse("claude", "Carry on.")
    # `-p` does not wait for a plugin's server. The list does, outside an untrusted project.
    monkeypatch.chdir(home)
    listed = clients.run("claude", "mcp", "list").splitlines()
    assert [each for each in listed if "waggle" in each and "Connected" in each]


def test_the_plugin_works_in_codex_without_setup(clients):
    clients.run("codex", "plugin", "marketplace", "add", ROOT)
    clients.run("codex", "plugin", "add", "waggle@waggle")
    assert "waggle-mcp" in clients.run("codex", "mcp", "list", "--json")
    clients.trust_codex_hooks()
    clients.converse("codex", "We chose Ninja for the builds.")
    assert "Ninja" in clients.converse("codex", "Carry on.")


@pytest.mark.parametrize("name", ["claude", "gemini", "codex"])
def test_touching_a_file_brings_the_decision_behind_it(clients, waggle, home, name):
    path = write(Path.cwd() / "cache.py", "size = 1\n")
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", name)
    flags = []
    if name == "codex":
        clients.trust_codex_hooks()
        flags = ["--sandbox", "workspace-write"]
    # Newer decisions crowd it out of the brief.
    waggle.remember(
        "Entries expire after 90 seconds.", anchors=["cache.py"], valid_from="2020-01-01"
    )
    for number in range(60):
        waggle.remember(f"Service {number} keeps " + "everything considered worthwhile " * 4)
    patch = "*** Begin Patch\n*** Update File: cache.py\n@@\n-size = 1\n+size = 2\n*** End Patch"
    clients.model.tool_call = {
        "claude": ("Read", {"file_path": str(path)}),
        "gemini": ("read_file", {"file_path": "cache.py"}),
        "codex": ("apply_patch", patch),
    }[name]
    clients.converse(name, "Carry on.", *flags)
    assert "90 seconds" not in clients.model.requests[0]
    assert any(
        "Decisions behind this file" in each and "90 seconds" in each
        for each in clients.model.requests
    )
