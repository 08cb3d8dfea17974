"""Established and noticed memories, challenges, and a person's keeping, dismissing and pinning."""

import pytest

from tests.exchange.support import exported, open_at
from tests.support import say, statuses, texts
from waggle import InvalidInputError, NotFoundError, StateError
from waggle.exchange.archive import import_bytes
from waggle.replies import injection
from waggle.replies.briefing import brief_reply
from waggle.replies.reads import search_reply

OLD, LATER = "Staging uses port 8100", "Staging uses port 8200"
MYSQL, POSTGRES = "Orders are in MySQL", "We're moving orders from MySQL to Postgres"


def fresh(waggle, memory):
    return waggle.history(memory.id).memory


@pytest.fixture
def challenge(waggle):
    old = waggle.remember(OLD).memory
    (later,) = say(waggle, LATER).stored
    return fresh(waggle, old), later


@pytest.fixture
def replacement(waggle):
    old = waggle.remember(MYSQL).memory
    (new,) = say(waggle, POSTGRES).stored
    assert (new.standing, new.supersedes) == ("established", (old.id,))
    return old, new


def test_a_doubtful_change_is_shown_under_the_memory_that_still_holds(waggle, challenge):
    old, later = challenge
    assert (old.status, old.challenged_by, later.standing) == ("current", (later.id,), "noticed")
    assert waggle.conflicts() == []
    brief = injection.brief(waggle)
    assert brief.ids == [old.id]
    assert f'may have changed: later {later.id} says "{LATER}"' in brief.text
    first, second = search_reply(waggle.search("staging port")).data["results"]
    assert (first["standing"], second["challenged_by"]) == ("noticed", [later.id])
    assert "only noticed" in search_reply(waggle.search("staging port")).text


@pytest.mark.parametrize(
    ("verdict", "sides", "briefed"),
    [
        ("keep", [1], [LATER]),
        ("keep", [0], [OLD]),
        ("dismiss", [1], [OLD]),
        ("keep", [0, 1], [LATER, OLD]),
        ("keep", [1, 0], [LATER, OLD]),
        ("pin", [1], [LATER]),
    ],
)
def test_a_person_settles_a_challenge(waggle, challenge, verdict, sides, briefed):
    getattr(waggle, verdict)([challenge[each].id[:9] for each in sides])
    assert [(m.content, m.challenged_by) for m in waggle.memories() if m.established] == [
        (each, ()) for each in briefed
    ]
    assert not waggle.inbox().challenges


@pytest.mark.parametrize("way", ["supersedes", "resolve", "correct", "same words"])
def test_an_agent_settles_a_challenge(waggle, challenge, way):
    old, later = challenge
    if way == "resolve":
        waggle.resolve(old.id, winner=later.id)
    elif way == "correct":
        waggle.update(later.id, content="Staging listens on 8200")
    else:
        content = LATER if way == "same words" else "Staging listens on 8200"
        waggle.remember(content, supersedes=[old.id[:8]])
    (holding,) = [each for each in waggle.memories() if each.established]
    assert ("8200" in holding.content, holding.challenged_by) == (True, ())


def test_dismissing_takes_a_replacement_back_and_keeping_restores_it(waggle, replacement):
    old, new = replacement
    assert [each.id for each in waggle.dismiss([new.id]).holding_again] == [old.id]
    assert statuses(waggle) == {MYSQL: "current", POSTGRES: "dismissed"}
    assert "REVIEW: it holds again" in injection.brief(waggle).text
    assert [each.id for each in waggle.inbox().needs_review] == [old.id]
    for options in ({}, {"include_superseded": True}, {"as_of": new.valid_from}):
        assert texts(waggle.search("orders Postgres", mode="graph", **options)) == [MYSQL]
    assert [each.id for each in waggle.keep([new.id]).superseded] == [old.id]
    assert statuses(waggle) == {MYSQL: "superseded", POSTGRES: "current"}
    assert texts(waggle.search("orders", mode="graph")) == [POSTGRES]


def test_forgetting_a_replacement_leaves_what_it_replaced_flagged_until_kept(waggle, replacement):
    old, new = replacement
    waggle.forget(new.id)
    assert fresh(waggle, old).needs_review == (new.id,)
    assert waggle.keep([old.id]).memories[0].needs_review == ()


def test_dismissed_words_said_again_are_only_noticed(waggle):
    (first,) = say(waggle, "Never log card numbers.").stored
    waggle.dismiss([first.id])
    for session in "ab":
        say(waggle, "Never log card numbers.", session_id=session)
    assert [each.standing for each in waggle.memories()] == ["noticed"]


