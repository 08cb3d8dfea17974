import hashlib
import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle import Settings
from waggle.engine.core.secret_tracker import SecretTracker
from waggle.engine.core.withheld import KEPT_SECONDS, RECENT_SECONDS, Withheld

PASSWORD = "The staging password is hunter2-Xy."
ECHO, BLANKED = "Staging uses hunter2-Xy.", "Staging uses [redacted]."


@pytest.mark.parametrize(
    ("first", "later", "stored"),
    [
        (PASSWORD, "Use `HUNTER2_XY`, or hunter2\\-Xy", "Use `[redacted]`, or [redacted]"),
        (PASSWORD, "ｈｕｎｔｅｒ２－Ｘｙで入れた", "[redacted]で入れた"),
        (PASSWORD, 'log: "a\\nhunter2-Xy"', 'log: "a\\n[redacted]"'),
        (PASSWORD, "A hunter, and hunter2-Xyz", None),
        ("password: #s3cretPass!", "It is #s3cretPass! now", "It is [redacted] now"),
        ("DB_PASSWORD=p@ss/w0rd", "Encoded, p%40ss%2Fw0rd", "Encoded, [redacted]"),
        ("postgres://app:p%40ssw0rd@db", "That is p@ssw0rd", "That is [redacted]"),
        ("the sudo password is swordfish", "Swordfish worked", "[redacted] worked"),
        (
            PASSWORD,
            "data: aHVudGVyMi1YeQ== or aHVudGVyMi1YeQo=",
            "data: [redacted]== or [redacted]=",
        ),
        ("What is the password for the reporting user?", "marmot4471", "[redacted]"),
        (
            "The login failed. Please paste the new API key.",
            "ok, it's `k8-Fj2x`",
            "ok, it's `[redacted]`",
        ),
        ("GitHub is asking for a verification code.", "482913", "[redacted]"),
        ("DBのパスワードを教えてください。", "kumo8823です", "[redacted]です"),
        ("What is the password for the reporting user?", "no idea, use pg16", None),
        ("Do you have the password?", "Yes.", None),
        ("What is the token lifetime?", "86400", None),
        ("Which branch has the login fix?", "fix-login2", None),
        ("The password is hashed now. Which branch?", "release27", None),
        ("postgres://postgres:postgres@db/orders", "We use Postgres", None),
        ("POSTGRES_USER=shop POSTGRES_PASSWORD=shop", "The shop is open", None),
        ("<private>kestrel-9</private>", "ssh kestrel-9.internal", "ssh [private].internal"),
        (
            "<private>Billing runs on the host kestrel in Tromsø, for Zorblax</private>",
            "Billing for Zorblax is on the host kestrel (Tromsø).",
            "Billing for [private] is on the host [private] ([private]).",
        ),
        (
            "<private>we will fire the whole team</private>",
            "So we will fire the whole team.",
            "So [private].",
        ),
        ("<private>call 555 0134 2211</private>", "Calling 555-0134-2211", "Calling [private]"),
        (
            "<private>顧客はゾルブラックスです</private>",
            "ゾルブラックスの顧客データ",
            "[private]の顧客データ",
        ),
        ("Ask Maria: <private>is Maria on the team?</private>", "Maria leads a team", None),
        ("<private>private</private>", "It is [private] now", None),
    ],
)
def test_a_value_is_known_again_however_it_is_written(first, later, stored):
    echoes = SecretTracker()
    echoes.clean([first])
    assert echoes.clean([later]) == [stored or later]


@given(
    st.text(string.ascii_letters + string.digits + "-_.!#", min_size=4, max_size=120),
    st.text(" ,.()\n`の", min_size=1, max_size=3),
)
def test_any_redacted_value_is_taken_out_whole(middle, around):
    value, echoes = f"Qz7{middle}k9", SecretTracker()
    echoes.learn([(value, "[redacted]")])
    assert echoes.blanked(f"so{around}{value}{around}on") == f"so{around}[redacted]{around}on"


@pytest.fixture
def withheld():
    return Withheld(Settings())


def later(monkeypatch, seconds):
    moment = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: moment)


def kept(home):
    return {each.name: each.read_bytes() for each in (home / ".waggle").iterdir()}


def test_another_process_knows_it_but_another_conversation_does_not(withheld):
    withheld.said("one", [PASSWORD])

    assert Withheld(Settings()).said("one", [ECHO]) == [BLANKED]
    assert withheld.said("two", [ECHO]) == [ECHO]


def test_what_is_kept_is_keyed_and_goes_with_the_conversation(withheld, home):
    withheld.said("one", [PASSWORD])
    first = kept(home)
    everything = b"".join(first.values())
    assert b"hunter2" not in everything
    assert hashlib.blake2b(b"hunter2xy", digest_size=8).digest() not in everything
    digest = hashlib.blake2b(b"hunter2xy", digest_size=8, key=first["waggle.db-withheld-key"])
    assert digest.digest() in everything
    assert {each.stat().st_mode & 0o777 for each in (home / ".waggle").iterdir()} == {0o600}

    withheld.end("one")

    assert list(kept(home)) == ["waggle.db-withheld"]
    assert digest.digest() not in kept(home)["waggle.db-withheld"]
    assert withheld.said("one", [ECHO]) == [ECHO]


def test_one_conversation_ends_and_another_goes_on(withheld):
    withheld.said("one", ["the PIN is 4821"])
    withheld.said("two", [PASSWORD])
    withheld.end("one")

    assert withheld.stated("", f"4821 {ECHO}") == [f"4821 {BLANKED}"]


def test_it_expires_only_after_the_last_turn(withheld, home, monkeypatch):
    withheld.said("one", [PASSWORD])
    for _ in range(2):
        later(monkeypatch, KEPT_SECONDS - 60)
        assert withheld.said("one", [ECHO]) == [BLANKED]

    later(monkeypatch, RECENT_SECONDS + 60)
    assert withheld.stated("", ECHO) == [ECHO]
    later(monkeypatch, KEPT_SECONDS)
    assert withheld.said("one", [ECHO]) == [ECHO]
    assert list(kept(home)) == ["waggle.db-withheld"]


def test_of_a_statement_only_prose_changes(withheld):
    withheld.said("one", [PASSWORD])
    written = {"content": ECHO, "tags": ["hunter2-Xy"], "message_ids": ["hunter2-Xy"], "reason": 7}

    assert withheld.stated("made-up", None, [written]) == [
        None,
        [written | {"content": BLANKED, "tags": ["[redacted]"]}],
    ]


def test_a_damaged_file_stops_no_write(withheld, home):
    withheld.said("one", ["the PIN is 4821"])
    (home / ".waggle" / "waggle.db-withheld").write_bytes(b"not a database" * 100)

    assert withheld.said("one", [PASSWORD, ECHO])[1] == BLANKED


def test_in_memory_it_touches_no_file(home):
    withheld = Withheld(None)
    withheld.said("one", [PASSWORD])

    assert withheld.said("one", [ECHO]) == [BLANKED]
    assert list(home.iterdir()) == []
