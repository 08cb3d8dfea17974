"""A few inputs that training runs through its own models, and a test runs through the shipped ones.

The outputs are stored beside the scripts, so that the test needs no training library.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from training.corpus import Conversation, Turn
from training.sessions import Session, read_sessions
from waggle.capture.compare.statements import Statement, statement
from waggle.embedding.encoder import TextEncoder
from waggle.model.records import Memory

OUTPUTS = Path(__file__).with_name("probes.json")
MESSAGES = (
    ("user", "exports keep timing out, ideas?"),
    ("assistant", "Two ways:\n1. Stream the rows.\n2. Build the file in a background job."),
    ("user", "the second one. also never email exports, they hold addresses"),
    ("assistant", "Exports are now built in a background job. 14 tests pass."),
    ("user", "保存期間は30日にします。容量が足りないので"),
)
CLAIMS = ("Exports are kept for 7 days now", "Exports are kept for 30 days", "Never email exports")


def session() -> Session:
    turns = [Turn(role, 0, text, ()) for role, text in MESSAGES]
    return read_sessions([Conversation("probe", "en", turns)], TextEncoder(None))[0]


def pairs() -> list[tuple[Statement, Statement]]:
    """The first claim beside each of the others."""
    times = [datetime(2026, 3, 1, tzinfo=UTC) - timedelta(days=n) for n in range(len(CLAIMS))]
    later, *earlier = (
        statement(Memory(text, "", "decision", text, "captured", at, at), (), ())
        for text, at in zip(CLAIMS, times, strict=True)
    )
    return [(later, each) for each in earlier]
