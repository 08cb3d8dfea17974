"""The prompt hook adds what bears on a prompt, and keeps quiet about what only shares a word."""

import pytest

from tests.support import say
from waggle.replies import injection

MIGRATIONS = "Database migrations are written with Alembic and never edited once merged."
ORDERS = "Orders are stored in Postgres."
RELEASES = "A release is made by pushing a version tag, which builds the installer."
CASES = {
    "write an Alembic migration that adds the email column": [MIGRATIONS],
    "Which database holds the orders?": [ORDERS],
    "the installer icon looks blurry on my second monitor, please make the header blue too": [],
    "ok go on": [],
    "can you fix that?": [],
    "What is the capital of Peru?": [],
}


@pytest.fixture
def knowing(open_waggle, real_model):
    waggle = open_waggle(real_model)
    for each in (MIGRATIONS, ORDERS, RELEASES):
        waggle.remember(each)
    return waggle


def test_only_what_bears_on_the_prompt_is_added(knowing):
    assert {text: [m.content for m in knowing.bearing_on(text, 3)] for text in CASES} == CASES


def test_the_words_of_a_replaced_decision_bring_the_one_that_holds(knowing):
    old = knowing.remember("Background jobs run on Celery workers with a Redis broker.").memory
    new = knowing.remember("We use Dramatiq.", supersedes=[old.id]).memory
    found = knowing.bearing_on("restart the Celery workers, the background jobs are stuck", 3)
    assert [each.id for each in found] == [new.id]


def test_a_guess_that_was_replaced_leads_to_nothing(knowing):
    said = "The invoice export skips empty rows, and uses semicolons between columns."
    guess = say(knowing, said).stored[0]
    assert not guess.established
    knowing.remember("Branches are rebased before a pull request.", supersedes=[guess.id])
    assert knowing.bearing_on(said, 3) == []


def test_a_shown_memory_comes_again_only_beside_what_may_replace_it(knowing):
    shown = [each.id for each in knowing.memories()]
    change, other = "From now on orders are stored in MongoDB.", "From now on, indent with tabs."
    assert ORDERS in injection.matches(knowing, change, shown, with_nearest=True).text
    assert not injection.matches(knowing, change, shown).text
    assert not injection.matches(knowing, other, shown, with_nearest=True).text


def test_with_no_model_the_words_decide(open_waggle):
    waggle = open_waggle(None)
    waggle.remember(MIGRATIONS)
    assert waggle.bearing_on("write an Alembic migration for the database", 3)
    assert not waggle.bearing_on("the merged branch broke the header colours on the login page", 3)
