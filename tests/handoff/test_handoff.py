"""docs/handoff.md, through hooks, tools and commands."""

import json
import sys
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, stored, turn, write
from tests.support import files_holding, in_memory, run_in_terminal, say, texts
from waggle import Settings, Waggle, WaggleError
from waggle.model.times import now
from waggle.replies.handoff import HEADING
from waggle.stores.sqlite import SqliteStore

ASKED = "Add a CSV export to the invoices page."
DONE = "The export button writes one row for each invoice."
NEXT = "Next, stream the rows."
NOTE = "Invoices export as CSV; quokka streaming is next."


def work(waggle, session="one", at=None, asked=ASKED):
    say(waggle, asked, f"{DONE} {NEXT}", at, session_id=session)


def read_with_note(waggle, note=NOTE):
    waggle.answer_batch(waggle.next_batch().id, [], handoff=note)


def test_the_next_conversation_opens_with_it(waggle, repo):
    waggle.remember("Prices are whole cents.")
    hook("prompt", prompt=ASKED)
    for path in ("jobs.py", "/etc/hosts"):
        hook("file", tool_name="Edit", tool_input={"file_path": str(repo.path / path)})
    hook("stop", last_assistant_message=f"{DONE}\n\n{NEXT}")
    lines = added("start", session="two").splitlines()
    assert lines[2] == f"## {HEADING}"
    assert lines[3].endswith(", on main")
    assert lines[4:9] == [
        f'  ↳ asked: "{ASKED}"',
        f'  ↳ done: "{DONE}"',
        f'  ↳ next: "{NEXT}"',
        "  ↳ files: jobs.py",
        "## Decisions",
    ]


def test_it_comes_without_any_memory_but_only_to_a_new_conversation(waggle):
    turn(ASKED, DONE)
    assert DONE in added("start", session="two")
    for source in ("resume", "compact"):
        assert added("start", source=source) == ""
    assert added("start", session="three", agent_id="helper") == ""


SCRIPT = "Summarise the staged change. Reply with JSON only. Never use any tools."


@pytest.mark.parametrize("way", ["hooks", "ingest"])
@pytest.mark.parametrize(("entrypoint", "counts"), [("sdk-cli", False), ("cli", True)])
def test_a_scripts_prompt_gives_no_rule_and_no_handoff(
    waggle, monkeypatch, way, entrypoint, counts
):
    if way == "hooks":
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
        turn(SCRIPT, DONE)
    else:
        common = {"entrypoint": entrypoint, "cwd": str(Path.cwd()), "sessionId": "one"}
        records = [
            common | {"type": role, "message": {"content": text}}
            for role, text in (("user", SCRIPT), ("assistant", DONE))
        ]
        command("ingest", write(Path("run.jsonl"), "\n".join(map(json.dumps, records))))
    assert SCRIPT in stored(waggle)
    assert (bool(waggle.memories()), bool(waggle.handoff())) == (counts, counts)


def test_each_branch_has_its_own(waggle, repo):
    work(waggle)
    repo.start("totals")
    assert waggle.handoff() is None
    work(waggle, "two", asked="Add a totals row in bold.")
    assert (waggle.handoff().session_id, waggle.handoff().branch) == ("two", "totals")
    repo.switch("main")
    assert waggle.handoff().progress.asked == [ASKED]


def test_a_conversation_that_changed_branch_stopped_twice(waggle, repo):
    work(waggle)
    repo.start("totals")
    work(waggle, asked="Add a totals row in bold.")
    repo.switch("main")
    assert "totals" not in str(waggle.handoff())


def test_the_last_is_the_one_said_last_and_small_talk_is_passed_over(waggle):
    work(waggle, "later", now() - timedelta(days=1))
    work(waggle, "earlier", now() - timedelta(days=2))
    work(waggle, "wrong clock", now() + timedelta(days=300))
    say(waggle, "thanks!", "You are welcome.", session_id="polite")
    assert waggle.handoff().session_id == "later"
    assert waggle.handoff(project="other") is None


@pytest.mark.parametrize(("days", "briefed"), [(13, True), (15, False)])
def test_it_leaves_the_brief_after_two_weeks_and_search_keeps_it(waggle, days, briefed):
    work(waggle, at=now() - timedelta(days=days))
    assert (ASKED in added("start", session="two")) == briefed
    assert waggle.search("Where did I leave off?").handoffs[0].progress.asked == [ASKED]


