"""What the English model reads in place of words that it does not know."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import texts
from waggle.embedding import glossary
from waggle.text.terms import is_cjk

MEMORIES = [
    "Orders live in Postgres",
    "Texts are out, TOTP only",
    "Releases ship on Tuesdays",
    "返金は上長の承認を経て行う",
    "画像は圧縮してから配信する",
    "障害の連絡は電話にする",
    "日志保留三十天以后删除",
    "介面必須同時提供英文與中文",
]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which database do we use?", 0),
        ("What kind of MFA do we offer?", 1),
        ("払い戻しに許可は要る？", 3),
        ("写真のサイズは小さくする？", 4),
        ("Who approves refunds?", 3),
        ("How long do we keep logs?", 6),
        ("畫面要支援哪些語言？", 7),
    ],
)
def test_a_question_in_other_words_finds_the_memory(real_waggle, question, answer):
    for content in MEMORIES:
        real_waggle.remember(content)
    assert texts(real_waggle.search(question))[0] == MEMORIES[answer]


@pytest.mark.parametrize("text", ["認証はＪＷＴ。", "认证的ＪＷＴ。", "認證的ＪＷＴ。"])
def test_a_text_is_read_word_for_word_around_what_is_already_latin(text):
    assert glossary.in_english([text]) == ["authentication JWT ."]


def test_a_name_is_explained_once_and_only_where_the_text_does_not():
    assert glossary.with_names_explained(["MySQL,", "or Postgres"]) == [
        "MySQL database,",
        "or Postgres",
    ]
    assert glossary.with_names_explained(["Our database is MySQL"]) == ["Our database is MySQL"]


@pytest.mark.parametrize(("text", "covered"), [("保管期間", True), ("주문은 저장합니다", False)])
def test_text_that_the_glossary_lacks_is_left_to_keywords(text, covered):
    assert glossary.covers(text) is covered


@given(st.text() | st.text("認証の鍵はサーバー a1。"))
def test_no_japanese_reaches_the_model(text):
    assert not any(map(is_cjk, glossary.in_english([text])[0]))


def test_a_word_that_the_glossary_lacks_still_tells_memories_apart(real_waggle):
    names = ["ポポヌ", "ムヌヘ", "ゾヌピ"]
    for number, name in enumerate(names):
        real_waggle.remember(f"{name}の画面の更新間隔は{number + 2}分にする")
    for name in names:
        assert name in texts(real_waggle.search(f"{name}の画面の更新間隔は？"))[0]
