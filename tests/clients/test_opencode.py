"""OpenCode's setup and database. tests/clients/real/test_opencode.py runs the client."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients import past
from tests.clients.support import command, hook, setup, snapshot, stored, write
from tests.support import repository
from waggle.exchange.transcripts import cursor, gemini_cli, opencode
from waggle.exchange.transcripts.opencode_database import Message, Session
from waggle.exchange.transcripts.opencode_prompts import is_scripted, typed_words
from waggle.exchange.transcripts.pairing import Pairing

DECISION = "We chose SQLite for the cache because it needs no server."
versions = pytest.mark.parametrize("version", [1, 2])


def _findings():
    findings = json.loads(command("doctor", "--json").stdout)["findings"]
    return [each for each in findings if each["check"] == "opencode"]


@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc"])
def test_setup_joins_the_users_file_and_uninstall_gives_it_back(home, name):
    own = '{\n  // Mine.\n  "mcp": {"docs": {"type": "remote", "url": "http://localhost"}},\n}\n'
    config = write(home / ".config/opencode" / name, own)
    before = snapshot(home)
    setup("--clients", "opencode")
    assert [
        each.name for each in config.parent.glob("opencode.json*") if "backup" not in each.name
    ] == [name]
    assert "// Mine." in config.read_text()
    assert '"serve"' in config.read_text()
    setup("--uninstall")
    assert snapshot(home) == before


def test_no_new_agents_file_hides_the_claude_file():
    write(Path.cwd() / "CLAUDE.md", "Ours.")
    setup("--clients", "opencode", "--project", ".")
    assert Path(".opencode/plugins/waggle.js").exists()
    assert not Path("AGENTS.md").exists()


def test_doctor_mends_a_plugin_whose_program_has_moved(home):
    setup("--clients", "opencode")
    plugin = home / ".config/opencode/plugins/waggle.js"
    right = plugin.read_text()
    plugin.write_text(right.replace('"program": ["', '"program": ["/gone'))
    assert any("does not exist" in each["message"] for each in _findings())
    command("doctor", "--fix")
    assert plugin.read_text() == right


@versions
def test_each_conversation_goes_to_its_own_project(home, waggle, version):
    blog = repository(Path.cwd().with_name("blog"))
    past.opencode(home, Path.cwd(), DECISION, "Noted.", version=version)
    past.opencode(home, Path.cwd(), "Never touch the tests.", version=version, parent="ses_1")
    past.opencode(home, home, "What time is it?", version=version)
    path = past.opencode(home, blog, "Write a post.", version=version)
    before = path.read_bytes()
    report = json.loads(command("ingest", "--json", path.parent).stdout)
    assert report["projects"] == {"shop": 2, "blog": 1}
    assert report["notices"] == [f"Conversations in {path} that name no project: 1"]
    assert stored(waggle) == [DECISION, "Noted."]
    assert path.read_bytes() == before


@versions
def test_what_undo_took_back_is_not_read(home, waggle, version):
    said = [DECISION, "Noted.", "We're moving the cache from SQLite to Redis.", "Done."]
    command("ingest", past.opencode(home, Path.cwd(), *said, version=version, undone_from=2))
    assert stored(waggle) == said[:2]


@pytest.mark.parametrize(("later", "read"), [([], 2), (["Go on."], 5)])
def test_a_session_that_version_2_copied_is_read_once_and_as_it_was_left(home, later, read):
    said = [DECISION, "Noted.", "We're moving the cache from SQLite to Redis.", "Done."]
    past.opencode(home, Path.cwd(), *said, version=1, undone_from=2)
    path = past.opencode(home, Path.cwd(), *said, *later)
    report = json.loads(command("ingest", "--json", path).stdout)
    assert (report["messages"], report["already_stored"]) == (read, 0)


def test_a_damaged_row_is_counted_and_a_damaged_file_is_named(home, waggle):
    path = past.opencode(home, Path.cwd(), "First.", "One.", DECISION)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE session_message SET data = x'7bff' WHERE seq = 1")
    assert json.loads(command("ingest", "--json", path).stdout)["unreadable_lines"] == 1
    assert stored(waggle) == ["First.", DECISION]
    failed = command("ingest", write(path, "Not a database at all."))
    assert (failed.exit_code, "OpenCode's database" in failed.output) == (1, True)


@pytest.mark.parametrize("way", ["hooks", "ingest"])
@pytest.mark.parametrize(
    ("prompt", "memories"),
    [(DECISION, 1), (f'"{DECISION}"', 0), (f"Never skip a test of the build.\n\n{DECISION}", 1)],
    ids=["typed", "run", "command"],
)
def test_a_script_or_a_template_gives_no_memory(home, way, prompt, memories):
    write(Path(".opencode/commands/build.md"), "Never skip a test of the build.\n\n$ARGUMENTS\n")
    if way == "hooks":
        hook("prompt", "opencode", prompt=prompt)
        hook("stop", "opencode", last_assistant_message="Noted.")
    else:
        command("ingest", past.opencode(home, Path.cwd(), prompt, "Noted."))
    listed = json.loads(command("list", "--all", "--json").stdout)["memories"]
    assert ["SQLite" in each["content"] for each in listed] == [True] * memories


@pytest.mark.parametrize(
    ("template", "prompt", "typed"),
    [
        ("Always run every test first.", "Always run every test first.\n\nBe quick.", "Be quick."),
        ("Always run every test first.", "Always run every test first.", ""),
        ("Always run every test first.", "Always run one.", "Always run one."),
        (
            "---\r\nagent: a\r\n---\r\nFix $ARGUMENTS and never say sorry.",
            "Fix x and never say sorry.",
            "x",
        ),
        ("Never amend. Commit this: !`git diff` $ARGUMENTS", "Never amend. Commit this: +a b", ""),
        ("Never amend. Commit !`git diff` as $ARGUMENTS", "Never amend. Commit +a as b", "b"),
        ("Fix $ARGUMENTS", "Fix the cache.", "Fix the cache."),
    ],
)
def test_a_command_leaves_only_its_arguments(template, prompt, typed):
    write(Path(".opencode/command/deep/own.md"), template)
    assert typed_words(prompt, str(Path.cwd())) == typed


@given(st.text(st.characters(exclude_characters="\\")), st.text())
def test_any_quoted_argument_is_a_scripts(text, piped):
    argument = '"{}"'.format(f"Say {text}".replace('"', '\\"'))
    assert is_scripted(f"{argument}\n{piped}", None)
    assert not is_scripted(f"{argument} is what it said.", None)


def _said(*messages):
    session = Session("ses_1", str(Path.cwd()), None, None, 1)
    given = [
        Message(f"msg_{n}", role, {}, parts, False) for n, (role, parts) in enumerate(messages)
    ]
    rounds = Pairing("opencode", "", past.AT).rounds(opencode.lines_of(session, given))
    return [(turn.prompt, turn.reply) for each in rounds for turn in each.finished()]


def _text(text, **flags):
    return {"type": "text", "text": text, **flags}


def test_an_approved_plan_is_kept_with_its_approval():
    write(Path(".opencode/plans/queue.md"), "Use NOTIFY.")
    note = "The plan at .opencode/plans/queue.md has been approved, you can now edit files."
    assert _said(
        ("user", [_text("Plan it."), _text("A file's content.", synthetic=True)]),
        ("user", [_text(note, synthetic=True)]),
        ("assistant", [_text("Built.")]),
    ) == [("Plan it.", "Proposed plan:\n\nUse NOTIFY."), ("Approved the plan.", "Built.")]


@pytest.mark.parametrize(
    "error",
    [
        {"type": "permission.rejected", "message": "Permission denied: edit"},
        {"type": "tool.execution", "message": "Never edit this file."},
        "Failed: The user rejected permission to use it with the following feedback: Never test.",
    ],
)
def test_a_tools_error_is_not_the_persons_words(error):
    failed = {"type": "tool", "name": "edit", "state": {"status": "error", "error": error}}
    assert _said(("user", [_text("Go.")]), ("assistant", [failed])) == [("Go.", "")]


_KEYS = st.from_regex(
    "type|role|text|content|message|error|answers|questions|options|label|path|patchText|response",
    fullmatch=True,
)
_WORDS = st.sampled_from(["text", "question", "edit", "ask_user", "replace"])
_VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | _WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=5),
)


@given(_VALUES, _VALUES, st.sampled_from(["completed", "error"]), _WORDS)
def test_no_shape_of_a_record_stops_a_reader_or_makes_up_a_prompt(one, other, status, name):
    state = {"status": status, "input": one, "metadata": other, "time": {"end": one}}
    odd = {"type": "tool", "tool": name, "state": state}
    assert _said(("user", [_text("Go.")]), ("assistant", [odd, _text(other)]))[0][0] == "Go."
    call = {"status": "success", "name": name, "args": one, "result": other}
    reply = gemini_cli.line_of({"id": "1", "type": "gemini", "content": one, "toolCalls": [call]})
    blocks = [one, {"name": "Write", "input": other}]
    answer = cursor.line_of({"role": "assistant", "message": {"content": blocks}})
    assert (reply.role, answer.role) == ("assistant", "assistant")
