"""What replaces what."""

from itertools import permutations

import pytest

from tests.support import say, statuses, texts
from waggle.replies.reads import history_reply


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Staging uses port 8100", "Staging uses port 8200"),
        ("We cache the index on disk", "We do not cache the index on disk"),
        ("Enable gzip on the API", "Disable gzip on the API"),
        ("Indent with tabs", "Changed: indent with spaces, not tabs"),
        ("We use MySQL for orders.", "We switched orders from MySQL to Postgres."),
    ],
)
def test_a_change_retires_the_old_claim_and_says_why(any_waggle, old, new):
    for text in (old, new):
        say(any_waggle, text, "OK.")
    after, before = any_waggle.memories(include_superseded=True)
    history = any_waggle.history(after.id)
    assert [(each.id, each.status) for each in history.versions] == [
        (before.id, "superseded"),
        (after.id, "current"),
    ]
    assert "(automatic): Said later on the same subject" in history_reply(history).text


def test_an_answer_closes_an_open_question(real_waggle):
    say(real_waggle, "still undecided whether we support windows", "OK.")
    say(real_waggle, "made up my mind, windows is not supported", "OK.")
    (answer,) = real_waggle.memories()
    assert len(real_waggle.history(answer.id).versions) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Staging uses port 8100", "Production uses port 8200"),
        ("Access tokens expire after 10 minutes", "Reset links expire after 60 minutes"),
        ("We decided to deploy on Hetzner", "We decided to use Stripe for the payments."),
        ("Sessions are stored in Redis", "Rate limits are stored in Redis"),
    ],
)
def test_look_alikes_stay_side_by_side(any_waggle, one, other):
    say(any_waggle, one)
    say(any_waggle, other)
    assert statuses(any_waggle) == {one: "current", other: "current"}


def test_only_the_claim_on_the_same_subject_is_retired(any_waggle):
    said = [
        "Billing stores invoices in Postgres",
        "Billing stores sessions in Redis",
        "Billing now stores invoices in SQLite instead",
    ]
    for text in said:
        say(any_waggle, text)
    assert statuses(any_waggle) == dict(
        zip(said, ["superseded", "current", "current"], strict=True)
    )


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_later_means_said_later_in_any_order_of_arrival(any_waggle, order):
    limits = [3, 5, 7]
    for month in order:
        say(
            any_waggle,
            f"Retry limit is {limits[month]}",
            at=f"2026-0{month + 1}-01",
            session_id=str(month),
        )
    assert [each.content for each in any_waggle.memories()] == ["Retry limit is 7"]
    for month, limit in enumerate(limits, 1):
        assert texts(any_waggle.search("retry limit", as_of=f"2026-0{month}-15")) == [
            f"Retry limit is {limit}"
        ]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_going_back_holds_in_any_order_of_arrival(any_waggle, order):
    for month in order:
        say(
            any_waggle,
            f"Retry limit is {(3, 5, 3)[month]}",
            at=f"2026-0{month + 1}-01",
            session_id=str(month),
        )
    assert [each.content for each in any_waggle.memories()] == ["Retry limit is 3"]


def test_scrap_that_withdraws_the_last_claim(any_waggle):
    say(any_waggle, "Releases ship on Tuesdays.", "OK.")
    (cached,) = say(any_waggle, "Thumbnails are cached on the CDN.", "OK.").stored
    seen = say(any_waggle, "actually scrap that", "OK.")
    assert [each.id for each in seen.superseded] == [cached.id]
    assert seen.stored[0].content == "Dropped, no longer holds: Thumbnails are cached on the CDN."
    assert statuses(any_waggle)["Releases ship on Tuesdays."] == "current"


def test_a_reason_that_names_a_decision_depends_on_it(any_waggle):
    (redis,) = say(any_waggle, "We use Redis for the cache.", session_id="a").stored
    (queue,) = say(
        any_waggle, "Background jobs run on BullMQ, because we use Redis anyway.", session_id="b"
    ).stored
    any_waggle.update(redis.id, content="The cache is Memcached")
    assert any_waggle.history(queue.id).memory.needs_review == (redis.id,)


def test_capture_only_proposes_to_change_what_a_person_approved(any_waggle):
    first = any_waggle.remember("Retry limit is 2").memory
    any_waggle.apply(
        any_waggle.review(any_waggle.propose(first.id, "Retry limit is 3").id, approve=True).id
    )
    (proposal,) = say(any_waggle, "Retry limit is 5").proposals
    assert [each.content for each in any_waggle.memories()] == ["Retry limit is 3"]

    any_waggle.apply(any_waggle.review(proposal.id, approve=True).id)
    (memory,) = any_waggle.memories()
    assert (memory.content, memory.evidence[0].quote) == ("Retry limit is 5", "Retry limit is 5")


def test_a_report_that_repeats_the_old_value_becomes_history_with_it(real_waggle):
    say(real_waggle, "the upload limit should be 25 MB", "Set to 25 MB.", session_id="a")
    say(real_waggle, "bump the upload limit to 100MB", "Done.", session_id="b")
    found = [each.record for each in real_waggle.search("upload", mode="verbatim").results]
    assert {each.text: each.superseded for each in found if each.role == "assistant"} == {
        "Set to 25 MB.": True
    }


@pytest.mark.parametrize(
    "claims",
    [
        ("Never log session cookies", "Never log phone numbers"),
        ("Do not use moment", "Do not use axios"),
        ("Editors can publish posts", "Authors cannot publish posts"),
        ("Compress text responses", "Do not compress image responses"),
        ("Always sign release tags", "Always sign container images"),
        ("Logs are kept for 14 days", "Sessions expire after 30 minutes"),
        ("The blog is hosted on Netlify", "The shop is now hosted on Render"),
    ],
)
def test_another_rule_in_like_words_stands_beside_the_first(real_waggle, claims):
    for number, claim in enumerate(claims):
        say(real_waggle, claim, "Understood.", session_id=str(number))
    assert statuses(real_waggle) == dict.fromkeys(claims, "current")


def test_a_bare_number_amends_the_claim_just_before(real_waggle):
    for text in ("The upload limit is 25 MB", "Batch size is 10", "make it 20", "no wait, 40"):
        say(real_waggle, text, "OK.")
    assert [each.content for each in real_waggle.memories()] == [
        "No wait, 40",
        "The upload limit is 25 MB",
    ]
