import pytest

from tests.limits.rows import prose, row
from tests.support import say
from waggle.model.limits import DISTILLED_CHARS
from waggle.replies import injection
from waggle.replies.handoff import HANDOFF_TOKENS
from waggle.text.tokens import estimate_tokens


@row("A handoff", "replies.handoff.HANDOFF_TOKENS")
@pytest.mark.parametrize(
    "filler",
    [prose(50_000), "請求書を直して。" * 6000, " -" * 25_000],
    ids=["prose", "ja", "signs"],
)
def test_a_long_turn_gives_a_short_handoff(waggle, filler):
    asked, done = "Fix the invoice export job.", "The invoice export runs again."
    say(waggle, f"{asked}\n{filler}", f"{done}\n{filler}", capture=False)
    text = injection.brief(waggle, "next").text
    assert asked in text
    assert done in text
    assert estimate_tokens(text) <= HANDOFF_TOKENS


@row("A reader's handoff", "model.limits.DISTILLED_CHARS")
def test_a_readers_long_handoff_is_cut(waggle):
    say(waggle, "Fix the invoice export job.", "It runs again.")
    waggle.answer_batch(waggle.next_batch().id, [], handoff=prose(50_000))
    (summary,) = waggle.handoff().progress.summary
    assert DISTILLED_CHARS // 2 < len(summary) <= DISTILLED_CHARS
