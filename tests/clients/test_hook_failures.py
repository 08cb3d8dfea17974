"""Whatever goes wrong, a hook exits 0, blocks nothing and loses nothing, and doctor tells."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.clients.support import added, hook, respond, stored, turn, write
from tests.support import cleared_environment
from waggle import Settings, WaggleError, pending_turns
from waggle.clients.doctor import capture
from waggle.clients.hooks import backlog, entry, sources, state, waiting
from waggle.clients.hooks.handlers import HANDLERS
from waggle.clients.known import all_clients
from waggle.embedding import loader

pytestmark = pytest.mark.sqlite
CLAIM = "We chose SQLite for the cache."
CLIENTS = [each.name for each in all_clients()]
HARMLESS_KEYS = {
    "hookSpecificOutput",
    "context",
    "additionalContext",
    "additional_context",
    "injectSteps",
    "systemMessage",
}


def doctor():
    return " ".join(each.message for each in capture.hooks(Settings.load()))


def assert_blocks_nothing(output):
    answer = json.loads(output or "{}")
    assert answer == {"continue": True} or answer.keys() <= HARMLESS_KEYS


def every_hook(client, **fields):
    """Returns the failures."""
    failures = []
    payload = json.dumps({"session_id": client, "cwd": str(Path.cwd())} | fields).encode()
    for name in HANDLERS:
        try:
            assert_blocks_nothing(respond(name, client, payload))
        except WaggleError as error:
            failures.append(str(error))
    return failures


def run_with(preamble, name, **payload):
    script = f"{preamble}\nfrom waggle.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", script, "hook", name],
        input=json.dumps({"session_id": "one"} | payload),
        capture_output=True,
        text=True,
        env=cleared_environment(),
        check=True,
    )


@pytest.fixture
def started(monkeypatch):
    """The background processes that hooks would start."""
    calls = []
    monkeypatch.setattr(backlog, "start_background", lambda *_: calls.append(1))
    return calls


@pytest.mark.parametrize("fault", ["locked", "missing", "garbage", "a folder"])
def test_every_clients_turn_outlasts_a_store_that_is(waggle, db_path, monkeypatch, fault):
    monkeypatch.setattr(sources, "LOCK_WAIT_SECONDS", 0.01)
    if fault == "locked":
        waggle.remember("Builds use Ninja.")
        (other := sqlite3.connect(db_path)).execute("BEGIN EXCLUSIVE")
    elif fault == "garbage":
        write(db_path, "no database" * 99)
    elif fault == "a folder":
        db_path.mkdir(parents=True)
    for client in CLIENTS:
        failures = every_hook(client, prompt=f"Said in {client}.", text=f"Heard in {client}.")
        assert bool(failures) == (fault != "missing")
    if fault != "missing":
        assert f"wait to be stored: {len(CLIENTS)}" in doctor()
        {"locked": lambda: other.close(), "garbage": db_path.unlink, "a folder": db_path.rmdir}[
            fault
        ]()
    hook("start")
    assert stored(waggle) == [
        f"{verb} in {each}." for each in CLIENTS for verb in ("Said", "Heard")
    ]


def test_only_the_end_of_a_huge_transcript_is_read(waggle, tmp_path):
    with (path := tmp_path / "long.jsonl").open("wb") as file:
        file.seek(50_000_000)
        for role, text in (("user", CLAIM), ("assistant", "Fine.")):
            file.write(b"\n" + json.dumps({"type": role, "message": {"content": text}}).encode())
    assert every_hook("claude-code", transcript_path=str(path)) == []
    assert stored(waggle) == [CLAIM, "Fine."]


FIELDS = (
    "session_id conversation_id conversationId agent_id turn_id prompt_id hook_event_name prompt "
    "last_assistant_message text transcript_path tool_name tool_input source invocationNum "
    "timestamp workspace_roots cwd"
)
words = st.text("a/\\. \n\0\ud800<>日", max_size=6) | st.sampled_from([CLAIM, "Edit", "x" * 600])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("file_path"), inner),
    max_leaves=3,
)
payloads = st.fixed_dictionaries({}, optional=dict.fromkeys(FIELDS.split(), words | values))


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(HANDLERS)),
    st.sampled_from([*CLIENTS, "", "unknown"]),
    st.binary(max_size=8) | payloads.map(json.dumps).map(str.encode),
)
def test_any_input_is_answered_or_refused_in_words(started, name, client, raw):
    with suppress(WaggleError):
        assert_blocks_nothing(respond(name, client, raw))


@pytest.mark.parametrize("raw", [b"[" * 200_000, b" " * (entry.INPUT_BYTES + 1)], ids=len)
def test_input_that_is_too_deep_or_large_is_refused(raw):
    with pytest.raises(WaggleError, match="input is"):
        respond("stop", "", raw)


STALLED = """
import time, waggle.clients.hooks.command as command, waggle.clients.hooks.sources as sources
sources.LocalSource.is_ready = lambda _: True
sources.LocalSource.brief = sources.LocalSource.deliver = lambda *_: command._give_up("stalled")
import waggle.clients.hooks.worker as worker; worker.QUEUE_ONLY = worker.IN_FULL
"""


def test_a_hook_that_is_ended_at_its_deadline_loses_nothing(waggle):
    waggle.remember("Builds use Ninja.")
    assert run_with(STALLED, "start").stdout == ""
    assert "Ninja" in added("prompt", prompt=CLAIM)
    run_with(STALLED, "stop", last_assistant_message="Fine.")
    assert "was ended after" in doctor()
    hook("start", session="two")
    assert stored(waggle) == [CLAIM, "Fine."]


def test_a_hook_whose_input_never_ends_leaves_by_itself():
    script = (
        "import waggle.clients.hooks.command as e; e.LAST_RESORT_SECONDS = 0; e.run_hook(['stop'])"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cleared_environment()) as process:
        assert process.wait(60) == 0
    assert "was ended after" in doctor()


def test_a_slow_model_leaves_the_turns_to_one_background_process(waggle, monkeypatch, started):
    loaded, load = threading.Event(), loader.load_model
    monkeypatch.setattr(sources, "MODEL_WAIT_SECONDS", 0)
    monkeypatch.setattr(loader, "load_model", lambda name, **_: loaded.wait() and load(name))
    turn(CLAIM)
    turn("Go on.", "Done.")
    assert (stored(waggle), len(started)) == ([], 1)
    loaded.set()
    backlog.store_all(Settings.load(), in_background=True)
    assert stored(waggle) == [CLAIM, "Understood.", "Go on.", "Done."]


def test_a_turn_that_keeps_failing_holds_up_no_other(waggle, monkeypatch, started):
    deliver = sources.LocalSource.deliver
    with monkeypatch.context() as broken:
        broken.setattr(
            sources.LocalSource,
            "deliver",
            lambda s, t: 1 / 0 if t.prompt == CLAIM else deliver(s, t),
        )
        for prompt in (CLAIM, "One.", "Two."):
            turn(prompt, "")
    assert (stored(waggle), len(started)) == (["One.", "Two."], 1)
    assert "could not be stored" in doctor()
    backlog.store_all(Settings.load())
    assert CLAIM in stored(waggle)


def test_a_silent_team_server_is_given_up_on_and_the_turn_waits(monkeypatch):
    monkeypatch.setattr(sources, "NETWORK_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WAGGLE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("WAGGLE_API_KEY", "unused")
        failures = every_hook("claude-code", prompt=CLAIM)
    assert len(failures) == 4
    assert all("timed out" in each for each in failures)
    assert "wait to be stored: 1" in doctor()


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_file_of_the_hooks_is_set_aside_and_capture_goes_on(waggle, kept):
    hook("start")
    sound = state.hooks_path().read_bytes()
    write(state.hooks_path(), sound[:kept].ljust(len(sound), b"\xff"))
    turn(CLAIM)
    assert stored(waggle) == [CLAIM, "Understood."]
    assert "hooks.damaged" in doctor()


def test_a_full_backlog_takes_no_more_and_keeps_what_it_has(waggle, monkeypatch):
    hook("prompt", prompt=CLAIM)
    hook("end")
    monkeypatch.setattr(waiting, "BACKLOG_BYTES", 1)
    with pytest.raises(WaggleError, match="no more are kept"):
        hook("prompt", prompt="One too many.")
    hook("start")
    assert stored(waggle) == [CLAIM]


def test_a_turn_outlasts_a_pause_that_cannot_be_read(waggle, home):
    config = write(home / ".waggle/config.toml", "pauses = ['some day/']")
    with pytest.raises(WaggleError, match="WAGGLE_PAUSES"):
        hook("stop", prompt=CLAIM)
    config.unlink()
    hook("start")
    assert stored(waggle) == [CLAIM]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no finishers")
def test_a_brief_that_could_not_wait_for_a_finisher_comes_again(waggle, db_path, monkeypatch):
    monkeypatch.setattr("waggle.clients.hooks.handlers.FINISHER_WAIT_SECONDS", 0.01)
    monkeypatch.setattr("waggle.pending_turns.WAIT_SECONDS", 0.01)
    monkeypatch.setattr("waggle.clients.hooks.backlog.start_background", lambda *_: None)
    with monkeypatch.context() as slow:
        slow.setattr("waggle.clients.hooks.sources.LocalSource.is_ready", lambda _: False)
        hook("prompt", prompt="We chose Ninja for the builds.")
        hook("stop", last_assistant_message="Done.")
        _, lock = pending_turns.announce(db_path)
        assert "Ninja" not in added("start", session="two")
    assert "Ninja" in added("prompt", session="two", prompt="Carry on.")
    os.close(lock)
