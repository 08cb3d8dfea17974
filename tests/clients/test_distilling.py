"""Distilling and reviewing as a person meets them: in the hooks, and on the command line."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, setup, stored, turn, write
from tests.support import WAGGLE, cleared_environment, run, run_json, say, statuses
from waggle import Settings
from waggle.clients.hooks import context, handlers
from waggle.replies.injection import REQUEST
from waggle.text.tokens import estimate_tokens

# Remembers the last prompt of the batch. A file beside it says how it misbehaves.
READER = r"""
import json, os, re, sys
from pathlib import Path
log = Path(sys.argv[1])
prompt = sys.stdin.buffer.read().decode()
with log.open("a") as calls:
    print(json.dumps({"folder": os.listdir(), "prompt": prompt}), file=calls)
if log.with_suffix(".limit").exists() and len(log.read_text().splitlines()) > 1:
    print("I have hit my limit.")
    sys.exit()
cited, text = re.findall(r"^\[(\S+) user\] (.*)", prompt, re.M)[-1]
memory = {"content": f"Read: {text[:30]}", "node_type": "decision", "message_ids": [cited]}
print("```json\n" + json.dumps({"memories": [memory]}) + "\n```")
"""


@pytest.fixture
def reader(tmp_path):
    script, log = write(tmp_path / "reader.py", READER), tmp_path / "calls.log"
    return f'"{sys.executable}" "{script}" "{log}"', log


def calls(log):
    return [json.loads(each) for each in log.read_text().splitlines()] if log.exists() else []


def test_the_prompt_hook_asks_for_what_may_be_settled_with_the_nearest_memory(waggle):
    old = waggle.remember("Orders are stored in MySQL").memory
    assert old.id in added("start", source="startup")
    *recalled, request = added(
        "prompt", prompt="let's switch orders from MySQL to Postgres"
    ).splitlines()
    assert (request, old.id in "".join(recalled), recalled[-1]) == (
        REQUEST,
        True,
        "</waggle-memory>",
    )
    assert estimate_tokens(REQUEST) < 60
    assert added("prompt", prompt="run the tests") == ""


@pytest.mark.parametrize("capture", ["off", "transcripts", "paused"])
def test_nothing_is_asked_or_captured_unless_capture_is_on(waggle, monkeypatch, capture):
    if capture == "paused":
        command("pause")
    else:
        monkeypatch.setenv("WAGGLE_CAPTURE", capture)
    assert added("prompt", prompt="Never log card numbers.") == ""
    assert hook("stop", last_assistant_message="Understood.") == {}
    assert (waggle.memories(), len(stored(waggle))) == ([], 2 * (capture == "transcripts"))


def test_what_the_agent_stored_in_a_turn_gets_that_turns_words(waggle):
    old = waggle.remember("Orders are stored in MySQL").memory
    hook("prompt", prompt="ugh. We're moving orders from MySQL to Postgres, since we need JSONB")
    waggle.remember("The orders database is Postgres")
    told = hook("stop", last_assistant_message="Done.")["systemMessage"]
    (memory,) = waggle.memories()
    assert (memory.origin, memory.supersedes, memory.reason) == (
        "stated",
        (old.id,),
        "we need JSONB",
    )
    assert 'remembered "The orders database is Postgres" in place of "Orders are stored' in told


@pytest.mark.parametrize(
    ("client", "told"), [("claude-code", 1), ("codex", 1), ("gemini-cli", 1), ("cursor", 0)]
)
def test_the_person_is_told_once_and_can_take_it_back(waggle, client, told):
    def stop(prompt):
        hook("prompt", client, prompt=prompt)
        return hook("stop", client, last_assistant_message=f"OK: {len(prompt)}").get(
            "systemMessage", ""
        )

    assert stop("Staging uses port 8100") == ""
    notice = stop("Never log card numbers.")
    assert notice.count('remembered "Never log card numbers"') == told
    assert stop("never log card numbers") == ""
    if told:
        assert command(*notice.partition("waggle-mcp ")[2].split()).exit_code == 0
        assert statuses(waggle)["Never log card numbers."] == "dismissed"


def test_the_hooks_say_rarely_that_turns_wait(waggle, monkeypatch):
    monkeypatch.setattr(context, "CATCH_UP_TURNS", 2)
    say(waggle, "run the tests", "They pass.")
    assert "turns wait" not in added("start", session="a")
    say(waggle, "commit", "Committed.")
    assert "2 earlier turns wait" in added("start", session="b")
    assert "turns wait" not in added("start", session="c")


def test_distill_shows_its_cost_and_sends_nothing_unasked(waggle, reader):
    say(waggle, "use tabs", "OK.")
    done = run("distill", "--with", reader[0], stdin="", check=False)
    assert (done.returncode, calls(reader[1])) == (1, [])
    assert "1 turn to read with" in done.stderr
    assert " tokens." in done.stderr


def test_distill_reads_everything_and_resumes_after_a_bad_answer(waggle, reader):
    line, log = reader
    for number in range(30):
        say(waggle, f"turn {number}: " + "please look into the slow export job. " * 5, "Looked.")
    log.with_suffix(".limit").touch()
    arguments = ("distill", "--with", line, "--yes", "--token-budget", 1500)
    failed = run(*arguments, check=False)
    assert (failed.returncode, "The batch still waits" in failed.stderr) == (1, True)
    waiting = waggle.statistics().waiting_turns
    assert 0 < waiting < 30
    log.with_suffix(".limit").unlink()
    assert run_json(*arguments)["turns"] == waiting
    assert waggle.statistics().waiting_turns == 0
    assert {each["folder"] == [] for each in calls(log)} == {True}
    assert "Read: turn 29" in run("brief").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_other_reader_takes_two_steps(waggle, tmp_path, encoding):
    say(waggle, "コミットは英語で", "はい")
    batch = json.loads(command("distill", "--next", "--json").stdout)
    memory = {
        "content": "コミットは英語で書く",
        "node_type": "constraint",
        "message_ids": [batch["turns"][0]["id"]],
    }
    path = tmp_path / "answer.json"
    path.write_text("I could not say.")
    assert run("distill", "--answer", path, check=False).returncode == 1
    answer = json.dumps(
        {"batch": batch["batch"], "memories": [memory]}, ensure_ascii=False, indent=1
    )
    path.write_bytes(answer.replace("\n", "\r\n").encode(encoding))
    done = json.loads(command("distill", "--answer", path, "--json").stdout)
    assert ([each["content"] for each in done["stored"]], done["remaining"]) == (
        [memory["content"]],
        0,
    )
    assert "batch" not in json.loads(command("distill", "--next", "--json").stdout)


def test_a_reader_runs_unasked_only_after_the_person_agreed(waggle, monkeypatch):
    started = []
    monkeypatch.setattr(handlers, "start_background", lambda *given, **_: started.append(given))
    setup("--clients", "claude-code")
    monkeypatch.setenv("WAGGLE_AUTO_DISTILL", "true")
    hook("end")
    assert (started, Settings.load({}).auto_distill) == ([], False)
    setup("--clients", "claude-code", "--auto-distill")
    hook("end", "cursor")
    hook("end", "codex")
    assert started == [("distill", "--with", "codex", "--unattended")]
    setup("--clients", "claude-code", "--no-auto-distill")
    hook("end")
    assert len(started) == 1


def test_a_readers_own_turns_are_never_captured(waggle, monkeypatch, tmp_path):
    (folder := tmp_path / "waggle-reader-x1").mkdir()
    turn("Never log card numbers.", cwd=str(folder))
    monkeypatch.setenv("WAGGLE_READER", "1")
    turn("Never log card numbers.")
    monkeypatch.delenv("WAGGLE_READER")
    hook("start")
    assert waggle.projects() == []


def test_review_lists_what_waits_and_the_commands_settle_it(waggle):
    old = waggle.remember("Staging uses port 8100").memory
    (later,) = say(waggle, "Staging uses port 8200").stored
    (noticed,) = say(waggle, "The session timeout is 30 minutes.").stored
    waiting = json.loads(command("review", "--json").stdout)
    assert [each["source_node"]["id"] for each in waiting["challenges"]] == [later.id]
    assert [each["id"] for each in waiting["noticed"]] == [noticed.id]
    assert old.id in command("keep", later.id[:8]).stdout.partition("Replaced by it")[2]
    assert json.loads(command("pin", noticed.id, "--json").stdout)["memories"][0]["pinned"]
    assert (
        "pinned"
        not in json.loads(command("pin", "--undo", noticed.id, "--json").stdout)["memories"][0]
    )
    assert "Nothing waits" in command("review").stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_review_takes_a_key_for_each(waggle):
    import pty
    import subprocess
    import termios
    import time

    waggle.remember("Staging uses port 8100")
    for said in ("Staging uses port 8200", "The session timeout is 30 minutes."):
        say(waggle, said)
    ours, theirs = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    def type_after(shown, keys, *, single=True):
        screen = b""
        while shown not in screen:
            screen += os.read(ours, 4096)
        # Switching to single keys throws away what was typed before.
        while single and termios.tcgetattr(ours)[3] & termios.ICANON:
            time.sleep(0.01)
        os.write(ours, keys)

    with subprocess.Popen(
        [*WAGGLE, "review"], env=cleared_environment(), cwd=Path.cwd(), **ends
    ) as review:
        os.close(theirs)
        type_after(b"quit", b"k")
        type_after(b"quit", b"e")
        type_after(b"one sentence", b"Sessions last 30 minutes\n", single=False)
        assert review.wait(60) == 0
    os.close(ours)
    assert [each.content for each in waggle.memories()] == [
        "Sessions last 30 minutes",
        "Staging uses port 8200",
    ]
