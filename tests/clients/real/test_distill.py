"""Distilling from end to end, through the real clients."""

import json
import re
import time

import pytest

from tests.clients.real.mock_model import text_in
from tests.clients.support import stored
from tests.support import say

each_client = pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
RULE = "Releases are tagged by hand"
PATIENCE_SECONDS = 200


def as_a_reader(request):
    """Answers a batch with one memory that cites its first prompt."""
    cited = re.findall(r"\[(\S+) user\] ", text_in(request))
    memories = [{"content": RULE, "node_type": "constraint", "message_ids": cited[:1]}]
    return json.dumps({"memories": memories}) if cited else "Noted."


@each_client
def test_distill_has_the_client_write_the_memory(readers, waggle, name):
    readers.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", name)
    if name == "codex":
        readers.trust_codex_hooks()
    say(waggle, "don't let the bot tag it, I do that myself", "Understood.")
    before = stored(waggle)
    readers.model.answer = as_a_reader
    done = json.loads(readers.run("waggle", "distill", "--with", name, "--yes", "--json"))
    assert [each["content"] for each in done["stored"]] == [RULE]
    assert RULE in readers.converse(name, "hello")
    assert stored(waggle) == [*before, "hello", "Noted."]


@each_client
def test_once_agreed_a_client_reads_only_its_own_conversation_when_it_ends(readers, waggle, name):
    readers.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", name, "--auto-distill")
    if name == "codex":
        readers.trust_codex_hooks()
    say(waggle, "the zebra report is late", "OK.", agent_id="cursor")
    readers.model.answer = as_a_reader
    readers.converse(name, "don't let the bot tag it, I do that myself")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while RULE not in [each.content for each in waggle.memories()]:
        assert time.monotonic() < deadline, readers.run("waggle", "stats")
        time.sleep(0.5)
    # The conversation itself was given the other one's handoff.
    batches = [each for each in map(text_in, readers.model.requests) if " user] " in each]
    assert batches
    assert "zebra" not in "".join(batches)
    assert waggle.statistics().waiting_turns == 1
