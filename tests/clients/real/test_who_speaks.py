"""With the default settings, a script makes no memory, and a person's answer in a dialog does."""

import json
from pathlib import Path

import pytest

from tests.clients.real.mock_model import REPLY
from tests.clients.real.terminal import DOWN, ENTER, opened
from tests.clients.support import stored

PROMPT = "We chose Ninja for the builds. Never use any tools."


@pytest.fixture(autouse=True)
def default_settings(clients, home):
    (home / ".waggle/config.toml").unlink()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot"])
def test_a_headless_run_keeps_its_words_and_makes_no_memory(clients, waggle, name):
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", name)
    if name == "codex":
        clients.trust_codex_hooks()
    waggle.remember("The cache is SQLite.")
    assert "The cache is SQLite." in clients.converse(name, PROMPT)
    clients.run("waggle", "hook", "flush")
    assert stored(waggle) == [PROMPT, REPLY]
    assert [each.content for each in waggle.memories()] == ["The cache is SQLite."]
    assert waggle.statistics().waiting_turns == 0


def test_what_is_typed_in_claude_codes_dialog_is_remembered(clients, waggle, home):
    trusted = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["unused"], "rejected": []},
        "projects": {str(Path.cwd()): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(trusted))
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", "claude")
    options = [{"label": each, "description": "A service"} for each in ("Redis", "SQS")]
    question = {"question": "Where should jobs wait?", "header": "Queue", "multiSelect": False}
    clients.model.tool_call = ("AskUserQuestion", {"questions": [question | {"options": options}]})
    answer = "We chose Postgres for the job queue because it needs no new service."
    with opened(clients, "claude", "Design the queue.") as terminal:
        terminal.answer("Where should jobs wait?", DOWN, DOWN, answer, ENTER)
        terminal.wait(waggle.memories)
        terminal.wait(lambda: REPLY in stored(waggle))
    assert stored(waggle)[2] == f"> Where should jobs wait?\n{answer}"
    assert [each.content for each in waggle.memories() if each.established] == [
        "We chose Postgres for the job queue"
    ]
    past = json.loads(clients.run("waggle", "ingest", "--json", home / ".claude/projects"))
    assert (past["messages"], past["already_stored"]) == (0, 4)
