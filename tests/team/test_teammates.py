"""Two laptops share a server: what is each person's stays theirs."""

import base64
import io
import re
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from tests.clients.support import added, command, hook, stored, turn, write
from tests.support import files_holding, git
from tests.team.laptops import as_json, office, transcript, unhurried, wire
from waggle import Settings, WaggleError
from waggle.cli.dispatch import run_tool
from waggle.clients.hooks.sources import TeamSource
from waggle.clients.remote import calls
from waggle.clients.remote.server import NoAnswerError, TeamServer
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.repo.checkout import checkout_at

__all__ = ["office", "unhurried", "wire"]

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
BRITISH = "In all my projects, always use British spelling."


def holding():
    return sorted(each["content"] for each in as_json("list")["memories"])


def test_a_handoff_goes_only_to_its_own_person(office):
    team, ada, bob = office()
    with ada():
        turn("Add a CSV export to the invoices page.", "The export writes one row per invoice.")
    with bob():
        assert "CSV" not in added("start", session="b1")
        turn("Rename the billing module to ledger.", "The module is now called ledger.")
        asked = as_json("search", "Where did I leave off with the CSV export?")["handoffs"]
        assert ("ledger" in str(asked), "CSV" in str(asked)) == (True, False)
    # Her second machine has another key of the same name.
    with ada(key=team.key(name="ada")):
        brief = added("start", session="a2")
        assert ("CSV export" in brief, "ledger" in brief) == (True, False)


def test_a_teammates_reader_writes_no_summary_of_my_conversation(office):
    _, ada, bob = office()
    with ada():
        turn("Add a CSV export to the invoices page.", "The export writes one row per invoice.")
        batch = as_json("distill", "--next")["batch"]
    for laptop, is_kept in ((bob, False), (ada, True)):
        with laptop():
            run_tool("distill_conversation", batch=batch, memories=[], handoff="Ship it on Friday.")
        with ada():
            assert ("Friday" in command("brief").stdout) == is_kept


def test_the_same_words_or_ids_from_two_people_are_two_messages(office):
    team, ada, bob = office()
    for laptop in (ada, bob, bob):
        with laptop():
            turn("Run the tests.", "They pass.", session=laptop.home.name, prompt_id="1")
            run_tool("observe_conversation", user_message="Deploy it.")
            said = {"id": "1", "role": "user", "text": f"I am {laptop.home.name}."}
            run_tool("observe_conversation", session_id="s", messages=[said])
    each = ["Run the tests.", "They pass.", "Deploy it."]
    assert stored(team.tenants.open("acme"), "shop") == [*each, "I am ada.", *each, "I am bob."]


def test_a_rewind_takes_back_personal_memory_and_no_teammates_turn(office, wire):
    _, ada, bob = office()
    first, said = ("Look around.", "Done."), (f"We chose Stripe for payments. {BRITISH}", "OK.")

    def ingest(laptop, *turns):
        with laptop():
            command(
                "ingest", transcript(laptop.home / "t.jsonl", laptop.clone, first, said, *turns)
            )
        with ada():
            return holding()

    assert len(ingest(ada)) == 2
    wire.clear()
    assert len(ingest(bob, ("Fix the typo.", "Fixed.", 0))) == 2
    assert ingest(ada, ("Fix the typo.", "Fixed.", 0)) == []
    assert "Stripe" not in "".join(e for e in wire if "/deliver" in e)


def test_a_rewind_finds_personal_memory_in_a_client_that_gives_turns_no_ids(office):
    _, ada, _ = office()
    said = Turn("codex", "one", str(ada.clone), "", f"Fix it. {BRITISH}", at := now(), "OK.", at)
    again = replace(said, asked_at=at + timedelta(seconds=1), rewound=True)
    with ada(), closing(TeamSource(Settings.load(), hurried=False)) as source:
        for each, count in ((said, 1), (again, 0)):
            source.deliver(each)
            assert len(holding()) == count
        assert as_json("stats")["total_messages"] == 0


def readable(wire):
    """What was sent, with the files in it unpacked."""
    archives = (base64.b64decode(e) for e in re.findall(r'"bundle": "([^"]+)"', "".join(wire)))
    opened = [zipfile.ZipFile(io.BytesIO(each)) for each in archives]
    return "".join(wire) + "".join(str(z.read(name)) for z in opened for name in z.namelist())


def test_nothing_personal_secret_or_of_this_machine_crosses_the_wire(office, wire, tmp_path):
    team, ada, _ = office()
    said = f"We chose Stripe in src/cache.py, with {SECRET}. {BRITISH}"
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(ada.clone / "src/cache.py")}}
    with ada(key=team.key()):
        write(Path("CLAUDE.local.md"), "- Never mention the Zanzibar deal.\n")
        added("start")
        hook("prompt", prompt=said)
        hook("file", **edit)
        hook("stop", last_assistant_message=f"I will use {SECRET}.")
        command("ingest", transcript(ada.home / "t.jsonl", ada.clone, (said, "OK.")))
        notes = write(ada.home / "CLAUDE.md", f"- {BRITISH}\n- Always deploy with {SECRET} set.\n")
        command("ingest", notes)
        command(
            "remember", f"The token is {SECRET}", "--anchor", ada.clone / "src", "--tag", SECRET
        )
        command("search", SECRET)
        command("why", ada.clone / "src", ada.home / "diary.md")
        command("export", "--personal", "me.abhi")
        command("import", "me.abhi")
        write(Path("vault/note.md"), f"Backups use {SECRET}.\n")
        command("import-markdown-vault", "vault")
        assert any("British" in each for each in holding())
    sent = readable(wire)
    assert all(each in sent for each in ("Stripe", "Always deploy", "Backups", "src/cache.py"))
    for private in (SECRET, "British", "Zanzibar", tmp_path.name):
        assert private not in sent


