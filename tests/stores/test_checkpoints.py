"""SQLite's WAL-reset bug needs a write at the start of a checkpoint. These tests attempt one."""

import _sqlite3
import ctypes
import mmap
import sqlite3
import sys
from contextlib import closing, contextmanager, suppress

import pytest

from tests.clients.support import turn
from tests.support import files_holding, run
from waggle import Settings, Waggle
from waggle.stores.sqlite.checkpoints import Log
from waggle.stores.sqlite.connections import LOG_BYTES, log_of, open_to_write

connect = sqlite3.connect


def can_write(path):
    with closing(connect(path, 0)) as other, suppress(sqlite3.OperationalError):
        return bool(other.execute("BEGIN IMMEDIATE"))
    return False


@pytest.fixture
def checkpoints(monkeypatch, db_path):
    """For each checkpoint that any connection begins, whether another could write just then."""
    seen = []

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda text: "wal_checkpoint" in text and seen.append(can_write(db_path))
        )
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    return seen


def test_nobody_can_write_during_a_checkpoint_and_the_log_stays_short(db_path, checkpoints):
    with Waggle(Settings(model="deterministic")) as waggle:
        longest = 0
        for number in range(200):
            last = waggle.remember(f"Zorblax {number} ships on day {number}.").memory
            longest = max(longest, log_of(db_path).stat().st_size)
        after_writes = len(checkpoints)
        assert waggle.store._connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        waggle.forget(last.id)
        assert files_holding(db_path.parent, "Zorblax 199") == []
    assert 1 < after_writes < 20 and len(checkpoints) > after_writes
    assert not any(checkpoints)
    assert longest < LOG_BYTES * 1.1


def test_closing_checkpoints_only_when_nobody_else_has_the_file(db_path):
    with Waggle(Settings(model="deterministic")) as staying:
        staying.remember("First")
        size = db_path.stat().st_size
        run("remember", "Second " * 5000)
        assert db_path.stat().st_size == size
    assert db_path.stat().st_size > size


def test_an_erasure_empties_the_log_once_a_reader_has_finished(tmp_path):
    path = tmp_path / "files" / "any.db"
    path.parent.mkdir()
    with closing(open_to_write(path, 0)) as ours, closing(connect(path)) as reader:
        ours.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 'Zor' || 'blax' x")
        reader.executescript("BEGIN; SELECT * FROM t")
        ours.execute("DELETE FROM t")
        assert not Log(ours, path).empty(0.05)
        assert files_holding(path.parent, "Zorblax")
        reader.rollback()
        assert Log(ours, path).empty(0.05)
        assert files_holding(path.parent, "Zorblax") == []


def test_the_other_shared_files_have_no_write_ahead_log(db_path):
    turn("The staging password is hunter2-Xy.", "OK.")
    for name in ("hooks.db", "waggle.db-withheld"):
        with closing(connect(f"file:{db_path.with_name(name)}?mode=rw", uri=True)) as connection:
            assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@contextmanager
def before_sqlite_unmaps(action):
    """A checkpoint unmaps the file between its two readings of the log's index, which race."""
    find = ctypes.CDLL(_sqlite3.__file__).sqlite3_vfs_find
    find.restype = ctypes.POINTER(ctypes.c_void_p)
    vfs = find(None)
    # The struct's nineteenth word is xSetSystemCall.
    replace = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
        vfs[18]
    )
    unmap = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t)
    real = unmap(("munmap", ctypes.CDLL(None)))
    hook = unmap(lambda *arguments: (action(), real(*arguments))[1])
    assert replace(vfs, b"munmap", hook) == 0
    try:
        yield
    finally:
        replace(vfs, b"munmap", None)


def rows_lost(path, monkeypatch, checkpoint):
    """Plays the steps that SQLite describes, with a write at the very moment of the race."""
    writer, ours = open_to_write(path, 0), open_to_write(path, 0)
    writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); CREATE TABLE late (x)")
    writer.execute(f"INSERT INTO t VALUES (zeroblob({20 * mmap.PAGESIZE}))")
    writer.execute("PRAGMA wal_checkpoint")
    mapped = open_to_write(path, 0)
    mapped.executescript("PRAGMA mmap_size = 1000000; SELECT length(hex(x)) FROM t")
    monkeypatch.setattr("waggle.stores.sqlite.checkpoints.open_to_write", lambda *_: mapped)
    writer.execute(f"INSERT INTO t VALUES (zeroblob({20 * mmap.PAGESIZE}))")
    writer.execute("PRAGMA wal_checkpoint")
    attempts = []

    def write_once():
        if not attempts:
            attempts.append(0)
            with suppress(sqlite3.OperationalError):
                attempts[0] = writer.execute("INSERT INTO late VALUES (1)").rowcount

    with before_sqlite_unmaps(write_once):
        checkpoint(ours, mapped)
    assert attempts, "the race was not reached"
    writer.execute("INSERT INTO late VALUES (2)")
    writer.execute(f"INSERT INTO t VALUES (zeroblob({60 * mmap.PAGESIZE}))")
    for each in (mapped, ours, writer):
        each.close()
    with closing(connect(path)) as later:
        return attempts[0] + 1 - later.execute("SELECT count(*) FROM late").fetchone()[0]


def has_the_bug():
    version = sqlite3.sqlite_version_info
    mended = {(3, 44): 6, (3, 50): 7}.get(version[:2], 99)
    return version < (3, 51, 3) and version[2] < mended


@pytest.mark.skipif(not has_the_bug(), reason="this SQLite is mended")
@pytest.mark.skipif(
    sys.platform != "linux" or not hasattr(_sqlite3, "__file__"), reason="needs SQLite's library"
)
def test_the_race_loses_a_write_with_sqlites_checkpoint_and_none_with_ours(tmp_path, monkeypatch):
    def plain(_, mapped):
        mapped.execute("PRAGMA wal_checkpoint")

    def guarded(ours, _):
        assert Log(ours, tmp_path / "guarded.db").checkpoint()

    assert rows_lost(tmp_path / "plain.db", monkeypatch, plain) == 1
    assert rows_lost(tmp_path / "guarded.db", monkeypatch, guarded) == 0
