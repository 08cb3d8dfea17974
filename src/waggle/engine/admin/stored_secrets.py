"""Finds and removes the secrets that an earlier release stored."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, repeat
from typing import Any, TypeVar

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import Editor, memory_text
from waggle.engine.core.engine import Engine
from waggle.engine.core.secret_tracker import SecretTracker, values_of
from waggle.engine.transfer.bundle import realigned
from waggle.model.errors import StateError
from waggle.model.passages import IndexPartition, Kind
from waggle.model.records import Evidence, Memory, Message, Proposal, Relation
from waggle.stores.protocol import Transaction
from waggle.text.markers import PRIVATE, REDACTED, without_markers
from waggle.text.secrets import redaction
from waggle.text.secrets.values import passes
from waggle.text.terms import index_terms

Record = TypeVar("Record", Memory, Message, Proposal, Relation)

_PROSE = {
    Message: ("text",),
    Memory: ("content", "reason", "label", "tags", "metadata"),
    Relation: ("why", "resolution_note", "metadata"),
    Proposal: ("proposed_content", "reason", "review_note", "approved_content"),
}
_TOKEN = re.compile(r"[A-Za-z0-9][!#-&*+\-.0-9?-Z^_a-z~]{4,60}[A-Za-z0-9!]")


@dataclass
class ProjectRecords:
    """A project's records."""

    messages: Sequence[Message]
    memories: Sequence[Memory]
    relations: Sequence[Relation]
    proposals: Sequence[Proposal]
    marker_is_a_term: set[str]
    """The keys and ids of those that were indexed while a marker still counted as a word."""
    whole: bool


@dataclass
class Cleaning:
    """Each record that has to change, as it is and as it should be."""

    project_id: str
    messages: list[tuple[Message, Message]] = field(default_factory=list)
    memories: list[tuple[Memory, Memory]] = field(default_factory=list)
    relations: list[tuple[Relation, Relation]] = field(default_factory=list)
    proposals: list[tuple[Proposal, Proposal]] = field(default_factory=list)

    @property
    def pairs(self) -> list[tuple[object, object]]:
        """Every record, before and after. An unchanged one needs only new index entries."""
        return [*self.messages, *self.memories, *self.relations, *self.proposals]


def _with_marker_terms(
    tx: Transaction, partition: IndexPartition, texts: Mapping[str, str]
) -> set[str]:
    marked = [key for key, text in texts.items() if without_markers(text) != text]
    return {
        each.owner
        for each in tx.passages_of(partition, marked)
        if each.terms.split() != index_terms(texts[each.owner][each.start : each.end])
    }


def _read_project(tx: Transaction, project_id: str, most_chars: float) -> ProjectRecords:
    messages, size = [], 0
    for message in tx.scan_messages(project_id):
        if (size := size + len(message.text)) > most_chars:
            break
        messages.append(message)
    memories = tx.list_memories(project_id)
    texts: dict[Kind, dict[str, str]] = {
        "message": {each.key: each.text for each in messages},
        "memory": {each.id: memory_text(each) for each in memories},
    }
    stale = [
        _with_marker_terms(tx, IndexPartition(project_id, kind), each)
        for kind, each in texts.items()
    ]
    relations, proposals = tx.list_relations(project_id), tx.list_proposals(project_id)
    return ProjectRecords(
        messages, memories, relations, proposals, set().union(*stale), size <= most_chars
    )


def _lost_values(session: Sequence[Message], stored: ProjectRecords) -> Iterator[tuple[str, str]]:
    """Guesses secrets that an earlier release blanked in a prompt and kept in the reply.

    The value is gone, so it is taken to be the password-like word that only the reply has.
    """
    for prompt, reply in pairwise(session):
        blanks = prompt.text.count(REDACTED) + prompt.text.count(PRIVATE)
        if blanks and prompt.key in stored.marker_is_a_term and reply.role == "assistant":
            new = {
                each
                for each in _TOKEN.findall(reply.text)
                if passes("mixed", each)
                and not re.fullmatch("[0-9a-f]+", each)
                and each not in prompt.text
            }
            marker = REDACTED if REDACTED in prompt.text else PRIVATE
            yield from ((each, marker) for each in new if len(new) <= blanks)


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _changed(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_changed(each, change) for each in value)
    return change(value) if isinstance(value, str) and value else value


