"""Keeps memories in step with the documents that state them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from heapq import nlargest
from typing import NamedTuple

from waggle.embedding.encoder import TextEncoder
from waggle.engine.anchors import save_root
from waggle.engine.core.document_source import EDITION, SOURCE
from waggle.engine.core.editor import Editor, require_memory, searchable_text
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import heirs, is_replacement
from waggle.engine.transfer.import_plan import derived_id
from waggle.engine.write import transitions
from waggle.engine.write.memories import holding_repeat
from waggle.engine.write.standing import vouch_for
from waggle.model.records import Anchor, Memory, NodeType
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import Checkout
from waggle.repo.moves import present_paths
from waggle.text.terms import index_terms

_ENDED = "ended_by_source"
"""In a memory's metadata: its document ended it, and so may bring it back."""
_STATED = "stated_by_records"
"""In a replacement's metadata: decision records state it, and so may take it back."""
_IN_PART = "It changes a part of that decision, or proposes to."
_REWORDED = 0.6
_COMPARED = 5


class DocumentStatement(NamedTuple):
    """One rule or decision of a document. Its texts have been through `inputs`."""

    node_type: NodeType
    content: str
    label: str = ""
    reason: str = ""
    tags: tuple[str, ...] = ()
    date: datetime | None = None
    ended: bool = False


@dataclass(frozen=True, slots=True)
class Document:
    source: str
    anchor: Anchor
    statements: Sequence[DocumentStatement]
    is_record: bool
    wanted: bool
    """False for a neighbour, which is followed only if it was read before."""
    first_seen: datetime | None


class Link(NamedTuple):
    """One decision record's word that it replaces another, in full or in part. Both are paths."""

    new: str
    old: str
    full: bool


class _Follower:
    """Makes a project's memories say what its documents do."""

    def __init__(self, editor: Editor, project_id: str) -> None:
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self.added = 0

    def _fresh(self, memory: Memory) -> Memory:
        return require_memory(self._tx, memory.id)

    def _memory_for(
        self, document: Document, said: DocumentStatement, old: Memory | None, edition: int
    ) -> Memory | None:
        """Finds or adds a statement's memory. `None` if it was deleted, or another says it."""
        editor = self._editor
        if old and (old.content, old.node_type) == (said.content, said.node_type):
            new = replace(
                old,
                label=said.label,
                reason=said.reason,
                tags=said.tags or old.tags,
                anchors=(document.anchor, *old.anchors[1:]),
                metadata={**old.metadata, SOURCE: document.source},
            )
            if said.date and old.metadata[EDITION] == 1:
                new = replace(
                    new,
                    valid_from=said.date,
                    valid_to=old.valid_to and max(old.valid_to, said.date),
                )
            return old if new == old else editor.change(old, new)
        # The id leaves the path out where it can, so that a deletion outlasts a rename.
        memory_id = derived_id("m", self._project_id, said.content, old.id if old else "")
        if self._tx.memories([memory_id]):
            memory_id = derived_id("m", memory_id, document.source)
        first = document.first_seen if edition == 1 else None
        memory = Memory(
            id=memory_id,
            project_id=self._project_id,
            node_type=said.node_type,
            content=said.content,
            origin="imported",
            valid_from=said.date or first or editor.now,
            created_at=editor.now,
            label=said.label,
            reason=said.reason,
            tags=said.tags,
            anchors=(document.anchor, *(old.anchors[1:] if old else ())),
            metadata={SOURCE: document.source, EDITION: edition},
        )
        if self._tx.erased_ids([memory.id]) or self._tx.memories([memory.id]):
            return None
        if not document.is_record and (same := holding_repeat(editor, memory)) and same.holds:
            if not same.established:
                vouch_for(editor, same.id)
            return None
        editor.add(memory)
        self.added += 1
        for heir in heirs(self._tx, [old])[old.id] if old and not old.holds else ():
            if EDITION not in heir.metadata:
                transitions.dispute(
                    editor, memory, heir, "The file and its memory were both edited."
                )
        if old:
            transitions.supersede(editor, memory, old, "Its file was edited.", at=editor.now)
            editor.change(
                ended := self._fresh(old), replace(ended, metadata={**old.metadata, _ENDED: False})
            )
        return memory

    def _set_ended(self, memory: Memory, ended: bool) -> None:
        """Ends a memory, or undoes an end that the document itself had caused."""
        editor, memory = self._editor, self._fresh(memory)
        if ended and memory.holds:
            transitions.end(
                editor, replace(memory, metadata={**memory.metadata, _ENDED: True}), editor.now
            )
        elif not ended and memory.metadata.get(_ENDED):
            unmarked = replace(memory, metadata={**memory.metadata, _ENDED: False})
            transitions.reinstate(editor, unmarked, "Its file states it again.")

    def follow_rules(self, document: Document, known: Sequence[Memory]) -> None:
        """Adds an instruction file's new rules, replaces reworded ones and ends those that went."""
        by_content = {each.content: each for each in known}
        stated = {each.content: each for each in document.statements}
        gone = {
            text: each for text, each in by_content.items() if each.holds and text not in stated
        }
        terms = {text: set(index_terms(text)) for text in by_content}
        edition = max((int(each.metadata[EDITION]) for each in known), default=0) + 1
        for said in stated.values():
            old = by_content.get(said.content)
            if old is None or (not old.holds and self._was_reworded(old)):
                # Comparing letter by letter is slow, so shared words pick the few to compare.
                own = set(index_terms(said.content))
                likely = nlargest(_COMPARED, gone, lambda text: len(own & terms[text]))  # noqa: B023
                close = get_close_matches(said.content, likely, 1, _REWORDED)
                old = gone.pop(close[0]) if close else None
            if memory := self._memory_for(document, said, old, edition):
                self._set_ended(memory, False)
            elif old:
                gone[old.content] = old
        for memory in gone.values():
            self._set_ended(memory, True)

    def _was_reworded(self, memory: Memory) -> bool:
        return all(
            EDITION in each.metadata for each in heirs(self._tx, [memory])[memory.id]
        ) and not memory.metadata.get(_ENDED)

    def follow_record(self, document: Document, known: Sequence[Memory]) -> Memory | None:
        old = known[-1] if known else None
        edition = int(old.metadata[EDITION]) + 1 if old else 1
        return self._memory_for(document, document.statements[0], old, edition)

    def _may_replace(self, new: Memory, old: Memory) -> bool:
        """Whether it closes no cycle, as it would if `old` held in place of `new`."""
        return not old.holds or all(each.id != old.id for each in heirs(self._tx, [new])[new.id])

    def link_records(
        self, records: dict[str, tuple[DocumentStatement, Memory]], links: Sequence[Link]
    ) -> None:
        """Applies what decision records say of each other, and of their own status."""
        editor, replaced = self._editor, set()
        for link in links:
            if link.new in records and link.old in records:
                new, old = (self._fresh(records[each][1]) for each in (link.new, link.old))
                if not link.full:
                    editor.relate(new, "relates_to", old, _IN_PART)
                elif self._may_replace(new, old):
                    made = transitions.supersede(editor, new, old, "The decision records say so.")
                    if _STATED not in made.metadata:
                        editor.put_relation(
                            replace(made, metadata={**made.metadata, _STATED: True})
                        )
                    replaced.add(old.id)
        partly = {each.old for each in links if not each.full} - {e.old for e in links if e.full}
        for source, (said, memory) in records.items():
            if memory.id in replaced:
                continue
            ended = said.ended and not (source in partly and "superseded" in said.tags)
            if not ended and any(
                is_replacement(r)
                and r.target_id == memory.id
                and _STATED in r.metadata
                and require_memory(self._tx, r.source_id).metadata.get(SOURCE) in records
                for r in self._tx.relations_of([memory.id])
            ):
                transitions.reinstate(editor, self._fresh(memory), "The records no longer say so.")
            self._set_ended(memory, ended)


