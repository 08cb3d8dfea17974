import json
from pathlib import Path

import pytest

from tests.clients.support import added, hook
from tests.repo.support import command, write

CLAIM = "We chose SQLite for the cache."
PATCH = "*** Begin Patch\n*** Update File: src/cache.py\n@@\n-a\n+b\n*** End Patch"
EDITS = [
    {"client": "claude-code", "tool_name": "Edit", "tool_input": {"file_path": "src/cache.py"}},
    {"client": "codex", "tool_name": "apply_patch", "tool_input": {"command": PATCH}},
]


@pytest.fixture(autouse=True)
def code(home):
    write("src/cache.py", "b\n")


def targets(waggle):
    return [anchor.target for each in waggle.memories() for anchor in each.anchors]


@pytest.mark.parametrize("call", EDITS)
def test_the_decisions_behind_a_file_are_shown_once(waggle, call):
    waggle.remember("Entries live for an hour.", anchors=["src/cache.py"])
    assert not added("file", tool_name="Read", tool_input={"file_path": "/elsewhere/cache.py"})
    assert "an hour" in added("file", **call)
    assert not added("file", **call)
    assert "an hour" in added("file", session="two", **call)


@pytest.mark.parametrize("call", EDITS)
def test_a_claim_is_anchored_to_the_files_edited_in_its_turn(waggle, call):
    write("src/other.py", "")
    hook("prompt", prompt=CLAIM)
    hook("file", tool_name="Read", tool_input={"file_path": "src/other.py"})
    hook("file", **call)
    hook("stop", last_assistant_message="Done.")
    assert targets(waggle) == ["src/cache.py"]


def test_a_transcript_gives_the_edited_files_too(waggle):
    edit = {"type": "tool_use", "name": "Write", "input": {"file_path": "src/cache.py"}}
    lines = [
        {"type": role, "cwd": str(Path.cwd()), "message": {"content": content}}
        for role, content in (("user", CLAIM), ("assistant", [edit]), ("assistant", "Done."))
    ]
    write("talk.jsonl", "\n".join(map(json.dumps, lines)))
    command("ingest", "talk.jsonl")
    assert targets(waggle) == ["src/cache.py"]
