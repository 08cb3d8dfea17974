from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.recall.periods import find_period

NOW = datetime(2026, 2, 11, 15, tzinfo=UTC)  # A Wednesday.


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("what broke yesterday", "2026-02-10", "2026-02-11"),
        ("Last week", "2026-02-02", "2026-02-09"),
        ("先週の決定", "2026-02-02", "2026-02-09"),
        ("last month", "2026-01-01", "2026-02-01"),
        ("in the past 3 days", "2026-02-08", "2026-02-12"),
        ("two months ago", "2025-12-01", "2026-01-01"),
        ("in March", "2025-03-01", "2025-04-01"),
        ("1月の変更", "2026-01-01", "2026-02-01"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-08"),
        ("May 7th 2023", "2023-05-07", "2023-05-08"),
        ("December 2024", "2024-12-01", "2025-01-01"),
        ("2025-06-30", "2025-06-30", "2025-07-01"),
        ("in 2024", "2024-01-01", "2025-01-01"),
    ],
)
def test_periods(query, start, end):
    period = find_period(query, NOW, lambda: NOW)
    assert (str(period.start.date()), str(period.end.date())) == (start, end)


@pytest.mark.parametrize(
    "query", ["may I march on", "port 2024", "the last day of a sprint", "on marketing"]
)
def test_other_uses_of_the_words_name_no_period(query):
    assert find_period(query, NOW, lambda: NOW) is None


WORDS = ["in", "last", "31", "0", "999", "2026", "feb", "13月", "0000年", "2026-13-40", "years ago"]


@given(st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_a_period_is_never_empty(query):
    period = find_period(query, NOW, lambda: NOW)
    assert period is None or period.start < period.end
