"""The parts of a laptop's large call."""

import hashlib

from tests.limits.rows import refused, row
from waggle.web.team import parts


@row(
    "A laptop's calls that a server holds in parts",
    *(f"web.team.parts.{each}" for each in ("CALLS_PER_KEY", "HELD_BYTES", "KEPT_SECONDS")),
)
def test_held_parts_are_one_keys_and_bounded(monkeypatch):
    monkeypatch.setattr(parts, "HELD_BYTES", 10)
    held, whole = parts.Parts(), hashlib.sha256(b"abcd").hexdigest()
    sizes = [
        held.add("ada", whole, at, part, 8) for at, part in ((0, b"ab"), (0, b"ab"), (3, b"d"))
    ]
    assert (sizes, held.take("ada", whole)) == ([2, 2, 2], None)
    held.add("ada", whole, 2, b"cd", 8)
    assert (held.take("bob", whole), held.take("ada", whole)) == (None, b"abcd")
    for name in "xyz":
        held.add("ada", name, 0, b"ab", 8)
    assert [held.add("ada", name, 0, b"", 8) for name in "xyz"] == [0, 2, 2]
    held.add("bob", "x", 0, b"abcdefgh", 8)
    assert [held.add("ada", name, 0, b"", 8) for name in "yz"] == [0, 2]
    with refused(8):
        held.add("bob", "x", 8, b"i", 8)
    monkeypatch.setattr(parts, "KEPT_SECONDS", -1)
    held.add("ada", "x", 0, b"a", 8)
    assert held.add("bob", "x", 0, b"", 8) == 0
