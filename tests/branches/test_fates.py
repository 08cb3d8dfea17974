"""What has become of a branch's work, on real repositories."""

import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.branches.support import WAYS_TO_LAND, Repo
from waggle.repo.branch_history import Work
from waggle.repo.branch_outcome import fate_of
from waggle.repo.landing import Landing, changes_in

DRAMATIQ = ("jobs.py", "import dramatiq\n")


def said(repo):
    position = repo.branches.position()
    return Work(position.branch, position.commits, time.time())


def fate(repo, work):
    branches = repo.branches
    return fate_of(branches, Landing(branches), work)


def state(repo, work):
    return fate(repo, work).state


@pytest.fixture
def spike(repo):
    """Something is said on a new branch, and then its work is committed."""
    repo.start("spike")
    work = said(repo)
    repo.commit(*DRAMATIQ)
    repo.commit()
    return work


@pytest.mark.parametrize("how", WAYS_TO_LAND)
def test_work_lands_whether_or_not_its_branch_is_deleted(repo, spike, how):
    assert state(repo, spike) == "open"
    repo.land("spike", how)
    assert state(repo, spike) == "landed"
    repo.delete("spike")
    repo.commit("jobs.py", "import something_later\n")
    assert state(repo, spike) == "landed"


@pytest.mark.parametrize("how", WAYS_TO_LAND)
def test_what_is_said_after_the_last_commit_lands_with_it(repo, spike, how):
    work = said(repo)
    repo.land("spike", how)
    assert state(repo, work) == "landed"


@pytest.mark.parametrize("how", WAYS_TO_LAND)
def test_what_is_said_after_a_landing_waits_for_the_next(repo, spike, how):
    repo.land("spike", how)
    repo.commit()
    repo.switch("spike")
    work = said(repo)
    repo.switch("main")
    repo.commit()
    assert state(repo, work) == "open"
    repo.switch("spike")
    repo.commit()
    assert state(repo, work) == "open"
    repo.land("spike", "squash")
    assert state(repo, work) == "landed"


@pytest.mark.parametrize("catch_up", ["merge", "rebase"])
@pytest.mark.parametrize("commits", [0, 1])
def test_catching_up_with_the_default_branch_lands_nothing(repo, catch_up, commits):
    repo.start("spike")
    work = said(repo)
    for _ in range(commits):
        repo.commit()
    repo.switch("main")
    repo.commit()
    repo.switch("spike")
    repo(catch_up, "main")
    assert state(repo, work) == "open"
    repo.delete("spike")
    assert state(repo, work) == "dropped"


def test_a_deleted_branch_was_dropped_though_the_default_has_moved_on(repo, spike):
    repo.delete("spike")
    repo.commit()
    assert state(repo, spike) == "dropped"


def test_a_squash_that_was_reworked_cannot_be_told(repo, spike):
    repo.delete("spike")
    repo.commit("jobs.py", "from dramatiq import actor\n")
    assert state(repo, spike) == "unknown"


def test_one_picked_commit_lands_nothing(repo, spike):
    repo.switch("main")
    repo.commit()
    repo("cherry-pick", "spike~1")
    assert state(repo, spike) == "open"


def test_a_squash_lands_though_the_branch_has_gone_on(repo, spike, monkeypatch):
    repo.land("spike", "squash")
    repo.switch("spike")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 60} +0000")
    repo.commit()
    assert state(repo, spike) == "landed"


def test_a_release_branch_never_lands_by_the_fixes_that_it_shares(repo):
    repo.start("release/1.x")
    work = said(repo)
    fix = repo.commit()
    repo.switch("main")
    repo.commit()
    repo("cherry-pick", fix)
    backport = repo.commit()
    repo.switch("release/1.x")
    repo("cherry-pick", backport)
    assert state(repo, work) == "open"
    repo.land("release/1.x", "merge")
    assert state(repo, work) == "landed"


def test_a_branch_of_backports_never_lands_whatever_its_name(repo):
    repo.start("legacy")
    work = said(repo)
    repo.switch("main")
    repo.commit()
    backport = repo.commit()
    repo.switch("legacy")
    repo("cherry-pick", backport)
    assert state(repo, work) == "open"


def test_a_renamed_branch_is_followed(repo, spike):
    repo("branch", "-m", "queue")
    assert fate(repo, spike)[:2] == ("open", "queue")
    repo.commit()
    repo.land("queue", "squash")
    repo.delete("queue")
    assert state(repo, spike) == "landed"


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_a_name_that_is_used_again_is_another_branch(repo, spike, how):
    repo.delete("spike")
    repo.start("spike")
    later = said(repo)
    repo.commit()
    assert (state(repo, spike), state(repo, later)) == ("dropped", "open")
    repo.land("spike", how)
    assert (state(repo, spike), state(repo, later)) == ("dropped", "landed")


def test_a_branch_that_is_brought_back_goes_on(repo, spike):
    tip = repo("rev-parse", "HEAD")
    repo.delete("spike")
    repo("branch", "again", tip)
    assert fate(repo, spike)[:2] == ("open", "again")


@pytest.mark.parametrize("how", WAYS_TO_LAND)
def test_work_reaches_the_default_branch_by_way_of_develop(repo, how):
    repo.start("develop")
    repo.commit()
    repo.start("feature")
    work = said(repo)
    repo.commit(*DRAMATIQ)
    repo.land("feature", how, into="develop")
    assert fate(repo, work)[:3] == ("open", "feature", ("develop",))
    repo.delete("feature", then="develop")
    assert fate(repo, work)[:2] == ("open", "develop")
    repo.land("develop", "merge")
    assert state(repo, work) == "landed"