def test_one_bad_id_changes_nothing(waggle, replacement):
    old, new = replacement
    with pytest.raises(NotFoundError):
        waggle.dismiss([new.id, "m-000000"])
    with pytest.raises(StateError, match=new.id):
        waggle.keep([old.id])
    with pytest.raises(InvalidInputError):
        waggle.pin([])
    assert statuses(waggle) == {MYSQL: "superseded", POSTGRES: "current"}


def test_a_prefix_that_fits_two_memories_names_both(waggle, monkeypatch):
    ids = iter(["m-abcdef000001", "m-abcdef000002"])
    monkeypatch.setattr("waggle.engine.write.memories.new_id", lambda _: next(ids))
    for content in ("Use tabs", "Deploy on Fridays"):
        waggle.remember(content)
    with pytest.raises(InvalidInputError, match="m-abcdef000001, m-abcdef000002"):
        waggle.forget("m-abcdef")


def test_capture_only_proposes_to_replace_what_is_pinned(waggle):
    old = waggle.remember(MYSQL).memory
    waggle.pin([old.id])
    (proposal,) = say(waggle, POSTGRES).proposals
    assert statuses(waggle) == {MYSQL: "current"}
    waggle.apply(waggle.review(proposal.id, approve=True).id)
    assert [(each.content, each.pinned) for each in waggle.memories()] == [(POSTGRES, True)]


def test_the_brief_is_chosen_by_worth_and_says_each_thing_once(waggle):
    pinned = waggle.remember("The office closes in August", node_type="note").memory
    waggle.pin([pinned.id])
    for session in "abcd":
        say(waggle, "Never log card numbers.", session_id=session)
    waggle.remember("The cache uses SQLite")
    waggle.remember("We chose SQLite for the cache")
    for number in range(60):
        waggle.remember(f"Never open gate {number}", node_type="constraint")
    brief = waggle.brief(per_type=20)
    text = brief_reply(brief, 300, text_only=True).text
    assert "The office closes" in text
    assert text.index("Never log card numbers") < text.index("Never open gate 59")
    assert brief_reply(brief).text.count("SQLite") == 1


def test_opposite_orders_are_not_one_thing(waggle):
    for content in ("Prefer tabs over spaces", "Prefer spaces over tabs"):
        waggle.remember(content)
    assert len(injection.brief(waggle).ids) == 2


def test_what_is_noticed_is_not_behind_a_file_or_a_prompt(waggle, tmp_path):
    (tmp_path / "shop" / "ports.py").write_text("PORT = 8200\n")
    (noticed,) = say(waggle, "Staging uses port 8200, see ports.py").stored
    assert (noticed.standing, noticed.anchors[0].target) == ("noticed", "ports.py")
    assert waggle.why("ports.py").memories == ()
    assert (
        injection.matches(waggle, "which port does staging use", (), with_nearest=True).text == ""
    )
    waggle.keep([noticed.id])
    assert [each.id for each in waggle.why("ports.py").memories] == [noticed.id]


def test_standing_survives_export_and_import(waggle, challenge, replacement, tmp_path):
    waggle.dismiss([replacement[1].id])
    waggle.pin([waggle.remember("Use tabs").memory.id])
    waggle.answer_batch(waggle.next_batch(tokens=100).id, [])

    def seen(each):
        memories = each.memories(project="shop", include_superseded=True)
        waiting = each.statistics(project="shop").waiting_turns
        return waiting, {m.id: (m.status, m.standing, m.pinned, m.challenged_by) for m in memories}

    with open_at(tmp_path / "other.db") as other:
        for _ in range(2):
            import_bytes(other, exported(waggle))
            assert seen(other) == seen(waggle)


def test_a_rejected_challenge_is_no_replacement_after_an_import(waggle, challenge, tmp_path):
    waggle.keep([challenge[0].id])
    waggle.dismiss([challenge[1].id])
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, exported(waggle))
        assert [each.supersedes for each in other.memories(project="shop")] == [()]


def test_an_old_export_undoes_no_dismissal(waggle, replacement):
    before = exported(waggle)
    waggle.dismiss([replacement[1].id])
    import_bytes(waggle, before)
    assert statuses(waggle) == {MYSQL: "current", POSTGRES: "dismissed"}


def test_an_import_lets_nothing_noticed_replace_what_was_kept_here(waggle, tmp_path):
    (old,) = say(waggle, OLD).stored
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, exported(waggle))
        (later,) = say(other, LATER, project="shop").stored
        assert later.supersedes == (old.id,)
        waggle.keep([old.id])
        import_bytes(waggle, exported(other))
    assert (fresh(waggle, old).status, fresh(waggle, old).challenged_by) == ("current", (later.id,))
