"""Takes back the turns that a person rewound, in case they were stored before."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.observe.message_checks import checked_messages
from waggle.engine.write import standing
from waggle.engine.write.message_erasure import erase_messages
from waggle.model.records import KEPT, PERSONAL, Memory, Message
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.stores.protocol import Transaction
from waggle.text.markers import BETWEEN_PIECES

_SLACK = timedelta(seconds=20)
"""A hook and a transcript give one message slightly different times."""
_MESSAGES_SEARCHED = 1000


def _has_words_of(said: Message, stored: Message) -> bool:
    """A personal twin keeps only pieces of what was said."""
    if stored.project_id == PERSONAL:
        return all(each in said.text for each in stored.text.split(BETWEEN_PIECES))
    return stored.text == said.text


def _stored_key(tx: Transaction, project_id: str, turn: Turn, message: Message) -> str | None:
    """Finds a message by its id, or by its words and time if the client gives turns no ids."""
    if tx.messages(project_id, [message.key]):
        return message.key
    latest = [] if turn.id else tx.last_messages(project_id, turn.session_id, _MESSAGES_SEARCHED)
    same = [
        (abs(each.timestamp - message.timestamp), each.key)
        for each in latest
        if each.role == message.role and _has_words_of(message, each)
    ]
    return min(same)[1] if same and min(same)[0] < _SLACK else None


def _rests_on(memory: Memory, keys: Collection[str]) -> bool:
    """Whether it began in these messages, and the person has not said it elsewhere."""
    elsewhere = [each for each in memory.evidence if each.message_key not in keys]
    return memory.evidence[0] not in elsewhere and all(each.role != "user" for each in elsewhere)


def _take_back(editor: Editor, project_id: str, keys: Collection[str]) -> None:
    cited = [each for each in editor.tx.memories_citing(project_id, keys) if _rests_on(each, keys)]
    kept = [each for each in cited if each.protected or each.metadata.get(KEPT)]
    # Latest first, so that one which a later rewound turn replaced holds again, and goes too.
    for each in sorted(cited, key=lambda each: (each.valid_from, each.created_at), reverse=True):
        if each not in kept and (memory := require_memory(editor.tx, each.id)).holds:
            standing.dismiss(editor, memory)
    evidence = {said.message_key for each in kept for said in each.evidence}
    erase_messages(editor, project_id, set(keys) - evidence)


def take_back(engine: Engine, turns: Sequence[Turn], project: str) -> None:
    """Erases their messages, and dismisses what came of them alone, unless a person kept it."""
    said = [
        (turn, checked_messages(engine.withheld, turn.messages(), turn.session_id, "", now()))
        for turn in turns
        if turn.size
    ]

    def find(tx: Transaction) -> tuple[str, set[str]]:
        project_id = engine.finder.choose(tx, project).project.id
        found = (_stored_key(tx, project_id, turn, m) for turn, messages in said for m in messages)
        stored = tx.messages(project_id, set(filter(None, found))).values()
        return project_id, {each.key for each in stored if each.person == engine.person}

    project_id, keys = engine.read(find)

    def work(editor: Editor) -> None:
        # A message with a rule for all projects has a twin there, under the same key.
        for home in (project_id, PERSONAL):
            _take_back(editor, home, keys)

    if keys:
        engine.edit(work)
