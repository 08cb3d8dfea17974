"""How a laptop tells the team's server which day it is there."""

from contextlib import suppress
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from waggle.model.times import now

ZONE_HEADER = "Time-Zone"
_LONGEST = 100


def own_zone() -> str:
    """The present offset, and the zone's name if this machine has one: `-0800 US/Pacific`."""
    from tzlocal import get_localzone_name

    offset = f"{now().astimezone():%z}"
    with suppress(LookupError, OSError, ValueError):
        named = f"{offset} {get_localzone_name()}"
        # The name can come from a file that TZ overrides.
        if f"{now().astimezone(zone_named(named)):%z}" == offset and named.isascii():
            return named
    return offset


def zone_named(header: str) -> tzinfo | None:
    """The last word that is a known zone or an offset."""
    for word in reversed(header[:_LONGEST].split()):
        with suppress(LookupError, OSError, ValueError):
            return datetime.strptime(word, "%z").tzinfo if word[0] in "+-" else ZoneInfo(word)
    return None