def test_an_excluded_projects_files_stay_here_when_read_from_elsewhere(office, wire):
    _, ada, _ = office()
    past = transcript(ada.home / "t.jsonl", ada.clone, ("We chose Stripe for payments.", "OK."))
    (ada.home / "notes").mkdir()
    with ada():
        command("exclude")
    with ada("../notes"):
        read = as_json("ingest", past, ada.clone / "AGENTS.md")
    assert (read["withheld"], "excluded" in read["skipped"][0]["reason"], wire) == (2, True, [])


def away(*_):
    raise NoAnswerError("It is away.")


def test_what_an_agent_stored_as_personal_stays_here_when_its_turn_is_sent_again(
    office, wire, monkeypatch
):
    _, ada, _ = office()
    with ada():
        hook("prompt", prompt="Fix the typo. I like my answers in short sentences.")
        command("remember", "--personal", "Likes answers in short sentences")
        with monkeypatch.context() as patch, pytest.raises(WaggleError):
            patch.setattr(TeamServer, "_call_once", away)
            hook("stop", last_assistant_message="Fixed.")
        wire.clear()
        added("start", session="two")
    assert ("Fix the typo" in "".join(wire), "short sentences" in "".join(wire)) == (True, False)


def test_each_laptop_checks_anchors_against_its_own_checkout(office, wire):
    _, ada, bob = office()
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/cache.py"}}
    with ada():
        command("remember", "The cache holds 100 entries", "--anchor", "src/cache.py:2")
        wire.clear()
        assert "100 entries" in (shown := added("file", **read)) and "changed" not in shown
        assert len(wire) == 1
    with bob():
        write(Path("src/cache.py"), "SIZE = 5\n")
        assert "changed" in added("file", **read)
        assert command("check").exit_code == 1
    assert "SIZE" not in "".join(wire)


def test_another_projects_anchors_are_not_checked_here(office, tmp_path):
    _, ada, bob = office()
    with ada():
        command("remember", "The cache holds 100 entries", "--anchor", "src/cache.py:2")
    with bob():
        git(".", "checkout", "--orphan", "blog")
        git(".", "rm", "-rf", ".")
        git(".", "remote", "set-url", "origin", "https://example.com/acme/blog.git")
        git(".", "commit", "--allow-empty", "-m", "Start the blog")
        (memory,) = as_json("list", "--project", "shop")["memories"]
    assert "missing" not in str(memory["anchors"])


def test_a_server_gets_no_digest_of_lines_that_the_call_does_not_name(office):
    _, ada, _ = office()
    asked, checkout = ["anchor_for", ["src/cache.py:2"], None], checkout_at(str(ada.clone))
    assert calls._answer(checkout, "store_node", b'{"anchors": ["src/cache.py:2"]}', asked)
    assert calls._answer(checkout, "store_node", b'{"anchors": ["AGENTS.md"]}', asked) == []


def test_erasing_reaches_the_turns_that_wait_on_the_laptop(office):
    team, ada, _ = office()
    with ada(key=team.key(name="ada")):
        memory = as_json("remember", "The launch is in Zanzibar on the ninth")["id"]
        hook("prompt", prompt="The launch is in Zanzibar on the ninth.")
        command("forget", memory)
        hook("stop", last_assistant_message="Noted.")
        assert stored(team.tenants.open("acme"), "shop") == []
        hook("prompt", prompt="We chose Kafka for events.")
        command("clear-project", "--yes")
        hook("stop", last_assistant_message="Noted.")
    assert stored(team.tenants.open("acme"), "shop") == []


@pytest.mark.parametrize("by_tool", [True, False])
def test_an_erased_personal_rule_leaves_in_no_waiting_turn(office, wire, by_tool):
    _, ada, _ = office()
    with ada():
        memory = as_json("remember", "--personal", "Call me Quillon Farthing")["id"]
        hook("prompt", prompt="Call me Quillon Farthing.")
        wire.clear()
        if by_tool:
            run_tool("delete_node", node_id=memory)
        else:
            command("forget", memory)
        assert not wire
        hook("stop", last_assistant_message="Noted.")
    assert "Quillon" not in str(wire)
    assert not files_holding(ada.home, "Quillon")


def test_sync_reads_a_branchs_team_file_only_once_it_has_landed(office):
    _, ada, _ = office()
    with ada():
        git(".", "checkout", "-b", "theirs")
        write(Path(".waggle/memories/logs.md"), "Logs are kept for a week.\n")
        git(".", "add", ".")
        git(".", "commit", "-m", "Share a memory")
        assert ("once it has landed" in command("sync").stdout, holding()) == (True, [])
        git(".", "checkout", "-")
        git(".", "merge", "theirs")
        command("sync")
        assert holding() == ["Logs are kept for a week."]
