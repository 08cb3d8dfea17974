"""Redacts a value that a conversation used first, and showed to be a secret only later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from waggle.engine.core.editor import Editor
from waggle.engine.core.secret_tracker import SecretTracker
from waggle.engine.core.withheld import Withheld
from waggle.engine.write.message_erasure import rewrite_words
from waggle.model.records import Memory, Message
from waggle.text.markers import REDACTED

LOOKED_BACK = 200
"""How many of the conversation's latest messages, and of the project's latest memories."""


def secrets_shown(withheld: Withheld, new: Sequence[Message]) -> dict[str, SecretTracker]:
    """The secrets of each conversation in which one has just been redacted, by its id."""
    sessions = {each.session_id for each in new if REDACTED in each.text}
    return {each: secrets for each in sessions if (secrets := withheld.secrets_of(each))}


def _without(secrets: SecretTracker, memory: Memory) -> Memory:
    content, reason, label = map(secrets.blanked, (memory.content, memory.reason, memory.label))
    tags = tuple(map(secrets.blanked, memory.tags))
    return replace(memory, content=content, reason=reason, label=label, tags=tags)


def redact_earlier(editor: Editor, project_id: str, shown: Mapping[str, SecretTracker]) -> None:
    """Redacts the conversations' stored messages, and the memories made since they began."""
    tx = editor.tx
    for session_id, secrets in shown.items():
        if not (messages := tx.last_messages(project_id, session_id, LOOKED_BACK)):
            continue
        for message in messages:
            if edits := secrets.edits(message.text):
                rewrite_words(editor, message, edits)
                tx.scrub()
        for memory in tx.list_memories(project_id, limit=LOOKED_BACK):
            is_since = memory.created_at >= messages[0].timestamp
            if (
                is_since
                and editor.may_change(memory)
                and (clean := _without(secrets, memory)) != memory
            ):
                editor.change(memory, clean)
                tx.scrub()
