"""The rule in docs/repository.md, as folders move, change and are copied."""

import os
import random
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.clients.support import added, turn
from tests.repo.support import command, commit, write
from tests.support import git, repository, statuses
from waggle import Project
from waggle.model.errors import ProjectRequiredError
from waggle.model.times import now
from waggle.repo.marks import folder_mark

TALLY, ABACUS = "git@github.com:acme/tally.git", "git@github.com:acme/abacus.git"


@pytest.fixture
def at(open_waggle):
    return lambda folder: open_waggle(None, folder=folder)


@pytest.fixture
def known(at):
    return lambda folder: sorted(statuses(at(folder)))


@pytest.fixture
def births(tmp_path):
    if folder_mark(tmp_path) is None:
        pytest.skip("this file system keeps no time of birth")


@pytest.fixture(params=["refuses", "is missing"])
def without_git(request, monkeypatch):
    """Within it, git treats every repository as another user's, or cannot be found."""
    refuses = request.param == "refuses"
    name, value = ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1") if refuses else ("PATH", "")
    return lambda: patch.dict(os.environ, {name: value, "GIT_CONFIG_NOSYSTEM": "1"})


def plain(folder):
    folder.mkdir(parents=True)
    return folder


def clone(source, folder, remote=None, *options):
    git(source, "clone", *options, source.as_uri(), folder)
    if remote is not None:
        git(folder, "remote", *(("set-url", "origin", remote) if remote else ("remove", "origin")))
    return folder


def no_commit(folder):
    git(plain(folder), "init")
    return folder


@pytest.mark.parametrize("remote", [TALLY, None])
def test_memory_follows_a_rename_and_a_new_remote(tmp_path, at, known, remote):
    at(repository(tmp_path / "tally", remote)).remember("one")
    moved = (tmp_path / "tally").rename(plain(tmp_path / "work") / "abacus")
    git(moved, "remote", "set-url" if remote else "add", "origin", ABACUS)
    assert known(moved) == ["one"]
    at(moved).remember("two")
    assert known(clone(moved, tmp_path / "again", ABACUS)) == ["one", "two"]
    assert known(repository(tmp_path / "tally")) == []
    assert [each.root for each in at(moved).projects()] == [str(moved)]


@pytest.mark.parametrize("make", [plain, no_commit])
def test_memory_follows_a_folder_with_no_history(tmp_path, at, known, make, births):
    at(make(tmp_path / "tally")).remember("one")
    moved = (tmp_path / "tally").rename(tmp_path / "Abacus")
    assert known(make(tmp_path / "tally")) == []
    assert known(moved) == ["one"]
    assert known(repository(moved)) == ["one"]


def test_a_new_folder_does_not_inherit_by_a_deleted_ones_inode(tmp_path, at, known):
    at(plain(tmp_path / "tally")).remember("one")
    (tmp_path / "tally").rmdir()
    assert known(plain(tmp_path / "other")) == []
    assert known(plain(tmp_path / "tally")) == ["one"]


@pytest.mark.parametrize(
    "url",
    [
        "git@github-work:acme/tally.git",
        "work:Acme/Tally",
        "acme:tally",
        "HTTPS://GitHub.com/ACME/Tally",
    ],
)
def test_an_alias_is_the_same_repository(tmp_path, at, known, url):
    at(first := repository(tmp_path / "tally", TALLY)).remember("one")
    assert known(clone(first, tmp_path / "second", url)) == ["one"]


def test_the_same_name_at_another_host_is_not_enough(tmp_path, at, known):
    at(repository(tmp_path / "one", TALLY)).remember("one")
    assert known(repository(tmp_path / "two", "git@gitlab.com:acme/tally.git")) == []


@pytest.mark.parametrize("fork_first", [True, False])
def test_a_fork_shares_with_its_upstream(tmp_path, at, known, fork_first):
    parent = repository(tmp_path / "tally", TALLY)
    fork = clone(parent, tmp_path / "fork", "git@github.com:ada/tally.git")
    git(fork, "remote", "add", "upstream", TALLY)
    writer, reader = (fork, parent) if fork_first else (parent, fork)
    at(writer).remember("one")
    assert known(reader) == ["one"]


