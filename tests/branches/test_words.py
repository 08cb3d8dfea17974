"""Which sentences say that they hold only on their branch. The labels are a model's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.capture.extract.branch_words import is_for_this_branch

FOR_THE_BRANCH = [
    "On this spike branch we're switching background jobs from Celery to Dramatiq.",
    "Never run the migrations on this branch.",
    "For this experiment, always use the small model.",
    "Keep the old API, this branch only.",
    "This branch supports Python 3.8.",
    "In this PR we do not touch the schema.",
    "On the release/1.x branch, we support Python 3.8.",
    "On branch `release/1.x` only fixes are allowed.",
    "このブランチではマイグレーションを実行しないでください。",
]
FOR_THE_PROJECT = [
    "Never use npm.",
    "Never commit on the main branch.",
    "Never force push to the release/1.x branch.",
    "On the develop branch, squash every merge.",
    "Always return early in this branch of the parser.",
    "Link the ticket in this PR template.",
    "Log every run in this experiment tracker.",
    "Use pnpm, not just on this branch.",
    "On this branch and all other branches, sign the commits.",
    "このブランチだけでなく、常にpnpmを使う。",
]


@pytest.mark.parametrize("sentence", FOR_THE_BRANCH + FOR_THE_PROJECT)
def test_plain_words(sentence):
    assert is_for_this_branch(sentence, "release/1.x") == (sentence in FOR_THE_BRANCH)


@given(st.text("ab.+*()[]|\\", min_size=1, max_size=8))
def test_a_branchs_name_is_only_text(name):
    assert is_for_this_branch(f"On branch {name}, skip it", name)
    assert not is_for_this_branch("On branch zz, skip it", name)
