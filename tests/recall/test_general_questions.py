"""A question with no subject gets what holds, of the kind that it names."""

import pytest

from tests.support import say, texts
from waggle.recall.general_questions import kinds_asked_for
from waggle.recall.query import read_query

DECISION, RULE, GOAL = "Orders live in Postgres.", "Never log card numbers.", "Launch by June."


@pytest.fixture
def project(waggle):
    old = waggle.remember("Orders live in MySQL.").memory
    waggle.remember(DECISION, supersedes=[old.id])
    waggle.remember(RULE, node_type="constraint")
    waggle.remember(GOAL, node_type="goal")
    waggle.dismiss([waggle.remember("Tabs are eight wide.").memory.id])
    return waggle


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("What did we decide?", [DECISION, RULE]),
        ("これまでに何を決めた？", [DECISION, RULE]),
        ("What coding conventions do we follow?", [RULE, DECISION]),
        ("这个项目有哪些规则？", [RULE, DECISION]),
        ("What are our goals?", [GOAL]),
        ("What should I know before I start?", [GOAL, RULE, DECISION]),
    ],
)
def test_it_gets_what_holds_and_nothing_replaced_or_dismissed(project, question, answers):
    assert texts(project.search(question)) == answers


@pytest.mark.parametrize(
    "question",
    [
        "What did we decide about billing?",
        "What did we decide last week?",
        "memory leak",
        "記事のルールは？",
        "the project",
    ],
)
def test_a_question_with_a_subject_or_no_kind_is_not_one(question):
    assert kinds_asked_for(read_query(question, None)) == ()


def test_a_pinned_memory_leads_and_the_rest_is_counted(project):
    for number in range(3):
        project.remember(f"Queue {number} runs on worker {number}.")
    project.pin([next(each.id for each in project.memories() if each.content == DECISION)])
    found = project.search("What was decided?", limit=2)
    assert (texts(found)[0], found.omitted) == (DECISION, 3)


def test_a_memory_about_that_very_word_stays_first(real_waggle):
    real_waggle.remember(RULE, node_type="constraint")
    real_waggle.remember(wanted := "Policies are written in Rego.", node_type="fact")
    assert texts(real_waggle.search("policies")) == [wanted, RULE]


def test_a_narrowed_search_stays_narrow(project):
    say(project, "Run the tests.", session_id="other")
    assert texts(project.search("What did we decide?", session_id="other")) == []
    assert texts(project.search("What did we decide?", mode="verbatim")) == []


def test_with_nothing_established_it_gets_what_was_noticed(real_waggle):
    say(real_waggle, "ok lets put the uploads in S3 then")
    [found] = real_waggle.search("What was decided?").results
    assert (found.record.standing, "S3" in found.record.content) == ("noticed", True)
