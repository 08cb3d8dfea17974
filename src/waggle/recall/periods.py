"""Finds the period that a query names: "last week", "in March", "on 7 May 2026", "先月"."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from waggle.model.times import YEARS, as_seen, local
from waggle.text.lazy_patterns import lazy_pattern


class Period(NamedTuple):
    start: datetime
    end: datetime


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?P<month>january|february|march|april|may|june|july|august|september|october|november"
    r"|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_LEAD = r"\b(?:in|during|on|of|early|late|mid|last|around|from)[ -]"
_CALENDAR = [
    lazy_pattern(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_YEAR}[-/](?P<month>[01]?\d)(?:[-/]{_DAY})?\b",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"{_LEAD}{_MONTH}",
        r"(?:(?P<year>\d{4})年)?(?P<month>[01]?\d)月(?:(?P<day>[0-3]?\d)日)?",
        rf"{_LEAD}{_YEAR}",
    )
]
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = "(day|week|month|year)"
_JAPANESE = {
    "一昨日": "2 days ago",
    "昨日": "yesterday",
    "今日": "today",
    "先週": "last week",
    "今週": "this week",
    "先月": "last month",
    "今月": "this month",
    "去年": "last year",
    "昨年": "last year",
    "今年": "this year",
}
_JAPANESE_WORD = lazy_pattern("|".join(_JAPANESE))


def _start_of(unit: str, moment: datetime, back: int) -> datetime:
    """The start of the calendar day, week, month or year that lies `back` before this one."""
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "day":
        return day - timedelta(days=back)
    if unit == "week":
        return day - timedelta(days=day.weekday(), weeks=back)
    months = day.year * 12 + (day.month - 1 - back if unit == "month" else -12 * back)
    return day.replace(year=months // 12, month=months % 12 + 1, day=1)


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


# Each gives the unit, and how many units back the period starts and ends.
_RELATIVE: list[tuple[re.Pattern[str], Callable[..., tuple[str, int, int]]]] = [
    (lazy_pattern(r"\byesterday\b"), lambda: ("day", 1, 0)),
    (lazy_pattern(r"\btoday\b|\bthis morning\b"), lambda: ("day", 0, -1)),
    (
        lazy_pattern(rf"\b{_COUNT} {_UNIT}s? ago\b"),
        lambda n, unit: (unit, _count(n), _count(n) - 1),
    ),
    (lazy_pattern(rf"\b(?:last|past) {_COUNT} {_UNIT}s\b"), lambda n, unit: (unit, _count(n), -1)),
    (lazy_pattern(rf"\b(?:the last|past) {_UNIT}\b(?! of)"), lambda unit: (unit, 1, -1)),
    (lazy_pattern(rf"\blast {_UNIT}\b(?! of)"), lambda unit: (unit, 1, 0)),
    (lazy_pattern(rf"\bthis {_UNIT}\b"), lambda unit: (unit, 0, -1)),
]


def _calendar_period(match: re.Match[str], last_said: Callable[[], datetime]) -> Period | None:
    parts, latest = match.groupdict(), last_said()
    month, day = parts.get("month") or "1", parts.get("day")
    unit = "day" if day else "month" if parts.get("month") else "year"
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    try:
        year = int(parts.get("year") or latest.year - (number > latest.month))
        if year not in YEARS:
            return None
        start = datetime(year, number, int(day or 1), tzinfo=latest.tzinfo)
        return Period(start, _start_of(unit, start, -1))
    except (ValueError, OverflowError):
        return None


def find_period(text: str, now: datetime, last_said: Callable[[], datetime]) -> Period | None:
    """Finds the period that a query names. A month without a year is the latest such month."""
    now = as_seen(now)
    period = _named_period(text, now, lambda: last_said().astimezone(now.tzinfo))
    if period and now.utcoffset() == local(now).utcoffset():
        # The person's clocks may have been put forward or back since then.
        return Period(*(local(each.replace(tzinfo=None)) for each in period))
    return period


def _named_period(text: str, now: datetime, last_said: Callable[[], datetime]) -> Period | None:
    for pattern in _CALENDAR:
        if (match := pattern.search(text)) and (period := _calendar_period(match, last_said)):
            return period
    japanese = _JAPANESE_WORD.search(text)
    for pattern, span in _RELATIVE:
        if match := pattern.search(_JAPANESE[japanese[0]] if japanese else text.lower()):
            unit, first, last = span(*match.groups())
            return Period(_start_of(unit, now, first), _start_of(unit, now, last))
    return None
