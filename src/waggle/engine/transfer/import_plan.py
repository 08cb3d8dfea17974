"""Decides what of a bundle may enter the store. It only reads, so it is also the dry run."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, TypeAlias

from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.engine.core import change_log
from waggle.engine.core.lineage import heirs, is_replacement
from waggle.engine.transfer.bundle import IMPLIED, Bundle, realigned, with_consistent_statuses
from waggle.engine.transfer.destinations import destinations
from waggle.engine.write.forget import ERASED
from waggle.engine.write.standing import kept_id
from waggle.model.batches import BATCH, batches
from waggle.model.imports import Skipped, SkipReason
from waggle.model.records import KEPT, Memory, Message, Project, Proposal, Relation
from waggle.stores.protocol import Transaction

Strategy: TypeAlias = Literal["skip-existing", "overwrite", "branch"]


@dataclass(frozen=True, slots=True)
class Policy:
    restore_deleted: bool = False
    strategy: Strategy = "skip-existing"
    """For a known id with other words: keep ours, let theirs replace ours, or dispute the two."""
    keep_approvals: bool = True
    """False where no person vouches for the bundle, as when an agent names the file."""


def derived_id(prefix: str, *parts: str) -> str:
    """Makes an id that is the same everywhere, so that repeating an import adds nothing."""
    return f"{prefix}-{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:16]}"


def _unapproved(memory: Memory) -> Memory:
    origin = "imported" if memory.origin == "approved" else memory.origin
    return change_log.without_approvals(replace(memory, origin=origin, pinned=False))


def _ends(relation: Relation) -> tuple[str, str, str]:
    return relation.source_id, relation.relationship, relation.target_id


def _details(memory: Memory) -> object:
    return memory.label, memory.reason, set(memory.tags), memory.node_type


def _holders(tx: Transaction, bundle: Bundle) -> dict[str, str]:
    """For each of the bundle's projects, the one here that has its oldest memories."""
    oldest: dict[str, list[str]] = defaultdict(list)
    for memory in bundle.memories:
        oldest[memory.project_id].append(memory.id)
    found = {name: tx.memories(ids[:BATCH]).values() for name, ids in oldest.items()}
    return {name: each.project_id for name, memories in found.items() for each in memories}