class _Cleaner:
    def __init__(self) -> None:
        self._everywhere = SecretTracker()
        self._in_session: dict[str, SecretTracker] = defaultdict(SecretTracker)
        self._redacted: dict[str, str] = {}

    def learn(self, session_id: str, values: Iterable[tuple[str, str]]) -> None:
        """Notes values to blank. A mere word is blanked only in its own conversation."""
        for value in values:
            is_word = value[0].isalpha() or value[0].isdigit()
            (self._in_session[session_id] if is_word else self._everywhere).learn([value])

    def _each_text(self, record: Record, change: Callable[[str], str]) -> Record:
        fields = {name: _changed(getattr(record, name), change) for name in _PROSE[type(record)]}
        if evidence := getattr(record, "evidence", ()):
            fields["evidence"] = tuple(
                replace(e, quote=_changed(e.quote, change)) for e in evidence
            )
        return replace(record, **fields)

    def study(self, record: Record) -> None:
        def note(text: str) -> str:
            if (found := redaction(text)).text != text:
                self._redacted[text] = found.text
                self.learn(getattr(record, "session_id", ""), values_of([found]))
            return text

        self._each_text(record, note)

    def cleaned(self, record: Record) -> Record:
        cited: Sequence[Evidence] = getattr(record, "evidence", ())
        sessions = {getattr(record, "session_id", ""), *(each.session_id for each in cited)}

        def clean(text: str) -> str:
            text = self._everywhere.blanked(self._redacted.get(text, text))
            for each in sessions & self._in_session.keys():
                text = self._in_session[each].blanked(text)
            return text

        return self._each_text(record, clean)


def _plan(project_id: str, stored: ProjectRecords) -> Cleaning:
    cleaner = _Cleaner()
    sessions: dict[str, list[Message]] = defaultdict(list)
    for message in stored.messages:
        sessions[message.session_id].append(message)
    for session_id, session in sessions.items():
        cleaner.learn(session_id, _lost_values(session, stored))
    records: Any
    for records in (stored.messages, stored.memories, stored.relations, stored.proposals):
        for each in records:
            cleaner.study(each)
    plan = Cleaning(project_id)
    for message in stored.messages:
        if (after := cleaner.cleaned(message)) != message or after.key in stored.marker_is_a_term:
            plan.messages.append((message, after))
    texts = {after.key: after.text for before, after in plan.messages if before != after}

    def quoting(given: Sequence[Evidence]) -> tuple[Evidence, ...]:
        return tuple(
            realigned(e, texts[e.message_key]) if e.message_key in texts else e for e in given
        )

    for memory in stored.memories:
        clean = cleaner.cleaned(memory)
        clean = replace(clean, evidence=quoting(clean.evidence))
        if clean != memory or memory.id in stored.marker_is_a_term:
            plan.memories.append((memory, clean))
    for proposal in stored.proposals:
        proposed = cleaner.cleaned(proposal)
        if (proposed := replace(proposed, evidence=quoting(proposed.evidence))) != proposal:
            plan.proposals.append((proposal, proposed))
    pairs = ((each, cleaner.cleaned(each)) for each in stored.relations)
    plan.relations = [(before, after) for before, after in pairs if before != after]
    return plan


def find_secrets(
    engine: Engine, project_id: str, most_chars: float
) -> tuple[ProjectRecords, Cleaning]:
    """Reads a project, of its messages the oldest `most_chars`, and plans what has to change."""
    stored = engine.read(lambda tx: _read_project(tx, project_id, most_chars))
    return stored, _plan(project_id, stored)


def remove_secrets(engine: Engine, plan: Cleaning) -> None:
    """Writes the cleaned records, unless any has changed since the plan was made."""
    encoder = TextEncoder(engine.model())
    encoder.prepare("message", (after.text for _, after in plan.messages))
    encoder.prepare("memory", (memory_text(after) for _, after in plan.memories))
    engine.edit(lambda editor: _apply(editor, plan), encoder)


def _apply(editor: Editor, plan: Cleaning) -> None:
    tx, project_id = editor.tx, plan.project_id
    present = [
        *(tx.messages(project_id, [each.key]).get(each.key) for each, _ in plan.messages),
        *(tx.memories([each.id]).get(each.id) for each, _ in plan.memories),
        *(tx.relation(each.id) for each, _ in plan.relations),
        *(tx.proposal(each.id) for each, _ in plan.proposals),
    ]
    if present != [before for before, _ in plan.pairs]:
        raise StateError("The store changed meanwhile. Run `waggle-mcp doctor --fix` again.")
    partition = IndexPartition(project_id, "message")
    for _, message in plan.messages:
        tx.put_messages([message])
        claims = chain(
            (each.claim for each in tx.passages_of(partition, [message.key])), repeat(0.0)
        )
        passages = [each._replace(claim=next(claims)) for each in editor.message_passages(message)]
        editor.reindex(partition, message.key, passages)
    for before, memory in plan.memories:
        tx.put_memory(memory)
        editor.reindex(
            IndexPartition(project_id, "memory"), memory.id, editor.memory_passages(memory)
        )
        if memory != before:
            editor.log(project_id, "edited", memory.id)
    for _, relation in plan.relations:
        tx.put_relation(relation)
    for _, proposal in plan.proposals:
        tx.put_proposal(proposal)
    editor.mark_messages(project_id, [each.key for each, _ in plan.messages])
    tx.scrub()
