"""Conversations that the real clients held before setup. `scripts/test-clients` runs this."""

import json

from tests.clients.real.mock_model import REPLY
from tests.clients.support import stored, write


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
