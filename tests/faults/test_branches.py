"""A spike does not overrule the default branch."""

from pathlib import Path

import pytest

from tests.branches.support import Repo
from tests.clients.support import added, command, turn
from tests.support import texts

ON_MAIN = "We use Celery for background jobs because ops already runs it."
ON_THE_SPIKE = (
    "On this spike branch we're switching background jobs from Celery to Dramatiq, just to compare."
)


def holding(waggle):
    return " ".join(each.content for each in waggle.memories())


@pytest.mark.parametrize("commits", [0, 1])
def test_a_deleted_spike_leaves_the_default_branchs_decision(any_waggle, commits):
    repo = Repo.new(Path.cwd())
    turn(ON_MAIN)
    repo.start("spike")
    turn(ON_THE_SPIKE, "Switched the jobs to Dramatiq.", session="two")
    assert "Dramatiq" in holding(any_waggle)
    for _ in range(commits):
        repo.commit()
    repo.delete("spike")
    brief = added("start", session="three")
    assert ("Celery" in brief, "Dramatiq" in brief) == (True, False)
    assert "Dramatiq" not in holding(any_waggle)
    for question in ("what runs the background jobs?", "do we use Dramatiq?"):
        assert texts(any_waggle.search(question))[0].startswith("We use Celery")
    assert "tried on the branch spike, and dropped" in command("search", "Dramatiq").stdout


def test_instructions_on_a_branch_give_what_holds_for_the_team(waggle):
    repo = Repo.new(Path.cwd())
    old = waggle.remember("Background jobs run on Celery").memory
    repo.start("spike")
    waggle.update(old.id, content="Background jobs run on Dramatiq")
    written = command("instructions").stdout
    assert ("Celery" in written, "Dramatiq" in written) == (True, False)
