import json
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.clients.support import (
    SAMPLES,
    added,
    command,
    hook,
    respond,
    sample,
    stored,
    turn,
    write,
)
from tests.support import cleared_environment, files_holding, git, repository, run, say
from waggle import WaggleError
from waggle.clients.hooks.state import State
from waggle.settings import DEFAULT_MODEL

CLAIM = "We chose SQLite for the cache."
HOOK_OF = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "Stop": "stop",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini-cli", "copilot-cli"])
def test_a_recorded_conversation_is_captured_and_briefs_the_next(waggle, home, client):
    for line in sample(f"{client}/hook-stdin.jsonl", Path.cwd()).splitlines():
        payload = json.loads(line)
        if "transcript_path" in payload and (SAMPLES / client / "transcript.jsonl").exists():
            recorded = sample(f"{client}/transcript.jsonl", Path.cwd())
            payload["transcript_path"] = str(write(home / "transcript.jsonl", recorded))
        if name := HOOK_OF.get(payload["hook_event_name"]):
            respond(name, client, json.dumps(payload).encode())
    first = [
        "We decided to use SQLite because it needs no server.",
        "Noted: we keep SQLite because it needs no server.",
    ]
    second = ["What did we decide about storage?", first[1]]
    assert stored(waggle) == (first + second if client in ("claude-code", "codex") else first)
    assert "SQLite" in added("start", session="next")


def test_cursor_is_answered_in_its_own_way_even_through_claudes_hooks(waggle):
    cursor = {"conversation_id": "c", "workspace_roots": [str(Path.cwd())], "cwd": ""}
    for client in ("cursor", "claude-code"):
        output = hook(
            "prompt", client, prompt=CLAIM, hook_event_name="beforeSubmitPrompt", **cursor
        )
        assert output == {"continue": True}
    hook("stop", "cursor", text="Understood.", **cursor)
    hook("stop", "claude-code", **cursor)
    assert stored(waggle) == [CLAIM, "Understood."]
    assert "SQLite" in hook("start", **cursor)["additional_context"]


def test_antigravity_has_its_turn_read_from_the_transcript(waggle, tmp_path):
    steps = [
        {"type": "USER_INPUT", "content": f"<USER_REQUEST>\n{CLAIM}\n</USER_REQUEST>\n<MORE/>"},
        {"type": "PLANNER_RESPONSE", "content": "Understood."},
    ]
    path = write(tmp_path / "t.jsonl", "\n".join(map(json.dumps, steps)))
    hook("stop", "antigravity", transcriptPath=str(path))
    assert stored(waggle) == [CLAIM, "Understood."]
    # What is injected lasts for one call of the model, so each call needs it.
    for number in (0, 1, 0):
        (step,) = hook("start", "antigravity", invocationNum=number)["injectSteps"]
        assert "SQLite" in step["ephemeralMessage"]


def test_a_prompt_brings_what_matters_once_and_only_what_holds(real_waggle, monkeypatch):
    monkeypatch.setenv("WAGGLE_MODEL", DEFAULT_MODEL)
    assert added("start") == ""
    old = real_waggle.remember("The retry limit is 3.").memory
    new = real_waggle.remember("The retry limit is 5.", supersedes=[old.id]).memory
    real_waggle.remember("Invoices are rendered as PDF.")
    assert added("prompt", prompt="Fix the failing test, please.") == ""
    context = added("prompt", prompt="Is the retry limit 3?")
    assert "is 5" in context
    assert "is 3" not in context
    assert "PDF" not in context
    assert added("prompt", prompt="What is the retry limit?") == ""
    assert "is 5" in added("prompt", prompt="What is the retry limit?", session="two")
    real_waggle.update(new.id, content="The retry limit is 7.")
    assert "is 7" in added("prompt", prompt="And the retry limit now?")


def test_the_brief_comes_once_and_again_after_compaction(waggle):
    waggle.remember(CLAIM)
    assert CLAIM in added("start", source="startup")
    assert added("start", source="startup") == ""
    assert added("prompt", prompt="Why SQLite for the cache?") == ""
    assert CLAIM in added("start", source="compact")
    hook("compact")
    assert CLAIM in added("prompt", prompt="Go on.")
    assert added("prompt", prompt="Run the tests.") == ""


def test_the_brief_of_a_large_project_fits_what_clients_show(waggle):
    for number in range(150):
        waggle.remember(f"Service {number} keeps " + "everything considered worthwhile " * 6)
    text = added("start")
    assert 3000 < len(text) <= 8000
    assert "left out" in text


@pytest.mark.parametrize("ids", [{}, {"prompt_id": "p1"}])
def test_two_hooks_at_once_store_one_turn(waggle, ids):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: hook("prompt", prompt=CLAIM, **ids), range(2)))
        list(pool.map(lambda _: hook("stop", last_assistant_message="Fine.", **ids), range(2)))
    turn(CLAIM, "Fine.", session="another client's name for it")
    assert stored(waggle) == [CLAIM, "Fine."]


def test_a_turn_that_the_agent_passed_on_is_not_stored_again(waggle):
    hook("prompt", prompt=CLAIM)
    say(waggle, CLAIM, "I will note that.")
    hook("stop", last_assistant_message="Done.")
    assert stored(waggle) == [CLAIM, "I will note that.", "Done."]


def test_the_same_word_in_two_conversations_is_two_messages(waggle):
    turn("yes", "Using Redis.")
    turn("yes", "Using tabs.", session="two")
    assert stored(waggle).count("yes") == 2


def test_going_straight_back_to_a_replaced_choice_is_no_repeat(waggle):
    turn(CLAIM)
    waggle.update(waggle.memories()[0].id, content="The cache uses Redis.")
    turn(CLAIM)
    assert stored(waggle).count(CLAIM) == 2