def test_a_namesake_that_only_fetches_from_the_project_is_no_fork(tmp_path, at, known):
    at(repository(tmp_path / "tally", TALLY)).remember("one")
    other = repository(tmp_path / "other", "git@github.com:ada/tally.git")
    git(other, "remote", "add", "vendor", TALLY)
    assert known(other) == []


@pytest.mark.parametrize("remotes", [("", ""), (TALLY, ABACUS), (TALLY, ""), ("", ABACUS)])
@pytest.mark.parametrize("place", ["beside", "beside a deleted one", "same name", "same path"])
def test_copies_of_a_template_share_nothing(tmp_path, at, known, remotes, place):
    template = repository(tmp_path / "template")
    one = clone(template, tmp_path / "site", remotes[0])
    write(one / "own.txt", "")
    commit(one)
    at(one).remember("one")
    if place in ("beside a deleted one", "same path"):
        one.rename(tmp_path / "away")
    name = {"same name": "other/site", "same path": "site"}.get(place, "shop")
    two = clone(template, tmp_path / name, remotes[1])
    assert known(two) == []
    at(two).remember("two")
    assert known(one if place in ("beside", "same name") else tmp_path / "away") == ["one"]


def test_a_template_as_upstream_joins_nothing(tmp_path, at, known):
    template = repository(tmp_path / "starter", url := "git@github.com:acme/starter.git")
    at(template).remember("starter")
    copy = clone(template, tmp_path / "tally", TALLY)
    git(copy, "remote", "add", "upstream", url)
    assert known(copy) == []


def test_a_former_remote_serves_old_clones_but_not_a_templates_next(tmp_path, at, known):
    first = repository(tmp_path / "tally", TALLY)
    old = clone(first, tmp_path / "old", TALLY)
    at(first).remember("one")
    git(first, "remote", "set-url", "origin", ABACUS)
    at(first).remember("two")
    at(old).remember("three")
    assert known(first) == ["one", "three", "two"]
    assert known(clone(first, tmp_path / "next", TALLY)) == []


def test_a_second_clone_does_not_carry_memory_off_to_a_new_remote(tmp_path, at, known):
    at(first := repository(tmp_path / "tally", TALLY)).remember("one")
    at(second := clone(first, tmp_path / "second", TALLY)).remember("two")
    git(second, "remote", "set-url", "origin", ABACUS)
    assert (known(first), known(second)) == (["one", "two"], [])
    assert "move-project tally ." in added("start", cwd=str(second))


@pytest.mark.parametrize("remote", [TALLY, None])
def test_shallow_and_local_clones(tmp_path, at, known, remote):
    commit(first := repository(tmp_path / "tally", remote))
    at(first).remember("one")
    shallow = clone(first, tmp_path / "shallow", remote, "--depth=1")
    at(shallow).remember("two")
    git(shallow, "fetch", "--unshallow", first)
    assert known(shallow) == known(clone(first, tmp_path / "whole")) == ["one", "two"]


def test_a_move_to_another_disk_is_followed(tmp_path, at, known):
    at(first := repository(tmp_path / "tally")).remember("one")
    moved = shutil.copytree(first, tmp_path / "disk" / "tally")
    first.rename(tmp_path / "trash")
    assert known(moved) == ["one"]


@pytest.mark.parametrize("remotes", [(None, None), (TALLY, ABACUS)])
def test_two_repositories_in_turn_at_one_path(tmp_path, at, known, without_git, remotes):
    one, two = map(repository, (tmp_path / "one", tmp_path / "two"), remotes)
    git(one, "config", "core.fsmonitor", f"touch {tmp_path / 'ran'}")
    mounted = one.rename(tmp_path / "workspace")
    with without_git():
        turn("We chose SQLite for the cache.", cwd=str(mounted))
        mounted.rename(one)
        two.rename(mounted)
        assert "SQLite" not in added("start", session="next", cwd=str(mounted))
        at(mounted).remember("two")
        mounted.rename(two)
        one.rename(mounted)
        assert known(mounted) == ["We chose SQLite for the cache."]
    assert known(two) == ["two"]
    assert not (tmp_path / "ran").exists()


