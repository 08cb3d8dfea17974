"""Keeps the words behind personal memory out of a project's messages.

They are in a message with the same key in the personal project. The project's message has a marker
in their place, so whatever takes a project's messages takes nothing personal.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from waggle.engine.core.editor import Editor
from waggle.engine.core.projects import personal_project
from waggle.engine.write.erased_words import ErasedWords, matching
from waggle.engine.write.message_erasure import erase_messages, rewrite_words
from waggle.model.passages import IndexPartition
from waggle.model.records import PERSONAL, Evidence, Message
from waggle.stores.protocol import Transaction
from waggle.text.markers import BETWEEN_PIECES, PERSONAL_MARKER, personal_marker
from waggle.text.spans import Span, merged_spans


def echo_test(contents: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a sentence of a reply repeats one of these."""
    words = ErasedWords()
    for content in contents:
        words.add(content)
        # A rare word alone, such as a tool's name, repeats no rule.
        words.spare(content)
    return words.echoes


def echo_spans(reply: str, contents: Iterable[str]) -> list[Span]:
    return matching(reply, echo_test(contents))


def keep_pieces(editor: Editor, message: Message, pieces: Sequence[str]) -> Message:
    """Adds the pieces to the message's personal twin, and returns that."""
    tx = editor.tx
    personal_project(tx)
    twin = tx.messages(PERSONAL, [message.key]).get(message.key)
    kept = twin.text.split(BETWEEN_PIECES) if twin else []
    text = BETWEEN_PIECES.join(dict.fromkeys((*kept, *pieces)))
    if twin and twin.text == text:
        return twin
    # Nothing else of the project's message goes along, such as its branch or its files.
    said = (message.session_id, message.id, message.role, text, (twin or message).timestamp)
    twin = Message(PERSONAL, *said, agent_id=message.agent_id, distilled=True)
    tx.put_messages([twin])
    editor.reindex(IndexPartition(PERSONAL, "message"), twin.key, editor.message_passages(twin))
    editor.mark_messages(PERSONAL, [twin.key])
    return twin


def located(evidence: Evidence, message: Message) -> Evidence | None:
    """The same quote in another text of its message."""
    start = message.text.find(evidence.quote)
    return replace(evidence, start=start, end=start + len(evidence.quote)) if start >= 0 else None


def set_apart(editor: Editor, message: Message, spans: Iterable[Span]) -> Message:
    """Moves words of a project's message to its personal twin, and returns that."""
    pieces = {span: message.text[slice(*span)] for span in merged_spans(spans)}
    twin = keep_pieces(editor, message, list(pieces.values()))
    rewrite_words(editor, message, {span: personal_marker(each) for span, each in pieces.items()})
    return twin


def _pieces(twin: Message) -> dict[str, str]:
    return {personal_marker(each): each for each in twin.text.split(BETWEEN_PIECES)}


def as_said(tx: Transaction, messages: Sequence[Message]) -> list[Message]:
    """A project's messages with their personal words, for the person's own reader."""
    keys = [each.key for each in messages if PERSONAL_MARKER.search(each.text)]
    twins = tx.messages(PERSONAL, keys) if keys else {}

    def whole(message: Message) -> Message:
        pieces = _pieces(twins[message.key])
        return replace(
            message, text=PERSONAL_MARKER.sub(lambda m: pieces.get(m[0], m[0]), message.text)
        )

    return [whole(each) if each.key in twins else each for each in messages]


def put_back(editor: Editor, message: Message, wanted: Callable[[str], bool]) -> None:
    """Returns the wanted pieces of its personal twin to a project's message."""
    twin = editor.tx.messages(PERSONAL, [message.key]).get(message.key)
    if twin is None:
        return
    pieces = _pieces(twin)
    back = {
        found.span(): pieces[found[0]]
        for found in PERSONAL_MARKER.finditer(message.text)
        if found[0] in pieces and wanted(pieces[found[0]])
    }
    rewrite_words(editor, message, back)
    if set(back.values()) == set(pieces.values()):
        erase_messages(editor, PERSONAL, [twin.key])
    elif back:
        starts = {each: twin.text.find(each) for each in back.values()}
        rewrite_words(editor, twin, {(at, at + len(each)): "" for each, at in starts.items()})
