import pytest

from tests.repo.support import command
from tests.support import files_holding, say, statuses, texts
from waggle import NewMessage
from waggle.engine.write.clear import clear
from waggle.model.errors import NotFoundError


def test_deleting_leaves_the_words_in_no_file(waggle, home):
    text = "We chose Zanzibarium for billing. Invoices must always be rendered as PDF."
    secret, kept = say(waggle, text).stored
    waggle.propose(secret.id, "We chose Zanzibarium two")
    assert files_holding(home, "anzibarium")

    waggle.forget(secret.id)

    assert files_holding(home, "anzibarium") == []
    assert texts(waggle.search("Zanzibarium")) == []
    (message,) = texts(waggle.search("invoices", mode="verbatim"))
    assert message == "[deleted] Invoices must always be rendered as PDF."
    (evidence,) = waggle.history(kept.id).memory.evidence
    assert message[evidence.start : evidence.end] == evidence.quote == kept.evidence[0].quote
    with pytest.raises(NotFoundError, match="was deleted"):
        waggle.history(secret.id)


def test_deleting_a_version_in_the_middle_keeps_the_chain(waggle):
    three = waggle.remember("Retry limit is 3").memory
    five = waggle.update(three.id, content="Retry limit is 5")
    seven = waggle.update(five.id, content="Retry limit is 7")
    waggle.forget(five.id)
    assert [each.id for each in waggle.history(three.id).versions] == [three.id, seven.id]


def test_deleting_one_side_ends_a_conflict(waggle):
    one, other = (waggle.remember(text).memory for text in ("Use tabs", "Use spaces"))
    waggle.link(one.id, "contradicts", other.id)
    waggle.forget(one.id)
    assert statuses(waggle) == {"Use spaces": "current"}


def test_deleting_a_withdrawn_memory_erases_it_from_the_withdrawal(waggle, home):
    (memory,) = say(waggle, "Thumbnails are cached in Zanzibarium.").stored
    assert "Zanzibarium" in say(waggle, "scrap that").stored[0].content
    waggle.forget(memory.id)
    assert files_holding(home, "anzibarium") == []


def test_a_proposal_from_the_same_message_still_points_at_its_own_words(waggle):
    first = waggle.remember("Staging uses port 8000").memory
    waggle.apply(
        waggle.review(waggle.propose(first.id, "Staging uses port 8100").id, approve=True).id
    )
    seen = say(waggle, "We chose Zanzibarium for billing. Staging uses port 8200 from now on.")
    waggle.forget(seen.stored[0].id)
    waggle.review(seen.proposals[0].id, approve=True)
    waggle.forget(waggle.apply(seen.proposals[0].id).result_memory_id)
    assert texts(waggle.search("deleted", mode="verbatim")) == ["[deleted] [deleted]"]


def test_a_message_is_forgotten_with_what_was_captured_from_it_alone(waggle):
    private = "Is Elm Street far? We chose SQLite for the cache. We chose Ninja for builds."
    waggle.observe([NewMessage("user", private, id="a/1")], session_id="s/1")
    say(waggle, "We chose Ninja for builds.", session_id="later")
    assert "s/1/a/1" in command("search", "Elm").output

    assert command("forget", "s/1/a/1").output == "Erased 1 memory, 1 message.\n"

    assert texts(waggle.search("Elm Street")) == []
    (kept,) = waggle.memories(include_superseded=True)
    assert (kept.session_id, [each.session_id for each in kept.evidence]) == ("later", ["later"])
    with pytest.raises(NotFoundError):
        command("forget", "s/1/a/1")


def test_the_assistants_repeat_does_not_keep_a_cleared_sessions_memory(waggle):
    old = waggle.remember("Cache TTL is 60 seconds", session_id="first").memory
    say(waggle, "How long do we cache?", "The cache TTL is 60 seconds.", session_id="second")
    waggle.update(old.id, content="Cache TTL is 300 seconds")
    clear(waggle, "", "first")
    assert not [each for each in texts(waggle.search("cache TTL 60 seconds")) if "60" in each]
