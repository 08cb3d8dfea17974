"""What a store holds, seen as the records of a team folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property

from waggle.engine.core.document_source import is_from_a_document
from waggle.engine.core.lineage import is_replacement
from waggle.engine.sync.branch_files import BranchFiles
from waggle.engine.sync.left_out import left_out_ids
from waggle.engine.sync.sync_base import SyncBase
from waggle.engine.sync.team_records import LINKS, Link, TeamRecord, link_name, text_digest
from waggle.engine.transfer.forks import later_first
from waggle.engine.transfer.import_plan import derived_id
from waggle.engine.write.clear import cleared_ids
from waggle.engine.write.standing import MERGED
from waggle.model.records import SHARED_AS, Memory
from waggle.stores.protocol import Transaction
from waggle.text.markers import ERASED


def _link_target(memory: Memory) -> str:
    """What a link calls it. Each clone reads documents under its own ids, so those go by words."""
    return f"document-{text_digest(memory.content)}" if is_from_a_document(memory) else memory.id


class SyncState:
    def __init__(
        self, tx: Transaction, branch: BranchFiles, cleared: Set[str] = frozenset()
    ) -> None:
        self.branch = branch
        self.project_id = project_id = branch.viewpoint.project.id
        self.memories = {each.id: each for each in tx.list_memories(project_id)[::-1]}
        self.relations = tx.list_relations(project_id)
        self.tombstones = tx.tombstones(project_id, "memory")
        self.cleared = cleared
        """Erased with their whole project, so that their files may bring them back."""
        self.left_out = left_out_ids(self.memories, self.relations)
        self._bases: dict[str, SyncBase] = {}
        self._records: dict[str, TeamRecord] = {}

    def renewed(self, tx: Transaction) -> "SyncState":
        return SyncState(tx, self.branch, self.cleared)

    def find_cleared(self, tx: Transaction, theirs: Sequence[TeamRecord]) -> None:
        """Reads the activity log, but only if a file still says what was erased here."""
        live = [each for each in theirs if not each.deleted] if self.tombstones else []
        edits = filter(None, map(self.edit_of, live))
        if any(each.id in self.tombstones for each in (*live, *edits)):
            self.cleared = cleared_ids(tx, self.project_id)

    def is_erased(self, memory_id: str) -> bool:
        return memory_id in self.tombstones and memory_id not in self.cleared

    @cached_property
    def named(self) -> dict[str, Memory]:
        """The memories by what links call them."""
        return {_link_target(m): m for m in sorted(self.memories.values(), key=lambda m: m.holds)}

    @cached_property
    def _shareable(self) -> set[str]:
        replacements = list(filter(is_replacement, self.relations))
        # A duplicate that replaced nothing adds nothing to the memory that it was merged into.
        repeats = {each.target_id for each in replacements if MERGED in each.metadata}
        repeats -= {each.source_id for each in replacements}
        sure = {m.id for m in self.memories.values() if m.established and m.status != "dismissed"}
        away = {m.id for m in self.memories.values() if m.branch and not self.branch.may_share(m)}
        return sure - self.left_out - repeats - away

    @cached_property
    def _linkable(self) -> set[str]:
        return self._shareable | {m.id for m in self.memories.values() if SHARED_AS in m.metadata}

    def is_shared(self, memory_id: str) -> bool:
        """Whether it has a file or is to get one. The repository has its documents already."""
        return memory_id in self._linkable and not is_from_a_document(self.memories[memory_id])

    def is_frozen(self, memory_id: str) -> bool:
        """Whether it was shared before it became noticed. Its file is then left as it is."""
        memory = self.memories[memory_id]
        return memory.holds and not memory.established and self.is_shared(memory_id)

    def base(self, memory_id: str) -> SyncBase:
        if memory_id not in self._bases:
            memory = self.memories.get(memory_id)
            self._bases[memory_id] = SyncBase.of(memory) if memory else SyncBase()
        return self._bases[memory_id]

    @cached_property
    def _links(self) -> dict[str, set[Link]]:
        links: dict[str, set[Link]] = defaultdict(set)
        disputed = {
            frozenset((r.source_id, r.target_id)) for r in self.relations if r.is_open_conflict
        }
        for each in self.relations:
            name, source, target = link_name(each), each.source_id, each.target_id
            if not name or (name == "holds_beside" and frozenset((source, target)) in disputed):
                continue
            if each.waits_for_branch and not (
                self.memories[source].holds or source in self._replaced
            ):
                continue  # It was taken back, and will replace nothing when its branch lands.
            if each.relationship == "contradicts" and self.is_shared(target):
                # It has no direction, and stands in the later record so that only one states it.
                later = later_first(self.memories[source], self.memories[target])[0]
                if later.id == target or not self.is_shared(source):
                    source, target = target, source
                if self.memories[target].branch and not self.memories[source].branch:
                    source, target = target, source
            if (
                self.memories[target].branch
                and self.memories[target].holds
                and not self.memories[source].branch
            ):
                continue  # The file is on every branch, and what it would name is not.
            if self.is_shared(source) and target in self._linkable:
                links[source].add((name, _link_target(self.memories[target])))
        return links

    @cached_property
    def _replaced(self) -> set[str]:
        """Those whose own file need not end them: another does, or they go on for the team."""
        return {
            each.target_id
            for each in filter(is_replacement, self.relations)
            if self.is_shared(each.source_id) or each.source_id in self.left_out
        }

    def links_of(self, memory_id: str) -> frozenset[Link]:
        """A link that is over or leads nowhere stays as it was, so that no file changes for it."""
        base, present = self.base(memory_id), self._links.get(memory_id, ())
        if not (present or base.links):
            return frozenset()

        def is_over(link: Link) -> bool:
            if (other := self.named.get(link[1])) is None:
                return True
            both_hold = other.holds and self.memories[memory_id].holds
            return LINKS.get(link[0]) == "contradicts" and not both_hold

        live = (each for each in present if not is_over(each))
        return frozenset((*live, *base.waiting, *filter(is_over, base.links)))

    def record(self, memory_id: str) -> TeamRecord:
        """What the file of a shared memory should say."""
        if memory_id not in self._records:
            memory, base = self.memories[memory_id], self.base(memory_id)
            goes_on = memory.holds or memory_id in self._replaced
            record = TeamRecord(
                id=memory_id,
                node_type=memory.node_type,
                content=memory.content,
                date=memory.valid_from,
                ended=None if goes_on else memory.valid_to or memory.valid_from,
                label=memory.label,
                reason=memory.reason,
                tags=memory.tags,
                anchors=memory.anchors,
                applies_to=memory.applies_to,
                links=self.links_of(memory_id),
                wording=text_digest(memory.content),
                revision=base.revision,
            )
            if not base.describes(record):
                record = replace(record, revision=base.revision + 1)
            self._records[memory_id] = record
        return self._records[memory_id]

    def unchanged(self) -> dict[str, TeamRecord]:
        """By their files' digests, the records that are as they were last read or written."""
        pairs = ((self.base(e), self.record(e)) for e in self.memories if self.is_shared(e))
        return {
            base.file_digest: record
            for base, record in pairs
            if (base.revision, base.wording) == (record.revision, record.wording)
        }

    def edit_of(self, theirs: TeamRecord) -> TeamRecord | None:
        """The new memory that an edited text stands for, with the same id in every store."""
        if theirs.deleted or theirs is self._records.get(theirs.id):
            return None
        ours, words = self.memories.get(theirs.id), text_digest(theirs.content)
        if words == (theirs.wording or (text_digest(ours.content) if ours else words)):
            return None
        earlier_edits = [
            each.source_id
            for each in self.relations
            if (each.target_id, link_name(each)) == (theirs.id, "supersedes")
            and (text := text_digest(self.memories[each.source_id].content)) != words
            and each.source_id == derived_id("m", theirs.id, text)
        ]
        replaced = {("supersedes", each) for each in (theirs.id, *earlier_edits)}
        return replace(
            theirs,
            id=derived_id("m", theirs.id, words),
            links=frozenset(replaced | {each for each in theirs.links if each[0] == "depends_on"}),
            wording=words,
            revision=1,
            file_digest="",
        )

    def outgoing(self, folder: Sequence[TeamRecord]) -> Iterator[TeamRecord]:
        """The records to write: new ones, changed ones, and those of memories deleted here."""
        for theirs in (each for each in folder if not each.deleted):
            edit = self.edit_of(theirs)
            if self.is_erased(theirs.id) or (edit and self.is_erased(edit.id)):
                yield TeamRecord(theirs.id, deleted=True)
            elif self.is_shared(theirs.id) and not self.is_frozen(theirs.id):
                ours = self.record(theirs.id)
                # Deleting a memory also takes its words out of a retraction that quoted it.
                scrubbed = ERASED in ours.content and ERASED not in theirs.content
                if edit:
                    ours = replace(ours, content=theirs.content, wording=theirs.wording)
                differs = ours.version != theirs.version
                if (differs and ours.without_secrets().version != theirs.version) or (
                    scrubbed and not edit
                ):
                    yield ours.without_secrets()
        absent = self._shareable.difference(each.id for each in folder)
        new = (self.record(e) for e in self.memories if e in absent and self.is_shared(e))
        yield from map(TeamRecord.without_secrets, new)
