"""Decides where a reader's memory holds, and takes a personal one's words out of the project."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.capture import thresholds
from waggle.engine.core.editor import Editor
from waggle.engine.core.similar import shared_share
from waggle.engine.distill.checks import ReadersMemory
from waggle.engine.observe.evidence import quoted_from
from waggle.engine.scopes import inherited_paths, paths_in_words
from waggle.engine.write import rescoping
from waggle.engine.write.leftovers import replies_to
from waggle.engine.write.personal_words import echo_spans, set_apart
from waggle.model.records import PERSONAL, Memory, Message
from waggle.model.scope import ROOT, Place
from waggle.stores.protocol import Transaction


def paths_of(
    tx: Transaction, written: ReadersMemory, memory: Memory, replaced: Sequence[Memory]
) -> tuple[str, ...]:
    """Takes the paths given, or else those of its guess, its words, or what it replaces."""
    if memory.personal or written.applies_to is not None:
        return written.applies_to or ()
    for guess in tx.memories_citing(memory.project_id, [each.key for each in written.cited]):
        alike = shared_share(guess.content, memory.content) >= thresholds.SAME_CLAIM_IN_A_TURN
        if alike and guess.applies_to:
            return guess.applies_to
    for message, evidence in zip(written.cited, memory.evidence, strict=True):
        place = Place(message.folder or ROOT, message.folder or ROOT)
        for words in (memory.content, evidence.quote) if message.role == "user" else ():
            if (paths := paths_in_words(words, place, None)) is not None:
                return paths
    return inherited_paths(replaced)


def _twin(editor: Editor, cited: Message, content: str) -> Message | None:
    """The personal twin of a cited message, once it has the sentence that says `content`."""
    tx, quote = editor.tx, quoted_from(cited, content).quote
    stored = tx.messages(cited.project_id, [cited.key])[cited.key]
    if (start := stored.text.find(quote)) >= 0 and cited.role == "user":
        return set_apart(editor, stored, [(start, start + len(quote))])
    return tx.messages(PERSONAL, [cited.key]).get(cited.key)


def as_personal(editor: Editor, written: ReadersMemory) -> ReadersMemory:
    """Moves what it cites, and capture's guess at it, to the personal project."""
    tx, project_id = editor.tx, written.cited[0].project_id
    keys = [each.key for each in written.cited]
    quotes = [quoted_from(each, written.content).quote for each in written.cited]
    guesses = [
        memory
        for memory in tx.memories_citing(project_id, keys)
        if any(each.quote in quote for each in memory.evidence[:1] for quote in quotes)
    ]
    rescoping.move_guesses(editor, written.content, guesses)
    for reply in tx.messages(project_id, replies_to(tx, project_id, keys)).values():
        if spans := echo_spans(reply.text, [written.content]):
            set_apart(editor, reply, spans)
    twins = (_twin(editor, each, written.content) for each in written.cited)
    return replace(written, cited=list(filter(None, twins)))
