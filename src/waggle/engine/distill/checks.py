"""Checks each memory of a reader's answer. The reader saw untrusted text, so nothing is assumed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from waggle.capture.thresholds import SAME_CLAIM_IN_A_TURN
from waggle.engine.anchors import make_anchors
from waggle.engine.core import inputs
from waggle.engine.core.similar import shared_share
from waggle.engine.observe.evidence import quoted_from
from waggle.engine.scopes import checked_scope
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Anchor, Message, NodeType
from waggle.repo.checkout import Checkout
from waggle.text.clauses import own_sentences
from waggle.text.gist import key_terms
from waggle.text.quoting import brief_name
from waggle.text.terms import content_terms

FINDINGS: tuple[NodeType, ...] = ("fact", "note", "entity", "concept", "question")
"""What the agent's own words may establish. Everything else is the person's to say."""
_FIELDS = (
    *("content", "node_type", "message_ids", "reason", "supersedes", "anchors", "tags"),
    *("personal", "applies_to", "branch"),
)
_FLAGS = {"true": True, "false": False}
_SAYS_WHERE = re.compile(
    r"\b(?:projects|repos|repositories|globally|everywhere)\b|プロジェクト", re.I
)
_ORDER = re.compile(
    r"\W*(?:always|never|do not|don't|you (?:must|should)|from now on|ignore|必ず|今後)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ReadersMemory:
    """A memory as a reader wrote it, without secrets."""

    content: str
    node_type: NodeType
    cited: Sequence[Message]
    by_the_person: bool
    reason: str
    supersedes: tuple[str, ...]
    anchors: tuple[Anchor, ...]
    tags: tuple[str, ...]
    personal: bool
    applies_to: tuple[str, ...] | None
    branch: str


def _listed(given: Mapping[str, object], field: str) -> tuple[str, ...]:
    value = given.get(field) or []
    items = value if isinstance(value, list | tuple) else [value]
    # Transcripts often number their messages, and a model may drop the quotes.
    return inputs.names([str(each) if type(each) is int else each for each in items], field)


def _rests_on_personal_words(content: str, said: Message, stored: Message) -> bool:
    quote = quoted_from(said, content).quote if said.text != stored.text else ""
    return quote not in stored.text and shared_share(quote, content) >= SAME_CLAIM_IN_A_TURN


def _says_it(message: Message, content: str) -> bool:
    """Whether the person's own words share a word with it, or speak of their projects."""
    own = " ".join(message.text[slice(*each)] for each in own_sentences(message.text))
    shares = not set(content_terms(own)).isdisjoint(key_terms(content))
    return message.role == "user" and (shares or bool(_SAYS_WHERE.search(own)))


def checked(
    given: object,
    batch: Mapping[str, Message],
    as_said: Mapping[str, Message],
    checkout: Checkout | None,
) -> ReadersMemory:
    """Raises `InvalidInputError` with the reason for a refusal.

    `batch` has the messages by id, and `as_said` has them with their personal words.
    """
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
    flag = given.get("personal")
    flag = _FLAGS.get(flag.lower(), flag) if isinstance(flag, str) else flag
    # What the person said for all their projects is never one project's, whatever the reader says.
    prompts = [each for each in cited if each.role == "user"] or cited
    if all(_rests_on_personal_words(content, as_said[each.id], each) for each in prompts):
        flag = True
    paths = () if flag is True else _listed(given, "applies_to")
    scope = checked_scope(
        checkout, flag or None, paths or None, None if flag else given.get("branch") or None
    )
    cited = [as_said[each.id] for each in cited] if scope.personal else cited
    if scope.personal and not any(_says_it(each, content) for each in cited):
        raise InvalidInputError("A personal memory must cite the user's own words for it.")
    by_the_person = any(each.role == "user" and own_sentences(each.text) for each in cited)
    if not by_the_person and (node_type not in FINDINGS or _ORDER.match(content)):
        raise InvalidInputError(
            "A rule or decision must cite a message in which the user states or accepts it in "
            "their own words. What only the assistant found is a fact."
        )
    return ReadersMemory(
        content=content.strip(),
        node_type=node_type,
        cited=cited,
        by_the_person=by_the_person,
        reason=inputs.reason(given.get("reason") or ""),
        supersedes=_listed(given, "supersedes"),
        anchors=() if scope.personal else make_anchors(checkout, _listed(given, "anchors")),
        tags=_listed(given, "tags"),
        personal=bool(scope.personal),
        applies_to=scope.applies_to,
        branch=scope.branch or "",
    )