def _by_source(memories: Sequence[Memory], checkout: Checkout | None) -> dict[str, list[Memory]]:
    """Groups memories by their file's present path, the earliest edition first."""
    found = defaultdict(list)
    ours = [each for each in memories if isinstance(each.metadata.get(EDITION), int)]
    sources = {each.id: str(each.metadata.get(SOURCE)) for each in ours}
    present = present_paths(checkout, set(sources.values())) if checkout else {}
    for memory in sorted(ours, key=lambda each: each.metadata[EDITION]):
        found[present.get(sources[memory.id], sources[memory.id])].append(memory)
    return found


def follow(
    engine: Engine,
    project: str,
    checkout: Checkout | None,
    documents: Sequence[Document],
    links: Sequence[Link],
) -> tuple[int, int]:
    """Brings memories in step with documents. Returns how many are new, and how many ended."""
    project_id = engine.choose(project).project.id
    known = _by_source(engine.read(lambda tx: tx.list_memories(project_id)), checkout)
    documents = [each for each in documents if each.wanted or each.source in known]
    stored = {each.content for memories in known.values() for each in memories}
    encoder = TextEncoder(engine.model())
    unread = (s for each in documents for s in each.statements if s.content not in stored)
    encoder.prepare(
        "memory", [searchable_text(s.content, s.label, s.reason, s.tags) for s in unread]
    )

    def work(editor: Editor) -> tuple[int, int]:
        tx = editor.tx
        inside = any(not each.anchor.details.get(OUTSIDE) for each in documents)
        chosen = save_root(
            tx, engine.finder.choose(tx, project).saved(tx), checkout if inside else None
        )

        def ended() -> int:
            counts = tx.count_memories(chosen.id).items()
            return sum(count for (_, status, _), count in counts if status == "superseded")

        follower, records, before = _Follower(editor, chosen.id), {}, ended()
        for document in documents:
            ids = [each.id for each in known.get(document.source, ())]
            current = tx.memories(ids)
            memories = [current[each] for each in ids if each in current]
            if not document.is_record:
                follower.follow_rules(document, memories)
            elif memory := follower.follow_record(document, memories):
                records[document.source] = (document.statements[0], memory)
        follower.link_records(records, links)
        return follower.added, max(0, ended() - before)

    return engine.edit(work, encoder)
