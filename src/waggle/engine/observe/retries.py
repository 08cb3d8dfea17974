"""Tells which messages are stored already: hooks, transcripts and the agent may all bring them."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.core.lineage import label_messages
from waggle.model.passages import IndexPartition, SearchFilter
from waggle.model.records import Message
from waggle.model.turns import TURN_ID_PREFIX, Turn
from waggle.stores.protocol import Transaction
from waggle.text.terms import fingerprint, index_terms

# Two deliveries of one turn carry slightly different times.
_SLACK_SECONDS = 20
_OPENING_CHARS = 200
_CANDIDATES = 20


def is_same_person(stored: Message, message: Message) -> bool:
    """On a team's server, tells teammates apart. An imported message may be anyone's."""
    return stored.person in ("", message.person) or not message.person


def apart_from_teammates(
    tx: Transaction, project_id: str, messages: Sequence[Message]
) -> list[Message]:
    """Renames a message whose session and id a teammate has used for other words."""
    keys = [each.key for each in messages if each.id and each.person]
    stored = tx.messages(project_id, keys) if keys else {}

    def apart(message: Message) -> Message:
        other = stored.get(message.key)
        if not other or is_same_person(other, message) or other.text == message.text:
            return message
        digest = hashlib.sha256(f"{message.person} {message.id}".encode()).hexdigest()
        return replace(message, id=f"t-{digest[:12]}")

    return list(map(apart, messages))


def _twins(tx: Transaction, project_id: str, turn: Turn, message: Message) -> list[Message]:
    """Finds stored messages in the same words, from the time of this turn."""
    partition = IndexPartition(project_id, "message")
    earliest, latest = turn.asked_between or (turn.asked_at, turn.answered_at)
    is_open = turn.asked_between and message.role != "user"
    scope = SearchFilter(
        since=earliest.timestamp() - _SLACK_SECONDS,
        until=math.inf if is_open else latest.timestamp() + _SLACK_SECONDS,
        # Wide bounds would take in other conversations.
        session_id=turn.session_id if turn.asked_between else "",
    )
    terms = dict.fromkeys(index_terms(message.text[:_OPENING_CHARS]), 1.0)
    hits = tx.keyword_candidates(partition, scope, terms, _CANDIDATES)
    owners = {each.owner for each in tx.passages_at(partition, hits.addresses.tolist())}
    words = fingerprint(message.text)
    same = [
        each
        for each in tx.messages(project_id, owners).values()
        if each.role == message.role and fingerprint(each.text) == words
        if is_same_person(each, message)
    ]
    # To say again what has since been replaced is a change of mind.
    return [
        each
        for each in label_messages(tx, project_id, same)
        if not each.superseded or each.timestamp >= earliest
    ]


def undelivered(
    tx: Transaction, project_id: str, messages: Sequence[Message], turns: Sequence[Turn]
) -> list[Message]:
    """Leaves out the messages of these turns that came another way, under other ids."""
    by_id, known = {each.id: each for each in messages}, set[str]()
    for turn in turns:
        own = (by_id[each.id] for each in turn.messages() if each.id in by_id)
        found = {each.id: _twins(tx, project_id, turn, each) for each in own}
        if turn.asked_between:
            # Its bounds may hold an earlier reply in the same words, so the prompt decides.
            if next(iter(found.values()), None):
                known.update(key for key, twins in found.items() if twins)
            continue
        # A "yes" in two conversations at once is two messages. But an agent that passes its turn
        # on knows no session id, and has not yet written its final reply.
        known.update(
            key
            for key, twins in found.items()
            if all(found.values()) or not all(t.id.startswith(TURN_ID_PREFIX) for t in twins)
        )
    return [each for each in messages if each.id not in known]


def _words(messages: Sequence[Message]) -> list[tuple[str, str, str]]:
    return [(each.role, each.text.strip(), each.person) for each in messages]


def without_retries(tx: Transaction, project_id: str, messages: Sequence[Message]) -> list[Message]:
    """Leaves out retries: a known id, or a session's last turn in the same words."""
    known = set(tx.messages(project_id, [each.key for each in messages if each.id]))
    sessions: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        sessions[message.session_id].append(message)
    retried = {
        session_id
        for session_id, turn in sessions.items()
        if not any(each.id for each in turn)
        and _words(tx.last_messages(project_id, session_id, len(turn))) == _words(turn)
    }
    unseen = []
    for message in messages:
        if message.session_id not in retried and message.key not in known:
            unseen.append(message)
            if message.id:
                known.add(message.key)
    return unseen
