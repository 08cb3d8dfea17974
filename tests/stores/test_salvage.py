import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.exchange.support import contents, fill, open_at
from tests.support import statuses, texts
from waggle import Settings
from waggle.engine.admin import tenancy
from waggle.engine.admin.salvage import salvage
from waggle.model.errors import InvalidInputError, StoreError
from waggle.replies.salvage import salvage_reply
from waggle.stores.sqlite.pages import Pages
from waggle.stores.sqlite.salvage import damage
from waggle.stores.sqlite.schema import PAGE_SIZE


def overwrite(path, table=None):
    """The table's first page, or the file's."""
    with closing(sqlite3.connect(path)) as connection:
        roots = dict(connection.execute("SELECT name, rootpage FROM sqlite_master"))
    with path.open("r+b") as file:
        file.seek((roots.get(table, 1) - 1) * PAGE_SIZE)
        file.write(b"\xa5" * PAGE_SIZE)


@pytest.mark.parametrize("table", [None, "memories", "projects", "keywords_data", "passages"])
def test_a_page_that_holds_no_record_costs_none(db_path, table):
    with open_at(db_path) as waggle:
        fill(waggle)
        for number in range(12):
            waggle.remember(f"Note {number} " * 200)
        gone = waggle.forget(waggle.remember("Gone").memory.id)
        tenancy.create_tenant(waggle.store.admin, "acme", "", "test")
        key = tenancy.create_key(waggle.store.admin, "acme", "Ada", "test", ["graph:read"])[0]
        before = contents(waggle)
    overwrite(db_path, table)
    damaged = db_path.read_bytes()

    salvaged = salvage(Settings(db_path=db_path))

    assert (salvaged.lost, damage(db_path)) == ((), "")
    assert next(db_path.parent.glob("*.damaged-*")).read_bytes() == damaged
    with open_at(db_path) as waggle:
        assert contents(waggle) == before
        assert "Retry limit is 5" in texts(waggle.search("Retry limit is 3"))
        assert waggle.read(lambda tx: tx.erased_ids([gone.id])) == {gone.id}
        assert waggle.store.admin.keys("acme") == [key]


def test_lost_memories_are_named_and_a_running_server_takes_up_the_new_file(db_path):
    with open_at(db_path) as waggle:
        lost = waggle.remember("Releases ship on Tuesdays").memory
    overwrite(db_path, "memories")
    with open_at(db_path) as running:
        with pytest.raises(StoreError, match="waggle-mcp salvage"):
            running.memories()
        assert running.projects()
        assert lost.id in salvage_reply(salvage(Settings(db_path=db_path))).text
        running.remember("Written afterwards")
    with open_at(db_path) as waggle:
        assert set(statuses(waggle)) == {"Written afterwards"}


def test_writes_that_are_only_in_the_log_are_kept(db_path, tmp_path):
    with open_at(db_path) as waggle:
        waggle.remember("In the file")
    copy = tmp_path / "copy" / db_path.name
    with open_at(db_path) as waggle:
        waggle.remember("In the log")
        shutil.copytree(db_path.parent, copy.parent)
    with copy.open("r+b") as file:
        file.write(bytes(100))
    salvage(Settings(db_path=copy))
    with open_at(copy) as waggle:
        assert set(statuses(waggle)) == {"In the file", "In the log"}


def test_a_locked_file_is_not_taken_for_a_damaged_one(db_path, monkeypatch):
    monkeypatch.setattr("waggle.stores.sqlite.salvage.LOCK_WAIT_SECONDS", 0.05)
    with open_at(db_path) as waggle:
        waggle.remember("x")
    with closing(sqlite3.connect(db_path)) as other:
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="locked"):
            salvage(Settings(db_path=db_path))


def test_a_sound_or_foreign_file_is_left_alone(db_path):
    with open_at(db_path) as waggle:
        waggle.remember("x")
    with pytest.raises(InvalidInputError, match="no damaged store"):
        salvage(Settings(db_path=db_path))
    db_path.write_bytes(b"not a database" * 9000)
    with pytest.raises(StoreError, match="left untouched"):
        salvage(Settings(db_path=db_path))
    assert db_path.read_bytes() == b"not a database" * 9000


values = st.one_of(
    st.none(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.binary(),
    st.builds(lambda text, times: text * times, st.text(max_size=5), st.integers(0, 9000)),
)


@settings(max_examples=30)
@given(st.lists(st.tuples(values, values), max_size=8), st.binary(max_size=30), st.data())
def test_pages_give_the_rows_that_sqlite_wrote_and_bad_bytes_raise_nothing(rows, noise, data):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA page_size = {PAGE_SIZE}")
        connection.execute("CREATE TABLE t (a, b)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", rows)
        connection.commit()
        file = connection.serialize()
    found = sorted(Pages(file, b"").rows(), key=lambda row: row.rowid)
    assert [each.values for each in found] == rows
    at = data.draw(st.integers(PAGE_SIZE, PAGE_SIZE + 20))
    list(Pages(file[:at] + noise + file[at + len(noise) :], noise).rows())
