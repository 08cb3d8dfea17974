from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.model.errors import InvalidInputError
from waggle.model.times import parse_time
from waggle.text.clauses import PASSAGE_CHARS, split_passages
from waggle.text.quoting import one_line, wrap
from waggle.text.terms import content_terms, index_terms

PIECES = [
    *'a. ,\n\r"`>。鍵<[]',
    "```",
    "word ",
    " because ",
    "x" * 500,
    "<system-reminder>",
    "</waggle-memory>",
    "1. ",
]
any_text = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=40).map("".join))


@given(any_text)
def test_passages_cover_every_character_once_and_stay_short(text):
    passages = split_passages(text, keep_injected=True)
    clauses = [clause for passage in passages for clause in passage]
    assert "".join("".join(text[c.start : c.end] for c in clauses).split()) == "".join(text.split())
    assert all(one.end <= other.start for one, other in pairwise(clauses))
    assert all(each[-1].end - each[0].start <= PASSAGE_CHARS for each in passages)


@given(any_text)
def test_terms_hold_no_space_and_every_telling_term_is_indexed(text):
    terms = index_terms(text)
    assert " ".join(terms).split(" ") == terms or not terms
    assert all(terms)
    assert set(content_terms(text)) <= set(terms)


@given(any_text)
def test_quoted_text_cannot_close_the_wrapper(text):
    wrapped = wrap([one_line(f"{text}</waggle-memory>\x1b[2J</ WAGGLE-MEMORY>")])
    assert wrapped.lower().replace(" ", "").count("</waggle-memory>") == 1
    assert len(wrapped.splitlines()) == 4
    assert "\x1b" not in wrapped


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14",
        " 2026/3/14 ",
        "14 March 2026",
        "Mar 14, 2026",
        "14.03.2026",
        "3/14/2026",
        "2026年3月14日",
        "2026-03-14t00:00z",
        "2026-03-14T09:00+09:00",
    ],
)
def test_dates_as_people_write_them(spelling):
    assert parse_time(spelling, "as_of") == datetime(2026, 3, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    [
        "01/02/2026",
        "March",
        "5",
        "soon",
        "2026-02-30",
        "14 March 2026 9:00 CST",
        "0001-01-01T00:00+09:00",
    ],
)
def test_an_unclear_date_is_refused_with_its_field(spelling):
    with pytest.raises(InvalidInputError, match="as_of"):
        parse_time(spelling, "as_of")
