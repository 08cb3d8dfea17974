"""Finds a message's neighbours, since passages are numbered along their conversation."""

from waggle.model.passages import IndexPartition
from waggle.model.records import Message
from waggle.stores.protocol import Transaction


def neighbour(tx: Transaction, message: Message, *, after: bool) -> Message | None:
    partition = IndexPartition(message.project_id, "message")
    if not (own := tx.passages_of(partition, [message.key])):
        return None
    beside = tx.passages_at(partition, [own[-1].address + 1 if after else own[0].address - 1])
    keys = [each.owner for each in beside if each.session_id == message.session_id]
    return next(iter(tx.messages(message.project_id, keys).values()), None)
