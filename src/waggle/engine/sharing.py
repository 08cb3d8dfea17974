"""Takes in a team's cards through the rules of import, and says which cards the team lacks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from waggle.embedding.reading import Reader
from waggle.engine import revise
from waggle.engine.admission import ELSEWHERE, derived_id
from waggle.engine.bundle import Bundle
from waggle.engine.cards import FORK, LINKS, Card, cards_of, link_name, wording
from waggle.engine.core import Engine
from waggle.engine.documents import EDITION
from waggle.engine.editor import Editor, require_memory
from waggle.engine.ending import end
from waggle.engine.forget import ERASED, erase
from waggle.engine.lineage import heirs, is_replacement
from waggle.engine.receive import receive
from waggle.engine.record import fold
from waggle.model.records import Memory, Project
from waggle.model.times import now
from waggle.stores.protocol import Transaction

_SEEN = "shared_as"
"""In a memory's metadata: the versions of its card that were read or written, the latest last."""
_VERSIONS_KEPT = 50


@dataclass(frozen=True, slots=True)
class Holdings:
    memories: Mapping[str, Memory]
    cards: Mapping[str, Card]
    """Not for what was read from a document: the repository has that already."""
    erased: Collection[str]

    @classmethod
    def read(cls, tx: Transaction, project_id: str) -> "Holdings":
        memories = tx.list_memories(project_id)[::-1]
        shared = [each for each in memories if EDITION not in each.metadata]
        return cls(
            {each.id: each for each in memories},
            cards_of(shared, tx.list_relations(project_id)),
            tx.tombstones(project_id, "memory"),
        )

    def seen(self, memory_id: str) -> list[str]:
        versions = self.memories[memory_id].metadata.get(_SEEN)
        return versions if isinstance(versions, list) else []

    def as_card(self, theirs: Card) -> Card:
        """Our version of a card. Links to what has not arrived here stay on it."""
        ours = self.cards[theirs.id]
        known = (self.cards, self.erased)
        waiting = {link for link in theirs.links if not any(link[1] in each for each in known)}
        return replace(ours, links=ours.links | waiting)

    def edit_of(self, card: Card) -> Card | None:
        """Content is never overwritten, so a reworded card is a new memory, the same everywhere."""
        ours, words = self.memories.get(card.id), wording(card.content)
        original = card.wording or (wording(ours.content) if ours else words)
        if card.deleted or words == original:
            return None
        earlier_edits = [
            each.id
            for each in self.cards.values()
            if ("supersedes", card.id) in each.links
            and each.wording != words
            and each.id == derived_id("m", card.id, each.wording)
        ]
        replaced = {("supersedes", each) for each in (card.id, *earlier_edits)}
        return replace(
            card,
            id=derived_id("m", card.id, words),
            links=frozenset(replaced | {each for each in card.links if each[0] == "depends_on"}),
            wording=words,
        )


@dataclass(frozen=True, slots=True)
class Arrivals:
    added: Sequence[str]
    updated: Sequence[str]
    elsewhere: Sequence[str]
    """Sources of cards whose id another project of this store has."""


def _take_details(editor: Editor, held: Holdings, card: Card) -> None:
    """Where both sides changed them, nothing is dropped."""
    ours = require_memory(editor.tx, card.id)
    theirs = card.memory(ours.project_id, editor.now)
    if held.as_card(card).details not in held.seen(card.id):
        fold(editor, ours, theirs)
        return
    origin = "imported" if ours.origin == "approved" else ours.origin
    details = {
        name: getattr(theirs, name) for name in ("node_type", "label", "reason", "tags", "anchors")
    }
    editor.change(ours, after := replace(ours, origin=origin, **details))
    editor.log(ours.project_id, "edited", ours.id)
    if card.ended and ours.holds:
        end(editor, after, card.ended)
    elif held.cards[card.id].ended and not card.ended:
        revise.reinstate(editor, after, "A teammate restored it.")
    kept = {(LINKS[name], other) for name, other in card.links}
    for relation in editor.tx.relations_of([card.id]):
        shared = (
            relation.source_id == card.id
            and relation.target_id in held.cards
            and link_name(relation)
        )
        if (
            not shared
            or (relation.relationship, relation.target_id) in kept
            or relation.resolved_at
        ):
            continue
        if is_replacement(relation):
            revise.reinstate(
                editor, require_memory(editor.tx, relation.target_id), "A teammate undid it."
            )
        else:
            editor.tx.delete_relation(relation.id)
            for side in (relation.source_id, relation.target_id):
                revise.refresh_status(editor, side)


