"""The stop hook queues its turn and returns. Whatever comes next finds the turn stored, once."""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, stored, turn, write
from tests.support import WAGGLE, files_holding, git, repository
from waggle import pending_turns
from waggle.cli import main

CLAIM = "We chose SQLite for the cache."
TURN = [CLAIM, "Understood."]
HELD = """
if role == "finish":
    before(command, "_finish", hold)
"""
KILLED = """
if role == {role!r}:
    from waggle.clients.hooks import background, sources, waiting
    before({point}, die)
"""


@pytest.fixture
def held(processes, monkeypatch):
    """Keeps the finisher from its work until something in this process waits for it."""
    processes.prepare(HELD)
    is_at_work = pending_turns._is_at_work
    monkeypatch.setattr(pending_turns, "_is_at_work", lambda p: processes.go() or is_at_work(p))
    monkeypatch.setattr("waggle.clients.hooks.handlers.FINISHER_WAIT_SECONDS", 120)
    return processes


def test_the_turn_is_queued_without_secrets_and_outlasts_its_transcript(held, waggle, home):
    token = "ghp_" + "a1B2" * 9
    said = (("user", f"{CLAIM} <private>Osprey</private>"), ("assistant", f"Use {token}"))
    lines = (json.dumps({"type": role, "message": {"content": text}}) for role, text in said)
    transcript = write(home.parent / "talk.jsonl", "\n".join(lines))
    process, payload = held.start("stop", transcript_path=str(transcript))
    process.communicate(payload)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    transcript.unlink()
    assert files_holding(home, "for the cache") == [str(home / ".waggle/hooks.db")]
    assert not files_holding(home.parent, token) + files_holding(home.parent, "Osprey")
    assert stored(waggle) == [f"{CLAIM} [private]", "Use [redacted]"]


def test_the_next_prompt_recalls_the_turn_and_tells_what_was_remembered(held, waggle):
    assert held.turn(CLAIM).output == {}
    assert "SQLite" in added("prompt", session="two", prompt="Did we choose SQLite for the cache?")
    assert "remembered" in hook("prompt", prompt="Go on.")["systemMessage"]
    assert "systemMessage" not in hook("prompt", prompt="And on.")


def test_the_next_prompt_does_not_wait_for_a_turn_that_settled_nothing(held, waggle, home):
    held.turn("Run the tests.")
    hook("prompt", prompt="Go on.")
    assert pending_turns.announced(waggle.settings.db_path)
    assert stored(waggle) == ["Run the tests.", "Understood."]


def test_the_next_prompt_gets_what_its_own_last_turn_decided(held):
    held.turn(CLAIM)
    assert "remembered" in hook("prompt", prompt="Go on.")["systemMessage"]


def test_a_turn_keeps_its_project_if_its_worktree_is_removed_at_once(held, waggle, tmp_path):
    main = repository(Path.cwd())
    git(main, "worktree", "add", "--detach", tree := tmp_path / "errand")
    held.turn(CLAIM, cwd=str(tree))
    git(main, "worktree", "remove", tree)
    assert stored(waggle) == TURN
    assert len(waggle.projects()) == 1


def test_a_conversation_that_starts_next_has_the_turn_and_its_notice(held, waggle):
    held.turn(CLAIM)
    started = hook("start", session="two")
    assert "SQLite" in started["hookSpecificOutput"]["additionalContext"]
    assert "remembered" in started["systemMessage"]
    assert stored(waggle) == TURN


def test_a_command_that_opens_no_engine_waits_too(held, monkeypatch, home, store):
    held.turn(CLAIM)
    monkeypatch.setattr("sys.argv", [*WAGGLE[-1:], "pause"])
    with pytest.raises(SystemExit):
        main()
    assert store.read("local-default", lambda tx: tx.projects())


@pytest.mark.sqlite
def test_erasing_straight_after_leaves_the_words_nowhere(held, home):
    held.turn(CLAIM)
    assert command("clear-all", "--yes").exit_code == 0
    held.await_finishers()
    assert not files_holding(home, "for the cache")


def test_a_conversation_that_ends_at_once_still_has_its_earlier_messages_cleaned(held, waggle):
    turn("Try Kestrel9xQ2 on staging.")
    held.turn("The password is Kestrel9xQ2.")
    hook("end")
    assert "Kestrel9xQ2" not in " ".join(stored(waggle))
    assert not waggle.withheld.secrets_of("one")


def test_where_no_turn_can_be_queued_the_hook_stores_it(processes, waggle):
    refuse = "def refuse(): raise PermissionError(13, 'Permission denied')"
    processes.prepare(
        f"from waggle.clients.hooks import state\n{refuse}\nbefore(state, '_created', refuse)"
    )
    processes.hook("stop", prompt=CLAIM)
    assert stored(waggle) == [CLAIM]


def test_turns_that_follow_each_other_are_stored_in_order(processes, waggle):
    processes.prepare(HELD)
    prompts = [f"Step {number}." for number in range(3)]
    for prompt in prompts:
        processes.hook("stop", prompt=prompt)
    processes.go()
    assert stored(waggle) == prompts


@pytest.mark.parametrize(
    ("role", "point"),
    [
        ("hook", "background, 'start_background'"),
        ("finish", "command, '_finish'"),
        ("finish", "sources.LocalSource, 'deliver'"),
        ("finish", "waiting.Turns, 'drop'"),
    ],
)
def test_the_next_prompt_stores_what_a_killed_process_left(processes, waggle, role, point):
    hook("prompt", prompt=CLAIM)
    processes.prepare(KILLED.format(role=role, point=point))
    processes.hook("stop", last_assistant_message="Understood.")
    processes.await_finishers()
    assert pending_turns.announced(waggle.settings.db_path)
    hook("prompt", prompt="Go on.")
    assert stored(waggle) == TURN
    assert not pending_turns.announced(waggle.settings.db_path)
