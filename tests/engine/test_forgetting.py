from dataclasses import replace

import pytest

from tests.clients.support import stored
from tests.repo.support import command
from tests.support import files_holding, say, statuses, texts
from waggle import NewMessage
from waggle.model.errors import NotFoundError
from waggle.replies import injection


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
    assert stored(waggle) == ["[deleted] [deleted]"]


def test_a_message_is_forgotten_with_what_was_captured_from_it_alone(waggle):
    private = "Is Elm Street far? We chose SQLite for the cache. We chose Ninja for builds."
    waggle.observe([NewMessage("user", private, id="a/1")], session_id="s/1")
    say(waggle, "We chose Ninja for builds.", session_id="later")
    assert "s/1/a/1" in command("search", "Elm").output

    assert "Erased 1 memory, 1 message." in command("forget", "s/1/a/1").output

    assert texts(waggle.search("Elm Street")) == []
    (kept,) = waggle.memories(include_superseded=True)
    assert (kept.session_id, [each.session_id for each in kept.evidence]) == ("later", ["later"])
    with pytest.raises(NotFoundError):
        command("forget", "s/1/a/1")


def test_the_assistants_repeat_does_not_keep_a_cleared_sessions_memory(waggle):
    old = waggle.remember("Cache TTL is 60 seconds", session_id="first").memory
    say(waggle, "How long do we cache?", "The cache TTL is 60 seconds.", session_id="second")
    waggle.update(old.id, content="Cache TTL is 300 seconds")
    waggle.clear("", "first")
    assert not [each for each in texts(waggle.search("cache TTL 60 seconds")) if "60" in each]


def test_messages_that_only_share_the_subject_stay(waggle):
    memory = waggle.remember("The cache uses Redis", reason="it is faster").memory
    others = [
        "The Redis cache crashed last night because nobody set maxmemory.",
        "Why does the cache not use Redis?",
        "It is faster.",
    ]
    for number, text in enumerate([*others, "Right, the cache uses Redis."]):
        waggle.observe([NewMessage("assistant", text)], session_id=str(number))
    erasure = waggle.erase([memory.id])
    assert stored(waggle) == [*others, "[deleted]"]
    assert set(others[:2]) <= {each.text for each in erasure.left}


def test_words_that_a_memory_which_stays_says_too_are_only_listed(waggle):
    old = waggle.remember("Orders are in Postgres").memory
    waggle.update(old.id, content="Orders are in Postgres 17")
    waggle.observe([NewMessage("assistant", "Orders are in Postgres.")])
    assert [each.kind for each in waggle.erase([old.id]).left] == ["message"]


def test_a_japanese_reply_loses_the_sentence_that_repeats_it(waggle):
    said = "競合の契約が切れるので、ゾルブラックスを買収することに決めました。"
    (memory,) = say(waggle, said, "ゾルブラックスの買収ですね。次は請求書を直します。").stored
    waggle.forget(memory.id)
    assert "ゾルブラックス" not in "".join(stored(waggle))
    assert stored(waggle)[1].endswith("次は請求書を直します。")


def test_a_quoted_brief_loses_the_words(waggle):
    memory = waggle.remember("We acquire Zorblax in March").memory
    waggle.observe([NewMessage("tool", injection.brief(waggle).text)])
    waggle.forget(memory.id)
    assert "Zorblax" not in stored(waggle)[0]


def test_a_merged_duplicate_goes_with_the_memory_that_it_was_merged_into(waggle):
    kept, twin = (waggle.remember(f"We {verb} Zorblax").memory for verb in ("acquire", "buy"))
    waggle.merge(kept.id, [twin.id])
    assert [each.id for each in waggle.erase([kept.id]).memories] == [kept.id, twin.id]


def test_what_undo_keeps_is_erased_too(db_path, waggle, home):
    deal, other = (waggle.remember(text).memory for text in ("We acquire Zorblax", "We hire"))
    conflict = waggle.link(other.id, "contradicts", deal.id)
    waggle.resolve(conflict.id, note="Quuxcorp advises both")
    waggle.undo(conflict.id)
    waggle.unlink(waggle.resolve(conflict.id, note="Quuxcorp insists").relation.id)
    proposal = waggle.propose(other.id, "We hire two")
    waggle.undo(waggle.review(proposal.id, approve=True, content="We hire Xanthippe").id)
    assert files_holding(home, "Quuxcorp") and files_holding(home, "Xanthippe")

    waggle.erase([deal.id, proposal.id])

    assert files_holding(home, "Quuxcorp") == files_holding(home, "Xanthippe") == []


def test_several_ids_are_erased_all_or_none(waggle):
    memory = waggle.remember("Use tabs").memory
    with pytest.raises(NotFoundError):
        waggle.erase([memory.id, "m-000000000000"])
    assert waggle.memories() == [memory]


def test_a_dry_run_changes_nothing_and_foretells_the_erasure(waggle):
    old = waggle.remember("Orders are in Postgres").memory
    (new,) = say(waggle, "We're moving orders from Postgres to MongoDB", "MongoDB it is.").stored
    before = waggle.memories(include_superseded=True), stored(waggle), waggle.search("MongoDB")
    foretold = waggle.erase([new.id], dry_run=True)
    assert (waggle.memories(include_superseded=True), stored(waggle)) == before[:2]
    assert texts(waggle.search("MongoDB")) == texts(before[2])
    assert replace(foretold, dry_run=False) == waggle.erase([new.id])
    assert [each.id for each in foretold.holding_again] == [old.id]
