"""Cursor's transcripts, in the form that other tools report. Cursor itself was never run."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.clients import past
from tests.clients.support import command, hook, stored, write

FIRST = "We chose Postgres for the orders because we need joins."
SECOND = "We're moving the orders from Postgres to DynamoDB."


def _asked(prompt, at=""):
    stamp = f"<timestamp>{at}</timestamp>\n" if at else ""
    return f"{stamp}<user_query>\n{prompt}\n</user_query>"


def _current():
    return [each["content"] for each in json.loads(command("list", "--json").stdout)["memories"]]


def _times(waggle):
    project = waggle.choose("").project.id
    return waggle.read(lambda tx: [each.timestamp for each in tx.scan_messages(project)])


def test_only_what_was_typed_and_answered_is_kept(home, waggle):
    around = "<attached_files>\nNever use tabs.\n</attached_files>\n"
    said = [around + _asked(FIRST), "Noted.\n\n[REDACTED]", "<system_reminder>Go</system_reminder>"]
    path = past.cursor_records(home, Path.cwd(), "one", *said)
    write(path.parent / "subagents/two.jsonl", path.read_text().replace(FIRST, SECOND))
    assert command("ingest", home / ".cursor/projects").exit_code == 0
    assert stored(waggle) == [FIRST, "Noted."]


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("Monday, Mar 2, 2026, 12:05 AM (UTC-7)", (2, 7, 5)),
        ("Monday, March 2, 2026, 12:05\u202fPM (UTC+5:30)", (2, 6, 35)),
        ("Monday, Mar 2, 2026, 9:00 PM (UTC)", (2, 21, 0)),
    ],
)
def test_a_prompt_has_its_own_time(home, waggle, written, utc):
    command("ingest", past.cursor_records(home, Path.cwd(), "one", _asked(FIRST, written)))
    (at,) = _times(waggle)
    assert at.replace(microsecond=0) == datetime(2026, 3, *utc, tzinfo=UTC)


def test_without_times_the_order_holds_and_a_grown_file_adds_only_its_end(home, waggle):
    said = [_asked(FIRST), "Noted.", _asked(SECOND), "Done."]
    command("ingest", past.cursor_records(home, Path.cwd(), "one", *said))
    command("ingest", past.cursor_records(home, Path.cwd(), "one", *said, _asked("Test."), "Done."))
    assert stored(waggle) == [FIRST, "Noted.", SECOND, "Done.", "Test.", "Done."]
    assert ["DynamoDB" in each for each in _current()] == [True]


@pytest.mark.parametrize("timed", [True, False])
def test_what_the_hooks_stored_is_not_stored_again_nor_brought_back(home, waggle, timed):
    for number, prompt in enumerate([FIRST, SECOND]):
        fields = {"conversation_id": "one", "generation_id": str(number)}
        hook("prompt", "cursor", prompt=prompt, **fields)
        hook("stop", "cursor", text="Noted.", **fields)
    before = stored(waggle), _current()
    at = f"{_times(waggle)[0]:%A, %b %d, %Y, %I:%M %p} (UTC)" if timed else ""
    said = [_asked(FIRST, at), "Noted.", _asked(SECOND), "Noted."]
    command("ingest", past.cursor_records(home, Path.cwd(), "one", *said))
    assert (stored(waggle), _current()) == before


def test_a_turn_that_may_lie_in_a_pause_is_withheld(home, waggle):
    write(home / ".waggle/config.toml", 'pauses = ["2026-03-02T21:00:20Z/2026-03-02T21:30:00Z"]')
    minutes = [f"Monday, Mar 2, 2026, 9:{each} PM (UTC)" for each in ("00", "31")]
    said = [_asked(FIRST, minutes[0]), "Noted.", _asked("Carry on.", minutes[1])]
    past.cursor_records(home, Path.cwd(), "one", *said)
    past.cursor_records(home, Path.cwd(), "untimed", _asked(SECOND))
    assert json.loads(command("ingest", "--json", home / ".cursor").stdout)["withheld"] == 3
    assert stored(waggle) == ["Carry on."]


def test_a_name_that_fits_two_folders_needs_a_project(home, waggle):
    for name in ("web-app", "web/app"):
        (Path.cwd() / name).mkdir(parents=True)
    path = past.cursor(home, Path.cwd() / "web-app", FIRST)
    assert "--project" in command("ingest", path).output
    write(path.parents[2] / ".workspace-trusted", json.dumps({"workspacePath": str(Path.cwd())}))
    command("ingest", path)
    assert stored(waggle) == [FIRST]
