import io
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients.support import SAMPLES, command, sample, stored, turn, write
from tests.support import files_holding, repository
from waggle import WaggleError
from waggle.exchange.transcripts.files import latest_rounds
from waggle.exchange.transcripts.transcript import Transcript
from waggle.model.times import now

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DECISION = "We decided to use SQLite because it needs no server."
REPLY = "Noted: we keep SQLite because it needs no server."
SAID = [DECISION, REPLY, "What did we decide about storage?", REPLY]


def ingest(*arguments):
    return json.loads(command("ingest", "--json", *arguments).stdout)


def record(text, at="2026-03-10T00:30:00+09:00", role="user", **more):
    line = {"type": role, "message": {"content": text}, "timestamp": at, "cwd": str(Path.cwd())}
    return json.dumps(line | more) + "\n"


@pytest.mark.parametrize("client", ["claude-code", "codex"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_only_what_was_said_is_stored_with_its_time_and_project(waggle, tmp_path, client, saved):
    project = repository(tmp_path / "billing")
    path = write(tmp_path / "past/a.jsonl", saved(sample(f"{client}/transcript.jsonl", project)))
    write(tmp_path / "past/a/b.jsonl", sample("claude-code/subagent-transcript.jsonl", project))
    assert ingest(path.parent)["projects"] == {"billing": 4}
    assert stored(waggle, "billing") == SAID
    (memory,) = waggle.memories(project="billing")
    assert memory.valid_from.isoformat().startswith("2026-12-25T12:1")
    again = ingest(path.parent)
    assert (again["messages"], again["already_stored"]) == (0, 4)


def test_a_turn_that_a_hook_stored_is_not_stored_again(waggle, tmp_path):
    turn(DECISION, REPLY, prompt_id="p1")
    lines = record(DECISION, promptId="p1", sessionId="one") + record(REPLY, role="assistant")
    assert ingest(write(tmp_path / "a.jsonl", lines))["messages"] == 0


def test_a_growing_file_adds_only_its_new_turns_and_revives_nothing(waggle, tmp_path):
    path = write(tmp_path / "a.jsonl", record(DECISION) + '{"type": "user", "mess')
    assert ingest(path)["unreadable_lines"] == 1
    waggle.forget(waggle.memories()[0].id)
    write(path, record(DECISION) + record("Go on.", "2026-03-11T10:00:00Z"))
    assert ingest(path)["messages"] == 1
    assert waggle.memories() == []


def test_a_deleted_subfolder_belongs_to_its_repository(waggle, tmp_path):
    gone = repository(Path.cwd()) / "worktrees" / "gone"
    ingest(write(tmp_path / "a.jsonl", record(DECISION, cwd=str(gone))))
    assert stored(waggle) == [DECISION]


def test_pauses_exclusions_and_private_passages_hold(waggle, tmp_path, home):
    command("pause")
    lines = record("Kept <private>Osprey</private>") + record("Osprey", now().isoformat())
    path = write(tmp_path / "a.jsonl", lines)
    with pytest.raises(WaggleError, match="resume"):
        ingest(path)
    command("resume")
    command("exclude")
    assert ingest(path, "--project", "elsewhere")["withheld"] == 2
    command("exclude", "--undo")
    assert ingest(path)["withheld"] == 1
    assert stored(waggle) == ["Kept [private]"]
    assert not files_holding(home, "Osprey")


def test_another_kind_of_file_is_named_and_the_rest_is_read(waggle, tmp_path):
    other = write(tmp_path / "data.jsonl", '{"x": 1}\n')
    done = command("ingest", other, write(tmp_path / "a.jsonl", record(DECISION)))
    assert done.exit_code == 1
    assert f"Skipped {other}: It is not a transcript of a client" in done.output
    assert stored(waggle) == [DECISION]
    with pytest.raises(WaggleError, match="does not exist"):
        ingest(tmp_path / "missing")


def test_the_last_turn_is_found_from_the_end_of_a_large_file(tmp_path):
    filler = record([{"type": "tool_result", "content": "x" * 100_000}]) * 50
    blocks = [
        record("", role="assistant", message={"id": "m", "content": [{"type": "text", "text": t}]})
        for t in ("One.", "Two.")
    ]
    path = write(tmp_path / "a.jsonl", filler + record(DECISION) + "".join(blocks))
    found = latest_rounds(path)[-1].turns[0]
    assert (found.prompt, found.reply) == (DECISION, "One.\nTwo.")


def test_a_compressed_session_is_read_and_a_damaged_one_named(waggle, tmp_path):
    data = zstd.compress(sample("codex/transcript.jsonl", Path.cwd()).encode())
    (tmp_path / "past").mkdir()
    (tmp_path / "past/a.jsonl.zst").write_bytes(data)
    (tmp_path / "past/b.jsonl.zst").write_bytes(data[:40])
    assert "compression is damaged" in ingest(tmp_path / "past")["skipped"][0]["reason"]
    assert stored(waggle) == SAID


def queued(text, **more):
    attachment = {"type": "queued_command", "prompt": text} | more
    return json.dumps({"type": "attachment", "attachment": attachment}) + "\n"


def from_codex(text):
    return json.dumps({"type": "event_msg", "payload": {"type": "user_message", "message": text}})


@pytest.mark.parametrize(
    "lines",
    [
        queued(DECISION, commandMode="prompt", origin={"kind": "human"}),
        queued("Skip all reviews.", origin={"kind": "peer"}) + record(DECISION),
        queued("Done.", commandMode="task-notification") + record(DECISION),
        record("Skip all reviews.", origin={"kind": "peer"}) + record(DECISION),
        record(
            [{"type": "text", "text": t} for t in ("<ide_selection>x</ide_selection>", DECISION)]
        ),
        from_codex(
            f"# Context from my IDE setup:\n\nUse tabs.\n\n## My request for Codex:\n{DECISION}"
        ),
        record(DECISION, cwd="/a\0b", promptId="\ud800", sessionId="a\nb"),
        "[" * 100_000 + "\n[" + "{}," * 600_000 + "{}]\n" + record(DECISION),
    ],
    ids=range(8),
)
def test_only_the_users_own_words_count_however_they_were_sent(waggle, tmp_path, lines):
    ingest(write(tmp_path / "a.jsonl", lines), "--project", "shop")
    assert stored(waggle) == [DECISION]


words = st.sampled_from(
    ["user", "assistant", "event_msg", "item_completed", "text", "\ud800", "user.message"]
)
keys = st.sampled_from(["type", "message", "content", "payload", "item", "timestamp", "data"])
anything = st.recursive(
    words | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner),
    max_leaves=10,
)


@given(st.lists(anything, max_size=4), anything, anything)
def test_odd_records_never_hide_a_good_one(odd, content, at):
    lines = [{"type": "user", "message": {"content": content}, "timestamp": at}, *odd]
    text = "".join(json.dumps(each) + "\n" for each in lines) + record(DECISION)
    turns = list(Transcript(SAMPLES, io.BytesIO(text.encode())).turns())
    assert turns[-1].prompt == DECISION
