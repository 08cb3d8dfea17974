import pytest

from tests.support import say, texts
from waggle import NewMessage
from waggle.recall.question_kinds import asks_about_the_past

CHORES = [
    "The linter is complaining about an unused import in the parser.",
    "Rename the helper and push the branch.",
    "The screenshots in the README look blurry.",
]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which database do we use for orders?", "Orders are stored in Postgres."),
        ("what database do we use for orders", "Orders are stored in Postgres."),
        ("注文のデータベースはどれを使う？", "注文はPostgresに保存しています。"),
    ],
)
def test_a_persons_own_earlier_question_is_not_the_answer(real_waggle, question, answer):
    say(real_waggle, answer, at="2026-01-01", session_id="a")
    say(real_waggle, question, at="2026-02-01", session_id="b")
    assert "Postgres" in texts(real_waggle.search(question))[0]


def test_a_question_is_still_found_when_it_is_what_is_asked_for(real_waggle):
    say(real_waggle, "Orders are stored in Postgres.", session_id="a")
    say(real_waggle, "Which database do we use for orders?", session_id="b")
    found = real_waggle.search("my question: which database do we use for orders?", mode="verbatim")
    assert texts(found)[0] == "Which database do we use for orders?"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("How many people are on the beta waiting list?", "90"),
        ("How many people were initially on the beta waiting list?", "40"),
    ],
)
def test_the_later_statement_leads_unless_the_past_is_asked_for(real_waggle, query, first):
    for number, chore in enumerate(CHORES):
        say(real_waggle, chore, at="2026-01-05", session_id=f"chore {number}")
    earlier = "There are 40 people on the beta waiting list."
    later = "Can you draft the newsletter? By the way, the beta waiting list has reached 90 people."
    say(real_waggle, earlier, at="2026-01-01", session_id="a")
    say(real_waggle, later, at="2026-03-01", session_id="b")
    assert first in texts(real_waggle.search(query, mode="verbatim"))[0]


@pytest.mark.parametrize(
    ("query", "past"),
    [
        ("What did we use before Postgres?", True),
        ("最初は何を使っていた？", True),
        ("Who currently runs the previous release?", False),
        ("What has to pass before I push?", False),
        ("Which tool is used to format the code?", False),
    ],
)
def test_which_questions_ask_about_the_past(query, past):
    assert asks_about_the_past(query) is past


def test_a_repeated_message_does_not_fill_the_first_places(real_waggle):
    for session in "abc":
        say(real_waggle, "go on", "The deploy job failed on staging.", session_id=session)
    say(real_waggle, "go on", "The deploy job failed on production.", session_id="d")
    assert len(set(texts(real_waggle.search("deploy job failed", mode="verbatim"))[:2])) == 2


def test_a_name_in_a_question_says_whose_words_are_wanted(real_waggle):
    greetings = [("Ben", f"Morning Ada, how is day {n} going, Ada?") for n in range(150)]
    said = [("Ada", "I prefer Helix as my editor."), ("Ben", "I prefer Vim as my editor.")]
    real_waggle.observe(
        [
            NewMessage("user", text, speaker=who, session_id=f"s{number}")
            for number, (who, text) in enumerate([*said, *greetings])
        ]
    )
    assert "Helix" in texts(real_waggle.search("Which editor does Ada prefer?", mode="verbatim"))[0]
    assert "Vim" in texts(real_waggle.search("Which editor does Ben prefer?", mode="verbatim"))[0]


def test_a_rule_is_not_crowded_out_by_chores_in_the_questions_own_words(real_waggle):
    rule = "From now on, never push any changes until I have reviewed them."
    chores = ["push the changes"] * 70
    real_waggle.observe(
        [NewMessage("user", text, session_id=f"s{n}") for n, text in enumerate([rule, *chores])]
    )
    assert texts(real_waggle.search("Can I push the changes?", mode="verbatim"))[0] == rule


def test_a_stated_decision_leads_in_talk_between_people_too(real_waggle):
    said = [("Ada", "The queue was slow again today."), ("Ben", "Yes, which queue is it even?")]
    real_waggle.observe([NewMessage("user", text, speaker=who) for who, text in said])
    real_waggle.remember(decision := "Background jobs go through a RabbitMQ queue.")
    assert texts(real_waggle.search("Which queue do we use?"))[0] == decision
