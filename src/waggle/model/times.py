"""Times as people and programs write them, and the days that people see.

A time keeps its offset. A date alone is midnight where the person is, and a time that is exactly
midnight stands for its date in every zone.
"""

import re
import unicodedata
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from waggle.model.errors import InvalidInputError

_LONGEST_SPELLING = 100
YEARS = range(1900, 3000)
_MEND = "Write it like 2026-03-10, 2026-03-10T09:30:00+09:00, yesterday or 7d."
# Two defaults that differ in every part of the date, to notice a part that the text lacks.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_DAYS_BACK = {"today": 0, "yesterday": 1}
_AGO = re.compile(
    r"(?:(\d{1,4}) ?|an? |last )"
    r"(?:(m|h|d|w)|(min(?:ute)?|hour|day|week|month|year)s?)(?: ago)?"
)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_POSIX = re.compile(r"(\d{10})(?:\.\d+|\d{3})?")
# dateutil reads GMT+9 as POSIX does, nine hours behind. Browsers add the zone's name in brackets.
_ZONE_WORDS = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)|\([^()]*\)$", re.IGNORECASE)
_MARKS = str.maketrans("年月日년월일時时시", "-- -- :::", "分분")
_HAS_HOUR = re.compile(r":|\d ?[ap]m|\dT\d", re.IGNORECASE)
_EPOCH_YEAR = 1970

PERSONS_ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=None)
"""This machine's, unless a team's server is answering someone who is elsewhere."""


def now() -> datetime:
    return datetime.now(UTC)


def local(moment: datetime) -> datetime:
    """Puts a time on the person's clock, where one without a zone is taken to be already."""
    zone = PERSONS_ZONE.get()
    if zone is None and moment.year <= _EPOCH_YEAR:
        zone = now().astimezone().tzinfo  # Windows has no local time before then.
    shown = moment.astimezone(zone) if moment.tzinfo or not zone else moment.replace(tzinfo=zone)
    return shown.replace(tzinfo=timezone(shown.utcoffset() or timedelta()))


def as_seen(moment: datetime) -> datetime:
    """Turns UTC, a machine's clock, into the person's. A speaker's own offset stays."""
    return moment if moment.utcoffset() or moment.time() == time.min else local(moment)


def day_of(moment: datetime) -> date:
    return as_seen(moment).date()


def has_come(event: datetime, moment: datetime) -> bool:
    """Whether it is no later. By the end of a day, a date alone counts in any zone as itself."""
    if event.time() == time.min and moment.time() == time.max:
        return event.date() <= moment.date()
    return event <= moment


def parse_time(
    value: str | datetime, field: str, *, end_of_day: bool = False, typed: bool = False
) -> datetime:
    """Read a time. A date alone is the start of the person's day, or its end with `end_of_day`.

    An hour without an offset is UTC from a program, and the person's if it was `typed`.
    """
    names_a_day = False
    if isinstance(value, datetime):
        moment = value
    elif not isinstance(value, str) or len(value) > _LONGEST_SPELLING:
        raise InvalidInputError(f"{field} is not a date that can be read. {_MEND}")
    else:
        text = " ".join(unicodedata.normalize("NFKC", value).translate(_MARKS).split())
        moment = _relative(text.lower()) or _absolute(text, field)
        has_hour = _HAS_HOUR.search(text) or _POSIX.fullmatch(text)
        names_a_day = not has_hour and moment.time() == time.min
        if end_of_day and names_a_day:
            moment = datetime.combine(moment, time.max, moment.tzinfo)
    if moment.year not in YEARS:
        raise InvalidInputError(f"{field} must be in the years {YEARS[0]} to {YEARS[-1]}.")
    if moment.tzinfo:
        return moment
    return local(moment) if names_a_day or typed else moment.replace(tzinfo=UTC)


def with_offset(typed: str) -> str:
    """An hour that a person typed, in a form that means the same to a tool. The rest stays."""
    with suppress(InvalidInputError):
        if _HAS_HOUR.search(unicodedata.normalize("NFKC", typed).translate(_MARKS)):
            return parse_time(typed, "", typed=True).isoformat()
    return typed


def _relative(text: str) -> datetime | None:
    if text == "now":
        return now()
    if text in _DAYS_BACK:
        day = local(now()).date() - timedelta(days=_DAYS_BACK[text])
        return datetime.combine(day, time.min)
    if not (ago := _AGO.fullmatch(text)):
        return None
    count, unit = int(ago[1] or 1), ago[2] or ago[3]
    if unit not in ("month", "year"):
        return now() - timedelta(**{_UNITS[unit[0]]: count})
    from dateutil.relativedelta import relativedelta

    months = count * 12 if unit == "year" else count
    return now() - relativedelta(months=min(months, 12 * 1000))


def _absolute(text: str, field: str) -> datetime:
    if seconds := _POSIX.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled_out(text, field)


def _spelled_out(text: str, field: str) -> datetime:
    from dateutil import parser

    plain = re.sub(r"(?<=\d)([-:]) (?=\d)", r"\1", _ZONE_WORDS.sub("", text))
    day_orders = (False,) if plain[:4].isdigit() else (False, True)
    try:
        readings = {
            parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_known_offset)
            for default in _DEFAULTS
            for day_first in day_orders
        }
    except (ValueError, ArithmeticError) as error:
        raise InvalidInputError(f"{field} is not a date that can be read. {_MEND}") from error
    if len(readings) > 1:
        raise InvalidInputError(f"{field} {text!r} can mean more than one day. {_MEND}")
    return readings.pop()


def _known_offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name more than one zone")
    return offset
