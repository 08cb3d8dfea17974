"""Keeps memories in step with the documents that state them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from waggle.embedding.encoder import TextEncoder
from waggle.engine.anchors import checkout_of, save_root
from waggle.engine.core.document_source import EDITION, SOURCE, is_from_a_document
from waggle.engine.core.editor import Editor, require_memory, searchable_text
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import heirs, is_replacement
from waggle.engine.sync.document_pairs import DocumentStatement, Pair, pair_up
from waggle.engine.transfer.import_plan import derived_id
from waggle.engine.write import transitions
from waggle.engine.write.memories import holding_repeat
from waggle.engine.write.standing import vouch_for
from waggle.model.records import Anchor, Memory
from waggle.model.scope import same_scope
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import Checkout
from waggle.repo.moves import present_paths

_ENDED = "ended_by_source"
"""In a memory's metadata: its document ended it, and so may bring it back."""
_FILE_PATHS = "file_paths"
"""In a memory's metadata: the paths that its file gave it. A person may have set others since."""
_STATED = "stated_by_records"
"""In a replacement's metadata: decision records state it, and so may take it back."""
_IN_PART = "It changes a part of that decision, or proposes to."

DocumentKind: TypeAlias = Literal["items", "record", "log"]
Place: TypeAlias = tuple[str, int]
"""A decision record's file, and its place among that file's statements."""


@dataclass(frozen=True, slots=True)
class Document:
    source: str
    anchor: Anchor
    statements: Sequence[DocumentStatement]
    kind: DocumentKind
    wanted: bool
    """False for a neighbour, which is followed only if it was read before."""
    first_seen: datetime | None
    applies_to: tuple[str, ...] = ()


class Link(NamedTuple):
    """One decision record's word that it replaces another, in full or in part."""

    new: Place
    old: Place
    full: bool


class Followed(NamedTuple):
    added: int
    ended: int
    overruled: list[tuple[str, str]]
    """The source and content of each item whose memory was replaced or dismissed since."""


