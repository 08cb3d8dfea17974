"""With the default settings, a script makes no memory, and a person's answer in a dialog does."""

import json
from pathlib import Path

import pytest

from tests.clients.real.mock_model import REPLY
from tests.clients.real.terminal import DOWN, ENTER, UP, opened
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


@pytest.fixture
def claude_code(clients, home):
    trusted = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["unused"], "rejected": []},
        "projects": {str(Path.cwd()): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(trusted))
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", "claude")


def test_a_second_window_takes_nothing_back_and_a_rewind_does(clients, claude_code, waggle, home):
    def written():
        return list(home.glob(".claude/projects/*/*.jsonl"))

    def turns_ended():
        return sum(each.read_text().count('"turn_duration"') for each in written())

    def say(window, words, shown=""):
        before = turns_ended()
        window.answer(shown, words, ENTER)
        window.wait(lambda: turns_ended() > before)

    def prompts():
        clients.run("waggle", "hook", "flush")
        return [each for each in stored(waggle) if each != REPLY]

    with opened(clients, "claude", "One.") as first:
        first.wait(turns_ended)
        say(first, "Two.")
        first.answer("", "/rewind", ENTER, UP, ENTER, ENTER)
        say(first, " Again.")
        assert prompts() == ["One.", "Two. Again."]
        with opened(clients, "claude", "--resume", written()[0].stem) as second:
            second.answer("also open in another terminal")
            say(first, "Three.")
            say(second, "Four.")
            assert prompts() == ["One.", "Two. Again.", "Three.", "Four."]
    assert json.loads(clients.run("waggle", "ingest", "--json", written()[0]))["messages"] == 0
    assert len(prompts()) == 4


def test_what_is_typed_in_claude_codes_dialog_is_remembered(clients, claude_code, waggle, home):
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