@pytest.mark.parametrize("reader", [False, True])
def test_what_was_replaced_since_is_not_told(waggle, reader):
    old = waggle.remember("The cache is Redis.").memory
    reply = f"Switched the invoices to Redis. {DONE} Next, tune Redis eviction."
    say(waggle, "Put the invoices cache on Redis, please.", reply, session_id="one")
    if reader:
        read_with_note(waggle, "Invoices are on Redis.")
    assert "Redis" in str(waggle.handoff())
    waggle.update(old.id, content="The cache is Valkey.")
    assert waggle.handoff().progress.done == [DONE]
    found = waggle.search("Where did I leave off?")
    assert "Redis" not in str((waggle.handoff(), found.handoffs, texts(found)))


def test_the_change_itself_is_told_and_a_dismissed_claim_is_not(waggle):
    say(waggle, "We chose Redis for the cache.", "Understood.", session_id="one")
    say(waggle, "We moved the cache from Redis to Valkey.", DONE, session_id="one")
    assert "Valkey" in str(waggle.handoff())
    assert "We chose Redis" not in str(waggle.handoff())
    waggle.dismiss([each.id for each in waggle.memories() if "Valkey" in each.content])
    assert "Valkey" not in str(waggle.handoff())


@pytest.mark.anyio
async def test_tools_give_it_within_their_budget(waggle):
    work(waggle)
    waggle.remember("Prices are whole cents.")
    async with in_memory(waggle) as tools:
        (handoff,) = (await tools("prime_context"))["handoffs"]
        assert (handoff["asked"], handoff["done"], handoff["next"]) == (ASKED, DONE, NEXT)
        small = await tools("prime_context", token_budget=220)
        assert (len(small["decisions"]), small["handoffs"]) == (1, [])
        for query in ("Where did I leave off?", "前回どこまでやったっけ？"):
            data, text = await tools.both_forms("query_graph", query=query)
            assert data["handoffs"] == [handoff]
            assert data["results"][0]["text"] == f"{DONE} {NEXT}"
            assert f'next: "{NEXT}"' in text
        assert "handoffs" not in await tools("query_graph", query="invoices")


@pytest.mark.anyio
async def test_a_reader_writes_a_better_one_which_lasts_until_more_is_said(waggle):
    work(waggle)
    async with in_memory(waggle) as tools:
        batch = await tools("distill_conversation")
        assert '"handoff"' in batch["instructions"]
        answer = {"batch": batch["batch"], "memories": []}
        assert "handoff" in await tools.error("distill_conversation", handoff=["x"], **answer)
        secret = "Zq7x" * 8
        await tools("distill_conversation", handoff=f"{NOTE} API_TOKEN={secret}", **answer)
    text = added("start", session="two")
    assert f'summary: "{NOTE} API_TOKEN=[redacted]"' in text
    assert DONE not in text
    work(waggle, asked="Add a totals row in bold.")
    assert "quokka" not in str(waggle.handoff())


def test_a_command_as_the_reader_and_an_answer_in_a_file(waggle, tmp_path):
    work(waggle)
    answer = {"batch": waggle.next_batch().id, "memories": [], "handoff": "From a file."}
    command("distill", "--answer", write(tmp_path / "answer.json", json.dumps(answer)))
    assert waggle.handoff().progress.summary == ["From a file."]
    work(waggle, "two", asked="Add a totals row in bold.")
    reader = write(tmp_path / "reader.py", f"print({json.dumps(answer | {'handoff': NOTE})!r})")
    command("distill", "--yes", "--with", f'"{sys.executable}" "{reader}"')
    assert waggle.handoff().progress.summary == [NOTE]


@pytest.mark.parametrize("erased", ["session", "message", "memory"])
def test_erasing_takes_the_readers_words_too(waggle, db_path, erased):
    memory = waggle.remember("Exports go through the quokka service.").memory
    work(waggle)
    prompt = waggle.next_batch().turns[0].message
    read_with_note(waggle)
    assert files_holding(db_path.parent, "quokka streaming")
    if erased == "session":
        command("clear-session", "--session-id", "one", "--yes")
    else:
        waggle.erase([memory.id if erased == "memory" else f"one/{prompt.id}"])
    assert not files_holding(db_path.parent, "quokka streaming")
    assert (ASKED in str(waggle.handoff())) == (erased == "memory")


def test_it_does_not_travel(waggle, repo, tmp_path):
    waggle.remember("Prices are whole cents.")
    work(waggle)
    read_with_note(waggle)
    file, vault = tmp_path / "shop.abhi", tmp_path / "vault"
    assert command("export", "--output", file).exit_code == 0
    assert command("export-markdown-vault", "--root-path", vault).exit_code == 0
    assert command("sync", "--yes").exit_code == 0
    with zipfile.ZipFile(file) as archive:
        exported = b"".join(map(archive.read, archive.namelist())).decode()
    assert ASKED in exported
    assert "quokka" not in exported
    for folder in (vault, Path(".waggle")):
        assert files_holding(folder, "whole cents")
        assert not files_holding(folder, "quokka")
    assert command("import", file, "--project", "theirs").exit_code == 0
    assert ASKED in texts(waggle.search("CSV export", project="theirs"))
    assert waggle.handoff(project="theirs") is None
    assert not waggle.search("Where did I leave off?", project="theirs").handoffs


