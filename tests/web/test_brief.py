"""Context gets the very brief that the start hook gives, and a cause for all that it lacks."""

from contextlib import chdir
from pathlib import Path

import pytest

from tests.branches.support import Repo
from tests.clients.support import added, command, turn
from tests.web.standings import notice
from waggle.clients.loaded_files import loaded_files, loading_clients
from waggle.web.brief_routes import InstructionFiles


@pytest.fixture
def repo(app, waggle):
    """On `main`, with a memory for each cause of being left out."""
    app.state.instruction_files = InstructionFiles(loading_clients(), loaded_files)
    repo = Repo.new(Path.cwd())
    repo.commit("apps/web/index.js")
    repo.commit("CLAUDE.md", "- Never restart the queue\n")
    command("ingest", "CLAUDE.md")
    jobs = waggle.remember("Jobs run on Celery.").memory
    waggle.remember("Requests time out after 5 seconds.", applies_to=["apps/web"])
    waggle.remember("Indent with spaces.", personal=False)
    waggle.remember("Indent with tabs.", personal=True)
    waggle.remember("Use ruff for linting.")
    waggle.remember("We use ruff for linting!", node_type="fact")
    notice(waggle, "Leave the footer alone today.")
    repo.start("spike")
    repo.commit()
    waggle.remember("Jobs run on Dramatiq.", supersedes=[jobs.id])
    repo.switch("main")
    return repo


def brief(client, /, project="shop", **asked):
    return client.get("/api/brief", params={"project": project, **asked}).json()


def shown(got):
    return [each["content"] for section in got["sections"] for each in section["memories"]]


def left_out(client, got):
    memories = client.get("/api/graph?project=shop").json()["memories"]
    words = {each["id"]: each["content"] for each in memories}
    return {each["cause"]: [words[key] for key in each["ids"]] for each in got["left_out"]}


def test_it_is_the_start_hooks_text_on_each_branch_and_in_each_folder(client, waggle, repo):
    for number in range(150):
        waggle.remember(f"Service {number} listens on port {9000 + number}.", node_type="fact")
    turn("Please make the checkout page load faster.", "I cached the prices. Next: the images.")
    places = [(branch, folder) for branch in ("main", "spike") for folder in (".", "apps/web")]
    got = [brief(client, on_branch=b, in_folder=f, client="claude-code") for b, f in places]
    assert len({each["text"] for each in got}) == len(places)
    assert got[0]["has_handoff"] and got[0]["tokens"] <= got[0]["budget"]
    for (branch, folder), each in zip(places, got, strict=True):
        repo.switch(branch)
        with chdir(folder):
            assert added("start", session=f"{branch} {folder}") == each["text"]
        lines = [line for line in each["text"].splitlines() if line.startswith("- [")]
        assert all(words in line for words, line in zip(shown(each), lines, strict=True))
    services = [*shown(got[0]), *left_out(client, got[0])["no_room"]]
    assert len([each for each in services if each.startswith("Service")]) == 150


def test_all_that_is_left_out_has_its_cause(client, repo):
    got = brief(client, client="claude-code")
    assert set(shown(got)) == {
        *("Jobs run on Celery.", "Indent with spaces.", "We use ruff for linting!")
    }
    assert left_out(client, got) == {
        "in_files": ["Never restart the queue."],
        "repeat": ["Use ruff for linting."],
        "overruled": ["Indent with tabs."],
        "other_folder": ["Requests time out after 5 seconds."],
        "other_branch": ["Jobs run on Dramatiq."],
        "noticed": ["Leave the footer alone today."],
    }
    there = brief(client, on_branch="spike", in_folder="apps/web/src")
    assert left_out(client, there).keys() == {"repeat", "overruled", "noticed"}


def test_the_places_are_the_repositorys_and_others_are_refused(client, repo):
    places = client.get("/api/places?project=shop").json()
    assert (places["branch"], places["branches"]) == ("main", ["main", "spike"])
    assert (places["folders"], places["clients"]["codex"]) == (["apps/web"], "Codex")
    assert "no branch" in brief(client, on_branch="gone")["error"]["message"]
    assert "repository" in brief(client, in_folder="../other")["error"]["message"]


def test_another_project_has_its_own_brief(client, waggle):
    waggle.remember("Use tabs.")
    waggle.remember("Docs use Sphinx.", project="docs")
    assert shown(brief(client, "docs")) == ["Docs use Sphinx."]
    assert brief(client, "new")["text"] == ""
