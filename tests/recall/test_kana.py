import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import say, texts
from waggle.text.kana import respellings
from waggle.text.terms import index_terms

SPELLINGS = [("リンゴ", "りんご", "ﾘﾝｺﾞ"), ("サーバー", "さーばー", "ｻｰﾊﾞｰ"), ("ネコ", "ねこ", "ﾈｺ")]


@pytest.mark.parametrize("written", range(3))
@pytest.mark.parametrize("model", ["none", "real"])
def test_each_spelling_finds_the_others(open_waggle, real_model, model, written):
    waggle = open_waggle(real_model if model == "real" else None)
    stored = [waggle.remember(f"{each[written]}の画像は圧縮する").memory for each in SPELLINGS]
    for memory, spellings in zip(stored, SPELLINGS, strict=True):
        for word in spellings:
            assert texts(waggle.search(word))[0] == memory.content, word
            assert texts(waggle.search(f"{word}の画像はどうする？"))[0] == memory.content, word


def test_a_message_is_found_in_the_other_script(any_waggle):
    say(any_waggle, "調子は？", "デプロイが止まっています")
    assert "デプロイが止まっています" in texts(any_waggle.search("でぷろい", mode="verbatim"))


def test_grammar_does_not_find_a_word_that_sounds_like_it(open_waggle):
    waggle = open_waggle(None)
    waggle.remember("カラムのナイン番はスルー")
    assert texts(waggle.search("請求から確認する必要ない？")) == []


@given(st.text(st.characters(min_codepoint=0x30A1, max_codepoint=0x30F6), min_size=2, max_size=12))
def test_a_word_in_katakana_is_respelled_as_the_terms_of_its_hiragana(word):
    in_hiragana = "".join(chr(ord(each) - 0x60) for each in word)
    assert {term for each in respellings(word) for term in each.other} == set(
        index_terms(in_hiragana)
    )
