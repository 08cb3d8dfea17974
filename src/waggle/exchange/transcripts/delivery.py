"""Stores each turn once, although hooks, transcripts and the agent itself may all deliver it."""

from collections.abc import Sequence

from waggle.engine import Waggle, label_messages
from waggle.exchange.transcripts.turns import ID_PREFIX, Turn
from waggle.model.passages import Scope, Shelf
from waggle.model.records import Message, NewMessage
from waggle.model.results import Observation
from waggle.stores.protocol import Transaction
from waggle.text.terms import fingerprint, index_terms

# Two deliveries of one turn carry slightly different times.
_SLACK_SECONDS = 20
_OPENING_CHARS = 200
_CANDIDATES = 20


def _twins(tx: Transaction, project_id: str, turn: Turn, message: NewMessage) -> list[Message]:
    """Stored messages in the same words, from the time of this turn."""
    shelf = Shelf(project_id, "message")
    scope = Scope(
        since=turn.asked_at.timestamp() - _SLACK_SECONDS,
        until=turn.answered_at.timestamp() + _SLACK_SECONDS,
    )
    terms = dict.fromkeys(index_terms(message.text[:_OPENING_CHARS]), 1.0)
    hits = tx.keyword_candidates(shelf, scope, terms, _CANDIDATES)
    owners = {each.owner for each in tx.passages_at(shelf, hits.addresses.tolist())}
    words = fingerprint(message.text)
    same = [
        each
        for each in tx.messages(project_id, owners).values()
        if each.role == message.role and fingerprint(each.text) == words
    ]
    # To say again what has since been replaced is a change of mind.
    return [
        each
        for each in label_messages(tx, project_id, same)
        if not each.superseded or each.timestamp >= turn.asked_at
    ]


def _undelivered(tx: Transaction, project_id: str, turn: Turn) -> list[NewMessage]:
    found = [(each, _twins(tx, project_id, turn, each)) for each in turn.messages()]
    if all(twins for _, twins in found):
        return []
    # A "yes" in two conversations at once is two messages. But an agent that passes its turn on
    # knows no session id, and has not yet written its final reply.
    return [each for each, twins in found if all(twin.id.startswith(ID_PREFIX) for twin in twins)]


def deliver(
    waggle: Waggle, turns: Sequence[Turn], project: str = "", *, capture: bool = True
) -> Observation | None:
    """Stores turns of one client, in their order. Returns nothing if all were stored before.

    The caller has left out those of a pause, by the time of their prompt, or of an exclusion.
    """
    project_id = waggle.choose(project).project.id
    messages = waggle.read(
        lambda tx: [message for turn in turns for message in _undelivered(tx, project_id, turn)]
    )
    if not messages:
        return None
    edited = {each.id: turn.edited for turn in turns if turn.edited for each in turn.messages()[:1]}
    return waggle.observe(
        messages,
        project=project,
        agent_id=turns[0].client,
        edited=edited,
        capture=capture,
        consented=True,
    )
