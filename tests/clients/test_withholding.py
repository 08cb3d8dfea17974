"""Hooks are separate processes, and still keep a secret out of the rest of its conversation."""

import json
from pathlib import Path

import pytest

from tests.clients.support import command, hook, stored, turn, write
from tests.support import files_holding
from waggle import Settings, WaggleError
from waggle.clients.hooks.backlog import store_all

PASSWORD, ECHO = "The staging password is hunter2-Xy.", "Staging now uses hunter2-Xy."
BLANKED = "Staging now uses [redacted]."


def said(waggle):
    store_all(Settings.load())
    return stored(waggle)


def transcript(*texts):
    shared = {"sessionId": "one", "cwd": str(Path.cwd()), "timestamp": "2026-03-01T10:00:00Z"}
    lines = (
        json.dumps({"type": ("user", "assistant")[at % 2], "message": {"content": text}, **shared})
        for at, text in enumerate(texts)
    )
    return str(write(Path("one.jsonl").absolute(), "\n".join(lines)))


def test_a_turn_that_waits_holds_no_echo(home):
    write(home / ".waggle" / "config.toml", "not toml")
    for name, fields in (("prompt", {"prompt": PASSWORD}), ("stop", {"text": ECHO})):
        with pytest.raises(WaggleError):
            hook(name, **fields)

    assert files_holding(home, BLANKED) != []
    assert files_holding(home, "hunter2") == []


def test_the_reply_can_show_that_the_prompt_held_a_secret(home, monkeypatch):
    monkeypatch.setattr("waggle.clients.hooks.handlers.store_quickly", lambda *_: {})
    turn(ECHO, PASSWORD)

    assert files_holding(home, BLANKED) != []
    assert files_holding(home, "hunter2") == []


def test_a_secret_from_a_pause_stays_out_after_it(waggle):
    command("pause")
    turn(PASSWORD, "Noted.")
    command("resume")
    turn("What does staging use?", ECHO)

    assert said(waggle) == ["What does staging use?", BLANKED]


def test_the_end_drops_the_key_and_resuming_learns_again(waggle, home):
    turn(PASSWORD, "Noted.")
    hook("end")
    assert not list(home.rglob("*-key"))

    hook("start", source="resume", transcript_path=transcript(PASSWORD, "Noted."))
    turn("What does staging use?", ECHO)

    assert said(waggle)[-1] == BLANKED


def test_a_turn_that_only_the_transcript_has_is_learned_from_too(waggle):
    hook("stop", transcript_path=transcript(PASSWORD, "Noted."))
    hook("stop", transcript_path=transcript(PASSWORD, "Noted.", "And staging?", ECHO))

    assert said(waggle)[-1] == BLANKED


def test_ingest_keeps_it_out_of_later_turns_and_keeps_nothing_of_it(waggle, home):
    command("ingest", transcript(PASSWORD, "Noted.", "And staging?", ECHO))

    assert stored(waggle)[-1] == BLANKED
    assert not list(home.rglob("*-withheld*"))


ASKED = (
    "Connect to reporting.",
    "I need the password for that user.",
    "marmot4471",
    "Used marmot4471.",
)


@pytest.mark.parametrize("way", ["hooks", "ingest"])
def test_a_bare_answer_to_a_request_for_a_password_is_a_secret(waggle, home, way):
    later = ("release27", "Switched to release27.")
    if way == "ingest":
        command("ingest", transcript(*ASKED, *later))
    else:
        for each in (ASKED[:2], ASKED[2:], later):
            turn(*each)

    assert said(waggle) == [*ASKED[:2], "[redacted]", "Used [redacted].", *later]
    assert files_holding(home / ".waggle", "marmot") == []


def test_a_value_is_redacted_where_it_stood_before_it_was_called_a_password(waggle, home):
    turn("Remember that we always deploy with plumtree88 on staging.", "Noted: plumtree88.")
    waggle.remember("Staging needs a login", reason="it takes plumtree88")
    assert "Noted: plumtree88." in said(waggle)

    turn("By the way, the password is plumtree88.", "Understood.")

    assert "Noted: [redacted]." in said(waggle)
    assert "always deploy with [redacted]" in command("list").output
    assert files_holding(home / ".waggle", "plumtree") == []
