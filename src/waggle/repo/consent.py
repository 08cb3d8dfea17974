"""What the user keeps out of automatic capture: excluded projects, and paused times."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from waggle.model.times import now, parse_time
from waggle.repo.identity import folder_at
from waggle.settings import Settings, expanded

READER_FOLDER_PREFIX = "waggle-reader-"
READER_VARIABLE = "WAGGLE_READER"
"""With the folder, it marks the run of a headless reader, whose turns are never captured."""
PAUSE_SEPARATOR = "/"
"""A pause is an ISO 8601 interval, `start/end`. One that still lasts has no end."""


def paused_at(settings: Settings, moment: datetime, until: datetime | None = None) -> bool:
    """Whether capture was paused then, or at any time from then `until`."""
    periods = (each.partition(PAUSE_SEPARATOR) for each in settings.pauses)
    return settings.capture == "off" or any(
        parse_time(start, "WAGGLE_PAUSES") <= (until or moment)
        and (not end or moment < parse_time(end, "WAGGLE_PAUSES"))
        for start, _, end in periods
    )


@lru_cache(maxsize=1024)
def is_excluded(settings: Settings, path: str) -> bool:
    """Whether an entry names the project, or a folder that it or its main worktree lies in."""
    if Path(path).name.startswith(READER_FOLDER_PREFIX):
        return True
    if not settings.exclude:
        return False
    folder = folder_at(Path(path))
    around = [folder, *folder.enclosing]
    names = {name.casefold() for each in around for name in (settings.project, *each.names)}
    places = [folder.path, *(each.root for each in around)]
    for entry in settings.exclude:
        excluded = expanded(entry)
        if not excluded.is_absolute():
            if entry.casefold() in names:
                return True
        elif any(each.is_relative_to(excluded.resolve()) for each in places):
            return True
    return False


def why_kept_out(settings: Settings, folders: Iterable[str], names: Iterable[str]) -> str:
    """Why nothing may be stored now from a conversation in these folders and projects."""
    if paused_at(settings, now()):
        mend = "turns capture on" if settings.capture == "off" else "runs `waggle-mcp resume`"
        return f"Capture is paused, so nothing is stored until the user {mend}."
    excluded = {each.casefold() for each in settings.exclude}
    if any(each.casefold() in excluded for each in names) or any(
        is_excluded(settings, each) for each in folders if each
    ):
        return "The user has excluded this project from capture, so nothing was stored."
    return ""
