import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from tests.exchange.support import (
    SAMPLES,
    contents,
    edge,
    entries,
    exported,
    fill,
    foreign,
    node,
    open_at,
    quoted,
    tangled,
    zipped,
)
from tests.exchange.test_round_trip import STEPS, play
from tests.repo.support import command
from tests.support import files_holding, git, repository, run, run_json, statuses
from waggle import WaggleError
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange import backups, compare
from waggle.exchange.archive import import_bytes, read_archive
from waggle.model.errors import InvalidInputError, StoreError

PLAIN = (SAMPLES / "plain.abhi").read_bytes()
SIGNED = entries((SAMPLES / "signed.abhi").read_bytes())


def test_a_deletion_and_a_correction_stand(waggle, home):
    gone, old = quoted(waggle, "Zebras host it", "Well: {}."), quoted(waggle, "Limit is 3")
    waggle.link(gone.id, "relates_to", old.id)
    data = exported(waggle)
    waggle.forget(gone.id)
    waggle.update(old.id, content="Limit is 5")

    skipped = {each.id: each.why for each in import_bytes(waggle, data).skipped}
    assert (skipped[gone.id], skipped[old.id]) == ("deleted here", "corrected here")
    assert statuses(waggle) == {"Limit is 3": "superseded", "Limit is 5": "current"}
    assert not files_holding(home, "Zebras")

    import_bytes(waggle, data, Policy(restore_deleted=True))
    assert statuses(waggle)["Limit is 3"] == "superseded"
    assert statuses(waggle)["Zebras host it"] == "current"
    assert contents(waggle)[3][0].text == "Well: Zebras host it."


def test_two_corrections_of_one_memory_are_disputed(waggle, tmp_path):
    old = waggle.remember("Limit is 3").memory
    base = exported(waggle)
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, base)
        other.update(old.id, content="Limit is 7")
        theirs = exported(other)
    waggle.update(old.id, content="Limit is 5")
    sides = (read_archive(each).bundle for each in (base, exported(waggle), theirs))
    merged = compare.merge(*sides, "prefer_right").bundle
    import_bytes(waggle, theirs)

    expected = {"Limit is 3": "superseded", "Limit is 5": "disputed", "Limit is 7": "disputed"}
    assert statuses(waggle) == expected == {m.content: m.status for m in merged.memories}


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(STEPS, STEPS)
def test_merging_with_an_unchanged_side_gives_the_other(tmp_path_factory, before, after):
    with open_at(tmp_path_factory.mktemp("store") / "a.db") as one:
        play(one, before)
        base = read_archive(exported(one)).bundle
        play(one, after)
        later = read_archive(exported(one)).bundle
    for sides in ((base, later), (later, base), (later, later)):
        merged = compare.merge(base, *sides, "prefer_left").bundle
        assert compare.keyed(merged) == compare.keyed(later)


