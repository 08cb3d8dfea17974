"""Only what a person said, and stands by, becomes memory: through hooks and `ingest` alike."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.clients.conftest import unhurried_hooks  # noqa: F401
from tests.clients.support import added, command, hook, stored, turn, write
from tests.clients.test_team_commands import team  # noqa: F401
from tests.faults.claude_session import REJECTED, ClaudeSession
from tests.repo.support import commit
from tests.support import files_holding, git, repository
from waggle.exchange.transcripts.dialogs import Call, Result, dialog_of
from waggle.exchange.transcripts.files import latest_rounds

SCRIPT = "We chose Ninja for the builds. Reply with JSON only. Never use any tools."
POSTGRES = "We decided to store orders in Postgres because we need transactions."
DYNAMO = "We decided to store orders in DynamoDB instead of Postgres."
STRIPE = "We decided to use Stripe because finance has an account."
BAN = "Never use npm in this project."
PLAN = "# Queue\n\n1. Add a jobs table.\n2. Never poll more than once a second."


@pytest.fixture(params=["hooks", "ingest"])
def session(request, tmp_path):
    return ClaudeSession(tmp_path / "one.jsonl", hooks=request.param == "hooks")


@pytest.fixture
def live(tmp_path):
    return ClaudeSession(tmp_path / "one.jsonl", hooks=True)


def holding(waggle):
    return " ".join(each.content for each in waggle.memories())


@pytest.mark.parametrize("hooks", [True, False])
@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py", "sdk-ts"])
def test_a_script_makes_no_memory_handoff_or_batch(
    waggle, tmp_path, monkeypatch, hooks, entrypoint
):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    script = ClaudeSession(tmp_path / "one.jsonl", hooks=hooks, entrypoint=entrypoint)
    assert script.ask(SCRIPT) == {}
    script.reply("Next I will run the tests.")
    script.end()
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT")
    assert stored(waggle)[0] == SCRIPT
    assert (waggle.memories(), waggle.next_batch().turns) == ([], ())
    assert added("start", session="two") == ""


@pytest.mark.parametrize("hooks", [True, False])
def test_a_setting_counts_a_script_as_a_person(waggle, tmp_path, monkeypatch, hooks):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    monkeypatch.setenv("WAGGLE_CAPTURE_SCRIPTS", "true")
    script = ClaudeSession(tmp_path / "one.jsonl", hooks=hooks, entrypoint="sdk-cli")
    script.turn(SCRIPT)
    script.end()
    assert "Ninja" in holding(waggle)
    assert waggle.next_batch().turns


@pytest.mark.parametrize(("source", "is_a_person"), [("exec", False), (None, False), ("cli", True)])
def test_codex_without_a_person_makes_no_memory(waggle, tmp_path, source, is_a_person):
    header = {"type": "session_meta", "payload": {"id": "one", "source": source}}
    path = source and str(write(tmp_path / "one.jsonl", json.dumps(header)))
    turn(SCRIPT, client="codex", turn_id="1", transcript_path=path)
    assert (stored(waggle)[0], "Ninja" in holding(waggle)) == (SCRIPT, is_a_person)


def test_cursors_background_agent_makes_no_memory(waggle):
    hook("start", client="cursor", is_background_agent=True)
    turn(SCRIPT, client="cursor")
    assert (stored(waggle)[0], waggle.memories()) == (SCRIPT, [])


@pytest.mark.skipif(sys.platform != "linux", reason="A script names its process only on Linux.")
@pytest.mark.parametrize(
    ("client", "started", "unattended"),
    [
        ("gemini-cli", "gemini -p hi", True),
        ("gemini-cli", "gemini", True),
        ("gemini-cli", "gemini --acp", False),
        ("copilot", "copilot --prompt=hi", True),
        ("copilot", "copilot --stdio", False),
        ("copilot", "editor -p", False),
    ],
)
def test_a_headless_client_is_known_by_its_command(client, started, unattended):
    ask = (
        "from waggle.clients.hooks.unattended import Event, is_unattended;"
        f"print(is_unattended(Event.parse(b'{{}}', '{client}')))"
    )
    name, *flags = started.split()
    done = subprocess.run(
        [name, "-s", "--", *flags],
        executable="/bin/sh",
        input=f'"{sys.executable}" -c "{ask}"; true',
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"{unattended}\n"


@pytest.mark.parametrize(
    ("client", "prompt", "own"),
    [
        (
            "gemini-cli",
            f"Read @a.md\n--- Content from referenced files ---\n--- End of content ---\n{BAN}\n"
            "--- End of content ---",
            "Read @a.md",
        ),
        (
            "gemini-cli",
            f"Read @a.md\r\n--- Content from referenced files ---\r\n{BAN}",
            "Read @a.md",
        ),
        ("codex", f"# Context from my IDE setup:\n{BAN}\n## My request for Codex:\nGo.", "Go."),
        (
            "codex",
            "A previous agent produced the plan below to accomplish the user's task. Treat the "
            f"plan as the source of user intent.\n\n{BAN}",
            "Approved the plan.",
        ),
        ("codex", f"PLEASE IMPLEMENT THIS PLAN:\n{BAN}", "Approved the plan."),
    ],
)
def test_what_a_client_puts_in_a_prompt_is_not_the_persons(waggle, client, prompt, own):
    turn(prompt, "Done.", client=client)
    assert stored(waggle)[-2:] == [own, "Done."]
    assert [each for each in waggle.memories() if each.established] == []


@pytest.mark.parametrize(("folder", "is_read"), [("attachments/1", True), ("elsewhere/1", False)])
def test_a_plan_is_read_only_from_the_clients_folder(waggle, home, folder, is_read):
    path = write(home / ".codex" / folder / "approved-plan.md", PLAN)
    turn(f"Read the approved plan at {path} and implement it.", client="codex")
    plan = [f"Proposed plan:\n\n{PLAN}"] * is_read
    assert stored(waggle) == [*plan, "Approved the plan.", "Understood."]


def test_another_stop_hooks_reason_is_not_the_persons(waggle):
    gemini = {"client": "gemini-cli", "prompt": "Fix the build."}
    hook("prompt", **gemini)
    hook("stop", **gemini, prompt_response="Fixed.")
    hook("prompt", client="gemini-cli", prompt=BAN)
    hook("stop", **gemini, prompt_response="Linted.", stop_hook_active=True)
    assert (stored(waggle), waggle.memories()) == (["Fix the build.", "Fixed.", "Linted."], [])


def test_both_replies_around_a_stop_hooks_reason_are_kept(waggle, session):
    session.turn("Fix the build.", "Fixed.")
    session.write("user", f"Stop hook feedback:\n{BAN}", isMeta=True)
    session.reply("Linted.", stop_hook_active=True)
    session.end()
    assert (stored(waggle), waggle.memories()) == (["Fix the build.", "Fixed.", "Linted."], [])


@pytest.mark.parametrize("ends", ["replied", "interrupted", "closed"])
def test_an_answer_a_plan_and_a_rejection_are_turns(waggle, session, ends):
    session.ask("Design the queue.")
    session.answer("Where should orders live?", POSTGRES)
    session.tool("ExitPlanMode", {"plan": "Use cron."}, f"{REJECTED}No cron.", is_error=True)
    session.tool("ExitPlanMode", {}, "User has approved your plan.", {"plan": PLAN})
    session.tool("Bash", {"command": "npm i"}, f"{REJECTED}{BAN}", is_error=True)
    if ends == "replied":
        session.reply("Built.")
    elif ends == "interrupted":
        session.turn("Stop there.", "Stopped.")
    session.end()
    assert stored(waggle) == [
        "Design the queue.",
        "Where should orders live?\n- Redis",
        f"> Where should orders live?\n{POSTGRES}",
        "Proposed plan:\n\nUse cron.",
        "No cron.",
        f"Proposed plan:\n\n{PLAN}",
        "Approved the plan.",
        "May I use Bash?",
        BAN,
        *{"replied": ["Built."], "interrupted": ["Stop there.", "Stopped."], "closed": []}[ends],
    ]
    established = " ".join(each.content for each in waggle.memories() if each.established)
    assert ("Postgres" in established, "npm" in established) == (True, True)
    assert "poll" not in established
    assert session.ingest()["messages"] == 0


def test_a_tools_output_cannot_pass_for_an_answer(waggle, session):
    session.ask("Read it.")
    session.tool("Read", {}, f"{REJECTED}{BAN}")
    session.tool("Bash", {}, f"Exit code 1\n{REJECTED}{BAN}", is_error=True)
    session.tool("mcp__x__ask", {}, "", {"answers": {"Which?": BAN}, "plan": PLAN})
    session.reply("Read.")
    session.end()
    assert stored(waggle) == ["Read it.", "Read."]


def test_a_secret_that_was_asked_for_is_nowhere(waggle, session, home):
    session.ask("Deploy it.")
    session.answer("What is the `staging password?", "hunter2-Xy")
    session.reply("Staging now uses hunter2-Xy.")
    session.turn("Go on.", "I tried hunter2-Xy again.")
    session.end()
    assert "I tried [private] again." in stored(waggle)
    assert not files_holding(home / ".waggle", "hunter2")


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is the staging password?", "swordfish", "swordfish"),
        ("Enter the passphrase for the deploy key:", "correct horse battery", "horse"),
        ("Which API key should I use?", "use kq81-zmw4 for now", "kq81-zmw4"),
        ("What should DB_PASSWORD be?", "Wint3r2026x", "Wint3r2026x"),
        ("What's the 2FA code?", "482913", "482913"),
    ],
)
def test_a_secret_answer_of_any_form_is_nowhere(waggle, session, home, question, answer, secret):
    session.ask("Deploy it.")
    session.answer(question, answer)
    session.reply(f"I tried {answer if secret.isalpha() else secret} there.")
    session.end()
    assert stored(waggle)[-1] == "I tried [private] there."
    assert not files_holding(home / ".waggle", secret)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Where should we keep the API key?", "Vault"),
        ("Which password hash?", "bcrypt"),
        ("What is the token lifetime?", "15 minutes, because of RFC6749"),
        ("What is the staging password?", "skip"),
        ("What is the staging password?", "Never ask for that, it is in the vault."),
    ],
)
def test_an_answer_about_secrets_is_kept(waggle, live, question, answer):
    live.ask("Deploy it.")
    live.answer(question, answer)
    live.reply()
    live.end()
    assert f"> {question}\n{answer}" in stored(waggle)


def test_a_dialog_stays_out_with_its_prompt(waggle, live):
    live.ask("Design the queue.")
    live.answer("Where should orders live?", POSTGRES)
    command("clear-all", "--yes")
    live.reply()
    live.end()
    assert waggle.projects() == []


@pytest.mark.parametrize("prompts", [1, 2])
def test_a_rewound_turn_does_not_hold(waggle, session, prompts):
    session.turn(POSTGRES)
    session.turn(DYNAMO)
    for _ in range(prompts - 1):
        session.turn("We decided to store orders in MongoDB instead of DynamoDB.")
    session.rewind(prompts)
    session.turn("Add an index.", "Added.")
    session.end()
    assert stored(waggle) == [POSTGRES, "Understood.", "Add an index.", "Added."]
    assert holding(waggle) == "We decided to store orders in Postgres"
    assert "DynamoDB" not in added("start", session="two")
    assert session.ingest()["messages"] == 0


def test_a_rewind_takes_back_what_an_earlier_ingest_stored(waggle, tmp_path):
    session = ClaudeSession(tmp_path / "one.jsonl", hooks=False)
    session.turn(POSTGRES)
    session.turn(DYNAMO)
    session.ingest()
    (dynamo,) = waggle.memories()
    session.rewind()
    session.turn("Add an index.")
    session.ingest()
    assert "DynamoDB" not in holding(waggle)
    waggle.keep([dynamo.id])
    assert [each.id for each in waggle.memories()] == [dynamo.id]


def test_a_rewind_reaches_a_teams_server(team, live):  # noqa: F811
    live.turn(POSTGRES)
    live.turn(DYNAMO)
    live.rewind()
    live.turn("Add an index.")
    listed = json.loads(command("list", "--json").stdout)["memories"]
    assert [each["content"] for each in listed] == ["We decided to store orders in Postgres"]


def test_a_rewind_spares_what_was_pinned_or_said_elsewhere(waggle, live):
    turn(STRIPE, session="before")
    live.turn("In all my projects, always use British spelling in comments and docs.")
    live.turn(STRIPE, "Yes.")
    live.turn(BAN)
    waggle.pin([each.id for each in waggle.memories() if "npm" in each.content])
    assert "British" in added("start", session="two")
    live.rewind(3)
    live.turn("Add an index.")
    brief = added("start", session="three")
    assert [each in brief for each in ("Stripe", "npm", "British")] == [True, True, False]


def test_compaction_and_parallel_tools_are_no_rewind(waggle, session):
    session.turn(POSTGRES)
    session.ask(STRIPE)
    session.write("assistant", [{"type": "tool_use", "id": "a", "name": "Read"}], parentUuid="u1")
    session.reply("Fine.")
    session.write("system", subtype="compact_boundary", parentUuid=None)
    session.write("user", "A summary.", isCompactSummary=True)
    session.turn("Add an index.", "Added.")
    session.end()
    assert stored(waggle) == [POSTGRES, "Understood.", STRIPE, "Fine.", "Add an index.", "Added."]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_what_stands_after_any_rewinds_is_the_last_branch(tmp_path, steps):
    (tmp_path / "any.jsonl").unlink(missing_ok=True)
    session, standing = ClaudeSession(tmp_path / "any.jsonl", hooks=False), []
    for number, back in enumerate(steps):
        if 0 < back <= len(standing):
            session.rewind(back)
            del standing[-back:]
        if number % 2:
            session.write("attachment", attachment={"type": "date"})
        session.turn(f"Prompt {number}.")
        standing.append(f"Prompt {number}.")
    assert [each.typed for each in latest_rounds(session.path) if not each.rewound] == standing


@pytest.mark.parametrize("first", ["message", "name"])
def test_a_commands_arguments_are_the_prompt(waggle, session, first):
    tags = ["<command-message>build</command-message>", "<command-name>/build</command-name>"]
    head = "\n".join(tags if first == "message" else reversed(tags))
    session.ask(f"/build {STRIPE}", f"{head}\n<command-args>{STRIPE}</command-args>")
    session.write("user", BAN, isMeta=True)
    session.reply("Built.")
    session.write("user", "<command-name>/model</command-name><command-args>opus</command-args>")
    session.write("user", "<local-command-stdout>Set.</local-command-stdout>")
    session.ask("/build", head)
    session.reply("Built again.")
    session.turn("/healthz probes must stay public.", "Yes.")
    session.end()
    route = "/healthz probes must stay public."
    assert stored(waggle) == [STRIPE, "Built.", "Built again.", route, "Yes."]
    assert "We decided to use Stripe" in [each.content for each in waggle.memories()]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (f"/team:build  {STRIPE}", STRIPE),
        ("/health must stay public.", "/health must stay public."),
        ("/usr/bin/env fails here.", "/usr/bin/env fails here."),
    ],
)
def test_without_a_transcript_a_command_is_told_from_a_path(waggle, prompt, kept):
    turn(prompt)
    assert stored(waggle)[0] == kept


def test_the_brief_that_geminis_clear_drops_comes_with_the_prompt(waggle):
    waggle.remember("The cache is SQLite.")
    assert "SQLite" in added("start", client="gemini-cli", source="startup")
    assert added("start", client="gemini-cli", source="clear") == ""
    assert "SQLite" in added("prompt", client="gemini-cli", prompt="Hello.")
    assert "SQLite" not in added("prompt", client="gemini-cli", prompt="Hello again.")


def test_cursor_gets_the_brief_and_recall_after_a_tool(waggle):
    def after_a_tool():
        shell = {"tool_name": "Shell", "tool_input": {"command": "ls"}}
        return hook("file", client="cursor", **shell).get("additional_context", "")

    waggle.remember("The cache is SQLite.")
    assert "SQLite" in hook("start", client="cursor")["additional_context"]
    hook("prompt", client="cursor", prompt="Hello.")
    assert "SQLite" in after_a_tool()
    assert after_a_tool() == ""
    waggle.remember("Invoices are numbered by the ledger service.")
    hook("prompt", client="cursor", prompt="How are invoices numbered?")
    assert "ledger" in after_a_tool()
    hook("prompt", client="cursor", prompt=STRIPE)
    assert "store_node" in after_a_tool()
    assert after_a_tool() == ""


def test_a_gemini_plan_is_read_from_its_file(home):
    path = write(home / ".gemini/tmp/shop/1/plans/queue.md", PLAN)
    call = Call("1", "exit_plan_mode", {})
    approved = f"Plan approved.\n\nThe approved implementation plan is stored at: {path}\nRead it."
    rejected = f"Plan rejected. User feedback: {BAN}\n\nThe plan is stored at: {path}\nRevise it."
    silent = f"Plan rejected. No feedback provided.\n\nThe plan is stored at: {path}\nAsk."
    assert [
        dialog_of("gemini-cli", call, Result("1", e)) for e in (approved, rejected, silent)
    ] == [
        (f"Proposed plan:\n\n{PLAN}", "Approved the plan."),
        ("Do you approve the plan?", BAN),
        None,
    ]


_KEYS = "questions question options label answers id plan requestedSchema properties oneOf enum 0"
_ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(_KEYS.split()), inner),
    max_leaves=12,
)


@given(
    client=st.sampled_from(["claude-code", "codex", "gemini-cli", "copilot"]),
    name=st.sampled_from(
        ["AskUserQuestion", "ExitPlanMode", "request_user_input", "ask_user", "exit_plan_mode"]
    ),
    arguments=_ANY_JSON,
    details=_ANY_JSON,
    opening=st.sampled_from(["", "User responded: ", REJECTED]),
)
def test_a_dialog_of_any_shape_gives_words_or_nothing(client, name, arguments, details, opening):
    result = Result("1", opening + json.dumps(details), details, failed=opening == REJECTED)
    dialog = dialog_of(client, Call("1", name, arguments), result)
    assert dialog is None or (isinstance(dialog.question, str) and dialog.answer.strip())


def test_codexs_older_rollback_is_a_rewind(waggle, tmp_path):
    def event(**payload):
        return {"type": "event_msg", "payload": payload, "timestamp": "2026-03-10T10:00:00Z"}

    records = [
        {"type": "session_meta", "payload": {"id": "one", "cwd": str(Path.cwd())}},
        event(type="user_message", message=POSTGRES),
        event(type="user_message", message=DYNAMO),
        event(type="thread_rolled_back", num_turns=1),
    ]
    command("ingest", write(tmp_path / "one.jsonl", "\n".join(map(json.dumps, records))))
    assert stored(waggle) == [POSTGRES]


def test_a_rewind_takes_back_what_the_agent_stored_for_it(waggle, live):
    old = waggle.remember("Orders are stored in Postgres.").memory
    live.ask("put the orders in DynamoDB")
    waggle.remember("Orders are stored in DynamoDB.", supersedes=[old.id])
    live.reply()
    live.rewind()
    live.turn("Add an index.")
    assert holding(waggle) == "Orders are stored in Postgres."


def test_a_worktrees_edits_are_anchored_as_in_the_main_checkout(waggle, session, monkeypatch):
    main = repository(Path.cwd())
    write(main / "src/orders.py", "a\n")
    commit(main)
    git(main, "worktree", "add", "--detach", ".claude/worktrees/feat")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(main))
    session.turn("Hello.")
    monkeypatch.chdir(main / ".claude/worktrees/feat")
    session.ask(POSTGRES)
    edit = {"file_path": str(Path.cwd() / "src/orders.py")}
    session.tool("Edit", edit, "Done.")
    session.hook("file", tool_name="Edit", tool_input=edit)
    session.reply()
    session.end()
    assert [a.target for each in waggle.memories() for a in each.anchors] == ["src/orders.py"]


def test_words_that_come_with_an_approval_are_kept(waggle, session):
    session.ask("Go.")
    for name, typed in (("ExitPlanMode", BAN), ("ToolSearch", "Tool loaded."), ("Bash", "Once.")):
        session.write("assistant", [{"type": "tool_use", "id": name, "name": name, "input": {}}])
        blocks = [{"type": "tool_result", "tool_use_id": name}, {"type": "text", "text": typed}]
        session.write("user", blocks, toolUseResult={"plan": PLAN})
    session.reply("Built.")
    session.end()
    approved = [f"Proposed plan:\n\n{PLAN}", f"Approved the plan.\n{BAN}"]
    assert stored(waggle) == ["Go.", *approved, "May I use Bash?", "Once.", "Built."]


def test_another_agents_message_is_not_the_persons(waggle, session):
    session.turn("Hello.", "Hi.")
    session.ask(BAN, origin={"kind": "peer"})
    session.reply("Noted.")
    session.end()
    assert (stored(waggle), waggle.memories()) == (["Hello.", "Hi.", "Noted."], [])
