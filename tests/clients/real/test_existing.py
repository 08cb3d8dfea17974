"""Conversations that the real clients held before setup. `scripts/test-clients` runs this."""

import json
from pathlib import Path

from tests.clients import past
from tests.clients.real.mock_model import REPLY
from tests.clients.real.test_distill import RULE, as_a_reader
from tests.clients.support import stored, write
from tests.support import run_in_terminal


def test_setup_finds_what_each_client_wrote_and_takes_no_rule_from_a_script(clients, waggle, home):
    write(home / ".waggle/config.toml", "capture_scripts = false\n")
    prompts = {
        name: f"Never let {name} deploy." for name in ("claude", "codex", "gemini", "copilot")
    }
    for name, prompt in prompts.items():
        clients.converse(name, prompt)
    options = ("--yes", "--ingest", "--no-run-doctor", "--json")
    report = json.loads(clients.run("waggle", "setup", *options))
    assert report["existing"]["conversations"] == 4
    assert sorted(stored(waggle)) == sorted([*prompts.values(), *[REPLY] * 4])
    assert [each.content for each in waggle.memories()] == []


def test_what_the_agent_distills_in_setup_is_in_the_brief_that_ends_it(readers, home):
    past.claude_code(home, Path.cwd(), "don't let the bot tag it, I do that myself")
    readers.model.answer = as_a_reader
    options = ("--clients", "claude", "--no-run-doctor", "--no-auto-distill")
    screen = run_in_terminal("setup", *options, typed="y\ny\ny\n", **readers.environment)
    assert RULE in screen.partition("The brief")[2], screen
