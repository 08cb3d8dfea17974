"""Undoing, erasing and stale writes, on each way in."""

import json
import os
import subprocess

import pytest

from tests.clients.support import command, hook, stored, turn
from tests.exchange.support import open_at
from tests.faults.ways import PROJECT, as_text, every_way_to
from tests.support import WAGGLE, cleared_environment, files_holding, say, statuses
from waggle import Settings, WaggleError
from waggle.clients.hooks.backlog import store_all
from waggle.exchange.team_folder import sync_folder

DEAL = "We decided to acquire Zorblax in March, because the Harbour contract ends."
POSTGRES, MONGO = "Orders are in Postgres", "We're moving orders from Postgres to MongoDB"


@every_way_to("undo")
def test_an_undone_correction_leaves_what_held_before(way, waggle):
    old = waggle.remember("The cache is SQLite").memory
    way.correct(old.id, "The cache is MySQL")
    way.undo(old.id)
    assert statuses(waggle) == {old.content: "current", "The cache is MySQL": "dismissed"}
    assert waggle.memories()[0].needs_review == ()
    way.correct(old.id, "The cache is Redis")
    way.undo(old.id, keep_both=True)
    assert {each.content for each in waggle.memories()} == {old.content, "The cache is Redis"}


@every_way_to("undo")
def test_an_undone_settlement_is_a_conflict_again(way, waggle):
    tabs, spaces = (waggle.remember(text).memory for text in ("Use tabs", "Use spaces"))
    conflict = waggle.link(tabs.id, "contradicts", spaces.id)
    for winner, named in ((tabs.id, spaces.id), (tabs.id, tabs.id), ("", conflict.id)):
        waggle.resolve(conflict.id, winner=winner)
        way.undo(named[:9] if named.startswith("m-") else named)
        assert [each.relation for each in waggle.conflicts()] == [conflict]
        assert set(statuses(waggle).values()) == {"disputed"}


@every_way_to("undo")
def test_an_undone_verdict_waits_again(way, waggle):
    old = waggle.remember("Store files in S3").memory
    proposal = waggle.propose(old.id, "Store files in R2")
    for verdict in ("reject", "approve"):
        waggle.give_verdict(verdict, [proposal.id])
        way.undo(proposal.id)
        assert [each for each, _ in waggle.inbox().proposals] == [proposal]
        assert [each.id for each in waggle.memories()] == [old.id]


@every_way_to("edit")
def test_an_old_reason_and_type_are_in_the_history_and_come_back(way, waggle):
    memory = waggle.remember("Use tabs", reason="screen readers").memory
    way.edit(memory.id, reason="smaller files", node_type="preference")
    assert [(m.reason, m.node_type) for m in waggle.memories()] == [("smaller files", "preference")]
    assert all("screen readers" in as_text(each) for each in way.history(memory.id))
    way.undo(memory.id)
    assert [(m.reason, m.node_type) for m in waggle.memories()] == [("screen readers", "decision")]


@every_way_to("edit")
@pytest.mark.parametrize("change", [{"reason": "habit"}, {"content": "Use spaces"}])
def test_an_edit_of_what_changed_since_it_was_read_is_refused(way, waggle, change):
    memory = waggle.remember("Use tabs", reason="screen readers").memory
    assert all(memory.version in as_text(each) for each in way.history(memory.id))
    theirs = waggle.update(memory.id, reason="smaller files")
    with pytest.raises(WaggleError, match="changed after you read it"):
        way.edit(memory.id, expected_version=memory.version, **change)
    assert waggle.memories(include_superseded=True) == [theirs]
    way.edit(memory.id, expected_version=theirs.version, **change)
    assert waggle.memories() != [theirs]


@every_way_to("erase")
def test_an_erased_replacement_says_what_holds_again_and_what_rested_on_it(way, waggle):
    old = waggle.remember(POSTGRES).memory
    (new,) = say(waggle, MONGO).stored
    resting = waggle.remember("Back up with mongodump", depends_on=[new.id]).memory
    waggle.propose(new.id, "Orders are in DynamoDB")
    before = waggle.memories(include_superseded=True)
    for dry_run in (True, False):
        assert waggle.memories(include_superseded=True) == before
        said = way.erase(new.id, dry_run=dry_run)
        assert [each["id"] for each in said["holding_again"]] == [old.id]
        assert [each["id"] for each in said["dependents"]] == [resting.id]
    assert {m.id: m.needs_review for m in waggle.memories()} == {old.id: (new.id,), resting.id: ()}
    assert waggle.inbox().proposals == ()


@every_way_to("erase")
@pytest.mark.parametrize(
    "reply",
    [
        "Noted: we acquire Zorblax in March, because the Harbour contract ends.",
        "Understood. The Zorblax acquisition is on.\n\n- Driver: the Harbour contract is ending",
        'I will keep it quiet.\n```\ndeal = "Zorblax"  # Harbour contract ends\n```',
    ],
)
def test_erasing_leaves_the_words_in_no_file(way, waggle, home, reply):
    (memory,) = say(waggle, DEAL, reply).stored
    say(waggle, "What is next?", "We acquire Zorblax in March. Lunch is at one.", session_id="two")
    waggle.update(memory.id, reason="the board wants Quuxcorp")
    waggle.propose(memory.id, "Acquire Zorblax in May")
    if not way.is_remote:
        hook("prompt", prompt="Please forget that we acquire Zorblax.")

    said = way.erase(memory.id)

    assert said["left"] == []
    assert "[deleted] Lunch is at one." in stored(waggle)
    if not way.is_remote:
        hook("stop", last_assistant_message="I erased the plan to acquire Zorblax.")
        store_all(Settings.load())
    assert [files_holding(home, word) for word in ("orblax", "arbour", "uuxcorp")] == [[]] * 3


