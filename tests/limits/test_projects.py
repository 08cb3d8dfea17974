"""What tells a folder's project."""

import json
from pathlib import Path

import pytest

from tests.clients.support import write
from tests.limits.rows import row, value
from tests.support import git, repository
from waggle import InvalidInputError, Waggle
from waggle.repo.git_files import config_values
from waggle.repo.identity import Folder, Identity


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


@row("A git config that Waggle reads by itself", "repo.git_files._MOST_BYTES")
@pytest.mark.parametrize("piece", [" ", '"', "\\", "a=", "["])
def test_a_large_git_config(piece):
    filler = "a = " + piece * (value("repo.git_files._MOST_BYTES") // len(piece))
    text = f'[remote "near"]\nurl = a\n{filler}\n[remote "far"]\nurl = b\n'
    assert config_values(write(Path("config"), text), "remote", "url") == {"near": "a"}