class ImportPlan:
    """What an import will add, change and skip. Its records carry this store's project ids."""

    def __init__(
        self, tx: Transaction, bundle: Bundle, policy: Policy, into: Project | None = None
    ) -> None:
        self._tx, self._policy = tx, policy
        self._tombstones = cache(tx.tombstones)
        self._activity = cache(self._restored_ids)
        known = tx.projects()
        self.projects, self.notices = (
            ({each.name: into for each in bundle.projects}, [])
            if into
            else destinations(known, bundle.projects, _holders(tx, bundle))
        )
        self.new_projects = [each for each in self.projects.values() if each not in known]
        self.here: dict[str, Memory] = {}
        self.memories: list[Memory] = []
        self.messages: list[Message] = []
        self.relations: list[Relation] = []
        self.proposals: list[Proposal] = []
        self.deleted: dict[str, Memory] = {}
        """Memories that stay deleted, and whose words new messages must not bring back."""
        self.restored_messages: list[Message] = []
        self.changed: dict[str, Memory] = {}
        self.retired: list[Memory] = []
        """The bundle's version of memories that hold here and that it has replaced."""
        self.resolved: list[Relation] = []
        self.variants: list[tuple[Memory, Memory]] = []
        self.skipped: list[Skipped] = []
        self.unchanged: Counter[str] = Counter()
        self._theirs: dict[str, Memory] = {}
        self._restored: set[tuple[str, str]] = set()
        self._kept_texts: dict[tuple[str, str], str] = {}

        self._sort_memories(bundle.memories)
        self._sort_messages(bundle.messages)
        self.memories = [self._fitted(each) for each in self.memories]
        self._sort_relations(bundle.relations)
        self._compare_known(bundle.relations)
        self._sort_proposals(bundle.proposals)

    def _restored_ids(self, project_id: str) -> set[str]:
        activity = self._tx.list_activity(project_id)
        return {each.subject_id for each in activity if each.action == "restored"}

    def _sort_memories(self, memories: Sequence[Memory]) -> None:
        for batch in batches(memories):
            ids = [each.id for each in batch]
            known, erased = self._tx.memories(ids), self._tx.erased_ids(ids)
            for given in batch:
                memory = replace(given, project_id=self.projects[given.project_id].id)
                if not self._policy.keep_approvals:
                    memory = _unapproved(memory)
                if ours := known.get(memory.id):
                    if ours.project_id == memory.project_id:
                        self.here[ours.id], self._theirs[ours.id] = ours, memory
                    else:
                        self.skipped.append(Skipped("memory", memory.id, SkipReason.ELSEWHERE))
                elif memory.id in erased and not self._policy.restore_deleted:
                    self.deleted[memory.id] = memory
                    self.skipped.append(Skipped("memory", memory.id, SkipReason.DELETED))
                else:
                    self.memories.append(memory)
                    if memory.id in erased:
                        self._restored |= {
                            (memory.project_id, each.message_key) for each in memory.evidence
                        }

    def _sort_messages(self, messages: Sequence[Message]) -> None:
        by_project: dict[str, dict[str, Message]] = {}
        for given in messages:
            project_id = self.projects[given.project_id].id
            keyed = by_project.setdefault(project_id, {})
            keyed.setdefault(given.key, replace(given, project_id=project_id))
        for project_id, keyed in by_project.items():
            erased = () if self._policy.restore_deleted else self._tombstones(project_id, "message")
            for keys in batches(list(keyed)):
                known = self._tx.messages(project_id, keys)
                for key in keys:
                    message, ours = keyed[key], known.get(key)
                    if ours is None and key in erased:
                        self.skipped.append(Skipped("message", message.id, SkipReason.DELETED))
                        self._kept_texts[project_id, key] = ""
                    elif ours is None:
                        self.messages.append(message)
                    elif ours.text == message.text:
                        self.unchanged["message"] += 1
                    elif (project_id, key) in self._restored and ERASED in ours.text:
                        self.restored_messages.append(message)
                    else:
                        why = SkipReason.DELETED if ERASED in ours.text else SkipReason.DIFFERS
                        self.skipped.append(Skipped("message", message.id, why))
                        self._kept_texts[project_id, key] = ours.text

    def _fitted(self, memory: Memory) -> Memory:
        """Takes out of a record the words that were deleted here."""
        if withdrawn := self.deleted.get(str(memory.metadata.get(WITHDRAWS_KEY))):
            content = memory.content.replace(withdrawn.content, ERASED)
            memory = replace(memory, content=content, label="")
        texts = [self._kept_texts.get((memory.project_id, e.message_key)) for e in memory.evidence]
        if all(text is None for text in texts):
            return memory
        pairs = zip(memory.evidence, texts, strict=True)
        return replace(
            memory, evidence=tuple(e if t is None else realigned(e, t) for e, t in pairs)
        )

    def _refusal(self, relation: Relation) -> SkipReason | None:
        if not self._policy.restore_deleted and relation.id in self._tombstones(
            relation.project_id, "relation"
        ):
            return SkipReason.DELETED
        source = self.here.get(relation.source_id)
        if is_replacement(relation) and source and source.status == "dismissed":
            return SkipReason.CORRECTED
        if is_replacement(relation) and source and not source.holds:
            # Here the two stand the other way round.
            successors = heirs(self._tx, [source])[source.id]
            if any(each.id == relation.target_id for each in successors):
                return SkipReason.CORRECTED
        return None

    def _was_moved(self, theirs: Relation, ours: Relation) -> bool:
        """Whether a merge has given the relation to the memory that was kept."""
        source, target = (kept_id(self._tx, each) for each in (theirs.source_id, theirs.target_id))
        return (source, theirs.relationship, target) == _ends(ours)

    def _sort_relations(self, relations: Sequence[Relation]) -> None:
        ends = self.here | {each.id: each for each in self.memories}
        local = [each for ids in batches(list(self.here)) for each in self._tx.relations_of(ids)]
        by_id, by_ends = {each.id: each for each in local}, {_ends(each): each for each in local}
        for given in relations:
            source, target = ends.get(given.source_id), ends.get(given.target_id)
            if (
                not (source and target)
                or source is target
                or source.project_id != target.project_id
            ):
                gone = given.source_id in self.deleted or given.target_id in self.deleted
                self.skipped.append(
                    Skipped(
                        "relation", given.id, SkipReason.DELETED if gone else SkipReason.UNLINKABLE
                    )
                )
                continue
            relation = replace(given, project_id=source.project_id)
            ours = by_id.get(relation.id) or self._tx.relation(relation.id)
            if ours and _ends(ours) != _ends(relation) and not self._was_moved(relation, ours):
                relation = replace(relation, id=derived_id("r", relation.id, *_ends(relation)))
                ours = by_id.get(relation.id)
            if ours := ours or by_ends.get(_ends(relation)):
                if ours.is_open_conflict and relation.resolved_at:
                    self.resolved.append(replace(relation, id=ours.id))
                elif IMPLIED not in relation.metadata:
                    self.unchanged["relation"] += 1
            elif why := self._refusal(relation):
                self.skipped.append(Skipped("relation", relation.id, why))
            else:
                self.relations.append(relation)

    def _compare_known(self, offered: Sequence[Relation]) -> None:
        claimed = {each.target_id for each in offered if is_replacement(each)}
        ends = dict(self.here)
        arriving = self.here | {each.id: each for each in self.memories}
        accepted = {
            each.target_id
            for each in filter(is_replacement, self.relations)
            if arriving[each.source_id].standing != "noticed"
            or not arriving[each.target_id].established
        }
        for ours in self.here.values():
            theirs, why = self._fitted(self._theirs[ours.id]), None
            if ours.holds and not theirs.holds:
                undone = ours.id in claimed or ours.id in self._activity(ours.project_id)
                if ours.id in accepted or not undone:
                    ends[ours.id] = theirs
                    self.retired.append(theirs)
                    continue
            if theirs.holds and not ours.holds and kept_id(self._tx, ours.id) != ours.id:
                pass  # It was merged into a memory that says the same.
            elif ours.holds != theirs.holds:
                why = SkipReason.CORRECTED
            elif self._take_changes(ours, theirs):
                continue
            elif (ours.content, _details(ours)) != (theirs.content, _details(theirs)):
                why = SkipReason.DIFFERS
            if why:
                self.skipped.append(Skipped("memory", ours.id, why))
            else:
                self.unchanged["memory"] += 1
        memories, self.relations = with_consistent_statuses(
            [*self.memories, *ends.values()], self.relations
        )
        self.memories = memories[: len(self.memories)]

    def _take_changes(self, ours: Memory, theirs: Memory) -> bool:
        strategy = self._policy.strategy
        if ours.content != theirs.content:
            variant_id = derived_id("m", ours.id, theirs.content)
            if strategy == "skip-existing" or not ours.holds:
                return False
            if self._tx.memories([variant_id]) or self._tx.erased_ids([variant_id]):
                return False
            self.variants.append((ours, replace(theirs, id=variant_id, status="current")))
            return True
        cited = {each.message_key for each in ours.evidence}
        more = [each for each in theirs.evidence if each.quote and each.message_key not in cited]
        after = replace(ours, evidence=(*ours.evidence, *more))
        if ours.is_guess and theirs.established and not theirs.is_guess and ours.holds:
            metadata = {**ours.metadata, KEPT: True}
            after = replace(after, standing="established", pinned=theirs.pinned, metadata=metadata)
        if strategy == "overwrite":
            after = replace(after, label=theirs.label, reason=theirs.reason, tags=theirs.tags)
            after = replace(after, node_type=theirs.node_type)
        if after != ours:
            self.changed[ours.id] = after
        return after != ours

    def _sort_proposals(self, proposals: Sequence[Proposal]) -> None:
        targets = self.here | {each.id: each for each in self.memories}
        for given in proposals:
            target = targets.get(given.memory_id)
            if not target or given.result_memory_id in self.deleted or self._tx.proposal(given.id):
                continue
            proposal = replace(given, project_id=target.project_id).against(target)
            if proposal.status == "approved" and not self._policy.keep_approvals:
                proposal = replace(proposal, status="pending", approved_content="", reviewed_by="")
            self.proposals.append(proposal)
