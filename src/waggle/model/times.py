"""Times as people and programs write them. A time keeps its offset, and has UTC without one."""

from datetime import UTC, datetime, time

from waggle.model.errors import InvalidInputError

_LONGEST_SPELLING = 100
_YEARS = range(1900, 3000)
# Two defaults that differ in every part of the date, to notice a part that the text lacks.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: str | datetime, field: str, *, end_of_day: bool = False) -> datetime:
    """Read a time. A date alone is the start of that day, or its end with `end_of_day`."""
    if isinstance(value, datetime):
        moment = value
    else:
        try:
            moment = datetime.fromisoformat(value.strip())
        except ValueError:
            moment = _parse_spelled_out(value, field)
        if end_of_day and ":" not in value and moment.time() == time.min:
            moment = datetime.combine(moment, time.max, moment.tzinfo)
    if moment.year not in _YEARS:
        raise InvalidInputError(f"{field} must be in the years {_YEARS[0]} to {_YEARS[-1]}.")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse_spelled_out(text: str, field: str) -> datetime:
    import unicodedata

    from dateutil import parser

    mend = "Write it like 2026-03-10 or 2026-03-10T09:30:00+09:00."
    if len(text) > _LONGEST_SPELLING:
        raise InvalidInputError(f"{field} is too long to be a date. {mend}")
    plain = unicodedata.normalize("NFKC", text).translate(str.maketrans("年月日", "-- ")).strip()
    day_orders = (False,) if plain[:4].isdigit() else (False, True)
    try:
        readings = {
            parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_known_offset)
            for default in _DEFAULTS
            for day_first in day_orders
        }
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(f"{field} is not a date that can be read. {mend}") from error
    if len(readings) > 1:
        raise InvalidInputError(f"{field} {text!r} can mean more than one day. {mend}")
    return readings.pop()


def _known_offset(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name more than one zone")
    return offset or 0
