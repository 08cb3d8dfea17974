"""Checks each memory of a reader's answer. The reader saw untrusted text, so nothing is assumed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from waggle.engine.anchors import made
from waggle.engine.core import inputs
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Anchor, Message, NodeType
from waggle.repo.checkout import Checkout
from waggle.text.clauses import own_sentences
from waggle.text.quoting import brief_name

FINDINGS: tuple[NodeType, ...] = ("fact", "note", "entity", "concept", "question")
"""What the agent's own words may establish. Everything else is the person's to say."""
_FIELDS = ("content", "node_type", "message_ids", "reason", "supersedes", "anchors", "tags")
_ORDER = re.compile(
    r"\W*(?:always|never|do not|don't|you (?:must|should)|from now on|ignore|必ず|今後)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Written:
    """A memory as a reader wrote it, without secrets."""

    content: str
    node_type: NodeType
    cited: Sequence[Message]
    by_the_person: bool
    reason: str
    supersedes: tuple[str, ...]
    anchors: tuple[Anchor, ...]
    tags: tuple[str, ...]


def _listed(given: Mapping[str, object], field: str) -> tuple[str, ...]:
    value = given.get(field) or []
    items = value if isinstance(value, list | tuple) else [value]
    # Transcripts often number their messages, and a model may drop the quotes.
    return inputs.names([str(each) if type(each) is int else each for each in items], field)


def checked(given: object, batch: Mapping[str, Message], checkout: Checkout | None) -> Written:
    """`batch` has the messages by id. Raises `InvalidInputError` with the reason for a refusal."""
    if not isinstance(given, Mapping):
        raise InvalidInputError("A memory is an object with content, node_type and message_ids.")
    if unknown := [str(key) for key, value in given.items() if value and key not in _FIELDS]:
        raise InvalidInputError(f"{brief_name(unknown[0])} is none of: {', '.join(_FIELDS)}.")
    content = inputs.stored_text(
        given.get("content", ""), "content", limits.DISTILLED_CHARS, required=True
    )
    node_type: NodeType = inputs.choice(given.get("node_type") or "decision", "node_type", NodeType)
    if not (ids := _listed(given, "message_ids")):
        raise InvalidInputError("message_ids is empty. Cite the messages that say it.")
    if outside := [each for each in ids if each not in batch]:
        raise InvalidInputError(f"The message {brief_name(outside[0])} is not in this batch.")
    cited = [message for key, message in batch.items() if key in ids]
    by_the_person = any(each.role == "user" and own_sentences(each.text) for each in cited)
    if not by_the_person and (node_type not in FINDINGS or _ORDER.match(content)):
        raise InvalidInputError(
            "A rule or decision must cite a message in which the user states or accepts it in "
            "their own words. What only the assistant found is a fact."
        )
    return Written(
        content=content.strip(),
        node_type=node_type,
        cited=cited,
        by_the_person=by_the_person,
        reason=inputs.reason(given.get("reason") or ""),
        supersedes=_listed(given, "supersedes"),
        anchors=made(checkout, _listed(given, "anchors")),
        tags=_listed(given, "tags"),
    )