class _Follower:
    """Makes a project's memories say what its documents do."""

    def __init__(self, editor: Editor, project_id: str) -> None:
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self.added = 0
        self.overruled: list[tuple[str, str]] = []

    def _fresh(self, memory: Memory) -> Memory:
        return require_memory(self._tx, memory.id)

    def _updated(self, document: Document, said: DocumentStatement, old: Memory) -> Memory:
        """Gives a memory whose content stays what else its document now says."""
        new = replace(
            old,
            label=said.label,
            reason=said.reason or ("" if document.kind != "items" else old.reason),
            tags=said.tags or old.tags,
            anchors=(document.anchor, *old.anchors[1:]),
            metadata={**old.metadata, SOURCE: document.source},
        )
        new = _with_paths(new, document.applies_to)
        if said.date and old.metadata[EDITION] == 1:
            ended = old.valid_to and max(old.valid_to, said.date)
            new = replace(new, valid_from=said.date, valid_to=ended)
        if new.version != old.version:
            self._editor.log(self._project_id, "edited", old.id)
        return old if new == old else self._editor.change(old, new)

    def _new_id(self, document: Document, said: DocumentStatement, old: Memory | None) -> str:
        """Makes a statement's id, or nothing if it was deleted.

        The id leaves the path and headings out where it can, so that a deletion outlasts a rename.
        """
        wordings = (*said.wordings, said.content)
        ids = [derived_id("m", self._project_id, each, old.id if old else "") for each in wordings]
        for more in (document.source, said.content):
            if self._tx.memories(ids[:1]):
                ids = [derived_id("m", ids[0], more)]
        return "" if self._tx.erased_ids(ids) or self._tx.memories(ids[:1]) else ids[0]

    def _is_overruled(self, memory: Memory) -> bool:
        """Whether someone dismissed or replaced it, and no edit of a document did."""
        if memory.holds or not memory.established or memory.metadata.get(_ENDED):
            return False
        later = heirs(self._tx, [memory])[memory.id]
        return memory.status == "dismissed" or not all(map(is_from_a_document, later))

    def _is_new(self, document: Document, memory: Memory) -> bool:
        """Whether no other memory says it, or said it until someone took that back."""
        if (same := holding_repeat(self._editor, memory)) and same.holds:
            if memory.established and not same.established:
                vouch_for(self._editor, same.id)
            return False
        worded = self._tx.memories_worded(self._project_id, memory.content)
        if any(same_scope(each, memory) and self._is_overruled(each) for each in worded):
            self.overruled.append((document.source, memory.content))
            return False
        return True

    def _memory_for(self, document: Document, pair: Pair, edition: int) -> Memory | None:
        """Finds or adds a statement's memory. `None` if it was deleted, or another says it."""
        editor, (said, earlier, is_edited) = self._editor, pair
        old = earlier[0] if earlier else None
        if old and (old.content == said.content or (not is_edited and self._is_overruled(old))):
            return self._updated(document, said, old)
        first = document.first_seen if edition == 1 else None
        memory = Memory(
            id=self._new_id(document, said, old),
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
            standing=said.standing,
        )
        if old and _FILE_PATHS in old.metadata:
            memory = _with_paths(memory, tuple(old.metadata[_FILE_PATHS]))
        memory = replace(memory, applies_to=old.applies_to) if old else memory
        memory = _with_paths(memory, document.applies_to)
        if not memory.id or (document.kind == "items" and not self._is_new(document, memory)):
            return None
        editor.add(memory)
        self.added += 1
        for heir in heirs(self._tx, [old])[old.id] if old and not old.holds else ():
            if not is_from_a_document(heir):
                transitions.dispute(
                    editor, memory, heir, "The file and its memory were both edited."
                )
        why = "Its file was edited." if is_edited else "It was read with more of its file."
        for each in earlier:
            transitions.supersede(editor, memory, each, why, at=editor.now)
            ended = self._fresh(each)
            editor.change(ended, replace(ended, metadata={**ended.metadata, _ENDED: False}))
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

    def _latest(self, known: Sequence[Memory]) -> list[Memory]:
        """Leaves out the memories that a later edition of their own file has reworded."""
        ids = {each.id for each in known}
        reworded = {
            each.target_id
            for each in self._tx.relations_of(ids)
            if is_replacement(each) and each.source_id in ids and _STATED not in each.metadata
        }
        return [each for each in known if each.id not in reworded]

    def follow_items(self, files: Sequence[tuple[Document, Sequence[Memory]]]) -> None:
        """Adds the files' new items, replaces reworded ones and ends those that went."""
        paired = []
        for document, known in files:
            stated = list({each.content: each for each in document.statements}.values())
            pairs, gone = pair_up(stated, self._latest(known), by_title=False)
            paired.append((document, _next_edition(known), pairs, gone))
        # Neither a new heading, nor steps read as one, nor a copy in another file brings one back.
        overruled = {
            (each.said.content, document.applies_to)
            for document, _, pairs, _ in paired
            for each in pairs
            if any(map(self._is_overruled, each.earlier))
        }
        repeats = []
        for document, edition, pairs, gone in paired:
            for pair in pairs:
                if (pair.said.content, document.applies_to) in overruled:
                    self.overruled.append((document.source, pair.said.content))
                    for each in pair.earlier:
                        self._updated(document, pair.said, each)
                elif memory := self._memory_for(document, pair, edition):
                    self._set_ended(memory, False)
                else:
                    gone += pair.earlier
                    repeats.append((document, Pair(pair.said, []), edition))
            for memory in gone:
                self._set_ended(memory, True)
        # The file whose memory said the same may have dropped it in the meantime.
        for repeat in repeats:
            self._memory_for(*repeat)

    def follow_records(self, document: Document, known: Sequence[Memory]) -> list[Memory | None]:
        """Finds or adds the memory of each record in a file, and ends those that went."""
        stated = list({each.content: each for each in document.statements}.values())
        pairs, gone = pair_up(stated, self._latest(known), by_title=True)
        if document.kind == "record" and gone and not pairs[0].earlier:
            pairs = [Pair(stated[0], [gone.pop()], is_edited=True)]
        edition = _next_edition(known)
        found = {each.said.content: self._memory_for(document, each, edition) for each in pairs}
        for memory in gone:
            self._set_ended(memory, True)
        # Of entries in the same words, the last one counts.
        last = {each.content: at for at, each in enumerate(document.statements)}
        places = enumerate(document.statements)
        return [found[each.content] if last[each.content] == at else None for at, each in places]

    def _may_replace(self, new: Memory, old: Memory) -> bool:
        """Whether it closes no cycle, as it would if `old` held in place of `new`."""
        return not old.holds or all(each.id != old.id for each in heirs(self._tx, [new])[new.id])

    def link_records(
        self, records: dict[Place, tuple[DocumentStatement, Memory]], links: Sequence[Link]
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
        sources = {source for source, _ in records}
        for place, (said, memory) in records.items():
            if memory.id in replaced:
                continue
            ended = said.ended and not (place in partly and "superseded" in said.tags)
            if not ended and any(
                is_replacement(r)
                and r.target_id == memory.id
                and _STATED in r.metadata
                and require_memory(self._tx, r.source_id).metadata.get(SOURCE) in sources
                for r in self._tx.relations_of([memory.id])
            ):
                transitions.reinstate(editor, self._fresh(memory), "The records no longer say so.")
            self._set_ended(memory, ended)


def _with_paths(memory: Memory, paths: tuple[str, ...]) -> Memory:
    """Gives it its file's paths if those have changed."""
    if list(paths) == memory.metadata.get(_FILE_PATHS, []):
        return memory
    return replace(memory, applies_to=paths, metadata={**memory.metadata, _FILE_PATHS: list(paths)})


def _next_edition(known: Sequence[Memory]) -> int:
    return max((int(each.metadata[EDITION]) for each in known), default=0) + 1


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
    engine: Engine, project: str, documents: Sequence[Document], links: Sequence[Link]
) -> Followed:
    """Brings memories in step with documents."""
    named = engine.choose(project).project
    project_id, checkout = named.id, checkout_of(engine, named, project, adopt=True)
    known = _by_source(engine.read(lambda tx: tx.list_memories(project_id)), checkout)
    documents = [each for each in documents if each.wanted or each.source in known]
    stored = {each.content for memories in known.values() for each in memories}
    encoder = TextEncoder(engine.model())
    unread = (s for each in documents for s in each.statements if s.content not in stored)
    encoder.prepare(
        "memory", [searchable_text(s.content, s.label, s.reason, s.tags) for s in unread]
    )

    def work(editor: Editor) -> Followed:
        tx = editor.tx
        inside = any(not each.anchor.details.get(OUTSIDE) for each in documents)
        chosen = save_root(
            tx, engine.finder.choose(tx, project).saved(tx), checkout if inside else None
        )

        def ended() -> int:
            counts = tx.count_memories(chosen.id).items()
            return sum(count for (_, status, _), count in counts if status == "superseded")

        follower, records, before = _Follower(editor, chosen.id), {}, ended()
        with_items = []
        for document in documents:
            ids = [each.id for each in known.get(document.source, ())]
            current = tx.memories(ids)
            memories = [current[each] for each in ids if each in current]
            if document.kind == "items":
                with_items.append((document, memories))
                continue
            for at, memory in enumerate(follower.follow_records(document, memories)):
                if memory:
                    records[document.source, at] = (document.statements[at], memory)
        follower.follow_items(with_items)
        follower.link_records(records, links)
        overruled = list(dict.fromkeys(follower.overruled))
        return Followed(follower.added, max(0, ended() - before), overruled)

    return engine.edit(work, encoder)
