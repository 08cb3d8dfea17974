"""The team folder has only what is established, and follows a dismissal."""

from pathlib import Path

import pytest

from tests.support import say, statuses
from waggle import Settings, Waggle
from waggle.exchange.team_folder import sync_folder
from waggle.repo.checkout import TEAM_FOLDER


@pytest.fixture
def teammate(tmp_path):
    with Waggle(Settings(db_path=tmp_path / "teammate.db", model="deterministic")) as other:
        yield other


def share(*stores):
    for each in (*stores, *stores):
        assert not sync_folder(each, "", lambda _: True).problems


def test_what_is_noticed_stays_here_until_it_is_kept(waggle, teammate):
    waggle.remember("Staging uses port 8100")
    (later,) = say(waggle, "Staging uses port 8200").stored
    waggle.dismiss([waggle.remember("Deploy on Fridays").memory.id])
    share(waggle, teammate)
    files = "".join(each.read_text() for each in Path(TEAM_FOLDER).iterdir())
    assert ("8200" in files, later.id in files, "Fridays" in files) == (False, False, False)
    waggle.keep([later.id])
    share(waggle, teammate)
    assert [(each.content, each.standing) for each in teammate.memories()] == [
        ("Staging uses port 8200", "established")
    ]


def test_a_dismissal_reaches_teammates_as_history_and_can_be_taken_back(waggle, teammate):
    old = waggle.remember("Orders are in MySQL").memory
    new = waggle.update(old.id, content="Orders are in Postgres")
    share(waggle, teammate)
    waggle.dismiss([new.id])
    share(waggle, teammate)
    assert statuses(teammate) == {old.content: "current", new.content: "superseded"}
    assert statuses(waggle) == {old.content: "current", new.content: "dismissed"}
    waggle.keep([new.id])
    share(waggle, teammate)
    assert (
        statuses(teammate)
        == statuses(waggle)
        == {old.content: "superseded", new.content: "current"}
    )


def test_what_holds_again_after_a_deletion_can_be_dismissed_before_the_next_sync(waggle, teammate):
    old = waggle.remember("Orders are in MySQL").memory
    new = waggle.update(old.id, content="Orders are in Postgres")
    share(waggle, teammate)
    waggle.forget(new.id)
    waggle.dismiss([old.id])
    share(waggle, teammate)
    assert waggle.memories() == teammate.memories() == []


def test_a_readers_wording_takes_the_place_of_a_shared_guess_for_everyone(waggle, teammate):
    waggle.remember("Orders are in MySQL", valid_from="2020-01-01")
    say(waggle, "We're moving orders from MySQL to Postgres")
    share(waggle, teammate)
    batch = waggle.next_batch()
    cited = [batch.turns[0].message.id]
    waggle.answer_batch(batch.id, [{"content": "Orders are in Postgres", "message_ids": cited}])
    share(waggle, teammate)
    assert [(each.content, each.status) for each in teammate.memories()] == [
        ("Orders are in Postgres", "current")
    ]