def test_a_container_finds_what_its_host_stored(tmp_path, at, known, without_git):
    at(host := repository(tmp_path / "tally")).remember("one")
    git(host, "worktree", "add", tmp_path / "tree")
    with without_git():
        assert known(tmp_path / "tree") == ["one"]
        assert known(host.rename(tmp_path / "workspace")) == ["one"]


def test_a_repository_that_nothing_identifies_has_no_project(waggle, without_git, monkeypatch):
    (repository(Path.cwd()) / ".git" / "description").unlink()
    monkeypatch.setattr("waggle.repo.marks._birth", lambda *_: 0)
    with without_git():
        assert "Memory is off" in added("start")
        with pytest.raises(ProjectRequiredError, match="Nothing tells this repository"):
            waggle.remember("one")


def test_a_subfolder_belongs_to_the_plain_folder_above(tmp_path, at, known):
    at(notes := plain(tmp_path / "notes")).remember("one")
    write(notes / "a" / "b" / "plan.txt", "")
    below = at(notes / "a" / "b")
    assert below.remember("two", anchors=["plan.txt"]).memory.anchors[0].target == "a/b/plan.txt"
    assert known(notes) == known(notes / "a") == ["one", "two"]
    assert known(repository(notes / "api")) == []


def test_an_exclusion_reaches_what_belongs_to_the_project(tmp_path, at, known):
    at(notes := plain(tmp_path / "notes")).remember("one")
    command("exclude", "notes")
    turn("We chose SQLite for the cache.", cwd=str(plain(notes / "below")))
    assert known(notes) == ["one"]


def test_a_catch_all_folder_encloses_nothing(home, at, known):
    at(plain(home / "Downloads")).remember("one")
    assert known(plain(home / "Downloads" / "shop")) == []


@pytest.mark.parametrize("first", ["app", "app/vendor/lib"])
def test_a_submodule_belongs_to_its_superproject(tmp_path, at, known, first):
    app, lib = repository(tmp_path / "app", TALLY), repository(tmp_path / "lib")
    write(lib / "lib.py", "")
    commit(lib)
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", lib, "vendor/lib")
    at(tmp_path / first).remember("one")
    inside = at(app / "vendor" / "lib")
    anchor = inside.remember("two", anchors=["lib.py"]).memory.anchors[0]
    assert (anchor.target, anchor.state) == ("vendor/lib/lib.py", "intact")
    assert known(app) == known(app / "vendor" / "lib") == ["one", "two"]
    assert [each.name for each in inside.projects()] == ["tally"]
    assert known(lib) == []


def released(waggle, folder, *keys):
    """Stores a memory as 0.1.0 did, which knew remotes, first commits and paths."""
    project = Project(
        f"p-{folder.name}", folder.name, now(), (*keys, f"path:{folder}"), str(folder)
    )
    waggle.edit(lambda editor: editor.tx.put_project(project))
    waggle.remember(f"in {folder.name}", project=project.name)


def first_commit(folder):
    return f"commit:{git(folder, 'rev-list', '--max-parents=0', 'HEAD')}"


def test_what_the_release_stored_is_found_from_its_folders(tmp_path, waggle, at, known):
    hosted, local = repository(tmp_path / "hosted", TALLY), repository(tmp_path / "local")
    commit(local)
    shallow = clone(local, tmp_path / "shallow", "", "--depth=1")
    released(waggle, hosted, "remote:github.com/acme/tally", first_commit(hosted))
    released(waggle, local, first_commit(local))
    released(waggle, shallow, first_commit(shallow))
    bare = [plain(tmp_path / "notes"), plain(tmp_path / "notes" / "below")]
    bare += [no_commit(tmp_path / "young"), repository(tmp_path / "refused", ABACUS)]
    for folder in bare:
        released(waggle, folder)
    for _ in ("as it was stored", "after a write"):
        for folder in (hosted, local, shallow, *bare):
            assert known(folder) == [f"in {folder.name}"]
            at(folder).remember(f"in {folder.name}")


