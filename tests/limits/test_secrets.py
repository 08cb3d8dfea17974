"""What keeps a conversation's secrets from being repeated."""

import json
import time
from pathlib import Path

from tests.clients.support import hook, stored, turn, write
from tests.limits.rows import row, value
from waggle import NewMessage
from waggle.engine.core.withheld import Withheld


def told(number):
    return f"The password is hunter{number}-Xy."


def is_withheld(withheld, number):
    return "hunter" not in withheld.said("one", [f"Staging uses hunter{number}-Xy."])[0]


@row("Digests of a conversation that its client never ends", "engine.core.withheld.KEPT_SECONDS")
def test_digests_age(monkeypatch):
    withheld = Withheld(None)
    withheld.said("one", [told(1)])
    assert is_withheld(withheld, 1)
    later = time.time() + value("engine.core.withheld.KEPT_SECONDS") + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_withheld(withheld, 1)


@row("Digests in all", "engine.core.withheld.MOST_TRACES")
def test_many_digests(lowered):
    withheld, most = Withheld(None), lowered("engine.core.withheld.MOST_TRACES", 20)
    withheld.said("one", [told(0)])
    withheld.said("one", [told(number) for number in range(1, most + 1)])
    withheld.said("one", [told(most + 1)])
    assert (is_withheld(withheld, 0), is_withheld(withheld, most + 1)) == (False, True)


@row(
    "Transcript read again when a conversation resumes",
    "exchange.transcripts.files.RESUMED_BYTES",
)
def test_a_long_conversation_resumes(waggle, db_path):
    def line(text):
        record = {"type": "user", "sessionId": "one", "message": {"content": text}}
        return json.dumps(record | {"cwd": str(Path.cwd()), "timestamp": "2026-03-10"}) + "\n"

    gap = " " * value("exchange.transcripts.files.RESUMED_BYTES") + "\n"
    transcript = write(Path("one.jsonl").absolute(), line(told(1)) + gap + line(told(2)))
    hook("start", source="resume", transcript_path=str(transcript))
    turn("Which ones?", "They are hunter1-Xy and hunter2-Xy.")
    assert stored(waggle)[-1] == "They are hunter1-Xy and [redacted]."


@row(
    "Messages and memories searched for a value that turns out to be a secret",
    "engine.observe.earlier_mentions.LOOKED_BACK",
)
def test_a_secret_is_named_late(waggle, lowered):
    most = lowered("engine.observe.earlier_mentions.LOOKED_BACK", 5)
    waggle.observe(
        [NewMessage("user", f"Try {n} with hunter1-Xy") for n in range(most)], session_id="s"
    )
    waggle.observe([NewMessage("user", told(1))], session_id="s")
    assert [each for each in stored(waggle) if "hunter" in each] == ["Try 0 with hunter1-Xy"]
