"""Reads Cursor's `~/.cursor/projects/SLUG/agent-transcripts/ID/ID.jsonl`.

A record has no id and no folder. Only a prompt has a time, to the minute, and not in old files.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from waggle.exchange.transcripts.formats import Line, Record
from waggle.exchange.transcripts.own_words import without_command
from waggle.exchange.transcripts.tool_calls import files_of
from waggle.repo.git_files import file_text

FOLDER = "agent-transcripts"

_QUERY = re.compile(r"(?:^|(?<=>))<user_query>", re.MULTILINE)
_TIME = re.compile(
    r"<timestamp>\w+, ([A-Z][a-z]{2})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_EDITING = ("Write", "StrReplace", "ApplyPatch")
_HIDDEN_THOUGHT = "[REDACTED]"
_FOLDERS_TRIED = 200
_MINUTE, _TICK = timedelta(minutes=1), timedelta(milliseconds=1)
_LONG_AGO = datetime.fromtimestamp(0, UTC)


def _blocks(content: object) -> list[Record]:
    if isinstance(content, list):
        return [each for each in content if isinstance(each, dict)]
    return [{"type": "text", "text": content}]


def _text(blocks: list[Record]) -> str:
    texts = (each.get("text") for each in blocks if each.get("type") == "text")
    return "\n".join(each for each in texts if isinstance(each, str))


def _time(text: str) -> datetime | None:
    if found := _TIME.search(text):
        month, day, year, hour, minute, half, sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
        clock = (int(hour) % 12 + 12 * (half == "P"), int(minute))
        with suppress(ValueError):
            date = (int(year), _MONTHS.index(month) + 1, int(day))
            return datetime(*date, *clock, tzinfo=timezone(offset))
    return None


def _prompt(text: str) -> Line:
    """Takes what was typed, without the files, rules and notices that Cursor puts around it."""
    *around, query = _QUERY.split(text)
    if not around:
        return Line("user", "" if text.lstrip().startswith("<") else without_command(text))
    typed, closed, _ = query.rpartition("</user_query>")
    return Line("user", without_command(typed if closed else query), _time("".join(around)))


def _files(call: Record) -> list[str]:
    given = call.get("input")
    return files_of({"file_path": given.get("path"), **given} if isinstance(given, dict) else given)


def line_of(record: Record) -> Line | None:
    match record:
        case {"role": "user", "message": {"content": content}}:
            return _prompt(_text(_blocks(content)))
        case {"role": "assistant", "message": {"content": content}}:
            blocks = _blocks(content)
            calls = (each for each in blocks if each.get("name") in _EDITING)
            edited = tuple(path for each in calls for path in _files(each))
            text = _text(blocks).rstrip().removesuffix(_HIDDEN_THOUGHT)
            return Line("assistant", text, edited=edited)
    return None


def dated(lines: Iterable[Line], written: datetime) -> Iterator[Line]:
    """Numbers the prompts, and gives each a time that keeps their order, with its bounds."""
    said = list(lines)
    stamps = deque(each.at for each in said if isinstance(each.at, datetime))
    earliest, number = None, 0
    for line in said:
        if line.role != "user" or not line.text.strip():
            yield line._replace(at=None)
        else:
            latest = stamps[0] + _MINUTE if stamps else written
            if isinstance(line.at, datetime):
                earliest = stamps.popleft()
            number += 1
            at = (earliest or (stamps[0] if stamps else written)) + number * _TICK
            between = (earliest or _LONG_AGO, latest)
            yield line._replace(at=at.isoformat(), turn_id=str(number), between=between)


def is_a_subagents(transcript: Path) -> bool:
    return transcript.absolute().parent.name == "subagents"


def slug_of(folder: Path) -> str:
    """Cursor's name for a folder. Its drive letter may be in either case."""
    return re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-").lower()


def _folders_called(slug: str, root: Path) -> Iterator[Path]:
    waiting = [root]
    for folder in waiting:
        with suppress(OSError):
            for child in folder.iterdir():
                own = slug_of(child)
                if own == slug and child.is_dir():
                    yield child
                # A name in another script adds nothing to the slug.
                if f"{slug}-".startswith(f"{own}-") and len(waiting) < _FOLDERS_TRIED:
                    waiting.append(child)


def folder_of(transcript: Path) -> str:
    """The project's folder. Nothing if its name fits none on this machine, or several."""
    own = next((each.parent for each in transcript.absolute().parents if each.name == FOLDER), None)
    if own is None:
        return ""
    with suppress(ValueError, RecursionError):
        match json.loads(file_text(own / ".workspace-trusted")):
            case {"workspacePath": str(folder)}:
                return folder
    root = Path(f"{own.name[0]}:/" if own.drive else own.anchor)
    found = list(_folders_called(own.name.lower(), root))
    return str(found[0]) if len(found) == 1 else ""
