"""A rewind erases messages, so nothing else in a transcript may pass for one."""

import json
from pathlib import Path

import pytest

from tests.clients.conftest import unhurried_hooks  # noqa: F401
from tests.clients.support import command, stored, write
from tests.faults.claude_session import ClaudeSession
from waggle.exchange.transcripts import files

POSTGRES = "We decided to store orders in Postgres because we need transactions."
STRIPE = "We decided to use Stripe because finance has an account."
INDEX = "Add an index."
EXIT = "<command-name>/exit</command-name>\n<command-args></command-args>"
MODEL = "<command-name>/model</command-name>\n<command-args>opus</command-args>"
NOTICE = "<task-notification>The build has ended.</task-notification>"


@pytest.fixture(params=["hooks", "ingest"])
def session(request, tmp_path):
    """Has two decisions, which are stored."""
    session = ClaudeSession(tmp_path / "one.jsonl", hooks=request.param == "hooks")
    session.turn(POSTGRES, "Fine.")
    session.turn(STRIPE, "Good.")
    session.ingest()
    return session


def records(session):
    return [json.loads(each) for each in session.path.read_text().splitlines()]


def assert_both_hold(waggle, session):
    session.end()
    session.ingest()
    assert stored(waggle)[:4] == [POSTGRES, "Fine.", STRIPE, "Good."]
    held = " ".join(each.content for each in waggle.memories())
    assert ("Postgres" in held, "Stripe" in held) == (True, True)


@pytest.mark.parametrize("text", [EXIT, MODEL, NOTICE])
def test_what_a_window_that_was_left_open_writes(waggle, session, text):
    session.write("user", text, parentUuid=records(session)[2]["uuid"], promptId="other")
    assert_both_hold(waggle, session)


@pytest.mark.parametrize("text", [EXIT, MODEL])
def test_a_command_between_a_rewind_and_its_prompt_hides_no_rewind(waggle, session, text):
    session.rewind()
    session.write("user", text, promptId="other")
    session.write("user", "<local-command-stdout>Done.</local-command-stdout>")
    session.turn(INDEX, "Added.")
    session.end()
    assert stored(waggle) == [POSTGRES, "Fine.", INDEX, "Added."]


def test_a_command_that_the_agent_answers_is_a_rewinds_prompt(waggle, session):
    session.rewind()
    session.ask("/build it", "<command-name>/build</command-name><command-args>it</command-args>")
    session.reply("Built.")
    session.end()
    assert stored(waggle) == [POSTGRES, "Fine.", "it", "Built."]


@pytest.mark.parametrize("again", [slice(None), slice(3, None), slice(3)])
def test_records_that_are_written_again(waggle, session, again):
    with session.path.open("a") as file:
        file.writelines(f"{json.dumps(each)}\n" for each in records(session)[again])
    session.turn(INDEX, "Added.")
    assert_both_hold(waggle, session)
    assert stored(waggle)[4:] == [INDEX, "Added."]


def test_two_windows_that_take_turns(tmp_path):
    session = ClaudeSession(tmp_path / "one.jsonl", hooks=False)
    session.turn(POSTGRES)
    ends = [records(session)[-1]["uuid"]] * 2
    for number in range(6):
        session.ask(f"Prompt {number}.", parentUuid=ends[number % 2])
        session.reply()
        ends[number % 2] = records(session)[-1]["uuid"]
    assert not any(each.rewound for each in files.latest_rounds(session.path))


WINDOW = {"type": "api-request-route"}
WENT_BACK = {"type": "last-prompt", "explicit": True}


def note(session, record):
    with session.path.open("a") as file:
        print(json.dumps(record), file=file)


@pytest.mark.parametrize("sign", ["route", "hook"])
def test_the_first_prompt_of_a_second_window(waggle, session, sign):
    session.rewind()
    if sign == "hook":
        session.write("attachment", attachment={"hookEvent": "SessionStart"})
    else:
        note(session, WINDOW)
    session.turn(INDEX, "Added.")
    assert_both_hold(waggle, session)
    assert stored(waggle)[4:] == [INDEX, "Added."]


@pytest.mark.parametrize("went_back", [False, True])
def test_a_prompt_beside_a_second_windows_first(waggle, session, went_back):
    note(session, WINDOW)
    session.turn(INDEX, "Added.")
    session.ingest()
    session.rewind()
    session.ask("Go on.")
    if went_back:
        note(session, WENT_BACK)
    session.reply("Done.")
    assert_both_hold(waggle, session)
    assert stored(waggle)[4:] == [*([] if went_back else [INDEX, "Added."]), "Go on.", "Done."]


def test_a_scripts_prompt_in_a_persons_conversation(waggle, session):
    parent = records(session)[2]["uuid"]
    session.write("user", "Sum it up.", parentUuid=parent, promptId="x", entrypoint="sdk-cli")
    assert_both_hold(waggle, session)


def test_a_sub_agents_records(waggle, session):
    last = records(session)[-1]["uuid"]
    session.write("user", "Look around.", parentUuid=None, isSidechain=True)
    session.ask(INDEX, parentUuid=last)
    session.reply("Added.")
    assert_both_hold(waggle, session)


def test_a_fork_that_is_rewound_leaves_its_origin(waggle, session, tmp_path):
    fork = ClaudeSession(tmp_path / "two.jsonl", hooks=False)
    fork.turn(POSTGRES, "Fine.")
    fork.turn(STRIPE, "Good.")
    fork.ingest()
    fork.rewind()
    fork.turn(INDEX)
    fork.ingest()
    assert stored(waggle).count(STRIPE) == 1
    assert_both_hold(waggle, session)


def test_a_tail_that_starts_anywhere(tmp_path, monkeypatch):
    session = ClaudeSession(tmp_path / "one.jsonl", hooks=False)
    for prompt in (POSTGRES, STRIPE, INDEX):
        session.ask(prompt)
        session.tool("Read", {}, "Text.")
        session.reply()
    session.path.write_text(session.path.read_text() * 2)
    session.turn("Go on.")
    for size in range(1, session.path.stat().st_size, 61):
        monkeypatch.setattr(files, "_TAIL_BYTES", size)
        assert not any(each.rewound for each in files.latest_rounds(session.path))


def test_codex_rolls_back_a_prompt_that_is_only_a_picture(waggle, tmp_path):
    def event(**payload):
        return {"type": "event_msg", "payload": payload, "timestamp": "2026-03-10T10:00:00Z"}

    said = [
        {"type": "session_meta", "payload": {"id": "one", "cwd": str(Path.cwd())}},
        event(type="user_message", message=POSTGRES),
        event(type="agent_message", message="Fine."),
        event(type="user_message", message="", local_images=["shot.png"]),
        event(type="agent_message", message="That is a chart."),
        event(type="thread_rolled_back", num_turns=1),
    ]
    command("ingest", write(tmp_path / "one.jsonl", "\n".join(map(json.dumps, said))))
    assert stored(waggle) == [POSTGRES, "Fine."]
