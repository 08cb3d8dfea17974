"""What a person leaves out never reaches the team folder, and neither do its other versions."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.repo.support import command
from waggle.cli.app import app
from waggle.repo.checkout import TEAM_FOLDER


def shared():
    return "".join(each.read_text() for each in Path(TEAM_FOLDER).glob("m-*"))


def test_it_stays_out_through_corrections_until_it_is_shared(waggle):
    first = waggle.remember("The Zorblax deal closes in March").memory
    second = waggle.update(first.id, content="The Zorblax deal closes in April")
    waggle.remember("Invoices are in euros", depends_on=[second.id])
    assert second.id in command("sync", "--yes", "--leave-out", second.id[:9]).stdout
    third = waggle.update(second.id, content="The Zorblax deal closes in May")
    assert json.loads(command("sync", "--yes", "--json").stdout)["left_out"] == [third.id]
    assert ("euros" in shared(), "Zorblax" in shared(), second.id in shared()) == (
        True,
        False,
        False,
    )
    command("sync", "--yes", "--share", third.id)
    assert shared().count("Zorblax") == 3


def test_a_replacement_that_is_left_out_changes_nothing_for_the_team(waggle):
    old = waggle.remember("The dev server uses port 3000").memory
    command("sync", "--yes")
    before = shared()
    mine = waggle.update(old.id, content="The dev server uses port 3999")
    command("sync", "--yes", "--leave-out", mine.id)
    assert shared() == before
    assert [each.id for each in waggle.memories()] == [mine.id]


def test_what_has_a_file_is_refused_until_the_file_is_removed(waggle):
    memory = waggle.remember("The Zorblax deal closes in March").memory
    command("sync", "--yes")
    refused = CliRunner().invoke(app, ["sync", "--leave-out", memory.id])
    assert f"{memory.id}.md, remove it" in f"{refused.exception} {refused.output}"
    Path(TEAM_FOLDER, f"{memory.id}.md").unlink()
    command("sync", "--yes", "--leave-out", memory.id)
    command("sync", "--yes")
    assert shared() == ""


def test_its_reason_does_not_join_a_teammates_memory_that_agrees(waggle):
    mine = waggle.remember("The cache is Redis", reason="Zorblax pays for it").memory
    command("sync", "--leave-out", mine.id)
    Path(TEAM_FOLDER).mkdir(parents=True)
    Path(TEAM_FOLDER, "m-0123456789ab.md").write_text("The cache is Redis.\n")
    command("sync", "--yes")
    assert [each.id for each in waggle.memories()] == ["m-0123456789ab"]
    assert shared() == "The cache is Redis.\n"


@pytest.mark.parametrize(
    ("keys", "expected"), [("y\n", 2), ("\n", 0), ("what\np\nn\n\n", 1), ("p\nn\n", 0)]
)
def test_a_person_picks_at_the_question(waggle, monkeypatch, keys, expected):
    monkeypatch.setattr("waggle.cli.commands.sync.can_ask", lambda: True)
    waggle.remember("The Zorblax deal closes in March")
    waggle.remember("Invoices are in euros")
    CliRunner().invoke(app, ["sync"], input=keys, catch_exceptions=False)
    assert shared().count("format:") == expected
    command("sync", "--yes")
    assert ("Zorblax" in shared(), "euros" in shared()) == ("p" not in keys, True)
