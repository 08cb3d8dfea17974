"""What any release wrote opens whole, and what a later one writes is refused clearly."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.exchange.support import entries, open_at, zipped
from tests.formats import graph, records
from tests.formats.records import HERE, PASSPHRASE, VERSIONS
from tests.neo4j_support import cypher
from tests.repo.support import command
from tests.support import texts
from waggle import Settings, Waggle, WaggleError
from waggle.engine.admin.salvage import salvage
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange import backups
from waggle.exchange.archive import import_bytes
from waggle.exchange.operations import import_file
from waggle.exchange.team_folder import sync_folder
from waggle.exchange.vault import import_vault
from waggle.repo.checkout import TEAM_FOLDER
from waggle.stores.neo4j.schema import MIGRATIONS


def each_version(name):
    return pytest.mark.parametrize("sample", sorted(HERE.glob(f"{name}-*")), ids=lambda p: p.name)


def present(name):
    return HERE / f"{name}-{VERSIONS[name]}"


def assert_whole(found, sample):
    expected = json.loads((sample / "expected.json").read_text(encoding="utf-8"))
    assert records.as_released(found, expected) == expected


def assert_recalls(waggle):
    found = texts(waggle.search("Retry limit is 3", project="shop", mode="graph"))
    assert [each for each in found if "limit" in each] == ["Retry limit is 5"]
    assert "速さが目標" in texts(waggle.search("速さ", project="shop"))


@pytest.mark.parametrize("name", VERSIONS)
def test_the_present_version_has_a_sample(name):
    assert present(name).is_dir(), "Run python -m tests.formats.make"


def test_the_schema_changes_only_by_a_migration(tmp_path):
    def definitions(path):
        with open_at(path) as waggle:
            waggle.projects()
        with closing(sqlite3.connect(path)) as connection:
            return set(connection.execute("SELECT name, sql FROM sqlite_master"))

    old = shutil.copyfile(HERE / "store-1/waggle.db", tmp_path / "old.db")
    assert definitions(old) == definitions(tmp_path / "new.db")


def test_text_that_the_first_release_gave_no_vector_is_read_again(tmp_path):
    old = shutil.copyfile(HERE / "store-1/waggle.db", tmp_path / "old.db")
    without_vector = "SELECT model FROM passages WHERE owner != '' AND length(vector) = 0"
    with closing(sqlite3.connect(old, isolation_level=None)) as connection:
        connection.execute("UPDATE passages SET vector = x''")
        with open_at(old) as waggle:
            waggle.reindex()
        # Another tenant's passage waits for its own first search.
        assert connection.execute(without_vector).fetchall() == [("",)]


def test_a_project_that_had_the_name_of_personal_memory_stays_a_project(tmp_path):
    old = shutil.copyfile(HERE / "store-1/waggle.db", tmp_path / "old.db")
    with closing(sqlite3.connect(old, isolation_level=None)) as connection:
        connection.execute("UPDATE projects SET name = '(personal)' WHERE number = 1")
    with open_at(old) as waggle:
        own = waggle.remember("Answer briefly", personal=True).memory
        assert waggle.memories(project="(personal)") == [own]
        assert waggle.memories(project="(personal)-1")


@pytest.mark.parametrize("way", ["opened", "restored", "salvaged"])
def test_a_key_of_the_first_release_that_wrote_may_still_review(waggle, tmp_path, way):
    old = shutil.copyfile(HERE / "store-1/waggle.db", tmp_path / "old.db")
    with closing(sqlite3.connect(old, isolation_level=None)) as connection:
        connection.execute(
            "INSERT INTO api_keys SELECT 'k-2', tenant,"
            " json_set(record, '$.id', 'k-2', '$.scopes[#]', 'graph:write') FROM api_keys"
        )
    if way == "restored":
        command("restore", old, "--yes")
    elif way == "salvaged":
        with old.open("r+b") as file:
            file.seek(-8192, 2)
            file.write(bytes(8192))
        salvage(Settings(db_path=old))
    with open_at(old) as opened:
        keys = (waggle if way == "restored" else opened).store.admin.keys("acme")
    assert {each.id: each.scopes for each in keys} == {
        "k-1": ("graph:read",),
        "k-2": ("graph:read", "graph:write", "graph:review"),
    }


def test_a_neo4j_key_of_the_first_release_that_wrote_may_still_review(neo4j_settings):
    graph.load(HERE / "neo4j-1/graph.jsonl")
    cypher("MATCH (n:ApiKey) SET n.scopes = ['graph:write']")
    with Waggle(neo4j_settings) as waggle:
        assert waggle.store.admin.key("k-1").scopes == ("graph:write", "graph:review")


@each_version("abhi")
@pytest.mark.parametrize("name", ["plain.abhi", "sealed.abhi"])
def test_an_abhi_file(waggle, sample, name):
    sealed = {"passphrase": PASSPHRASE, "public_key": sample / "signer.pem"}
    receipt = import_file(waggle, sample / name, Policy(), **sealed if "sealed" in name else {})
    assert not (receipt.skipped or receipt.notices)
    assert_whole(records.portable(waggle), sample)
    assert_recalls(waggle)


@each_version("team")
def test_a_team_folder(waggle, sample):
    shutil.copytree(sample / "memories", TEAM_FOLDER)
    done = sync_folder(waggle, "", lambda _: True)
    assert not (done.problems or done.outgoing)
    assert_whole(records.shared(waggle), sample)
    Path("retry.py").write_text("# Moved down.\nlimit = 3\nwait = 2\n")
    assert waggle.why("retry.py:2").memories[0].anchors[0].state == "intact"


@each_version("vault")
def test_a_vault(waggle, sample):
    import_vault(waggle, sample / "notes", "", Policy())
    assert_whole({"shop": {"memories": records.portable(waggle)["shop"]["memories"]}}, sample)


@each_version("store")
def test_a_store(sample, tmp_path):
    with open_at(shutil.copyfile(sample / "waggle.db", tmp_path / "copy.db")) as waggle:
        assert_whole(records.of_store(waggle.store), sample)
        assert_recalls(waggle)
        assert not waggle.remember("Use spaces", project="shop").created


@each_version("neo4j")
def test_a_released_neo4j_migration_never_changes(sample):
    released = graph.read(sample / "graph.jsonl")[0]["migrations"]
    assert MIGRATIONS[: len(released)] == released


@each_version("neo4j")
def test_a_neo4j_database(sample, neo4j_settings):
    graph.load(sample / "graph.jsonl")
    with Waggle(neo4j_settings) as waggle:
        assert_whole(records.of_store(waggle.store), sample)
        assert_recalls(waggle)
        assert not waggle.remember("Use spaces", project="shop").created
        assert waggle.remember("Use semicolons", project="shop").created
        assert "unjudged" not in {each.standing for each in waggle.memories(project="shop")}
        assert waggle.next_batch(project="shop").turns


@each_version("store")
@pytest.mark.parametrize("name", ["waggle.db", "backup.db"])
def test_a_backup_or_a_copy_restores_to_either_store(waggle, sample, name, tmp_path):
    command("restore", shutil.copyfile(sample / name, tmp_path / name), "--yes")
    assert_whole(records.of_store(waggle.store), sample)
    assert_recalls(waggle)


def test_a_newer_abhi_file_is_refused(waggle):
    members = entries((present("abhi") / "plain.abhi").read_bytes())
    for version in ("3.0.0", "10.0"):
        manifest = json.loads(members["manifest.json"]) | {"schema_version": version}
        with pytest.raises(WaggleError, match="Upgrade Waggle"):
            import_bytes(waggle, zipped(members | {"manifest.json": json.dumps(manifest)}))
    assert waggle.projects() == []


def test_a_newer_team_file_is_refused_and_left_alone(waggle):
    text = f"---\nformat: {VERSIONS['team'] + 1}\nsuperseded: {{new: shape}}\n---\nText\n"
    Path(TEAM_FOLDER).mkdir(parents=True)
    (path := Path(TEAM_FOLDER, "m-0123456789ab.md")).write_text(text)
    assert "Upgrade Waggle" in sync_folder(waggle, "", lambda _: True).problems[0]
    assert (path.read_text(), waggle.memories()) == (text, [])


def test_a_newer_store_or_backup_is_refused_and_left_alone(tmp_path):
    path = shutil.copyfile(present("store") / "backup.db", tmp_path / "newer.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {VERSIONS['store'] + 1}")
    before = path.read_bytes()
    with pytest.raises(WaggleError, match="Upgrade Waggle"), open_at(path) as waggle:
        waggle.projects()
    for pair in ((path, tmp_path / "store.db"), (present("store") / "backup.db", path)):
        with pytest.raises(WaggleError, match="Upgrade Waggle"):
            backups.restore(*pair)
    assert path.read_bytes() == before
