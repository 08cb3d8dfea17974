"""What was redacted or marked private stays out of the rest of its conversation."""

import pytest

from tests.faults.ways import TeamHooks, Transcript, every_way_to
from tests.support import files_holding

SAID = [
    ("The staging password is hunter2-Xy.", "Staging now uses hunter2-Xy.", "hunter2"),
    ("Billing runs on <private>kestrel-9</private>.", "Billing is hosted on kestrel-9.", "kestrel"),
    ("パスワードを Momiji88aki に変更しました", "Momiji88akiで接続できました。", "omiji88"),
]


@every_way_to("say", but=[TeamHooks])
@pytest.mark.parametrize(("prompt", "reply", "telling"), SAID)
def test_a_secret_does_not_come_back_in_the_reply(way, waggle, home, prompt, reply, telling):
    way.say(prompt, reply)

    assert waggle.statistics().messages == 2
    assert files_holding(home, telling) == []


# A transcript of one turn is a conversation of its own, and a laptop's hooks clean a team's turns.
@every_way_to("say", but=[Transcript, TeamHooks])
@pytest.mark.parametrize(("prompt", "reply", "telling"), SAID)
def test_nor_in_a_later_turn(way, waggle, home, prompt, reply, telling):
    way.say(prompt, "Noted.")
    way.say(f"We decided on this for good: {reply}", f"As before, {reply}")

    assert waggle.statistics().messages == 4
    assert files_holding(home, telling) == []
