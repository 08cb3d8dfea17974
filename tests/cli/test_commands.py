import pytest

from tests.support import run, run_json, say


def test_a_decision_from_remembering_to_forgetting():
    old = run_json("remember", "Retry", "limit", "is", "3", "--reason", "上限", "--tag", "ops")
    new = run_json("remember", "Retry limit is 5", "--supersedes", old["id"])

    assert [each["id"] for each in run_json("list")["memories"]] == [new["id"]]
    assert len(run_json("list", "--all")["memories"]) == 2
    assert run_json("brief")["decisions"][0]["id"] == new["id"]
    assert "tokens +" in run("search", "retry limit is 3", "--explain").stdout
    assert "上限" in run("history", new["id"], PYTHONIOENCODING="cp1252").stdout
    assert run_json("stats")["status_breakdown"] == {"current": 1, "superseded": 1}
    assert run_json("undo", old["id"])["status"] == "current"
    run("forget", new["id"])
    assert [each["id"] for each in run_json("search", "retry")["results"]] == [old["id"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["history", "m-nope"], "No memory has the id m-nope"),
        (["remember", " "], "content is empty"),
        (["search", "x", "--as-of", "someday"], "as_of is not a date"),
    ],
)
def test_a_failure_is_one_line_and_a_non_zero_exit(arguments, cause):
    done = run(*arguments, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize("model", ["deterministic", "all-MiniLM-L6-v2"])
def test_the_demo_shows_the_change_of_mind_and_leaves_no_store(db_path, real_model, model):
    shown = run_json("demo", WAGGLE_MODEL=model)
    (answer,) = shown["answer"]["results"]
    assert "Postgres" in answer["content"]
    assert answer["supersedes"]
    assert "Hold a seat for 10 minutes" in str(shown["brief"]["decisions"])
    assert "card numbers" in str(shown["brief"]["constraints"])
    assert not db_path.parent.exists()


def test_scopes_gives_each_conversations_date_and_first_words(waggle):
    say(waggle, "Retry limit is 3", "Set.", at="2026-03-01T10:00:00Z", session_id="one")
    say(waggle, "and add a test", "Added.", at="2026-03-02T10:00:00Z", session_id="one")
    say(waggle, "fix the\nlogin page " * 50, at="2026-03-05T10:00:00Z", session_id="two")
    (three,) = waggle.memories()
    waggle.update(three.id, content="Retry limit is 5")
    found = run_json("scopes")
    assert found["session_ids"] == ["one", "two"]
    two, one = found["sessions"]
    assert (one["started_at"][:10], one["first_words"]) == ("2026-03-01", "Retry limit is 3")
    assert two["first_words"].startswith("fix the login page fix")
    assert len(two["first_words"]) <= 80
    assert "- [session one · 2026-03-01 · shop · HISTORY] Retry limit is 3" in run("scopes").stdout
