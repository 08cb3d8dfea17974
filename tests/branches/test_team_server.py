"""A team's server reads no repository, so laptops tell it their branch and what has landed."""

import json
from pathlib import Path

import pytest

from tests.branches.support import Repo
from tests.clients.support import added, command, turn
from tests.team.conftest import Team
from waggle.stores.sqlite import SqliteStore

pytestmark = pytest.mark.sqlite


@pytest.fixture
def team(home, tmp_path):
    team = Team(SqliteStore(tmp_path / "server.db"))
    yield team
    team.stop()


@pytest.fixture
def repo(team, monkeypatch):
    """On `spike`, where Dramatiq has replaced Celery."""
    repo = Repo.new(Path.cwd())
    repo("remote", "add", "origin", "https://example.com/acme/shop.git")
    monkeypatch.setenv("WAGGLE_URL", team.url)
    monkeypatch.setenv("WAGGLE_API_KEY", team.key())
    turn("We use Celery for background jobs because ops already runs it.")
    repo.start("spike")
    turn("We're switching background jobs from Celery to Dramatiq.")
    repo.commit("jobs.py", "import dramatiq\n")
    return repo


def holds():
    (memory,) = json.loads(command("list", "--json").stdout)["memories"]
    return "Dramatiq" if "Dramatiq" in memory["content"] else "Celery"


def test_each_laptop_gets_its_own_branchs_memory(repo, team):
    assert holds() == "Dramatiq"
    repo.start("on-top")
    assert holds() == "Dramatiq"
    repo.switch("main")
    assert holds() == "Celery"
    assert "replaces it on the branch spike" in added("start", session="two")


def test_the_next_start_reports_a_landing(repo, team):
    repo.land("spike", "squash")
    assert "Dramatiq" in added("start", session="two")
    direct = team.post(team.key(), "prime_context", project="shop").text
    assert ("Dramatiq" in direct, "only on the branch" in direct) == (True, False)


def test_a_deleted_branch_is_reported_as_dropped(repo):
    repo.delete("spike")
    brief = added("start", session="two")
    assert ("Dramatiq" in brief, "on the branch" in brief) == (False, False)
    assert "and dropped" in command("search", "Dramatiq").stdout


def test_a_stated_replacement_is_the_branchs_and_another_branch_is_refused(repo):
    old = json.loads(command("remember", "The port is 80", "--json").stdout)["id"]
    assert (
        json.loads(command("correct", old, "The port is 81", "--json").stdout)["branch"] == "spike"
    )
    with pytest.raises(Exception, match="has a branch"):
        command("remember", "Logs are verbose", "--branch", "other")


@pytest.mark.parametrize("told", ["x", "[]", '["a",["--all"],[],"",""]', "[1,2,3,4,5]"])
def test_a_bad_description_is_refused(repo, team, told):
    asked = {"project": "shop", "branch": told}
    response = team.request(team.key(), "POST", "/api/laptop/hook_brief", params=asked, json={})
    assert (response.status_code, "describe a branch" in response.text) == (400, True)


def test_an_agents_key_reports_a_landing_but_leaves_what_was_pinned(repo, team, monkeypatch):
    repo.switch("main")
    (celery,) = json.loads(command("list", "--json").stdout)["memories"]
    repo.switch("spike")
    (dramatiq,) = json.loads(command("list", "--json").stdout)["memories"]
    command("correct", dramatiq["id"], "Background jobs run on Dramatiq 2")
    pin = {"steps": [{"act": "pin", "ids": [celery["id"]]}]}
    team.request(team.key(), "POST", "/api/review?project=shop", json=pin).raise_for_status()
    monkeypatch.setenv("WAGGLE_API_KEY", team.key(scopes=["graph:read", "graph:write"]))
    repo.land("spike", "squash")
    added("start", session="two")
    memories = json.loads(command("list", "--json").stdout)["memories"]
    assert [each["status"] for each in memories] == ["disputed"] * 2
