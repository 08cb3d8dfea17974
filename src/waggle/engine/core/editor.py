"""Writes records together with their index entries and the activity log, in one transaction."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core import change_log, review_rules
from waggle.engine.core.change_log import LogEntry, Recording
from waggle.model.errors import InvalidInputError, NotFoundError
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import (
    Action,
    Activity,
    Evidence,
    Memory,
    Message,
    Proposal,
    Relation,
    RelationKind,
    new_id,
)
from waggle.model.results import LoggedChange
from waggle.model.times import now
from waggle.stores.protocol import Transaction, WriteTransaction
from waggle.text.quoting import brief_name

ID_PREFIX = re.compile(r"m-[0-9a-f]{6,15}")
_IDS_NAMED = 4


def searchable_text(
    content: str, label: str = "", reason: str = "", tags: Sequence[str] = ()
) -> str:
    return "\n".join(filter(None, (content, label, reason, " ".join(tags))))


def memory_text(memory: Memory) -> str:
    return searchable_text(memory.content, memory.label, memory.reason, memory.tags)


def require_memory(tx: Transaction, memory_id: str) -> Memory:
    if memory := tx.memories([memory_id]).get(memory_id):
        return memory
    if tx.erased_ids([memory_id]):
        raise NotFoundError(f"The memory {brief_name(memory_id)} was deleted.")
    raise NotFoundError(
        f"No memory has the id {brief_name(memory_id)}. Search for it to get its id."
    )


def whole_id(tx: Transaction, given: str) -> str:
    """The id that starts with `given`. Anything else is returned as it is."""
    if not ID_PREFIX.fullmatch(given):
        return given
    found = tx.memory_ids_starting(given, _IDS_NAMED)
    if len(found) > 1 and given not in found:
        raise InvalidInputError(f"{given} fits several memories: {', '.join(found)}. Give more.")
    return found[0] if len(found) == 1 else given


def _retired_at(memory: Memory) -> float:
    superseded = memory.status == "superseded"
    return (memory.valid_to or memory.valid_from).timestamp() if superseded else math.inf


class Editor:
    def __init__(
        self, tx: WriteTransaction, encoder: TextEncoder, actor: str, may_review: bool = True
    ) -> None:
        self.tx, self.encoder, self.actor, self.may_review = tx, encoder, actor, may_review
        self.now = now()
        self.changes: list[LoggedChange] = []
        """Those that it has logged, oldest first."""
        self._recording: Recording | None = None
        self._logged: dict[str, Memory] = {}
        """A caller's copy of a memory may be older than its log."""
        self.overlay: Callable[[Transaction], Transaction] = lambda tx: tx

    @property
    def seen(self) -> Transaction:
        """The records as the writer's branch has them now. Never store what it returns."""
        return self.overlay(self.tx)

    def may_change(self, memory: Memory) -> bool:
        return self.may_review or not memory.protected

    def require_may_change(self, memory: Memory) -> None:
        if not self.may_change(memory):
            raise review_rules.protection(memory)

    @contextmanager
    def as_decided(self) -> Iterator[None]:
        """Lets any caller carry out what a person or a migration has decided."""
        before, self.may_review = self.may_review, True
        try:
            yield
        finally:
            self.may_review = before

    @contextmanager
    def recording(self, action: Action, *memory_ids: str) -> Iterator[Recording]:
        """Makes what happens inside one change to these memories, which can be taken back.

        Inside another recording, it is part of that one.
        """
        if not self.may_review and action in review_rules.VERDICTS:
            raise review_rules.refusal(review_rules.VERDICTS[action])
        recording = Recording(action, list(memory_ids))
        if self._recording:
            yield recording
            return
        self._recording = recording
        try:
            yield recording
        finally:
            self._recording = None
        self._log_change(recording)

    def _log_change(self, recording: Recording) -> None:
        tx, named, added = self.tx, recording.named, tuple(dict.fromkeys(recording.added))
        if not named or not (
            recording.memories or recording.relations or recording.proposals or recording.undoes
        ):
            return
        blank = LogEntry(
            new_id("u"),
            self.now,
            self.actor,
            recording.action,
            lead := named[0],
            undoes=tuple(recording.undoes),
        )
        stored = tx.memories({*named, *added, *recording.memories, *recording.reached})
        parts = {
            key: change_log.memory_entry(blank, recording.memories.get(key) or memory, memory)
            for key, memory in stored.items()
        }
        parts[lead] = whole = change_log.lead_entry(
            parts[lead],
            [(before, tx.relation(key)) for key, before in recording.relations.items()],
            [(before, tx.proposal(key)) for key, before in recording.proposals.items()],
        )
        # More evidence alone is no change.
        own = any(each.is_own for each in parts.values())
        if not (own or whole.relation_ids or whole.proposals or whole.undoes):
            return
        reached = {*named, *added, *recording.reached}
        members = tuple(
            sorted(key for key, each in parts.items() if each != blank or key in reached)
        )
        parts[lead] = replace(whole, members=members, added=added)
        self.changes.append(LoggedChange(lead, blank.id))
        for key in members:
            entry = replace(parts[key], named=key in named or key in added)
            self.put_log(change_log.appended(stored[key], entry))

    def put_log(self, memory: Memory) -> None:
        """Stores a memory of which only the change log differs."""
        self.tx.put_memory(memory)
        self._logged[memory.id] = memory

    def put_relation(self, relation: Relation) -> Relation:
        self._note_relation(relation.id)
        self.tx.put_relation(relation)
        return relation

    def delete_relation(self, relation_id: str) -> None:
        relation = None if self.may_review else self.tx.relation(relation_id)
        if relation and (relation.relationship == "updates" or relation.waits_for_branch):
            review_rules.check_replacers(self.tx, [relation.source_id])
        self._note_relation(relation_id)
        self.tx.delete_relation(relation_id)

    def _note_relation(self, relation_id: str) -> None:
        if self._recording and relation_id not in self._recording.relations:
            self._recording.relations[relation_id] = self.tx.relation(relation_id)

    def put_proposal(self, proposal: Proposal) -> Proposal:
        if not self.may_review:
            review_rules.check_proposal(self.tx.proposal(proposal.id), proposal)
        if self._recording and (before := self.tx.proposal(proposal.id)):
            self._recording.proposals.setdefault(proposal.id, before)
        self.tx.put_proposal(proposal)
        return proposal

    def log(self, project_id: str, action: str, subject_id: str, other_id: str = "") -> None:
        self.tx.add_activity(
            Activity(new_id("a"), project_id, self.now, self.actor, action, subject_id, other_id)
        )

    def memory_passages(self, memory: Memory) -> list[Passage]:
        """Cuts a memory into passages. A dismissed one has none, so no search finds it."""
        if memory.status == "dismissed":
            return []
        began, ended = memory.valid_from.timestamp(), _retired_at(memory)
        template = Passage(memory.id, 0, 0, "", began, ended, memory.session_id, memory.agent_id)
        return self.encoder.read("memory", memory_text(memory)).passages(template)

    def message_passages(self, message: Message) -> list[Passage]:
        template = Passage(message.key, 0, 0, "", message.timestamp.timestamp())._replace(
            session_id=message.session_id,
            agent_id=message.agent_id,
            role=message.role,
            speaker=message.speaker,
        )
        return self.encoder.read("message", message.text).passages(template)

    def add(self, memory: Memory) -> Memory:
        if not self.may_review and review_rules.has_verdict(memory):
            raise review_rules.refusal("Storing a memory as pinned, approved or kept")
        if self._recording:
            self._recording.memories[memory.id] = None
            self._recording.added.append(memory.id)
        self.tx.put_memory(memory)
        self.tx.add_passages(
            IndexPartition(memory.project_id, "memory"), self.memory_passages(memory)
        )
        self.log(memory.project_id, memory.origin, memory.id)
        if not memory.holds:
            self.mark_messages(memory.project_id, {each.message_key for each in memory.evidence})
        return memory

    def change(self, before: Memory, after: Memory) -> Memory:
        if not self.may_review:
            review_rules.check_change(self.tx, before, after)
        if self._recording and after.id not in self._recording.memories:
            self._recording.memories[after.id] = require_memory(self.tx, after.id)
        if logged := self._logged.get(after.id):
            after = change_log.with_log_of(after, logged)
        self.tx.put_memory(after)
        if before.reason != after.reason:
            self._outdate_proposals(after)
        partition = IndexPartition(after.project_id, "memory")
        began, ended = after.valid_from.timestamp(), _retired_at(after)
        toggled = (before.status == "dismissed") != (after.status == "dismissed")
        if moved := before.project_id != after.project_id:
            self.reindex(IndexPartition(before.project_id, "memory"), after.id, [])
        if moved or toggled or memory_text(before) != memory_text(after):
            self.reindex(partition, after.id, self.memory_passages(after))
        elif (before.valid_from.timestamp(), _retired_at(before)) != (began, ended):
            stored = self.tx.passages_of(partition, [after.id])
            retimed = [each._replace(said_at=began, retired_at=ended) for each in stored]
            self.tx.replace_passages(partition, retimed)
        if not (before.holds and after.holds):
            cited = {each.message_key for each in (*before.evidence, *after.evidence)}
            self.mark_messages(after.project_id, cited)
        return after

    def _outdate_proposals(self, memory: Memory) -> None:
        """Makes its waiting proposals stale, since applying one would drop the new reason."""
        with self.as_decided():
            for proposal in self.tx.list_proposals(memory.project_id, memory.id):
                if proposal.status in ("pending", "approved"):
                    self.put_proposal(replace(proposal, status="stale"))

    def reindex(self, partition: IndexPartition, owner: str, passages: Sequence[Passage]) -> None:
        """Replaces a record's passages at the same addresses, so a message keeps its place."""
        addresses = [each.address for each in self.tx.passages_of(partition, [owner])]
        pairs = zip(passages, addresses, strict=False)
        self.tx.replace_passages(partition, [each._replace(address=at) for each, at in pairs])
        self.tx.drop_passages(partition, addresses[len(passages) :])
        self.tx.add_passages(partition, passages[len(addresses) :])

    def mark_messages(self, project_id: str, keys: Collection[str]) -> None:
        """Marks a message's passages as history from when a claim in them was replaced."""
        partition = IndexPartition(project_id, "message")
        ended: dict[str, list[tuple[Evidence, float]]] = defaultdict(list)
        for memory in self.tx.memories_citing(project_id, keys):
            for evidence in memory.evidence:
                ended[evidence.message_key].append((evidence, _retired_at(memory)))
        changed = []
        for passage in self.tx.passages_of(partition, keys):
            times = (
                at
                for evidence, at in ended[passage.owner]
                if evidence.start < passage.end and evidence.end > passage.start
            )
            if (retired_at := min(times, default=math.inf)) != passage.retired_at:
                changed.append(passage._replace(retired_at=retired_at))
        self.tx.replace_passages(partition, changed)

    def relate(
        self,
        source: Memory,
        relationship: RelationKind,
        target: Memory,
        why: str = "",
        *,
        automatic: bool = False,
    ) -> Relation:
        """Stores the relation, or returns the one that already says the same."""
        return self.relate_all(source, relationship, [target], why, automatic=automatic)[0]

    def relate_all(
        self,
        source: Memory,
        relationship: RelationKind,
        targets: Sequence[Memory],
        why: str = "",
        *,
        automatic: bool = False,
    ) -> list[Relation]:
        known = {
            each.other_end(source.id): each
            for each in reversed(self.tx.relations_of([source.id]) if targets else [])
            if each.relationship == relationship
            and (each.is_open_conflict or (each.source_id == source.id and not each.resolved_at))
        }
        for target in targets:
            if target.id not in known:
                ends = (source.project_id, source.id, target.id)
                known[target.id] = Relation(
                    new_id("r"), *ends, relationship, self.now, why=why, automatic=automatic
                )
                self.put_relation(known[target.id])
                self.log(source.project_id, relationship, source.id, target.id)
        return [known[each.id] for each in targets]
