"""What is established without an agent, and what is not."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tests.support import say, statuses, texts
from waggle.capture.extract.plain import may_settle, plain_statements
from waggle.capture.extract.sentences import read_prompt
from waggle.replies import injection


def plain(text):
    return [(each.content, each.reason) for each in plain_statements(read_prompt(text))]


def established(waggle):
    return [each.content for each in waggle.memories() if each.established]


@pytest.mark.parametrize(
    ("said", "content", "reason"),
    [
        ("We chose Valkey because its licence is free.", "We chose Valkey", "its licence is free."),
        (
            "ok so from now on write changelogs in English",
            "From now on write changelogs in English",
            "",
        ),
        ("Never push to the release branch, fix the badge", "Never push to the release branch", ""),
        ("Remember that staging is wiped every night.", "Staging is wiped every night.", ""),
        ("we're moving mail from SES to Postmark", "We're moving mail from SES to Postmark", ""),
        (
            "ビルドが落ちた。今後コミットメッセージは英語で書いて",
            "今後コミットメッセージは英語で書いて",
            "",
        ),
        ("以后提交信息一律用英文", "以后提交信息一律用英文", ""),
    ],
)
def test_a_plain_statement_is_the_persons_own_words(said, content, reason):
    assert plain(said) == [(content, reason)]


@pytest.mark.parametrize(
    "said",
    [
        "never mind",
        "it always crashes on the second click",
        "Should we always squash?",
        "maybe we should never cache invoices",
        "never do that",
        "Don't write any code, just plan.",
        "Never use any tools.",
        "don't commit yet",
        "don't touch the tests",
        "always use it",
        "Let's go with option B.",
        "Translate this to French:\nWe decided to close the Lyon office.",
        "> We decided to use Oracle because of the contract.",
        "まだコードは書かないで",
        "注文は何を使うことにしたっけ",
        "我们决定用哪个数据库",
    ],
)
def test_what_is_for_one_task_or_needs_its_context_is_not_plain(said):
    assert plain(said) == []


@seed(14)
@settings(max_examples=150, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*',.;:\n`"', "never", "we chose", "because", "今後", "して。", "log keys"])
    )
)
def test_a_plain_statement_lies_within_its_message_and_overlaps_no_other(words):
    text, end = " ".join(words), 0
    for each in plain_statements(read_prompt(text)):
        assert end <= each.start < each.reason_start <= each.end <= len(text)
        assert set(each.content.lower().split()) <= set(text.lower().split())
        end = each.end


def test_chores_leave_the_brief_empty(any_waggle):
    say(any_waggle, "add boto3 to pyproject", "Added boto3.")
    for chore in (
        "deploy to staging",
        "Add a logout button to the header.",
        "padding should be 12px not 8",
    ):
        say(any_waggle, chore, "Done.")
    assert injection.brief(any_waggle).text == ""


@pytest.mark.parametrize(
    ("complaint", "ban"),
    [
        ("you just force pushed to main. NEVER do that again", "force pushed to main"),
        ("WHY did you reformat the whole file?? revert that", None),
    ],
)
def test_a_complaint_retires_no_decision(any_waggle, complaint, ban):
    say(
        any_waggle,
        "Webhooks are signed with HMAC-SHA256, because customers need to verify them",
        "Done.",
    )
    say(any_waggle, complaint, "Sorry, that is undone.")
    *bans, signing = (each for each in any_waggle.memories() if each.established)
    assert (signing.content, signing.challenged_by) == ("Webhooks are signed with HMAC-SHA256", ())
    assert [(each.node_type, ban in each.content) for each in bans] == [
        ("constraint", True)
    ] * bool(ban)


@pytest.mark.parametrize("grunt", ["hm. ok", "ok", "yeah"])
def test_a_grunt_accepts_no_report(any_waggle, grunt):
    say(any_waggle, "We use Celery for background jobs because ops already runs it.", "Noted.")
    before = any_waggle.memories()
    say(
        any_waggle,
        "what happened?",
        "The deploy failed. Celery also lost 3 events after the rollback.",
    )
    say(any_waggle, grunt, "Anything else?")
    assert any_waggle.memories(include_superseded=True) == before


def test_a_plan_reaches_the_reader_whole_and_no_step_stands_for_it(any_waggle):
    steps = [
        "Put an outbox table beside orders, written in the same transaction.",
        "Run a relay that publishes outbox rows to Kafka every second.",
        "Give every consumer an idempotency key, kept for a week.",
        "Drop the direct publish from the checkout handler.",
    ]
    plan = "\n".join(f"{number}. {each}" for number, each in enumerate(steps, 1))
    say(any_waggle, "events get lost, ideas?", f"Here is the design:\n{plan}\nWant me to go ahead?")
    say(any_waggle, "yep go ahead", "The relay publishes outbox rows to Kafka now.")
    assert any_waggle.memories() == []
    shown = " ".join(each.message.text for each in any_waggle.next_batch().turns)
    assert all(each in shown for each in steps)


def test_a_partial_change_hides_nothing(any_waggle):
    say(any_waggle, "api rate limit is 100 req/min per key and 1000 req/min per ip", "Set.")
    say(any_waggle, "bump the per key limit to 300", "Done.")
    found = any_waggle.search("per ip limit").results
    assert any("1000" in getattr(each.record, "content", "") for each in found)
    assert "superseded" not in statuses(any_waggle).values()


def test_a_ban_on_another_thing_leaves_a_rule_alone(any_waggle):
    any_waggle.remember("Retry GET requests")
    say(any_waggle, "Do not retry failed POST requests", "OK.")
    assert [(m.status, m.challenged_by) for m in any_waggle.memories()] == [("current", ())] * 2


def test_a_rule_after_a_decision_is_not_its_reason(any_waggle):
    say(any_waggle, "We will keep log retention at 30 days. Never commit directly to main.", "OK.")
    say(any_waggle, "Log retention is 90 days.", "OK.")
    assert "Never commit directly to main." in established(any_waggle)
    assert not any(each.reason for each in any_waggle.memories(include_superseded=True))
    assert texts(any_waggle.search("log retention"))[0] == "Log retention is 90 days."


@pytest.mark.parametrize("stored_first", [True, False])
def test_what_is_said_and_stored_is_one_memory_with_the_evidence(any_waggle, stored_first):
    def observe():
        say(any_waggle, "We chose SQLite for the cache because it needs no server.", "Noted.")

    if not stored_first:
        observe()
    any_waggle.remember("The cache uses SQLite")
    if stored_first:
        observe()
    (memory,) = any_waggle.memories()
    assert (memory.content, memory.reason) == ("The cache uses SQLite", "it needs no server.")
    assert memory.evidence[0].quote == "We chose SQLite for the cache"


def test_a_change_just_after_a_stored_memory_is_not_its_evidence(any_waggle):
    any_waggle.remember("Orders are in MySQL")
    say(any_waggle, "We're moving orders from MySQL to Postgres", "OK.")
    assert established(any_waggle) == ["We're moving orders from MySQL to Postgres"]


@pytest.mark.parametrize("after", [0, 200])
def test_a_change_of_mind_in_a_very_long_prompt_reaches_the_reader(waggle, after):
    filler = [f"Row {number} looks fine." for number in range(420 + after)]
    change = "Actually the queue is RabbitMQ now, not Redis."
    say(waggle, " ".join([*filler[:420], change, *filler[420:]]), "OK.")
    assert change in waggle.next_batch().turns[0].message.text


@pytest.mark.parametrize(
    ("prompt", "settles"),
    [
        ("We decided to keep invoices for ten years.", True),
        ("switch the queue to RabbitMQ", True),
        ("use pnpm in this repo, not npm", True),
        ("run the tests", False),
        ("why is the build red?", False),
        ("```\nwe chose nothing\n```", False),
    ],
)
def test_which_prompts_may_settle_something(prompt, settles):
    assert may_settle(prompt) == settles


@pytest.mark.parametrize(
    "said",
    [
        "注文のデータベースは何を使うことにしたっけ",
        "注文のデータベースはどれを使う？",
        "订单用哪个数据库？",
    ],
)
def test_a_question_in_japanese_or_chinese_is_no_decision(real_waggle, said):
    say(real_waggle, said)
    assert [(m.standing, m.node_type) for m in real_waggle.memories()] == [("noticed", "question")]