def test_an_interrupted_turn_is_not_lost(waggle):
    hook("prompt", prompt=CLAIM)
    turn("Go on.")
    hook("prompt", prompt="Last words.")
    hook("end")
    hook("start", session="two")
    assert stored(waggle) == [CLAIM, "Go on.", "Understood.", "Last words."]


def test_a_turn_waits_out_a_locked_store_without_its_secrets(waggle, db_path, home):
    waggle.remember("Builds use Ninja.")
    token = "ghp_" + "a1B2" * 9
    with closing(sqlite3.connect(db_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(WaggleError, match="locked"):
            turn(f"{CLAIM} <private>Osprey</private>", f"Use {token}")
        assert not files_holding(home, token) + files_holding(home, "Osprey")
        assert "Ninja" in added("start", session="two")
    assert "SQLite" in added("start", session="three")
    assert str(home / ".waggle/hooks.db") not in files_holding(home, CLAIM)


def test_a_turn_waits_out_bad_settings(waggle, home):
    config = write(home / ".waggle/config.toml", "tools = ")
    for name, field in (("prompt", "prompt"), ("stop", "last_assistant_message")):
        done = run("hook", name, stdin=json.dumps({field: CLAIM}))
        assert (done.stdout, "config.toml" in done.stderr) == ("", True)
    config.unlink()
    hook("start")
    assert stored(waggle) == [CLAIM, CLAIM]


def test_a_turn_waits_for_the_store_that_it_was_meant_for(waggle, home, monkeypatch):
    monkeypatch.setenv("WAGGLE_DB_PATH", str(write(home / "broken.db", "no database" * 99)))
    with pytest.raises(WaggleError):
        turn(CLAIM)
    monkeypatch.delenv("WAGGLE_DB_PATH")
    hook("start")
    assert stored(waggle) == []


def test_a_long_turn_is_stored_whole_in_the_background(waggle):
    pasted = "\n".join(f"ERROR request {number} timed out" for number in range(1000))
    run("hook", "stop", stdin=json.dumps({"prompt": pasted, "prompt_response": "I see."}))
    deadline = time.monotonic() + 60
    while not stored(waggle) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert stored(waggle) == [pasted, "I see."]


@pytest.mark.parametrize(
    ("arguments", "given"),
    [(["stop"], "{oops"), (["start"], "[]"), (["nonsense"], "{}"), (["prompt", "--client"], "")],
)
def test_bad_input_exits_0_says_nothing_and_is_noted(arguments, given):
    assert run("hook", *arguments, stdin=given).stdout == ""
    with closing(State()) as state:
        assert state.last_failure().times == 1


def test_the_stop_hook_imports_no_sdk_framework_or_engine(waggle):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "waggle", "hook", "stop"],
        input=json.dumps({"prompt": CLAIM}),
        capture_output=True,
        text=True,
        env=cleared_environment(),
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "waggle.clients.hooks.recording" in imported
    assert not imported & {"mcp", "typer", "pydantic", "tomlkit", "numpy", "waggle.replies"}
    assert stored(waggle) == [CLAIM]


def test_a_pause_stops_capture_but_not_recall(waggle):
    waggle.remember("Builds use Ninja.")
    command("pause")
    turn(CLAIM)
    assert "Ninja" in added("start", session="two")
    hook("prompt", prompt="Asked in the pause.")
    command("resume")
    hook("stop", prompt="Asked in the pause.", prompt_response="Answered after it.")
    turn("Go on.")
    assert stored(waggle) == ["Go on.", "Understood."]


@pytest.mark.parametrize("entry", [[], ["SHOP"]])
def test_an_excluded_project_is_left_alone_in_its_worktrees_too(waggle, tmp_path, home, entry):
    git(repository(Path.cwd()), "worktree", "add", tmp_path / "branch")
    waggle.remember("Builds use Ninja.")
    command("exclude", *entry)
    turn(CLAIM, cwd=str(tmp_path / "branch"))
    assert added("start") == ""
    assert not files_holding(home, CLAIM)
    command("exclude", "--undo", *entry)
    turn(CLAIM)
    assert CLAIM in stored(waggle)


def test_a_sub_agent_neither_speaks_for_the_user_nor_uses_up_what_is_shown(waggle):
    write(repository(Path.cwd()) / "cache.py", "size = 1\n")
    waggle.remember("Entries expire after 90 seconds.", anchors=["cache.py"])
    reading = {"tool_name": "Read", "tool_input": {"file_path": "cache.py"}}
    hook("prompt", prompt="Go on.")
    hook("prompt", prompt=CLAIM, agent_id="helper")
    assert "90 seconds" in added("file", agent_id="helper", **reading)
    assert "90 seconds" in added("file", **reading)
    assert added("file", **reading) == ""
    hook("stop", last_assistant_message="Done.")
    assert stored(waggle) == ["Go on.", "Done."]


def test_a_clients_own_notice_is_no_prompt(waggle):
    waggle.remember(CLAIM)
    notice = f"<task-notification>\n<result>{CLAIM}</result>\n</task-notification>"
    assert added("prompt", prompt=notice) == ""
    hook("stop", last_assistant_message="The task is done.")
    assert stored(waggle) == ["The task is done."]


@pytest.mark.skipif(sys.platform == "win32", reason="the example is for a POSIX shell")
def test_the_manuals_example_prints_the_brief(waggle):
    waggle.remember(CLAIM)
    page = (Path(__file__).parents[2] / "docs/troubleshooting.md").read_text(encoding="utf-8")
    example = page.partition("```sh\n")[2].partition("```")[0]
    environment = cleared_environment(PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin")
    assert CLAIM in subprocess.check_output(example, shell=True, env=environment, text=True)
