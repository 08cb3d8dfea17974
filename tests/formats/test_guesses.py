"""What the first release's capture guessed is judged again, and nothing is lost."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.exchange.support import open_at
from tests.formats.records import HERE
from tests.repo.support import command
from waggle import Settings, Waggle
from waggle.engine.admin.salvage import salvage
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange.operations import import_file
from waggle.exchange.team_folder import sync_folder
from waggle.repo.checkout import TEAM_FOLDER

SAMPLE = HERE / "guesses-1"


def assert_judged(waggle):
    memories = waggle.memories(project="shop", include_superseded=True)
    with closing(
        sqlite3.connect(f"{(SAMPLE / 'waggle.db').as_uri()}?immutable=1", uri=True)
    ) as old:
        assert {(m.id, m.content) for m in memories} == set(
            old.execute("SELECT id, content FROM memories")
        )
    assert {m.content: m.later_words for m in memories if m.holds and m.established} == {
        "Webhooks are signed with HMAC-SHA256": (),
        "We're moving orders from MySQL to Postgres": (),
        "We decided the export limit is 500 rows.": ("The export limit is 900 rows now",),
        "Never log card numbers.": (),
        "The session timeout is 30 minutes.": (),
        "Invoices are in euros": (),
    }
    assert [m.content for m in memories if m.status == "superseded"] == [
        "We chose MySQL for orders"
    ]
    assert not any(m.holds and "Dropped" in m.content for m in memories)
    assert waggle.statistics(project="shop").waiting_turns == 12


def test_a_store_is_judged_when_it_is_opened(tmp_path, monkeypatch):
    monkeypatch.setattr("waggle.engine.observe.rejudge._AT_ONCE", 2)
    with open_at(shutil.copyfile(SAMPLE / "waggle.db", tmp_path / "copy.db")) as waggle:
        assert_judged(waggle)


def test_a_backup_is_judged_on_either_store(store, tmp_path):
    command("restore", shutil.copyfile(SAMPLE / "waggle.db", tmp_path / "copy.db"), "--yes")
    with Waggle() as waggle:
        assert_judged(waggle)


def test_a_file_without_standing_is_judged_as_it_arrives(waggle):
    for _ in range(2):
        import_file(waggle, SAMPLE / "shop.abhi", Policy())
    # A file does not say that a person edited this one.
    waggle.keep([m.id for m in waggle.memories(project="shop") if "timeout" in m.content])
    assert_judged(waggle)


def test_a_damaged_store_of_the_first_format_is_salvaged(tmp_path):
    path = shutil.copyfile(SAMPLE / "waggle.db", tmp_path / "copy.db")
    with closing(sqlite3.connect(path)) as old:
        (page,) = old.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'passages'"
        ).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 8192)
        file.write(bytes(8192))
    assert salvage(Settings(db_path=path)).lost == ()
    with open_at(path) as waggle:
        assert_judged(waggle)


@pytest.mark.parametrize("shared_before", [True, False])
def test_becoming_noticed_writes_nothing_to_the_team_folder(tmp_path, shared_before):
    if shared_before:
        shutil.copytree(SAMPLE / "memories", TEAM_FOLDER)
    before = {each: each.read_text() for each in Path(TEAM_FOLDER).glob("*.md")}
    path = shutil.copyfile(SAMPLE / "waggle.db", tmp_path / "copy.db")
    with Waggle(Settings(db_path=path, model="deterministic", project="shop")) as waggle:
        for _ in range(2):
            assert not sync_folder(waggle, "", lambda _: True).problems
        assert_judged(waggle)
    after = {each: each.read_text() for each in Path(TEAM_FOLDER).glob("*.md")}
    assert not any("deleted: true" in each for each in after.values())
    chores = [path for path, text in after.items() if "boto3" in text or "900 rows" in text]
    assert [after[each] for each in chores] == [before[each] for each in chores]
    assert len(chores) == 2 * shared_before
