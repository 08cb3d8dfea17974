"""What is picked from a conversation's words, and how it is fitted."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.model.handoff import Handoff
from waggle.model.records import Message
from waggle.model.results import Brief
from waggle.recall.dead_ends import dead_end_strength
from waggle.recall.questions import asks_for_dead_ends, asks_for_handoff, subject_of
from waggle.recall.work_summary import progress_of
from waggle.replies.briefing import brief_reply
from waggle.text.blocks import blocks
from waggle.text.tokens import estimate_tokens

AT = datetime(2026, 3, 2, 17, 4, tzinfo=UTC)
TASK = "Add a CSV export to the invoices page."


def progress(*texts):
    roles = ("user", "assistant")
    messages = [Message("p", "s", f"{n}", roles[n % 2], text, AT) for n, text in enumerate(texts)]
    return progress_of(messages, lambda *_: True, whole=True)


@pytest.mark.parametrize(
    ("ending", "steps"),
    [
        (
            "## Next steps\n- Stream the rows\n- Escape formulas",
            ["Stream the rows", "Escape formulas"],
        ),
        ("**Remaining:**\n1. Stream the rows\n\nThe suite is green.", ["Stream the rows"]),
        ("Next, stream the rows.", ["Next, stream the rows."]),
        ("The totals row still needs a test.", ["The totals row still needs a test."]),
        ("Want me to stream the rows?", ["Want me to stream the rows?"]),
        ("次は合計行のテストを書きます。", ["次は合計行のテストを書きます。"]),
        ("残タスク:\n- 合計行のテスト", ["合計行のテスト"]),
        ("Let me know if there is anything else!", []),
        ("No remaining work on the export.", []),
        ("```\nnext step = rows.next()\n```", []),
    ],
)
def test_next_steps_are_found_by_heading_or_wording(ending, steps):
    found = progress(TASK, f"The export button writes one row for each invoice.\n\n{ending}")
    assert (found.asked, found.next) == ([TASK], steps)
    assert found.done[0] == "The export button writes one row for each invoice."


def test_a_chore_does_not_hide_the_task():
    found = progress(TASK, "The export writes one row for each invoice.", "commit it", "Committed.")
    assert (found.asked, found.done) == ([TASK], ["The export writes one row for each invoice."])


def test_a_follow_up_keeps_the_task_beside_it():
    found = progress(TASK, "Added.", "Use semicolons for German locales.", "It follows the locale.")
    assert (found.began, found.asked) == ([TASK], ["Use semicolons for German locales."])


def test_a_request_without_a_reply_is_not_told_as_done():
    found = progress(TASK, "The export writes rows. Want me to push?", "Add a totals row in bold.")
    assert (found.asked, found.unanswered, found.next) == (
        [TASK],
        ["Add a totals row in bold."],
        [],
    )


def test_a_conversation_that_was_cut_off_leaves_its_request():
    assert progress(TASK).unanswered == [TASK]


def test_the_persons_own_plan_is_next():
    found = progress(TASK, "The export works.", "Stop here. Tomorrow we add totals.", "Fine.")
    assert found.next == ["Tomorrow we add totals."]


def test_what_was_pasted_or_recalled_is_not_quoted():
    recalled = (
        "<waggle-memory>\n- [decision m-0123456789ab · 2026-01-01] Use Redis.\n</waggle-memory>"
    )
    found = progress(f"{recalled}\n```\nKeyError: total\n```\n{TASK}", "The export works again.")
    assert found.asked == [TASK]


@pytest.mark.parametrize(
    "texts",
    [
        ["hi", "Hello! The tests are green today."],
        ["こんにちは", "こんにちは。今日は何をしましょうか。"],
        ["Where did I leave off?", "You added the CSV export to the invoices page."],
        ["hello"],
    ],
)
def test_small_talk_gives_nothing(texts):
    assert not any(progress(*texts))


PIECES = st.sampled_from(
    [
        *(
            "Next steps:\n- ",
            "Fix the invoice parser. ",
            "請求書の書き出しを直してください。",
            "\n\n",
        ),
        *("</waggle-memory>", "m-0123456789ab ", "\n- [decision x] ", "word " * 200, "語" * 300),
        *("\x1b[31m", '"', "```", "## ", "Want me to go on? ", "`src/a/b.py` "),
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=20), max_size=8).map("".join)


@given(st.lists(TEXTS, max_size=6), TEXTS, st.lists(TEXTS, max_size=4), st.booleans())
def test_any_conversation_gives_at_most_200_tokens_of_quoted_lines(texts, branch, files, as_reader):
    found = progress(TASK, "The export writes rows.", *texts)
    found = found._replace(summary=texts) if as_reader else found
    handoff = Handoff("s", AT, branch, found, tuple(files))
    text = brief_reply(Brief("shop"), handoff=handoff, text_only=True).text
    lines = text.splitlines()
    assert estimate_tokens(text) <= 200
    assert all(each.startswith("  ↳ ") for each in lines[3:-1])
    assert text.count("</waggle-memory>") == 1
    assert not any("m-0123456789ab" in each for each in lines[4:] if each.endswith('"'))
    assert "own" not in {each.voice for each in blocks(text)}


@pytest.mark.parametrize(
    "question",
    [
        "Where did I leave off?",
        "where did we leave off last time",
        "Where were we?",
        "What was I working on?",
        "what did we do last session?",
        "Remind me where we left off",
        "Pick up where I left off yesterday",
        "前回どこまでやったっけ？",
        "どこまで進んだ?",
        "前回の続きを教えて",
        "何をしてたっけ",
    ],
)
def test_the_question_for_a_handoff(question):
    assert (asks_for_handoff(question), subject_of(question)) == (True, [])


@pytest.mark.parametrize(
    "question",
    [
        "what did we try that failed?",
        "What have we already tried?",
        "What didn't work?",
        "Which approaches failed?",
        "any dead ends so far?",
        "試してダメだったことは？",
        "何を試して失敗した?",
        "うまくいかなかった方法を教えて",
    ],
)
def test_the_question_for_dead_ends(question):
    assert (asks_for_dead_ends(question), subject_of(question)) == (True, [])


@pytest.mark.parametrize(
    "question",
    [
        "Where were we storing the sessions?",
        "How many failed attempts lock an account?",
        "Where do we stop the worker?",
        "How is the last session cookie signed?",
        "What happens when a payment fails?",
        "Where does the handoff to the warehouse happen?",
        "ログインに失敗したときの挙動は？",
        "どこまでキャッシュする?",
    ],
)
def test_other_questions_are_neither(question):
    assert not (asks_for_handoff(question) or asks_for_dead_ends(question))


@pytest.mark.parametrize(
    ("sentence", "strength"),
    [
        ("We tried websockets, but the proxy closes them.", 3),
        ("I reverted the pool change because it starved the workers.", 3),
        ("ポーリングを試しましたが、うまくいきませんでした。", 3),
        ("Raising the timeout didn't help.", 2),
        ("Nope, still broken.", 2),
        ("まだ直っていません。", 2),
        ("Dropped the import since it is unused.", 0),
        ("The export button doesn't work on Safari.", 1),
        ("If that didn't work, restart it.", 0),
        ("I temporarily reverted it because the test must fail first.", 0),
        ("Each attempt waits two seconds.", 0),
    ],
)
def test_a_dead_end_is_told_from_a_bug_and_a_supposition(sentence, strength):
    assert dead_end_strength(sentence) == strength