def test_secrets_and_unvouched_approvals_stay_out(waggle, home):
    token = "ghp_" + "a1B2" * 9
    metadata = {"note": [token], "waggle": {"origin": "approved"}}
    data = foreign([node("a", f"Use {token}", tags=[token], metadata=metadata)])
    import_bytes(waggle, data, Policy(keep_approvals=False))
    assert [each.origin for each in waggle.memories()] == ["imported"]
    assert not files_holding(home, token)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PLAIN[:-40], "truncated"),
        (b"hello", "not an .abhi"),
        (zipped(SIGNED | {"edges.jsonl": b""}), "was changed"),
        (zipped(SIGNED | {"signatures/content.ed25519": bytes(64)}), "signature"),
        (zipped(SIGNED | {"../outside": b""}), "outside itself"),
        (zipped({"manifest.json": json.dumps({"schema_version": "3.0.0"})}), "Upgrade"),
        (zipped(SIGNED | {"nodes.jsonl": bytes(20 * 2**20)}), "expands"),
        ((SAMPLES / "encrypted.abhi").read_bytes(), "passphrase is wrong"),
        (foreign([node("a")], [edge("e", "a", "updates", "b")]), "dangling"),
        (foreign([node("a"), node("a", "Other.")]), "have the id"),
        (foreign([node("a", created_at="soon")]), "created_at"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_refused_and_changes_nothing(waggle, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        import_bytes(waggle, data, passphrase="wrong")
    assert waggle.projects() == []


def test_a_mangled_file_is_read_or_refused(waggle):
    fill(waggle)
    chance, whole, refused = random.Random(1), exported(waggle), 0
    unhashed = entries(whole) | {"manifest.json": b'{"schema_version":"2.0.0"}'}

    def mangled(body):
        at = chance.randrange(len(body))
        return body[:at] + bytes([chance.randrange(256)]) + body[at + 1 :]

    for _ in range(300):
        name = chance.choice(["nodes.jsonl", "edges.jsonl", "transcripts.jsonl"])
        for data in (mangled(whole), zipped(unhashed | {name: mangled(unhashed[name])})):
            try:
                import_bytes(waggle, data, dry_run=True)
            except InvalidInputError:
                refused += 1
    assert 300 < refused < 600


def test_the_originals_database_is_imported_untouched_or_migrated(db_path, tmp_path):
    old = shutil.copyfile(SAMPLES / "original-waggle.db", tmp_path / "old.db")
    before = old.read_bytes()
    assert run_json("import", old, "--dry-run")["nodes_created"] == 19
    assert run_json("import", old)["edges_created"] == 8
    assert old.read_bytes() == before
    assert "Workstation settings" in run("list", "--project", "default").stdout

    assert "migrate" in run("list", check=False, WAGGLE_DB_PATH=str(old)).stderr
    kept = run_json("migrate", WAGGLE_DB_PATH=str(old))["backup"]
    assert type(old)(kept).read_bytes() == before
    with open_at(old) as migrated, open_at(db_path) as imported:
        assert contents(migrated) == contents(imported)


def test_a_running_store_sees_a_restored_backup(waggle, db_path, tmp_path):
    waggle.remember("Builds use Ninja")
    backups.back_up(db_path, tmp_path / "copy.db")
    waggle.remember("Tests use Ninja too")
    assert len(waggle.search("Ninja").results) == 2
    earlier = backups.restore(tmp_path / "copy.db", db_path)
    assert len(waggle.search("Ninja").results) == 1
    with open_at(earlier) as before:
        assert len(before.memories()) == 2


def test_the_file_commands(waggle, home):
    fill(waggle)
    secret = ("--passphrase-env", "PW")
    run("export", "--output", "a.abhi", "--encrypt", "--sign", *secret, PW="x")
    key = home / ".waggle/keys/abhi-signing-key.pub.pem"
    assert run_json("validate", "--input", "a.abhi", "--public-key", key, *secret, PW="x")["valid"]
    assert (
        "another key"
        in run("import", SAMPLES / "signed.abhi", "--public-key", key, check=False).stderr
    )
    new = waggle.remember("Builds use Ninja").memory
    assert run_json("export", "b.abhi")["projects"] == ["shop"]
    assert run_json("diff", "a.abhi", "b.abhi", *secret, PW="x")["nodes_added"] == [new.id]
    run("merge", "b.abhi", "b.abhi", "--base", "b.abhi", "-o", "c.abhi")
    assert run_json("query", "c.abhi", "ninja")["node_ids"] == [new.id]
    assert run_json("inspect", "c.abhi")["statuses"]["superseded"] == 1


def test_an_empty_export_replaces_no_file():
    Path("memory.abhi").write_bytes(PLAIN)
    with pytest.raises(WaggleError, match="nothing to export"):
        command("export")
    assert Path("memory.abhi").read_bytes() == PLAIN


def test_an_import_says_when_names_and_repositories_disagree(open_waggle, tmp_path):
    one, two = (repository(tmp_path / each / "api") for each in ("one", "two"))
    git(tmp_path, "clone", one, "renamed")
    (source := open_waggle(None, folder=one)).remember("Uses gRPC")
    for folder, notice, count in (
        (two, "another repository", 1),
        (shutil.copytree(one, tmp_path / "copy"), "copies of a template", 1),
        (tmp_path / "renamed", "the repository of renamed", 2),
    ):
        with open_at(folder / "store.db") as other:
            other.remember("Uses REST", project=str(folder))
            assert notice in import_bytes(other, exported(source), dry_run=True).notices[0]
            import_bytes(other, exported(source))
            assert len(other.memories(project=str(folder))) == count


def test_a_merge_of_opposite_verdicts_is_a_conflict_again(waggle, tmp_path):
    ids = [waggle.remember(each).memory.id for each in ("Use tabs", "Use spaces")]
    conflict, base = waggle.link(ids[0], "contradicts", ids[1]), exported(waggle)
    sides = [read_archive(base).bundle]
    for winner in ids:
        with open_at(tmp_path / f"{winner}.db") as side:
            import_bytes(side, base)
            side.resolve(conflict.id, winner=winner)
            sides.append(read_archive(exported(side)).bundle)
    merged = compare.merge(*sides, "prefer_right")
    assert ([each.status for each in merged.bundle.memories], merged.disputes) == (
        ["disputed"] * 2,
        1,
    )


def test_a_damaged_store_is_not_backed_up(db_path, tmp_path):
    with open_at(db_path) as waggle:
        fill(waggle)
    with db_path.open("r+b") as file:
        file.seek(3 * 8192)
        file.write(b"\xff" * 8192 * 4)
    with pytest.raises(StoreError, match="salvage"):
        backups.back_up(db_path, tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()


@pytest.mark.parametrize("ended", [{}, {"valid_to": "2026-02-01T10:00:00+00:00"}])
def test_a_choice_that_the_original_went_back_to_holds(waggle, ended):
    nodes = [node("a", "Use MySQL", **ended), node("b", "Use Postgres"), node("c", "Use files")]
    edges = [
        edge("back", "a", "updates", "b", created_at="2026-03-01T10:00:00+00:00"),
        edge("away", "b", "updates", "a", created_at="2026-02-01T10:00:00+00:00"),
        edge("first", "a", "updates", "c"),
    ]
    for _ in range(2):
        import_bytes(waggle, foreign(nodes, edges))
        assert [each.content for each in waggle.memories()] == ["Use MySQL"]
    assert [each.record.id for each in waggle.search("Postgres").results] == ["a"]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_a_file_says_was_replaced_leads_to_a_memory_that_holds(waggle, seed):
    import_bytes(waggle, tangled(seed, size=30))
    memories = waggle.memories(include_superseded=True)
    reached = {each.id for each in memories if each.holds}
    assert len(reached) < len(memories) == 30
    for _ in memories:
        reached |= {each.id for each in memories if reached.intersection(each.superseded_by)}
    assert len(reached) == 30