@every_way_to("erase")
def test_what_an_erasure_leaves_is_listed_and_can_be_erased(way, waggle, home):
    first = waggle.remember("We acquire Zorblax in March").memory
    second = waggle.update(first.id, content="We acquire Zorblax in April")
    other = waggle.remember("The founder of Zorblax gets a seat").memory
    say(waggle, "Did the lawyers of Zorblax call back about the office lease?", session_id="two")

    said = way.erase(second.id)

    assert [each["id"] for each in said["holding_again"]] == [first.id]
    assert {each["kind"] for each in said["left"]} == {"memory", "message"}
    assert f"waggle-mcp forget {other.id}" in [each["how"] for each in said["left"]]
    for each in (*said["holding_again"], *said["left"]):
        way.erase(each["id"])
    assert files_holding(home, "orblax") == []


@every_way_to("erase")
def test_a_memory_is_erased_with_its_history_when_asked(way, waggle, home):
    first = waggle.remember("We acquire Zorblax in March").memory
    waggle.undo(waggle.update(first.id, content="We acquire Zorblax in May").id)
    last = waggle.update(first.id, content="We acquire Zorblax in April")
    way.erase(last.id, with_history=True)
    assert files_holding(home, "orblax") == []


def test_clearing_the_session_of_a_replacement_says_what_holds_again(waggle):
    old = waggle.remember(POSTGRES).memory
    say(waggle, MONGO, session_id="second")
    with pytest.raises(WaggleError, match=r"Would erase 1 memory.* 1 memory would hold again"):
        command("clear-session", "--session-id", "second")
    for flag, heading in (("--dry-run", "Would hold again"), ("--yes", "Holds again")):
        assert statuses(waggle)[POSTGRES] == "superseded"
        said = command("clear-session", "--session-id", "second", flag).stdout
        assert f"## {heading}\n- [decision {old.id}" in said
    assert [(m.id, bool(m.needs_review)) for m in waggle.memories()] == [(old.id, True)]


@pytest.mark.parametrize(
    "arguments", [["clear-all"], ["clear-project"], ["clear-session", "--session-id", "one"]]
)
@pytest.mark.parametrize("has_memory", [True, False])
def test_a_prompt_that_waits_does_not_come_back_after_clearing(waggle, home, arguments, has_memory):
    if has_memory:
        turn("Never log card numbers.")
    hook("prompt", prompt=DEAL)
    assert json.loads(command(*arguments, "--dry-run", "--json").stdout)["waiting_turns"]
    assert files_holding(home, "orblax")

    command(*arguments, "--yes")

    assert files_holding(home, "orblax") == []
    hook("stop", last_assistant_message="Noted: Zorblax in March.")
    store_all(Settings.load())
    assert (waggle.memories(), stored(waggle), files_holding(home, "orblax")) == ([], [], [])


def test_clearing_leaves_the_waiting_prompts_of_other_projects_and_sessions(waggle, tmp_path):
    waggle.remember("Use tabs", session_id="one")
    (other := tmp_path / "other").mkdir()
    hook("prompt", prompt=DEAL, cwd=str(other))
    hook("prompt", prompt=DEAL, session="two")
    assert waggle.clear(PROJECT, "one").waiting_turns == 0
    assert waggle.clear(PROJECT).waiting_turns == 1
    hook("stop", last_assistant_message="Noted.", cwd=str(other))
    store_all(Settings.load())
    assert DEAL in stored(waggle, str(other))


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "left"), [("n", 3), ("y", 1)])
def test_forget_shows_what_goes_and_asks_where_there_is_a_terminal(waggle, answer, left):
    old = waggle.remember(POSTGRES).memory
    new, other = waggle.update(old.id, content=MONGO), waggle.remember("Use tabs").memory
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    done = subprocess.run(
        [*WAGGLE, "forget", new.id, other.id],
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        env=cleared_environment(COLUMNS="200"),
    )
    shown = os.read(ours, 10_000).decode()
    for each in (ours, theirs):
        os.close(each)
    assert shown.index("To erase") < shown.index(MONGO) < shown.index("Would hold again")
    assert (done.returncode == 0) == (answer == "y")
    assert len(waggle.memories(include_superseded=True)) == left


def test_a_sync_that_erases_a_replacement_says_what_holds_again(waggle, tmp_path):
    old = waggle.remember(POSTGRES).memory
    new = waggle.update(old.id, content=MONGO)
    command("sync", "--yes")
    with open_at(tmp_path / "teammate.db") as teammate:
        sync_folder(teammate, "", lambda _: True)
        assert [each.kind for each in teammate.erase([new.id]).left] == ["team_file"]
        sync_folder(teammate, "", lambda _: True)
    assert f"## Would hold again\n- [decision {old.id}" in command("sync").stdout
    assert statuses(waggle)[POSTGRES] == "superseded"
    assert f"## Holds again\n- [decision {old.id}" in command("sync", "--yes").stdout
    assert [(m.id, m.needs_review) for m in waggle.memories()] == [(old.id, (new.id,))]


def test_an_undo_and_an_old_reason_reach_a_teammate(waggle, tmp_path):
    old = waggle.remember(POSTGRES, reason="ops runs it").memory
    waggle.update(old.id, content=MONGO)
    with open_at(tmp_path / "teammate.db") as teammate:
        for change in (
            list,
            lambda: waggle.undo(old.id),
            lambda: waggle.update(old.id, reason="joins"),
        ):
            change()
            for side in (waggle, teammate):
                sync_folder(side, "", lambda _: True)
        assert [(m.id, m.reason) for m in teammate.memories()] == [(old.id, "joins")]
        assert teammate.history(old.id).changes[-1].before == {"reason": "ops runs it"}
