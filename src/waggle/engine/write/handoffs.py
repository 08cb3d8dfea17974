"""A reader's handoff, which is kept on the message that its conversation stopped at."""

from dataclasses import replace

from waggle.model.records import Message
from waggle.stores.protocol import WriteTransaction


def keep_handoff(tx: WriteTransaction, last: Message, text: str) -> None:
    """A conversation that is not the person's own keeps none."""
    for stored in tx.messages(last.project_id, [last.key]).values():
        if stored.own:
            tx.put_messages([replace(stored, handoff=text)])


def erase_handoffs(tx: WriteTransaction, project_id: str) -> None:
    """A summary may have erased words in any wording, so every erasure takes them all."""
    written = [each for each in tx.scan_messages(project_id) if each.handoff]
    tx.put_messages([replace(each, handoff="") for each in written])
