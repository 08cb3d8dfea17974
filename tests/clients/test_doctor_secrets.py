"""`doctor --fix` cleans what a release that knew fewer secrets has stored."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.clients.support import command, hook, stored, write
from tests.support import files_holding
from waggle import NewMessage
from waggle.clients.hooks.state import State

SECRET = "Wint3r2026!x"
SAID = f"The password for the staging database is {SECRET}"


@contextmanager
def as_an_earlier_release():
    """It finds no secret, and takes a marker for a word."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("waggle.text.secrets.secret_spans", lambda *_, **__: ())
        patch.setattr("waggle.text.terms.without_markers", lambda text: text)
        yield


def doctor(*flags):
    findings = json.loads(command("doctor", "--json", *flags).stdout)["findings"]
    return [(each["status"], each["message"]) for each in findings if each["check"] == "secrets"]


def say(waggle, user, assistant, session="one"):
    turn = [NewMessage("user", user), NewMessage("assistant", assistant)]
    return waggle.observe(turn, session_id=session)


def test_every_kind_of_record_is_cleaned_and_nothing_else_changes(waggle, home):
    with as_an_earlier_release():
        say(waggle, f"{SAID}. We decided to use Postgres for orders.", f"Connected with {SECRET}.")
        say(waggle, f"Always deploy with {SECRET} from now on.", "OK.", session="two")
        first = waggle.remember("Deploy by hand", reason=SAID, tags=[SECRET]).memory
        second = waggle.remember(f"Deploy by script, using {SECRET}").memory
        waggle.propose(first.id, f"Deploy with {SECRET}", reason=SAID)
        conflict = waggle.link(first.id, "contradicts", second.id)
        waggle.resolve(conflict.id, note=SAID)
        waggle.update(first.id, reason="It is rare")
    before = waggle.statistics()
    assert [status for status, _ in doctor()] == ["warning"]

    assert [status for status, _ in doctor("--fix")] == ["fixed"]

    assert files_holding(home, "int3r") == []
    assert doctor() == []
    assert stored(waggle)[1] == "Connected with [redacted]."
    assert waggle.statistics().by_status == before.by_status
    (postgres,) = [each for each in waggle.memories() if "Postgres" in each.content]
    (quoted,) = postgres.evidence
    assert "Postgres" in quoted.quote
    assert stored(waggle)[0][quoted.start : quoted.end] == quoted.quote


def test_the_reply_to_a_prompt_that_was_redacted_is_cleaned(waggle):
    with as_an_earlier_release():
        say(waggle, "The staging password is [redacted].", "Staging now uses hunter2-Xy.")
        say(waggle, "Billing is on [private].", "Billing is hosted on kestrel-9.", session="two")
    say(waggle, "The admin password is [redacted].", "Done on web-01a.", session="three")

    doctor("--fix")

    assert stored(waggle)[1::2] == [
        "Staging now uses [redacted].",
        "Billing is hosted on [private].",
        "Done on web-01a.",
    ]
    assert doctor() == []


def test_a_turn_that_waits_is_cleaned(home):
    with as_an_earlier_release():
        hook("prompt", prompt=SAID)
    assert files_holding(home, "int3r") != []

    assert [status for status, _ in doctor("--fix")] == ["fixed"]

    assert files_holding(home, "int3r") == []
    with closing(State()) as state:
        assert state.turns.unanswered("one").turn.prompt == SAID.replace(SECRET, "[redacted]")


def test_team_files_are_named_until_they_are_mended_and_bring_nothing_back(waggle, home):
    with as_an_earlier_release():
        ids = [waggle.remember(each).memory.id for each in (SAID, f"Staging uses {SECRET}")]
        waggle.remember("Orders live in Postgres")
        command("sync", "--yes")
    paths = sorted(Path(f".waggle/memories/{each}.md").absolute() for each in ids)
    named = [("warning", f"{each} holds a secret.") for each in paths]

    assert doctor("--fix")[1:] == named
    command("sync", "--yes")
    assert files_holding(home, "int3r") == []
    assert doctor() == named

    for path in paths:
        write(path, path.read_text(encoding="utf-8").replace(SECRET, "[redacted]"))
    assert doctor() == []


def test_a_shared_secret_that_is_only_now_recognised_is_no_edit(waggle):
    with as_an_earlier_release():
        memory = waggle.remember(SAID).memory
        command("sync", "--yes")
    path = Path(f".waggle/memories/{memory.id}.md")
    write(path, path.read_text(encoding="utf-8") + "\n")

    command("sync", "--yes")

    assert [each.id for each in waggle.memories(include_superseded=True)] == [memory.id]
    assert list(path.parent.glob("m-*")) == [path]


def test_sync_shares_no_secret_of_a_store_that_was_not_cleaned_yet(waggle):
    with as_an_earlier_release():
        ids = {waggle.remember(SAID).memory.id, waggle.remember("Use VPN", reason=SAID).memory.id}

    command("sync", "--yes")
    written = {each: each.read_bytes() for each in Path(".waggle/memories").glob("m-*")}
    command("sync", "--yes")

    assert len(written) == 2
    assert files_holding(Path(".waggle"), "int3r") == []
    assert {each: each.read_bytes() for each in Path(".waggle/memories").glob("m-*")} == written
    assert {each.id for each in waggle.memories(include_superseded=True)} == ids