def test_a_project_of_the_release_is_not_given_to_the_next_at_its_path(
    tmp_path, waggle, known, without_git
):
    released(waggle, place := repository(tmp_path / "workspace"), first_commit(place))
    moved = place.rename(tmp_path / "moved")
    repository(tmp_path / "other").rename(place)
    with without_git():
        assert known(place) == []
    assert (known(place), known(moved)) == ([], ["in workspace"])


def test_a_clone_finds_what_was_stored_before_the_first_commit(tmp_path, at, known):
    at(first := no_commit(tmp_path / "tally")).remember("one")
    assert known(clone(repository(first, TALLY), tmp_path / "second", TALLY)) == ["one"]


def test_where_memory_cannot_follow_a_notice_names_the_command(tmp_path, waggle, monkeypatch):
    released(waggle, old := repository(tmp_path / "tally", TALLY), first_commit(old), "remote:a/b")
    monkeypatch.chdir(old.rename(tmp_path / "abacus"))
    notice = "`waggle-mcp move-project tally .`"
    for asked in (["brief"], ["list"], ["search", "x"]):
        assert notice in command(*asked).output
    assert notice in added("start")
    turn("We chose SQLite for the cache.")
    assert notice in added("start", session="next")
    command("move-project", "tally", ".")
    brief = added("start", session="last")
    assert ("in tally" in brief, "SQLite" in brief, notice in brief) == (True, True, False)


def test_a_renamed_plain_folder_of_the_release_gets_the_notice(tmp_path, waggle):
    released(waggle, old := plain(tmp_path / "tally"))
    moved = old.rename(plain(tmp_path / "work") / "abacus")
    assert "move-project tally ." in added("start", cwd=str(moved))
    assert added("start", session="two", cwd=str(repository(tmp_path / "unrelated"))) == ""


def test_the_home_folder_of_the_release_is_kept_by_name(home, waggle, at, known):
    released(waggle, home)
    assert known(plain(home / "notes")) == []
    with pytest.raises(ProjectRequiredError, match="move-project"):
        at(home).brief()
    command("move-project", home, home / "notes")
    assert known(home / "notes") == ["in home"]


def test_reading_writes_nothing_and_a_hook_asks_git_once(tmp_path, at, waggle, monkeypatch):
    at(repository(tmp_path / "tally")).remember("one")
    moved, before = (tmp_path / "tally").rename(tmp_path / "abacus"), waggle.projects()
    asked, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda *a, **k: asked.append(tuple(a[0])) or run(*a, **k)
    )
    assert "one" in added("start", cwd=str(moved))
    assert (waggle.projects(), asked) == (before, [])
    turn("We chose SQLite for the cache.", cwd=str(moved))
    assert len(asked) == 1


@pytest.mark.parametrize("seed", range(6))
def test_whatever_happens_to_copies_of_a_template_each_keeps_its_own(tmp_path, at, known, seed):
    chance, template = random.Random(seed), repository(tmp_path / "template")
    folders = {each: clone(template, tmp_path / each, "") for each in "abc"}
    said = {each: [] for each in folders}
    for step in range(15):
        name, other = chance.sample(sorted(folders), 2)
        folder = folders[name]
        match chance.choice(["rename", "swap", "remote", "commit"] if said[name] else [""]):
            case "rename":
                folders[name] = folder.rename(tmp_path / f"moved-{step}")
            case "swap" if said[other]:
                aside = folder.rename(tmp_path / "aside")
                place, folders[other] = folders[other], folders[other].rename(folder)
                folders[name] = aside.rename(place)
            case "remote":
                git(folder, "config", "remote.origin.url", f"git@example.com:acme/{name}{step}")
            case "commit":
                commit(folder)
        if not said[name] or chance.random() < 0.5:
            said[name].append(f"{name} said {step:02}")
            at(folders[name]).remember(said[name][-1])
        assert {each: known(folder) for each, folder in folders.items()} == said
