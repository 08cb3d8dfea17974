"""What teammates say apart meets by `sync` or by `import`, with real clones and separate homes."""

import pytest

from tests.faults.teammates import cloner
from tests.repo.support import write
from tests.text.test_assertions import BOTH_HOLD


@pytest.fixture
def clone(tmp_path):
    return cloner(tmp_path)


def by_sync(one, two):
    one.share(), two.share()
    one.pull(two), two.pull(one)
    said = one.share()
    two.share()
    return said


def by_import(one, two):
    for each in (one, two):
        each.run("export", "--force", "--output", each.folder.with_suffix(".abhi"))
    two.run("import", one.folder.with_suffix(".abhi"), "--project", ".")
    return one.run("import", two.folder.with_suffix(".abhi"), "--project", ".").stdout


EITHER_WAY = pytest.mark.parametrize("meet", [by_sync, by_import])
SHORT, LONG = (f"We decided the session timeout is {each}." for each in ("30 minutes", "8 hours"))


@EITHER_WAY
def test_teammates_who_contradict_each_other_get_a_conflict(clone, meet):
    one, two = clone("one"), clone("two")
    one.run("remember", SHORT)
    winner = two.ask("remember", LONG)["id"]
    assert "In conflict" in meet(one, two)
    for each in (one, two):
        assert each.holding() == {SHORT: "disputed", LONG: "disputed"}
        assert each.run("check").exit_code == 1
    one.run("resolve", winner, "--winner", winner)
    meet(one, two)
    for each in (one, two):
        assert (each.holding(), each.run("check").exit_code) == ({LONG: "current"}, 0)


def test_a_conflict_changes_no_file_and_a_new_clone_finds_it_until_both_are_let_hold(clone):
    one, two = clone("one"), clone("two")
    memory_id = one.ask("remember", SHORT)["id"]
    two.run("remember", LONG)
    one.share(), two.share(), one.pull(two)
    assert one.ask("sync", "--yes")["shared"] == []
    three = clone("three", "one")
    three.share()
    assert three.run("check").exit_code == 1
    one.run("resolve", memory_id)
    one.share(), three.pull(one)
    for each in (three, clone("four", "one")):
        each.share()
        assert each.holding() == {SHORT: "current", LONG: "current"}


@EITHER_WAY
@pytest.mark.parametrize("corrects_first", [False, True])
@pytest.mark.parametrize("who", [0, 1])
def test_teammates_who_agree_have_one_memory_to_correct(clone, meet, corrects_first, who):
    team = clone("one"), clone("two")
    for each in team:
        each.run("remember", "The cache is Redis")
    if not corrects_first:
        assert "Merged 1 duplicate" in meet(*team)
    (memory,) = team[who].ask("list")["memories"]
    team[who].run("correct", memory["id"], "The cache is Memcached")
    meet(*team)
    assert [each.holding() for each in team] == [{"The cache is Memcached": "current"}] * 2


@EITHER_WAY
def test_look_alikes_that_both_hold_open_no_conflict(clone, meet):
    one, two = clone("one"), clone("two")
    for ours, theirs in BOTH_HOLD[:10]:
        one.run("remember", ours), two.run("remember", theirs)
    write(one.folder / "web.py", ""), write(two.folder / "ledger.py", "")
    one.run("remember", "The pool size is 5", "--anchor", "web.py")
    two.run("remember", "The pool size is 60", "--anchor", "ledger.py")
    one.run("remember", "Latency is 100 ms", "--type", "goal")
    two.run("remember", "Latency is 300 ms", "--type", "fact")
    meet(one, two)
    assert list(one.holding().values()) == ["current"] * 24


def test_what_one_person_lets_stand_side_by_side_is_no_conflict_for_anyone(clone):
    one = clone("one")
    for text in (SHORT, LONG):
        one.run("remember", text)
        one.share()
    two = clone("two", "one")
    two.share()
    assert one.holding() == two.holding() == {SHORT: "current", LONG: "current"}


def test_a_conflict_that_an_import_found_stays_open_when_both_are_shared(clone):
    one, two = clone("one"), clone("two")
    one.run("remember", SHORT), two.run("remember", LONG)
    by_import(one, two), one.share()
    three = clone("three", "one")
    three.share()
    assert one.holding() == three.holding() == {SHORT: "disputed", LONG: "disputed"}


def test_a_projects_own_export_opens_no_conflict_and_merges_nothing(clone, tmp_path):
    one, two = clone("one"), clone("two")
    one.run("remember", SHORT), one.run("remember", "The cache is Redis")
    one.run("export", "--output", early := tmp_path / "early.abhi")
    one.run("remember", LONG), one.run("remember", "We chose Redis for the cache")
    one.run("export", "--output", late := tmp_path / "late.abhi")
    two.run("remember", "Invoices are in euros")
    for each in (one, two):
        for file in (early, late, early):
            receipt = each.ask("import", file, "--project", ".")
            assert (receipt["merged"], receipt["disputed"]) == ([], [])
        assert set(each.holding().values()) == {"current"}


def test_a_dry_run_says_what_an_import_would_merge_and_dispute(clone, tmp_path):
    one, two = clone("one"), clone("two")
    for each, timeout in ((one, SHORT), (two, LONG)):
        each.run("remember", timeout), each.run("remember", "The cache is Redis")
    one.run("export", "--output", file := tmp_path / "one.abhi")
    dry = two.ask("import", file, "--project", ".", "--dry-run")
    assert (len(dry["merged"]), len(dry["disputed"]), len(two.holding())) == (1, 2, 2)
    assert two.ask("import", file, "--project", ".") == dry | {"dry_run": False}


def test_importing_again_after_a_merge_changes_and_skips_nothing(clone, tmp_path):
    one, two = clone("one"), clone("two")
    two.run("remember", "The cache is Redis")
    cache = one.ask("remember", "The cache is Redis")["id"]
    one.run("remember", "Sessions live in the cache", "--depends-on", cache)
    one.run("export", "--output", file := tmp_path / "one.abhi")
    assert two.ask("import", file, "--project", ".")["merged"] == [cache]
    again = two.ask("import", file, "--project", ".")
    assert (again["nodes_unchanged"], again["edges_unchanged"], again["skipped"]) == (2, 1, [])
    assert two.run("check").exit_code == 0