def test_a_teams_server_gives_a_key_only_its_own(start_team, tmp_path):
    store = SqliteStore(tmp_path / "server.db")
    team = start_team(store=store)
    key, shop = team.key(), {"project": "shop"}
    # Not even from a store that was once one person's.
    with Waggle(Settings(default_tenant_id="acme", model="deterministic"), store=store) as own:
        say(own, ASKED, DONE, session_id="local", **shop)
        turn = {"user_message": "Add a totals row in bold.", "assistant_response": DONE}
        team.call(key, "observe_conversation", session_id="remote", **turn, **shop)
        for tool, given in (("prime_context", {}), ("query_graph", {"query": "Where were we?"})):
            handoffs = team.call(key, tool, **given, **shop)["handoffs"]
            assert [each["session_id"] for each in handoffs] == ["remote"]
        assert own.handoff(**shop).session_id == "local"


def test_a_subject_chooses_the_conversation(waggle):
    work(waggle, "export", now() - timedelta(days=3))
    say(waggle, "Fix the flaky login test.", "It waits for the cookie now.", session_id="login")
    found = waggle.search("Where did I leave off?")
    assert [each.session_id for each in found.handoffs] == ["login", "export"]
    (narrowed,) = waggle.search("Where did we leave off with the invoices?").handoffs
    assert (narrowed.session_id, narrowed.progress.next) == ("export", [NEXT])


SOCKETS = "We tried websockets for the feed, but the proxy closes them."
POOL = "A larger pool was a dead end: the lock is in the driver."


def test_what_failed_is_found_with_or_without_a_subject(any_waggle):
    waggle = any_waggle
    say(waggle, "Why does the feed poll?", f"The feed is fine. {SOCKETS}", session_id="a")
    say(waggle, "The upload hangs.", "I raised the upload timeout to a minute.", session_id="b")
    say(waggle, "That didn't help.", "Then I will look at the logs.", session_id="b")
    say(waggle, "Try again when a payment failed.", "Each attempt waits.", session_id="c")
    waggle.remember(POOL, node_type="fact")
    for question in ("what did we try that failed?", "試してダメだったことは？"):
        assert texts(waggle.search(question)) == [
            POOL,
            SOCKETS,
            "I raised the upload timeout to a minute.",
            "That didn't help.",
        ]
    narrowed = texts(waggle.search("What did we try for the feed that didn't work?"))
    assert (narrowed[0], POOL in narrowed[:2]) == (SOCKETS, False)
    assert texts(waggle.search("any dead ends?", mode="graph")) == [POOL]
    assert SOCKETS not in texts(waggle.search("any dead ends?", session_id="b"))


def test_without_a_dead_end_the_questions_own_words_are_no_answer(waggle):
    say(waggle, "Try again when a payment failed.", "Each failed payment is tried twice.")
    found = waggle.search("what did we try that failed?", mode="verbatim")
    assert (texts(found), "failed attempt" in found.notices[0]) == ([], True)


def test_a_dropped_branch_is_a_dead_end_and_an_open_one_is_not(waggle, repo):
    old = waggle.remember("Jobs run on Celery.").memory
    repo.start("spike")
    repo.commit()
    waggle.remember("Jobs run on Dramatiq.", supersedes=[old.id])
    repo.switch("main")
    assert texts(waggle.search("what did we try that failed?")) == []
    repo.delete("spike")
    (found,) = waggle.search("what did we try that failed?").results
    assert (found.record.content, found.record.holds) == ("Jobs run on Dramatiq.", False)


def test_a_person_sees_it_in_a_terminal(waggle):
    work(waggle)
    screen = run_in_terminal("brief", columns=120)
    assert all(each in screen for each in (HEADING, ASKED, NEXT))


def test_what_failed_in_japanese(waggle):
    tried = "通知にポーリングを試しましたが、負荷が高くてうまくいきませんでした。"
    say(waggle, "通知の実装を見直して。", tried)
    for question in ("何を試して失敗した?", "通知で試してダメだった方法は？", "What didn't work?"):
        assert texts(waggle.search(question))[0] == tried


def test_a_handoff_that_is_no_text_changes_nothing(waggle):
    work(waggle)
    with pytest.raises(WaggleError, match="handoff must be text"):
        read_with_note(waggle, {"next": "x"})
    assert waggle.next_batch().id
