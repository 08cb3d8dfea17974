"""The team folder's files. `docs/team-folder.md` describes the format."""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from waggle.engine import LINKS, TeamRecord, derived_id, inputs, text_digest
from waggle.exchange.front_matter import (
    items_of,
    refuse_merge_markers,
    split_front_matter,
    with_front_matter,
)
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Anchor, NodeType
from waggle.model.scope import checked_paths
from waggle.model.times import parse_time
from waggle.repo.checkout import TEAM_FOLDER, Target, read_text
from waggle.text.quoting import one_line

FORMAT = 2
"""The latest. A file without `applies_to` is written in format 1, which every release reads."""
GUIDE = """# Project memory

Each file here is one memory that `waggle-mcp sync` shares. A file that another one lists under
`supersedes`, or that has an `ended` date, is history. `waggle-mcp list` shows what holds now.

Run `waggle-mcp sync` once in a new clone, and whenever you have something to share.
To delete a memory for everyone, run `waggle-mcp forget ID` and then `waggle-mcp sync`: a removed
file comes back.
"""

_Truth = Literal["true", "false", "yes", "no"]
_KEYS = (
    *("format", "id", "type", "date", "ended", "label", "reason", "tags", "anchors"),
    *("applies_to", *LINKS, "wording", "revision", "deleted"),
)
_BETWEEN_PATHS = re.compile(r"[,、](?![^{}]{0,200}\})")
_MISSPELT = 0.85
_OUR_ID = re.compile(r"m-[0-9a-f]{12,16}")
_PLAIN_ID = re.compile(r"[a-z0-9][a-z0-9_-]{7,63}")


def file_name(memory_id: str) -> str:
    """Names a memory's file by its id, so that the name stays and a deletion leaves no words."""
    return f"{memory_id if _PLAIN_ID.fullmatch(memory_id) else derived_id('m', memory_id)}.md"


def _id_of(path: Path) -> str:
    return path.stem if _OUR_ID.fullmatch(path.stem) else derived_id("m", path.name)


def file_digest(name: str, data: bytes) -> str:
    return hashlib.sha256(b"%a%b" % (name, data)).hexdigest()[:16]


def file_text(record: TeamRecord) -> str:
    if record.deleted:
        return with_front_matter({"format": 1, "id": record.id, "deleted": True})
    properties = {
        "format": FORMAT if record.applies_to else 1,
        "id": record.id,
        "type": record.node_type,
        "date": record.date and record.date.isoformat(),
        "ended": record.ended and record.ended.isoformat(),
        "label": record.label,
        "reason": record.reason,
        "tags": list(record.tags),
        "anchors": [
            {"target": each.target, "lines": lines}
            if (lines := each.details.get("lines"))
            else each.target
            for each in record.anchors
        ],
        "applies_to": list(record.applies_to),
        **{name: [other for kind, other in sorted(record.links) if kind == name] for name in LINKS},
        "wording": record.wording,
        "revision": record.revision if record.revision > 1 else None,
    }
    return with_front_matter(properties, f"\n{record.content}\n".replace("\0", " "))


def _anchor(given: object) -> Anchor:
    fields = given if isinstance(given, dict) else {"target": given}
    target = Target.parse(inputs.name(fields.get("target", ""), "An anchor", required=True))
    lines = inputs.name(fields.get("lines", ""), "An anchor's lines")
    return Anchor(str(target), details={"lines": lines} if lines else {})


def _paths(given: object) -> tuple[str, ...]:
    """Reads paths. On one line they stand between commas, other than those of `*.{ts,tsx}`."""
    listed = _BETWEEN_PATHS.split(given) if isinstance(given, str) else given or []
    if not isinstance(listed, list):
        raise InvalidInputError("applies_to must be a list of folders or globs.")
    return checked_paths(inputs.names(listed, "applies_to"))


def _record(path: Path, front: Mapping[str, Any], body: str) -> TeamRecord:
    def given(name: str) -> str:
        return inputs.name(front[name], name).strip() if name in front else ""

    def time(name: str) -> datetime | None:
        return parse_time(given(name), name) if given(name) else None

    def number(name: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}(?:\.0)?", text := given(name) or "1"):
            raise InvalidInputError(f"{name} must be a whole number.")
        return int(float(text))

    if number("format") > FORMAT:
        raise InvalidInputError(
            f"It is in format {number('format')}, and this Waggle reads {FORMAT}. Upgrade Waggle."
        )
    _refuse_misspelt(front)
    memory_id = given("id") or _id_of(path)
    if inputs.choice(given("deleted") or "no", "deleted", _Truth) in ("true", "yes"):
        return TeamRecord(memory_id, deleted=True, source=f"{TEAM_FOLDER}/{path.name}")
    anchors = front.get("anchors") or []
    anchors = anchors if isinstance(anchors, list) else items_of(anchors) or [anchors]
    if len(anchors) > limits.LIST_ITEMS:
        raise TooLargeError(f"It has over {limits.LIST_ITEMS} anchors. Anchor their folder.")
    content, wording = inputs.content(body, "Its text"), given("wording").lower()
    return TeamRecord(
        id=memory_id,
        node_type=inputs.choice(given("type") or "decision", "type", NodeType),
        content=content,
        date=time("date") or datetime.fromtimestamp(path.stat().st_mtime, UTC),
        ended=time("ended"),
        label=inputs.label(front.get("label", "")),
        reason=inputs.reason(front.get("reason", "")),
        tags=inputs.names(items_of(front.get("tags")), "tags"),
        anchors=tuple(map(_anchor, anchors)),
        applies_to=_paths(front.get("applies_to")),
        links=frozenset(
            (name, other)
            for name in LINKS
            for other in inputs.names(items_of(front.get(name)), name)
        ),
        # A secret that its writer's rules missed is redacted here, and that is nobody's edit.
        wording=text_digest(content) if wording == text_digest(body) else wording,
        revision=number("revision"),
        source=inputs.name(f"{TEAM_FOLDER}/{path.name}", "Its name"),
    )


def _refuse_misspelt(front: Mapping[str, Any]) -> None:
    """Refuses a key that is nearly one of ours, such as `supercedes`. Others are a team's own."""
    for key in sorted(front.keys() - set(_KEYS)):
        if close := get_close_matches(key[:40], _KEYS, 1, _MISSPELT):
            raise InvalidInputError(f"The key {one_line(key[:40])} is unknown. Write {close[0]}.")


def read_record(path: Path) -> TeamRecord:
    """Raises `InvalidInputError` with the path and the cause."""
    if path.is_symlink():
        raise InvalidInputError(f"{path} is a link. Put the file itself there.")
    text = read_text(path)
    front, body = split_front_matter(text, path)
    if not front and re.search(r"^(?:id|format):", text, re.MULTILINE):
        refuse_merge_markers(text, path)
        raise InvalidInputError(f"{path} has broken front matter. Start the file with ---.")
    # A memory may itself be about merge markers.
    if front.get("wording") != text_digest(body):
        refuse_merge_markers(body, path)
    try:
        return _record(path, front, body)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
