"""Freshly installed OpenCode 1 and 2 against a mock model."""

import json
from pathlib import Path

import pytest

from tests.clients.real.mock_model import REPLY, text_in
from tests.clients.real.opencode import prepare, running, until
from tests.clients.support import stored, write


@pytest.fixture(params=[1, 2], ids=["opencode1", "opencode2"])
def version(request, clients):
    prepare(clients, request.param)
    return request.param


def _turn(clients, waggle, speak):
    """Waits until the turn is stored, and returns all that the model was sent."""
    replies = stored(waggle).count(REPLY)
    clients.model.requests.clear()
    speak()
    until(lambda: stored(waggle).count(REPLY) > replies)
    return "\n".join(clients.model.requests)


def test_it_captures_and_recalls(clients, waggle, version):
    path = write(Path.cwd() / "cache.py", "size = 1\n")
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", "opencode")
    with running(clients, version) as opencode:
        opencode.begin()
        until(opencode.is_connected)
        sent = _turn(clients, waggle, lambda: opencode.say("We chose Ninja for the builds."))
        assert "keeps this project's decisions" in sent
        assert "query_graph" in sent

        opencode.begin()
        assert "Ninja" in _turn(clients, waggle, lambda: opencode.say("Carry on."))

        waggle.remember("Invoices are numbered per customer.")
        waggle.remember("Entries expire after 90 seconds.", anchors=["cache.py"])
        clients.model.tool_call = ("read", {opencode.path_key: str(path)})
        _turn(clients, waggle, lambda: opencode.say("How are invoices numbered?"))
        first, last = clients.model.requests[0], clients.model.requests[-1]
        assert "90 seconds" not in first
        assert "90 seconds" in last
        assert "size = 1" in last
        assert [text_in(each).count("per customer") for each in (first, last)] == [1, 1]

        waggle.remember("Logs are kept for a fortnight.")
        clients.model.answer = "## Objective\nBuilds."
        opencode.compact()
        clients.model.answer = REPLY
        assert "fortnight" in _turn(clients, waggle, lambda: opencode.say("And on."))

    prompts = [
        "We chose Ninja for the builds.",
        "Carry on.",
        "How are invoices numbered?",
        "And on.",
    ]
    assert stored(waggle) == [text for each in prompts for text in (each, REPLY)]
    again = json.loads(clients.run("waggle", "ingest", "--yes", "--json"))
    assert (again["messages"], again["already_stored"]) == (0, 8)
    findings = json.loads(clients.run("waggle", "doctor", "--json"))["findings"]
    assert {each["status"] for each in findings if each["check"] == "opencode"} == {"ok"}


def _kept(waggle, project=""):
    listed = waggle.memories(project=project)
    return stored(waggle, project), sorted((each.standing, each.content) for each in listed)


def test_hooks_and_ingest_hear_dialogs_commands_and_undo_alike(clients, waggle, home, version):
    path = write(Path.cwd() / "cache.py", "size = 1\n")
    write(home / ".config/opencode/commands/build.md", "Never skip the linter.\n\n$ARGUMENTS\n")
    clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", "opencode")
    options = [
        {"label": "Redis", "description": "Fast"},
        {"label": "SQS", "description": "Managed"},
    ]
    question = {"question": "Where should the queue live?", "header": "Queue", "options": options}
    answer = "In Postgres, because we must never add another service."
    refusal, stripe = "Never change the cache size.", "We decided to use Stripe for payments."
    with running(clients, version) as opencode:
        opencode.begin()
        clients.model.tool_call = ("question", {"questions": [question]})
        _turn(clients, waggle, lambda: (opencode.say("Design it."), opencode.answer(answer)))
        edit = {opencode.path_key: str(path), "oldString": "1", "newString": "2"}
        clients.model.tool_call = ("edit", edit)
        _turn(clients, waggle, lambda: (opencode.say("Tune it."), opencode.reject(refusal)))
        assert "linter" in _turn(clients, waggle, lambda: opencode.command("build", stripe))
        before = _kept(waggle)
        _turn(clients, waggle, lambda: opencode.say("We chose Ninja for the builds."))
        assert _kept(waggle)[1] != before[1]
        opencode.undo()
        until(lambda: _kept(waggle) == before)

    said, memories = before
    answered = f"> {question['question']}\n{answer}"
    assert said[::2] == ["Design it.", answered, "Tune it.", refusal, stripe]
    assert ("established", refusal) in memories
    clients.run("waggle", "ingest", "--project", "copy", home / ".local/share/opencode/opencode.db")
    assert _kept(waggle, "copy") == before


def test_a_script_leaves_no_memory_with_both_setups_in_place(clients, waggle, home, version):
    write(home / ".waggle/config.toml", "capture_scripts = false\n")
    for scope in ([], ["--project", "."]):
        clients.run("waggle", "setup", "--yes", "--no-run-doctor", "--clients", "opencode", *scope)
    waggle.remember("Logs are kept for a fortnight.")
    prompt, before = "Summarise the change. Never use any tools.", _kept(waggle)[1]
    clients.run("opencode", "run", *["--standalone"] * (version == 2), prompt)
    assert text_in(clients.model.requests[-1]).count("fortnight") == 1
    assert until(lambda: _kept(waggle)[0]) == [f'"{prompt}"', REPLY]
    assert _kept(waggle)[1] == before
    clients.run("waggle", "ingest", "--project", "copy", home / ".local/share/opencode/opencode.db")
    assert _kept(waggle, "copy") == ([f'"{prompt}"', REPLY], [])
