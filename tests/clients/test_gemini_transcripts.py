"""Gemini CLI's transcripts. test_recorded_dialogs.py has its dialogs."""

import json
from pathlib import Path

import pytest

from tests.clients import past
from tests.clients.support import command, sample, stored, write

FIRST = "We chose Postgres for the orders because we need joins."
SECOND = "We're moving the orders from Postgres to DynamoDB."


def _append(path, *records):
    write(path, path.read_text() + "".join(json.dumps(each) + "\n" for each in records))


def _said(key, kind, text):
    return {"id": key, "timestamp": f"2026-03-02T10:0{key}:00Z", "type": kind, "content": text}


def test_a_recorded_one_gives_the_prompt_and_the_final_reply(home, waggle):
    path = write(home / "copy.jsonl", sample("gemini-cli/transcript.jsonl", Path.cwd()))
    assert "--project" in command("ingest", path).output
    command("ingest", "--project", ".", path)
    why = "SQLite because it needs no server."
    assert stored(waggle) == [f"We decided to use {why}", f"Noted: we keep {why}"]


def test_a_rewind_takes_back_what_was_stored_and_compression_does_not(home, waggle):
    path = past.gemini_cli(home, Path.cwd(), FIRST)
    _append(path, _said("2", "gemini", "Noted."), _said("3", "user", SECOND))
    command("ingest", path)
    assert ["DynamoDB" in each.content for each in waggle.memories()] == [True]
    _append(path, {"$rewindTo": "3"}, {"$patch": {"removeIds": ["1", "2"]}})
    command("ingest", path)
    assert stored(waggle) == [FIRST, "Noted."]
    assert ["DynamoDB" in each.content for each in waggle.memories()] == [False]


@pytest.mark.parametrize("someone_typed_there", [True, False])
def test_a_scripts_prompt_gives_no_memory(home, waggle, someone_typed_there):
    if someone_typed_there:
        past.gemini_cli(home, Path.cwd(), "Hello.")
    command("ingest", past.gemini_cli(home, Path.cwd(), FIRST, typed=False))
    assert (stored(waggle), list(waggle.memories())) == ([FIRST], [])


def test_a_subagents_prompt_is_not_the_persons(home, waggle):
    past.gemini_cli(home, Path.cwd(), FIRST)
    past.gemini_cli(home, Path.cwd(), SECOND, kind="subagent")
    assert command("ingest", home / ".gemini/tmp").exit_code == 0
    assert stored(waggle) == [FIRST]
