"""Checks records that a laptop sends. The engine trusts their maker to have done so."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from waggle.engine import (
    LINKS,
    Document,
    DocumentStatement,
    SecretTracker,
    Selection,
    TeamRecord,
    inputs,
)
from waggle.exchange.team_contents import Contents
from waggle.exchange.transcripts.turns import storable_together
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.loaded import LoadedFile
from waggle.model.records import Anchor
from waggle.model.scope import checked_paths
from waggle.model.times import parse_time
from waggle.model.turns import Turn
from waggle.repo.anchors import OUTSIDE


def _time(moment: datetime | None) -> Any:
    return moment and parse_time(moment, "A time")


def _turn(turn: Turn) -> Turn:
    prompt, reply = storable_together([turn.prompt, turn.reply], SecretTracker().clean)
    between, ids = turn.asked_between, turn.message_ids
    return replace(
        turn,
        id=inputs.name(turn.id, "id"),
        prompt=prompt,
        reply=reply,
        asked_at=_time(turn.asked_at),
        answered_at=_time(turn.answered_at),
        # A bound may be the very first or last moment, which is no time that anything was said.
        asked_between=between and (_aware(between[0]), _aware(between[1])),
        message_ids=ids and (inputs.name(ids[0], "id"), inputs.name(ids[1], "id")),
    )


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else parse_time(moment, "A time")


def _statement(said: DocumentStatement) -> DocumentStatement:
    return said._replace(
        content=inputs.content(said.content),
        label=inputs.label(said.label),
        reason=inputs.reason(said.reason),
        tags=inputs.names(said.tags, "tags"),
        date=_time(said.date),
    )


def _document(document: Document) -> Document:
    if document.kind == "record" and len(document.statements) != 1:
        raise InvalidInputError("A decision record has one statement.")
    details = {OUTSIDE: True} if document.anchor.details.get(OUTSIDE) else {}
    return replace(
        document,
        source=inputs.name(document.source, "Its path", required=True),
        anchor=Anchor(inputs.name(document.anchor.target, "Its path"), details=details),
        statements=list(map(_statement, document.statements)),
        first_seen=_time(document.first_seen),
        applies_to=checked_paths(inputs.names(document.applies_to, "Its globs")),
    )


def _record(record: TeamRecord) -> TeamRecord:
    if not record.deleted:
        anchors = (
            Anchor(
                inputs.name(each.target, "An anchor", required=True),
                details={"lines": inputs.name(each.details["lines"], "lines")}
                if each.details
                else {},
            )
            for each in record.anchors[: limits.LIST_ITEMS]
            if each.details.keys() <= {"lines"}
        )
        record = replace(
            record,
            content=inputs.content(record.content),
            date=_time(record.date),
            ended=_time(record.ended),
            label=inputs.label(record.label),
            reason=inputs.reason(record.reason),
            tags=inputs.names(record.tags, "tags"),
            anchors=tuple(anchors),
            applies_to=checked_paths(inputs.names(record.applies_to, "applies_to")),
            links=frozenset((k, inputs.name(v, "A link")) for k, v in record.links if k in LINKS),
        )
    names = ("id", "wording", "source", "file_digest")
    checked_names: dict[str, Any] = {
        each: inputs.name(getattr(record, each), each) for each in names
    }
    return replace(record, **checked_names)


def _contents(contents: Contents) -> Contents:
    records = {each.id: each for each in map(_record, contents.records.values()) if each.id}
    if not records.keys() == contents.records.keys() == contents.names.keys():
        raise InvalidInputError("Each record of the team folder needs its id and its file's name.")
    return replace(contents, records=records)


def checked(value: Any) -> Any:
    """Checks an argument whose types are right. Plain values are the engine's to check."""
    match value:
        case list():
            return list(map(checked, value))
        case Turn():
            return _turn(value)
        case Document():
            return _document(value)
        case Contents():
            return _contents(value)
        case Selection():
            return replace(value, since=_time(value.since))
        case LoadedFile():
            return value._replace(changed_at=_aware(value.changed_at))
    return value