def _dispute_forks(editor: Editor, project_id: str, arrived: Collection[str]) -> None:
    """After a merge both successors are in the folder, so import takes neither for its own."""
    tx, successors = editor.tx, defaultdict(list)
    for relation in filter(is_replacement, tx.list_relations(project_id, "updates")):
        successors[relation.target_id].append(relation.source_id)
    forked = tx.memories([old for old, new in successors.items() if len(new) > 1]).values()
    for found in heirs(tx, forked).values():
        for earlier, later in combinations(sorted(found, key=lambda m: (m.valid_from, m.id)), 2):
            judged = any(
                each.relationship == "contradicts" and each.other_end(later.id) == earlier.id
                for each in tx.relations_of([later.id])
            )
            differ = wording(earlier.content) != wording(later.content)
            if differ and not judged and (earlier.id in arrived or later.id in arrived):
                revise.dispute(editor, later, earlier, FORK, automatic=True)


def note_seen(editor: Editor, cards: Sequence[Card]) -> None:
    memories = editor.tx.memories([each.id for each in cards])
    for card in cards:
        if memory := memories.get(card.id):
            known = memory.metadata.get(_SEEN)
            versions = [*(known if isinstance(known, list) else ()), card.details]
            metadata = {**memory.metadata, _SEEN: versions[-_VERSIONS_KEPT:]}
            editor.tx.put_memory(replace(memory, metadata=metadata))


def take_in(engine: Engine, project: Project, cards: Sequence[Card]) -> Arrivals:
    """Adds and updates, and erases nothing. A version seen before is another branch's, and old."""
    held, moment = engine.read(lambda tx: Holdings.read(tx, project.id)), now()
    live = {each.id: each for each in cards if not each.deleted and each.id not in held.erased}
    edits = {edit.id: edit for each in live.values() if (edit := held.edit_of(each))}
    buried = {*held.erased, *(each.id for each in cards if each.deleted)}
    offered = {k: v for k, v in (edits | live).items() if k not in buried}
    new = {k: v for k, v in offered.items() if k not in held.memories}
    changed = {k: v for k, v in live.items() if k in held.cards and v.details not in held.seen(k)}
    if not (new or changed):
        return Arrivals((), (), ())
    relations = [
        relation
        for card in offered.values()
        for relation in card.relations(project.name, moment)
        if card.id in new or card.id in changed or relation.target_id in new
    ]
    ends = {side for each in relations for side in (each.source_id, each.target_id)}
    replaced = {each.target_id: each.created_at for each in relations if is_replacement(each)}

    def as_offered(memory: Memory) -> Memory:
        memory = replace(memory, project_id=project.name)
        if memory.holds and memory.id in replaced:
            until = max(memory.valid_from, replaced[memory.id])
            return replace(memory, status="superseded", valid_to=until)
        return memory

    bundle = Bundle(
        projects=[replace(project, id=project.name)],
        memories=[
            *(each.memory(project.name, moment) for each in new.values()),
            *(as_offered(held.memories[each]) for each in sorted(ends & held.memories.keys())),
        ],
        relations=relations,
    )
    refused = {each.id for each in receive(engine, bundle).skipped if each.why == ELSEWHERE}
    added = [each for each in new if each not in refused]
    updated = [k for k, v in changed.items() if v.details != held.as_card(v).details]

    def work(editor: Editor) -> None:
        for memory_id in updated:
            _take_details(editor, held, changed[memory_id])
        _dispute_forks(editor, project.id, {*added, *updated})
        note_seen(editor, [*(new[each] for each in added), *changed.values()])

    engine.edit(work)
    return Arrivals(added, updated, [new[each].source for each in refused])


def lacking(held: Holdings, cards: Sequence[Card]) -> Iterator[Card]:
    """The cards to write: new ones, changed ones, and those of memories deleted here."""
    theirs = {each.id: each for each in cards}
    for card in cards:
        edit = held.edit_of(card)
        if not card.deleted and (card.id in held.erased or (edit and edit.id in held.erased)):
            yield Card(card.id, deleted=True)
        elif not card.deleted and card.id in held.cards:
            ours = held.as_card(card)
            # Deleting a memory also takes its words out of a retraction that quoted it.
            scrubbed = ERASED in ours.content and ERASED not in card.content
            if ours.details != card.details or (scrubbed and not edit):
                yield replace(ours, content=card.content, wording=card.wording) if edit else ours
    yield from (card for memory_id, card in held.cards.items() if memory_id not in theirs)


def erase_deleted(engine: Engine, project_id: str, ids: Collection[str]) -> None:
    def work(editor: Editor) -> None:
        for memory_id in ids:
            memory = editor.tx.memories([memory_id]).get(memory_id)
            if memory and memory.project_id == project_id:
                erase(editor, memory)
            elif not memory:
                editor.tx.put_tombstones(project_id, "memory", [memory_id])

    if ids:
        engine.edit(work, Reader(engine.models.get(patience=0)))
