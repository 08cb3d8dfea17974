from datetime import timedelta

import pytest

from tests.support import say, texts
from waggle import Memory, NewMessage
from waggle.model.times import now


@pytest.fixture
def retries(any_waggle):
    """3 was said in a conversation, and corrected to 5 and then to 7."""
    (three,) = say(any_waggle, "Retry limit is 3", at="2026-01-10T09:00Z").stored
    five = any_waggle.remember(
        "Retry limit is 5", supersedes=[three.id], valid_from="2026-02-10"
    ).memory
    seven = any_waggle.remember(
        "Give up after 7 attempts", supersedes=[five.id], valid_from="2026-03-10"
    ).memory
    return three, five, seven


@pytest.mark.parametrize("mode", ["hybrid", "graph"])
def test_the_oldest_wording_finds_only_what_holds(any_waggle, retries, mode):
    assert texts(any_waggle.search("Retry limit is 3", mode=mode)) == ["Give up after 7 attempts"]


def test_a_replaced_message_is_labelled_and_points_to_what_holds(any_waggle, retries):
    (result,) = any_waggle.search("Retry limit is 3", mode="verbatim").results
    assert (result.record.superseded, result.record.superseded_by) == (True, (retries[2].id,))


def test_history_comes_labelled_and_below_what_holds(any_waggle, retries):
    found = any_waggle.search("Retry limit is 3", include_superseded=True)
    assert [each.record.status for each in found.results] == ["current", "superseded", "superseded"]


@pytest.mark.parametrize(
    ("date", "held"),
    [
        ("2026-01-09", []),
        ("2026-01-10", ["Retry limit is 3"]),
        ("15 February 2026", ["Retry limit is 5"]),
        ("2026-03-10T00:00:00Z", ["Give up after 7 attempts"]),
    ],
)
def test_as_of_answers_for_that_date(any_waggle, retries, date, held):
    assert texts(any_waggle.search("retry limit", as_of=date)) == held


def test_a_replaced_message_ranks_below_its_replacement(waggle):
    say(waggle, "Staging uses port 8100", at="2026-01-01", session_id="a")
    say(waggle, "Staging uses port 8200", at="2026-02-01", session_id="b")
    found = waggle.search("Staging uses port 8100", mode="verbatim")
    assert texts(found) == ["Staging uses port 8200", "Staging uses port 8100"]


def test_filters_apply_before_the_best_few_are_taken(waggle):
    for number in range(70):
        text = f"cache eviction policy {number}"
        waggle.remember(text, project="other")
        waggle.forget(waggle.remember(text).memory.id)
        waggle.update(waggle.remember(f"{text}!?").memory.id, content=f"Unrelated thing {number}")
    valid = "After a long discussion the eviction question went to least recently used"
    waggle.remember(valid)
    assert valid in texts(waggle.search("cache eviction policy", limit=5))


def test_max_depth_follows_relations(waggle):
    first = waggle.remember("Orders live in Postgres").memory
    second = waggle.remember("Search uses tsvector", depends_on=[first.id]).memory
    waggle.remember("Stemming is English only", depends_on=[second.id])
    assert [len(waggle.search("orders", max_depth=depth).results) for depth in (0, 1, 2)] == [
        1,
        2,
        3,
    ]
    assert len(waggle.search("orders").relations) == 2


def test_session_and_agent_narrow_a_search(waggle):
    say(waggle, "zebra one?", session_id="a", agent_id="x")
    waggle.remember("zebra two", session_id="b", agent_id="y")
    assert texts(waggle.search("zebra", session_id="a")) == ["zebra one?"]
    assert texts(waggle.search("zebra", agent_id="y")) == ["zebra two"]
    assert texts(waggle.search("zebra", session_id="c")) == []


@pytest.mark.parametrize("model", ["none", "real"])
def test_japanese_is_found_by_short_words_and_in_any_width(open_waggle, real_model, model):
    waggle = open_waggle(real_model if model == "real" else None)
    text = "認証はＪＷＴで行い、鍵はサーバーに置く"
    waggle.remember(text)
    for query in ("認証", "鍵", "jwt", "ｻｰﾊﾞｰ", "鍵はどこに置く？"):
        assert texts(waggle.search(query)) == [text], query
    for query in ("決済", "確認", "それはどうですか"):
        assert texts(waggle.search(query)) == [], query


def test_punctuation_is_searched_not_parsed(any_waggle):
    marks = ['foo"bar', "C++", "C#", "src/app.py", "don't", "a:b", "NOT NULL", "foo-bar", "foo_bar"]
    for mark in marks:
        any_waggle.remember(f"Remember {mark} here")
    for mark in marks:
        assert texts(any_waggle.search(mark))[0] == f"Remember {mark} here"
    for mark in ('"', "*", "(", "'", "\\", "%"):
        assert texts(any_waggle.search(mark)) == []


@pytest.mark.parametrize(
    "query", ["retry_limit", "RetryLimit", "retry limit", "RETRY_LIMIT", "app.py", "src/app.py"]
)
def test_identifiers_match_whole_and_by_their_parts(open_waggle, query):
    waggle = open_waggle(None)
    waggle.remember("Set retryLimit in src/app.py")
    waggle.remember("The rate limit lives in src/web.py")
    assert texts(waggle.search(query))[0] == "Set retryLimit in src/app.py"


def test_a_long_message_is_searched_in_full_and_returns_its_passage(any_waggle):
    filler = "The build finished and nothing of note happened along the way. " * 900
    say(any_waggle, "report?", f"{filler}The flaky test was a race in the uploader. {filler}")
    passage = texts(any_waggle.search("uploader race", mode="verbatim"))[0]
    assert "race in the uploader" in passage
    assert len(passage) <= 800


def test_a_named_period_puts_its_messages_first(any_waggle):
    today = now().astimezone()
    last_week = today - timedelta(days=today.weekday() + 4)
    times = {"march": "2021-03-15T12:00Z", "july": "2021-07-15T12:00Z", "week": last_week}
    for name, time in times.items():
        message = NewMessage("assistant", "The deploy failed on a migration.", name, timestamp=time)
        any_waggle.observe([message], session_id=name)
    asked = {
        "deploy failure in March 2021": "march",
        "deploy on 15 July 2021": "july",
        "deploy last week": "week",
        "what happened last week?": "week",
    }
    for query, name in asked.items():
        assert any_waggle.search(query).results[0].record.id == name, query


def test_meaning_finds_what_shares_no_word_and_nonsense_finds_nothing(real_waggle):
    for text in (
        "Orders are stored in Postgres",
        "Releases ship on Tuesdays",
        "Users sign in with passkeys",
        "ok thanks",
    ):
        real_waggle.remember(text)
    first = real_waggle.search("Which database did we pick?").results[0].record
    assert isinstance(first, Memory)
    assert first.content == "Orders are stored in Postgres"
    for nonsense in ("zxqv blorptang wibble", "asdfghjkl", "purple giraffe marmalade"):
        assert texts(real_waggle.search(nonsense)) == [], nonsense
