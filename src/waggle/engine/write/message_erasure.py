"""Erases messages, or words in them, and keeps what quotes them in step."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from waggle.engine.core.editor import Editor
from waggle.model.batches import batches
from waggle.model.passages import IndexPartition
from waggle.model.records import Evidence, Message
from waggle.text.markers import ERASED
from waggle.text.spans import Span, merged_spans


def rewritten(text: str, edits: Mapping[Span, str]) -> str:
    """Gives each span its new words. They do not overlap."""
    parts, done = [], 0
    for start, end in sorted(edits):
        parts += [text[done:start], edits[start, end]]
        done = end
    return "".join((*parts, text[done:]))


def blanked(text: str, spans: Iterable[Span]) -> str:
    return rewritten(text, dict.fromkeys(merged_spans(spans), ERASED))


def _moved(offset: int, edits: Mapping[Span, str]) -> int:
    """Where a character stands once each span has its new words."""
    shift = 0
    for start, end in sorted(edits):
        if offset <= start:
            break
        shift += len(edits[start, end]) - (min(offset, end) - start)
    return offset + shift


def _requoted(evidence: Evidence, message: Message, edits: Mapping[Span, str]) -> Evidence:
    if evidence.message_key != message.key or evidence.start == evidence.end:
        return evidence
    start, end = _moved(evidence.start, edits), _moved(evidence.end, edits)
    return replace(evidence, start=start, end=end, quote=message.text[start:end])


def erase_words(editor: Editor, message: Message, spans: Iterable[Span]) -> None:
    rewrite_words(editor, message, dict.fromkeys(merged_spans(spans), ERASED))


def rewrite_words(editor: Editor, message: Message, edits: Mapping[Span, str]) -> None:
    tx, project_id = editor.tx, message.project_id
    message = replace(message, text=rewritten(message.text, edits))
    tx.put_messages([message])
    editor.reindex(
        IndexPartition(project_id, "message"), message.key, editor.message_passages(message)
    )

    def requoted(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
        return tuple(_requoted(each, message, edits) for each in evidence)

    for memory in tx.memories_citing(project_id, [message.key]):
        editor.change(memory, replace(memory, evidence=requoted(memory.evidence)))
    for proposal in tx.list_proposals(project_id):
        if (evidence := requoted(proposal.evidence)) != proposal.evidence:
            tx.put_proposal(replace(proposal, evidence=evidence))
    editor.mark_messages(project_id, [message.key])


def erase_messages(editor: Editor, project_id: str, keys: Collection[str]) -> int:
    """Erases messages, and returns how many. What quoted them stays, without those quotes."""
    tx, partition, going, count = editor.tx, IndexPartition(project_id, "message"), set(keys), 0

    def kept(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
        return tuple(each for each in evidence if each.message_key not in going)

    for part in batches(list(keys)):
        count += len(tx.messages(project_id, part))
        for memory in tx.memories_citing(project_id, part):
            editor.change(memory, replace(memory, evidence=kept(memory.evidence)))
        tx.drop_passages(partition, [each.address for each in tx.passages_of(partition, part)])
        tx.erase_messages(project_id, part)
    for proposal in tx.list_proposals(project_id):
        if (evidence := kept(proposal.evidence)) != proposal.evidence:
            tx.put_proposal(replace(proposal, evidence=evidence))
    return count
