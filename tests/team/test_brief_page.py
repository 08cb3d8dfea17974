"""A team's Context page knows a branch only by its memories."""

from pathlib import Path

from tests.branches.support import Repo
from tests.clients.support import added, turn


def test_it_shows_the_brief_that_a_laptop_gets_on_each_branch(team, monkeypatch):
    repo, key = Repo.new(Path.cwd()), team.key()
    repo("remote", "add", "origin", "https://example.com/acme/shop.git")
    monkeypatch.setenv("WAGGLE_URL", team.url)
    monkeypatch.setenv("WAGGLE_API_KEY", key)
    turn("We use Celery for background jobs because ops already runs it.")
    repo.start("spike")
    turn("We're switching background jobs from Celery to Dramatiq.")
    assert team.request(key, "GET", "/api/places?project=shop").json()["branches"] == ["spike"]
    for branch, holding in (("spike", "Dramatiq"), ("", "Celery")):
        brief = team.request(key, "GET", f"/api/brief?project=shop&on_branch={branch}").json()
        (line,) = (memory for each in brief["sections"] for memory in each["memories"])
        assert holding in line["content"]
        repo.switch(branch or "main")
        assert brief["text"] in added("start", session=f"on {branch}")
