"""The current branch, the default one and a branch's parent, and the branch of a turn."""

import json
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.branches.support import Repo
from tests.clients.support import command, hook, turn
from tests.support import say
from waggle.model.records import Position
from waggle.repo.branches import DETACHED, position_in
from waggle.repo.refs import is_branch_name


def branches_said_on(waggle):
    project_id = waggle.choose().project.id
    return waggle.read(lambda tx: [each.branch for each in tx.scan_messages(project_id)])


@pytest.mark.parametrize("packed", [False, True])
def test_the_position_is_read_without_running_git(repo, monkeypatch, packed):
    main = repo("rev-parse", "HEAD")
    repo.start("feat/日本語")
    tip = repo.commit()
    if packed:
        repo("pack-refs", "--all")
    monkeypatch.setattr(subprocess, "run", None)
    assert position_in(repo.path) == Position("feat/日本語", (tip, main))
    assert repo.branches.refs.local_branches == {"feat/日本語": tip, "main": main}


def test_a_repository_of_reftables_is_asked_through_git(tmp_path):
    if (
        "--ref-format"
        not in subprocess.run(["git", "init", "-h"], capture_output=True).stdout.decode()
    ):
        pytest.skip("needs git 2.45")
    repo = Repo.new(tmp_path / "tables", "main", "--ref-format=reftable")
    main = repo("rev-parse", "HEAD")
    repo.start("develop")
    repo.start("spike")
    tip, branches = repo.commit(), repo.branches
    assert branches.position() == Position("spike", (tip, main))
    assert branches.lineage("spike") == ["spike", "develop"]
    repo.switch("main")
    assert not branches.refs.are_current()


def test_a_plain_folder_and_the_default_branch_have_no_commits(repo, tmp_path):
    assert position_in(tmp_path) == Position()
    assert position_in(repo.path) == Position("main")


@pytest.mark.parametrize("name", ["master", "trunk", "production"])
def test_the_default_branch_of_a_repository_with_no_remote(tmp_path, name):
    repo = Repo.new(tmp_path / "one", name)
    repo.start("develop")
    assert repo.branches.default == name


def test_the_remote_names_the_default_branch(repo, tmp_path):
    repo.start("develop")
    clone = repo.publish(tmp_path / "host.git").clone(tmp_path / "clone")
    clone.switch("main")
    assert clone.branches.default == "develop"


def test_the_branch_that_a_colleagues_checkout_was_on_is_no_default(repo, tmp_path):
    repo.start("spike")
    assert repo.clone(tmp_path / "clone").branches.default == "main"


def test_a_shallow_clone_of_one_branch_knows_no_default(repo, tmp_path):
    host = repo.publish(tmp_path / "host.git")
    repo.start("spike")
    repo("push", "origin", "spike")
    branches = host.clone(tmp_path / "clone", "--depth=1", "--branch=spike").branches
    assert (branches.current, branches.default) == ("spike", "")


def test_the_first_branch_of_an_empty_repository_is_its_default(tmp_path):
    Repo(tmp_path)("init", "-b", "anything", "empty")
    assert position_in(tmp_path / "empty") == Position("anything")


def test_each_worktree_is_on_its_own_branch(repo, tmp_path):
    repo.start("develop")
    tree = repo.worktree(tmp_path / "tree", "-b", "feature")
    assert (repo.branches.current, tree.branches.lineage("feature")) == (
        "develop",
        ["feature", "develop"],
    )


def test_a_detached_head_keeps_one_name_until_it_is_left(repo, tmp_path):
    repo("switch", "--detach")
    name = repo.branches.current
    repo.commit()
    assert name.startswith(DETACHED)
    assert repo.branches.current == name
    assert repo.worktree(tmp_path / "tree", "--detach").branches.current not in (name, "")


def test_a_rebase_that_has_stopped_is_still_on_its_branch(repo):
    repo.start("spike")
    repo.commit("jobs.py", "import dramatiq\n")
    repo.switch("main")
    repo.commit("jobs.py", "import rq\n")
    with pytest.raises(AssertionError):
        repo("rebase", "main", "spike")
    assert repo.branches.current == "spike"


def test_a_branch_knows_what_it_was_started_from(repo):
    repo.start("develop")
    repo.start("one")
    repo("branch", "-m", "first")
    repo.start("two")
    assert repo.branches.lineage("two") == ["two", "first", "develop"]
    repo.start("three", "main")
    assert repo.branches.lineage("three") == ["three"]


@given(st.text("ab./-@{~ \\日", max_size=6))
@example("a.lock")
@example("../../config")
def test_a_name_is_a_branchs_only_if_git_takes_it(name):
    taken = subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"]).returncode == 0
    assert is_branch_name(name) == (taken and name[0] != "-" and name != "@")


def test_a_turn_keeps_its_branch_though_it_is_stored_later(waggle, repo):
    repo.start("spike")
    hook("prompt", prompt="Look at the queue.")
    hook("end")
    repo.switch("main")
    turn("And the cache?", session="two")
    say(waggle, "Thanks.")
    assert branches_said_on(waggle) == ["spike", "main", "main", "main"]


def test_a_turn_that_starts_a_branch_or_leaves_one_was_meant_for_that_branch(waggle, repo):
    hook("prompt", prompt="Try it on a new branch.")
    repo.start("spike")
    hook("stop", last_assistant_message="Done.")
    hook("prompt", prompt="Now go back.")
    repo.switch("main")
    hook("stop", last_assistant_message="Back.")
    assert branches_said_on(waggle) == ["spike", "spike", "spike", "main"]


def test_a_transcript_gives_the_branch_of_its_own_time(waggle, repo, tmp_path):
    common = {"sessionId": "s", "cwd": str(repo.path), "timestamp": "2026-03-02T10:00:00Z"}
    lines = [
        {"type": "user", "message": {"content": text}, "gitBranch": branch, **common}
        for text, branch in (("Look at the queue.", "spike"), ("And the cache?", "HEAD"))
    ]
    (file := tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command("ingest", file)
    assert branches_said_on(waggle) == ["spike", ""]