def test_a_spike_does_not_land_with_the_branch_that_it_was_started_from(repo):
    repo.start("develop")
    repo.commit()
    repo.start("spike")
    repo.switch("develop")
    repo.commit()
    repo.switch("spike")
    repo("merge", "develop")
    work = said(repo)
    repo.land("develop", "merge")
    assert fate(repo, work)[:3] == ("open", "spike", ())
    repo.delete("spike")
    assert state(repo, work) == "dropped"


def test_work_lands_at_the_remote_before_the_local_default_has_it(repo, spike, tmp_path):
    repo.switch("main")
    colleague = repo.publish(tmp_path / "host.git").clone(tmp_path / "colleague")
    colleague("branch", "spike", "origin/spike")
    colleague.land("spike", "squash")
    colleague("push", "origin", "main", ":spike")
    repo.delete("spike")
    assert state(repo, spike) == "open"
    repo("fetch", "--prune")
    assert state(repo, spike) == "landed"


def test_a_removed_worktree_takes_its_log_along(repo, tmp_path):
    tree = repo.worktree(tmp_path / "tree", "-b", "spike")
    work = said(tree)
    tip = tree.commit(*DRAMATIQ)
    assert state(repo, work) == "open"
    repo.land("spike", "squash")
    repo("worktree", "remove", tree.path)
    repo.delete("spike")
    assert state(repo, work) == "unknown"
    assert state(repo, work._replace(last_made=tip)) == "landed"


def test_a_merge_names_a_branch_of_which_no_log_is_left(repo, tmp_path):
    tree = repo.worktree(tmp_path / "tree", "-b", "spike")
    work = said(tree)
    tree.commit(*DRAMATIQ)
    repo("merge", "--no-ff", "-m", "Merge pull request #7 from acme/spike", "spike")
    repo("worktree", "remove", tree.path)
    repo.delete("spike")
    assert state(repo, work) == "landed"


def test_work_on_a_detached_head(repo):
    repo("switch", "--detach")
    work = said(repo)
    tip = repo.commit(*DRAMATIQ)
    assert state(repo, work) == "open"
    repo.switch("main")
    assert state(repo, work) == "unknown"
    repo("merge", tip)
    assert state(repo, work) == "landed"


def test_a_detached_head_that_is_given_a_name(repo):
    repo("switch", "--detach")
    work = said(repo)
    repo.start("queue")
    assert fate(repo, work)[:2] == ("open", "queue")


@pytest.mark.parametrize(("how", "expected"), [("squash", "landed"), ("", "unknown")])
def test_a_shallow_clone_says_only_what_it_can_see(repo, tmp_path, how, expected):
    repo.commit()
    host = repo.publish(tmp_path / "host.git")
    clone = host.clone(tmp_path / "clone", "--depth=1")
    clone.start("spike")
    work = said(clone)
    clone.commit(*DRAMATIQ)
    if how:
        repo.commit(*DRAMATIQ)
    repo.commit()
    repo("push", "origin", "main")
    clone("fetch", "--depth=1")
    clone.delete("spike")
    assert state(clone, work) == expected


def test_a_default_branch_of_another_name(tmp_path):
    repo = Repo.new(tmp_path / "other", "production")
    repo.start("spike")
    work = said(repo)
    repo.commit()
    repo.land("spike", "squash", into="production")
    assert state(repo, work) == "landed"


def test_commits_that_git_has_cleared_away_cannot_be_told(repo, spike):
    work = spike._replace(last_made=repo("rev-parse", "HEAD"))
    repo.delete("spike")
    repo.commit()
    repo("reflog", "expire", "--expire=now", "--all")
    repo("gc", "--prune=now")
    assert state(repo, work) == "unknown"


def test_without_git_a_branch_that_is_there_stays_open(repo, spike, monkeypatch):
    repo.land("spike", "merge")
    monkeypatch.setenv("PATH", "")
    assert shutil.which("git") is None
    assert state(repo, spike) == "open"


def test_a_transcript_gives_only_a_name_and_a_time(repo, monkeypatch):
    repo.start("spike")
    work = Work("spike", (), time.time())
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 60} +0000")
    repo.commit(*DRAMATIQ)
    assert state(repo, work) == "open"
    repo.land("spike", "squash")
    repo.delete("spike")
    assert state(repo, work) == "landed"


def test_a_commit_from_a_file_is_never_an_option_of_git(repo, spike, tmp_path):
    repo.land("spike", "squash")
    assert state(repo, spike._replace(commits=("x", f"--output={tmp_path}/out"))) == "open"
    assert not (tmp_path / "out").exists()


@given(st.lists(st.sampled_from(["-- a/x", "++ b/x", "@ -1 +1", "diff --git a b", "index 1..2"])))
def test_a_files_own_lines_are_never_taken_for_headers(lines):
    patch = "\n".join(["@7", "diff --git a/f b/f", "--- a/f", "@@ -1 +1 @@"])
    patch += "".join(f"\n+{each}" for each in lines)
    assert list(changes_in(patch)) == [(7, ("diff --git a/f b/f", f"+{each}")) for each in lines]
