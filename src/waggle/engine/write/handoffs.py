"""A reader's handoff, which is kept on the message that its conversation stopped at."""

from dataclasses import replace

from waggle.model.records import Message
from waggle.stores.protocol import WriteTransaction


def keep_handoff(tx: WriteTransaction, last: Message, text: str) -> None:
    """Stores a handoff on the last message, unless the conversation is not the person's own."""
    for stored in tx.messages(last.project_id, [last.key]).values():
        if stored.own:
            tx.put_messages([replace(stored, handoff=text)])


def erase_handoffs(tx: WriteTransaction, project_id: str) -> None:
    """Erases all of a project's handoffs, since a summary may have erased words in any wording."""
    written = [each for each in tx.scan_messages(project_id) if each.handoff]
    tx.put_messages([replace(each, handoff="") for each in written])
