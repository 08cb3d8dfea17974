"""A rule that was said in three projects is offered for all of them."""

import pytest
import typer

from tests.scope.support import briefed
from tests.support import run_json, say
from waggle.cli.review_prompts import walk_through
from waggle.replies.reviewing import inbox_reply

RULE = "Never add emoji to commit messages."


@pytest.fixture
def said_thrice(waggle):
    say(waggle, RULE, project="blog")
    waggle.remember("Do not add emoji to commit messages", project="wiki")
    assert waggle.inbox().promotions == ()
    return say(waggle, RULE).stored[0]


def test_review_lists_it_with_its_projects(said_thrice):
    (offer,) = run_json("review")["promotions"]
    assert (offer["id"], offer["projects"]) == (said_thrice.id, ["shop", "blog", "wiki"])


@pytest.mark.parametrize(
    "third",
    ["Always add emoji to commit messages", "Never add tickets to commit messages", "Add emoji"],
)
def test_another_rule_is_no_third(waggle, third):
    waggle.remember(RULE)
    waggle.remember(RULE, project="blog")
    waggle.remember(third, project="wiki")
    assert waggle.inbox().promotions == ()


@pytest.mark.parametrize(("key", "follows"), [("a", True), ("o", False)])
def test_one_key_settles_it_everywhere(waggle, said_thrice, monkeypatch, capsys, key, follows):
    monkeypatch.setattr(typer, "getchar", lambda: key)
    walk_through(lambda: inbox_reply(waggle.inbox()).data, "")
    assert "You said this in shop, blog, wiki." in capsys.readouterr().out
    assert ("emoji" in briefed(waggle, project="new")) == follows
    say(waggle, RULE, project="fourth")
    for project in ("shop", "blog", "fourth"):
        assert waggle.inbox(project=project).promotions == ()
        assert briefed(waggle, project=project).count("emoji") == 1


@pytest.mark.parametrize("personal", [True, False])
def test_either_answer_can_be_undone(waggle, said_thrice, personal):
    waggle.update(said_thrice.id, personal=personal)
    waggle.undo(said_thrice.id)
    assert len(waggle.inbox().promotions) == 1


def test_a_doubt_about_a_personal_memory_waits_in_every_projects_review(waggle):
    one, other = (waggle.remember(f"Lines end at {n}", personal=True).memory for n in (80, 100))
    waggle.link(other.id, "contradicts", one.id)
    assert len(waggle.inbox(project="blog").conflicts) == 1
