import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git, repository, statuses
from waggle import Settings, Waggle
from waggle.model.errors import ProjectRequiredError
from waggle.repo.git_files import config_values
from waggle.repo.identity import normalise_remote


@pytest.fixture
def at(open_waggle):
    return lambda folder: open_waggle(None, folder=folder)


def test_folders_of_one_name_are_different_projects(tmp_path, at):
    one, two = (repository(tmp_path / each / "api") for each in ("one", "two"))
    (one / "src").mkdir()
    at(one / "src").remember("Uses gRPC")
    at(two).remember("Uses REST")

    assert list(statuses(at(one))) == ["Uses gRPC"]
    assert list(statuses(at(two))) == ["Uses REST"]
    assert [each.name for each in at(one).projects()] == ["api", "two/api"]
    for project in ("api", "API", str(one), "../../one/api/src"):
        assert list(statuses(at(two), project=project)) == ["Uses gRPC"]


def test_a_worktree_shares_the_project_unless_it_names_its_own(tmp_path, at):
    main, tree = repository(tmp_path / "main"), tmp_path / "feature"
    git(main, "worktree", "add", tree)
    at(tree).remember("Money is stored in cents")
    at(tree).remember("Only here", project="spike")
    git(main, "worktree", "remove", tree)
    assert list(statuses(at(main))) == ["Money is stored in cents"]


def test_nothing_is_lost_as_a_folder_gains_git_and_a_remote_and_moves(tmp_path, at):
    folder = tmp_path / "app"
    folder.mkdir()
    at(folder).remember("one")
    at(repository(folder)).remember("two")
    git(folder, "remote", "add", "origin", "https://me:hunter2@example.com/team/app.git")
    at(folder).remember("three")
    git(folder, "remote", "set-url", "origin", "git@example.com:team/renamed.git")
    at(folder).remember("four")
    clone = repository(tmp_path / "elsewhere", "ssh://git@example.com/Team/renamed")

    assert len(statuses(at(clone))) == 4
    (project,) = at(clone).projects()
    assert "hunter2" not in str(project)


def test_copies_of_a_template_are_told_apart_by_their_remotes(tmp_path, at):
    one = repository(tmp_path / "one", "https://example.com/team/one")
    two = shutil.copytree(one, tmp_path / "two")
    git(two, "remote", "set-url", "origin", "https://example.com/team/two")
    at(one).remember("Only in one")
    assert statuses(at(two)) == {}


def test_a_project_known_by_name_belongs_to_the_folder_of_that_name(tmp_path, at):
    at(None).remember("Said in a chat app", project="blog")
    assert list(statuses(at(repository(tmp_path / "blog")))) == ["Said in a chat app"]


def test_a_folder_that_says_nothing_asks_for_the_project(home, at):
    cache = home / ".codex" / "plugins" / "cache" / "waggle"
    cache.mkdir(parents=True)
    at(None).remember("x", project="blog")
    for folder in (Path(home.anchor), home, cache, None):
        with pytest.raises(ProjectRequiredError, match="Known projects: blog"):
            at(folder).brief()


def test_the_caller_comes_before_the_setting_and_the_setting_before_the_folder(store):
    waggle = Waggle(Settings(model="deterministic", project="set"), store=store)
    waggle.remember("x")
    waggle.remember("y", project="given")
    assert [each.name for each in waggle.projects()] == ["set", "given"]


def test_reading_creates_no_project(waggle):
    waggle.remember("x", project="blog")
    assert "Known projects: blog" in waggle.search("x", project="blgo").notices[0]
    assert len(waggle.projects()) == 1


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Team/app.git",
        "https://u:p@ss@example.com/team/app/",
        "ssh://git@example.com:2222/team/app.git",
        "https://example.com/team/app?token=1",
    ],
)
def test_every_spelling_of_a_remote_is_one(url):
    assert normalise_remote(url) == "example.com/team/app"


@pytest.mark.parametrize("path", ["/srv/app.git", "../app", r"C:\code\app", "file:///srv/app"])
def test_a_path_is_no_remote(path):
    assert normalise_remote(path) is None


def test_dotfiles_in_the_home_folder_join_no_projects(home, at):
    repository(home, "git@example.com:me/dotfiles.git")
    one, two = (home / each / "api" for each in ("one", "two"))
    for folder in (one, two):
        folder.mkdir(parents=True)
    at(one).remember("Uses gRPC")
    assert statuses(at(two)) == {}


def test_subfolders_share_the_project_where_git_cannot_run(tmp_path, at, monkeypatch):
    (source := repository(tmp_path / "日本 語" / "api") / "src").mkdir()
    monkeypatch.setenv("PATH", "")
    at(source).remember("Uses gRPC")
    assert list(statuses(at(source.parent))) == ["Uses gRPC"]


_VALUES = st.text(' \\"#;=[]/:@.é日a', min_size=1, max_size=12).filter(str.strip)
_REMOTE_NAMES = st.text('\\"#].a Z', min_size=1, max_size=5)


@settings(max_examples=40)
@given(st.dictionaries(_REMOTE_NAMES, _VALUES, max_size=3))
def test_remotes_are_read_as_git_wrote_them(tmp_path_factory, urls):
    file = tmp_path_factory.mktemp("git") / "config"
    for name, url in urls.items():
        for key, value in (("pushurl", "no"), ("url", url), ("url", "second")):
            git(file.parent, "config", "--file", file, "--add", f"remote.{name}.{key}", value)
        git(file.parent, "config", "--file", file, f"submodule.{name}.url", "no")
    assert config_values(file, "remote", "url") == urls


def test_a_configuration_is_read_as_people_type_it(tmp_path):
    (file := tmp_path / "config").write_bytes(
        b'\xef\xbb\xbf[Remote "origin"] ; ours\r\n# url = old\r\n  URL=a:b/\\\r\nc # note\r\n'
        b"[remote.up] url = \xff\n"
    )
    assert config_values(file, "remote", "url") == {"origin": "a:b/c", "up": "\ufffd"}


@pytest.mark.parametrize(
    ("ssh", "https"),
    [
        ("git@ssh.dev.azure.com:v3/org/shop/app", "https://org@dev.azure.com/org/shop/_git/app"),
        ("ssh://git@ssh.github.com:443/team/app.git", "https://github.com/team/app"),
    ],
)
def test_a_host_with_another_address_for_ssh(ssh, https):
    assert normalise_remote(ssh) == normalise_remote(https)


def test_a_running_process_notices_another_repository_in_the_same_place(tmp_path, at):
    waggle, folder = at(tmp_path), repository(tmp_path / "api", "git@example.com:o/first.git")
    waggle.remember("Uses gRPC", project=str(folder))
    folder.rename(tmp_path / "away")
    repository(tmp_path / "other", "git@example.com:o/second.git").rename(folder)
    assert statuses(waggle, project=str(folder)) == {}


def test_a_files_path_stands_for_its_repository(tmp_path, at):
    (file := repository(tmp_path / "api") / "app.py").touch()
    at(tmp_path).remember("Uses gRPC", project=str(file))
    assert list(statuses(at(file.parent))) == ["Uses gRPC"]
