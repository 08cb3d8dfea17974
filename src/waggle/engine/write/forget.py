"""Deleting erases: the memory, its index entries and its words in the messages. The id stays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.write import transitions
from waggle.model.passages import Shelf
from waggle.model.records import REWORDED_AS, Evidence, Memory, Message

ERASED = "[deleted]"

Span = tuple[int, int]


def _spans(quoted: Sequence[Evidence]) -> list[Span]:
    """In order and without overlaps."""
    merged: list[Span] = []
    for start, end in sorted((each.start, each.end) for each in quoted):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _moved(offset: int, spans: Sequence[Span]) -> int:
    """Where a character stands once each span has become the marker."""
    shift = 0
    for start, end in spans:
        if offset <= start:
            break
        shift += len(ERASED) - (min(offset, end) - start)
    return offset + shift


def _requoted(evidence: Evidence, message: Message, spans: Sequence[Span]) -> Evidence:
    if evidence.message_key != message.key or evidence.start == evidence.end:
        return evidence
    start, end = _moved(evidence.start, spans), _moved(evidence.end, spans)
    return replace(evidence, start=start, end=end, quote=message.text[start:end])


def _erase_from_message(editor: Editor, message: Message, spans: Sequence[Span]) -> Message:
    text = message.text
    for start, end in reversed(spans):
        text = text[:start] + ERASED + text[end:]
    message = replace(message, text=text)
    editor.tx.put_messages([message])
    editor.reindex(
        Shelf(message.project_id, "message"), message.key, editor.message_passages(message)
    )
    for other in editor.tx.memories_citing(message.project_id, [message.key]):
        evidence = tuple(_requoted(each, message, spans) for each in other.evidence)
        editor.change(other, replace(other, evidence=evidence))
    return message


def _unlink(editor: Editor, memory: Memory) -> None:
    relations = editor.tx.relations_of([memory.id])
    for relation in relations:
        editor.tx.delete_relation(relation.id)
    neighbours = editor.tx.memories({each.other_end(memory.id) for each in relations})
    for other in neighbours.values():
        # A retraction quotes what it withdrew.
        if other.metadata.get(WITHDRAWS_KEY) == memory.id:
            editor.change(
                other,
                replace(other, content=other.content.replace(memory.content, ERASED), label=""),
            )
        transitions.refresh_status(editor, other.id)
    chain = [each for each in relations if is_replacement(each)]
    for later in (neighbours[each.source_id] for each in chain if each.target_id == memory.id):
        for earlier in (
            neighbours[each.target_id] for each in chain if each.source_id == memory.id
        ):
            editor.relate(later, "updates", earlier, "The version between them was deleted.")
    for each in chain if memory.holds else ():
        transitions.release(editor, each.target_id, after=memory.id)
    for other in neighbours.values():
        if other.metadata.get(REWORDED_AS) == memory.id and editor.tx.memories([other.id]):
            erase(editor, require_memory(editor.tx, other.id))


def erase(editor: Editor, memory: Memory, *, with_project: bool = False) -> None:
    tx, project_id = editor.tx, memory.project_id
    tx.erase_memory(memory)
    editor.reindex(Shelf(project_id, "memory"), memory.id, [])
    quoted: dict[str, list[Evidence]] = defaultdict(list)
    for each in memory.evidence:
        quoted[each.message_key].append(each)
    spans = {key: _spans(evidence) for key, evidence in quoted.items()}
    erased = {
        key: _erase_from_message(editor, message, spans[key])
        for key, message in tx.messages(project_id, spans).items()
    }
    for proposal in tx.list_proposals(project_id):
        if memory.id in (proposal.memory_id, proposal.result_memory_id):
            tx.delete_proposal(proposal.id)
        elif any(each.message_key in erased for each in proposal.evidence):
            evidence = (
                _requoted(each, erased[key], spans[key])
                if (key := each.message_key) in erased
                else each
                for each in proposal.evidence
            )
            tx.put_proposal(replace(proposal, evidence=tuple(evidence)))
    _unlink(editor, memory)
    editor.mark_messages(project_id, spans)
    editor.log(project_id, "deleted", memory.id, project_id if with_project else "")


def forget(engine: Engine, memory_id: str) -> Memory:
    """Erases a memory for good, and returns it a last time. What it replaced holds again."""
    memory_id = engine.memory_id(memory_id, "node_id")

    def work(editor: Editor) -> Memory:
        memory = require_memory(editor.tx, memory_id)
        erase(editor, memory)
        return memory

    return engine.edit(work)
