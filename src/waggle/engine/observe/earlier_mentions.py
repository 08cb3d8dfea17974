"""Redacts a value that a conversation used first, and showed to be a secret only later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from waggle.engine.core.editor import Editor
from waggle.engine.core.review_rules import has_verdict
from waggle.engine.core.secret_tracker import SecretTracker
from waggle.engine.core.withheld import Withheld
from waggle.engine.write.message_erasure import rewrite_words
from waggle.model.records import Memory, Message, Origin
from waggle.text.markers import REDACTED

LOOKED_BACK = 200
"""How many of the conversation's latest messages, and of the project's latest memories."""
_ACTIVITY_READ = 10 * LOOKED_BACK


def secrets_shown(withheld: Withheld, new: Sequence[Message]) -> dict[str, SecretTracker]:
    """The secrets of each conversation in which one has just been redacted, by its id."""
    sessions = {each.session_id for each in new if REDACTED in each.text}
    return {each: secrets for each in sessions if (secrets := withheld.secrets_of(each))}


def _without(secrets: SecretTracker, memory: Memory) -> Memory:
    content, reason, label = map(secrets.blanked, (memory.content, memory.reason, memory.label))
    tags = tuple(map(secrets.blanked, memory.tags))
    return replace(memory, content=content, reason=reason, label=label, tags=tags)


def _made_by(editor: Editor, project_id: str, person: str) -> set[str]:
    """The ids of the latest memories that this person's keys made."""
    return {
        each.subject_id
        for each in editor.tx.list_activity(project_id, _ACTIVITY_READ)
        if each.action in get_args(Origin)
        if each.actor in (person, f"{person} agent") or each.actor.startswith(f"{person} (")
    }


def redact_earlier(
    editor: Editor, project_id: str, shown: Mapping[str, SecretTracker], person: str
) -> None:
    """Redacts the conversations' stored messages, and the memories made since they began.

    Any words can be called a secret. So a caller who may not erase reaches only their own person's
    messages and memories, and none that a person gave a verdict on.
    """
    tx = editor.tx
    for session_id, secrets in shown.items():
        messages = tx.last_messages(project_id, session_id, LOOKED_BACK)
        memories = tx.list_memories(project_id, limit=LOOKED_BACK)
        if not editor.may_review:
            own = _made_by(editor, project_id, person)
            messages = [each for each in messages if each.person == person]
            memories = [each for each in memories if each.id in own and not has_verdict(each)]
        for message in messages:
            if edits := secrets.edits(message.text):
                rewrite_words(editor, message, edits)
                tx.scrub()
        # Rewriting a message has changed the memories that quote it.
        for memory in tx.memories([each.id for each in memories]).values() if messages else ():
            is_since = memory.created_at >= messages[0].timestamp
            if is_since and (clean := _without(secrets, memory)) != memory:
                editor.change(memory, clean)
                tx.scrub()
