"""After `setup --url`, commands use the team's server or say that they do not."""

import json
from pathlib import Path

import pytest

from tests.clients.support import command
from tests.support import repository
from tests.team.conftest import Team
from waggle import WaggleError
from waggle.clients.remote.server import server_url
from waggle.stores.sqlite import SqliteStore

CLAIM = "The cache uses SQLite."


def answer(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


@pytest.fixture
def team(tmp_path, monkeypatch):
    repository(Path.cwd(), "git@example.com:acme/store.git")
    team = Team(SqliteStore(tmp_path / "server.db"))
    monkeypatch.setenv("WAGGLE_URL", team.url)
    monkeypatch.setenv("WAGGLE_API_KEY", team.key())
    yield team
    team.stop()


def test_a_decision_from_remembering_to_forgetting_on_the_server(team, db_path):
    old = answer("remember", CLAIM, "--tag", "db")
    new = answer("correct", old["id"], "The cache uses Redis.")
    for project in ([], ["--project", "."], ["--project", "store"]):
        assert [each["id"] for each in answer("list", *project)["memories"]] == [new["id"]]
        assert answer("search", "cache", *project)["results"][0]["id"] == new["id"]
    assert len(answer("list", "--all")["memories"]) == answer("stats")["total_nodes"] == 2
    assert "Redis" in command("brief").stdout
    assert CLAIM in command("history", new["id"]).stdout
    assert answer("conflicts")["conflicts"] == []
    assert [each["name"] for each in answer("projects")["projects"]] == ["store"]
    assert answer("undo", old["id"])["status"] == "current"
    answer("forget", new["id"])
    assert [m.content for m in team.tenants.open("acme").memories(project="store")] == [CLAIM]
    assert not db_path.exists()


@pytest.mark.parametrize("address", ["localhost:8080", "127.0.0.1", "[::1]:8080"])
def test_a_server_on_this_machine_needs_no_scheme(address):
    assert server_url(address) == f"http://{address}"


def test_a_failure_names_the_server_and_the_mend(team):
    with pytest.raises(WaggleError, match=f"{team.url}: No memory has the id"):
        command("forget", "m-1")


def test_what_stays_on_this_machine_says_so(team, monkeypatch):
    command("exclude")
    assert "this machine's store" in command("remember", CLAIM).stderr
    command("exclude", "--undo")
    assert answer("list")["memories"] == []
    monkeypatch.setenv("WAGGLE_URL", "local")
    assert len(answer("list")["memories"]) == 1
