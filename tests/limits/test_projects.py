"""What tells a folder's project."""

import json
import time
from pathlib import Path

import pytest

from tests.branches.support import Repo
from tests.clients.support import write
from tests.limits.rows import row, value
from tests.support import git, repository
from waggle import InvalidInputError, Waggle
from waggle.repo.branch_history import Work
from waggle.repo.branch_outcome import fate_of
from waggle.repo.git_files import config_values
from waggle.repo.identity import Folder, Identity
from waggle.repo.landing import Landing


@row(
    "Remotes, paths or marks that a project is known by", "engine.core.project_keys._MOST_OF_A_KIND"
)
def test_a_repository_that_moves_again_and_again(store, tmp_path, lowered):
    most = lowered("engine.core.project_keys._MOST_OF_A_KIND", 2)
    folder = repository(tmp_path / "api", "https://example.com/acme/api")
    for number in range(most + 2):
        git(folder, "remote", "set-url", "origin", f"https://example.com/acme/api{number}")
        with Waggle(folder=folder, store=store) as waggle:
            waggle.remember(f"Note {number}")
            (project,) = waggle.projects()
    remotes = [each for each in project.keys if each.startswith("remote:")]
    assert len(remotes) <= most and remotes[-1].endswith(f"api{number}")


@row("A folder's description for a team server", "repo.identity._DESCRIBED_CHARS")
@row("Enclosing folders in it", "repo.identity._DESCRIBED_AROUND")
def test_a_deep_folders_description():
    (deep := Path(*["a" * 100] * 20).absolute()).mkdir(parents=True)
    description, most = Folder(deep).description(), value("repo.identity._DESCRIBED_CHARS")
    assert len(json.loads(description)) == 1 + value("repo.identity._DESCRIBED_AROUND")
    assert Identity.from_description(description.ljust(most))
    with pytest.raises(InvalidInputError):
        Identity.from_description(description.ljust(most + 1))


def _landing(repo, files):
    """Says something on a branch, whose one commit changes so many files."""
    repo.start("spike")
    position = repo.branches.position()
    work = Work(position.branch, position.commits, time.time())
    for number in range(files):
        write(repo.path / f"part{number}.py", f"part = {number}\n")
    repo.commit("part0.py", "part = 0\n")
    repo.delete("spike")
    return lambda: fate_of(branches := repo.branches, Landing(branches), work).state


@row("Commits searched for a branch's work", "repo.landing.MOST_COMMITS")
def test_a_default_branch_that_has_moved_far(lowered):
    most = lowered("repo.landing.MOST_COMMITS", 3)
    state = _landing(repo := Repo.new(Path.cwd()), 1)
    for _ in range(most - 1):
        repo("commit", "--allow-empty", "-m", "More")
    assert state() == "dropped"
    repo.commit()
    assert state() == "unknown"


@row("Files of a branch compared with a squash", "repo.landing.MOST_FILES")
def test_a_branch_of_many_files(lowered):
    most = lowered("repo.landing.MOST_FILES", 3)
    state = _landing(repo := Repo.new(Path.cwd()), most + 2)
    for name in sorted(f"part{number}.py" for number in range(most + 2))[:most]:
        write(repo.path / name, f"part = {name[4:-3]}\n")
    repo.commit()
    assert state() == "landed"


@row("A git config that Waggle reads by itself", "repo.git_files._MOST_BYTES")
@pytest.mark.parametrize("piece", [" ", '"', "\\", "a=", "["])
def test_a_large_git_config(piece):
    filler = "a = " + piece * (value("repo.git_files._MOST_BYTES") // len(piece))
    text = f'[remote "near"]\nurl = a\n{filler}\n[remote "far"]\nurl = b\n'
    assert config_values(write(Path("config"), text), "remote", "url") == {"near": "a"}
