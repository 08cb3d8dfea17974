"""Checks the messages that a caller hands in, and takes their secrets out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from waggle.engine.core import inputs
from waggle.engine.core.withheld import Withheld
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Message, NewMessage, Position, Role
from waggle.model.times import parse_time

_ROLE_ALIASES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}


def _checked(
    given: NewMessage, field: str, session_id: str, agent_id: str, arrived: datetime
) -> Message:
    position = given.position or Position()
    spelled = inputs.checked_text(given.role, f"{field}.role", limits.NAME_CHARS).strip().lower()
    role: Role = inputs.choice(_ROLE_ALIASES.get(spelled, spelled), f"{field}.role", Role)
    return Message(
        project_id="",
        session_id=inputs.name(given.session_id, f"{field}.session_id") or session_id,
        id=inputs.name(given.id, f"{field}.id"),
        role=role,
        text=inputs.checked_text(given.text, f"{field}.text", limits.TEXT_CHARS),
        timestamp=parse_time(given.timestamp, f"{field}.timestamp") if given.timestamp else arrived,
        speaker=inputs.name(given.speaker, f"{field}.speaker").strip(),
        agent_id=agent_id,
        distilled=role not in ("user", "assistant") or given.scripted,
        own=role in ("user", "assistant") and not given.scripted,
        branch=inputs.name(position.branch, f"{field}.position.branch"),
        commits=tuple(inputs.name(c, f"{field}.position.commits") for c in position.commits),
    )


def _without_secrets(withheld: Withheld, messages: Sequence[Message]) -> list[Message]:
    sessions: dict[str, list[str]] = defaultdict(list)
    for message in messages:
        sessions[message.session_id].append(message.text)
    cleaned = {key: iter(withheld.said(key, texts)) for key, texts in sessions.items()}
    return [
        replace(
            each,
            text=inputs.checked_text(
                next(cleaned[each.session_id]), f"messages[{at}].text", limits.TEXT_CHARS
            ),
        )
        for at, each in enumerate(messages)
    ]


def checked_messages(
    withheld: Withheld,
    given: Sequence[NewMessage],
    session_id: str,
    agent_id: str,
    arrived: datetime,
) -> list[Message]:
    """Leaves out the empty ones. One that has no time is said at `arrived`."""
    size = sum(len(each.text) for each in given if isinstance(each.text, str))
    if len(given) > limits.MESSAGES_PER_CALL or size > limits.CHARS_PER_CALL:
        raise TooLargeError(
            f"One call takes {limits.MESSAGES_PER_CALL:,} messages and {limits.CHARS_PER_CALL:,} "
            f"characters; this one has {len(given):,} and {size:,}. Send it in parts."
        )
    messages = []
    seen: Counter[str] = Counter()
    as_said = [
        _checked(each, f"messages[{number}]", session_id, agent_id, arrived)
        for number, each in enumerate(given)
    ]
    # Also in a pause: the conversation may go on after it, and repeat what was said.
    for each, message in zip(given, _without_secrets(withheld, as_said), strict=True):
        if each.timestamp and not message.id:
            # The same words at the same time are the same message, so sending them again is safe.
            said = (
                f"{message.role} {message.speaker} {message.timestamp.timestamp()} {message.text}"
            )
            seen[said] += 1
            digest = hashlib.sha256(f"{seen[said]} {said}".encode()).hexdigest()
            message = replace(message, id=f"t-{digest[:12]}")
        if message.text.strip():
            messages.append(message)
    if not messages:
        raise InvalidInputError("There is nothing to observe: every message is empty.")
    return messages
