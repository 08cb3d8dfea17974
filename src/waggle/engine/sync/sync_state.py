"""What a store holds, seen as a team's cards, and what it last agreed on with the folder."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from waggle.engine.sync.cards import LINKS, Card, Link, cards_of, wording
from waggle.engine.sync.documents import EDITION
from waggle.engine.transfer.import_plan import derived_id
from waggle.engine.write.clear import cleared_ids
from waggle.model.records import SHARED_AS, Memory
from waggle.stores.protocol import Transaction
from waggle.text.markers import ERASED

_VERSIONS_KEPT = 20


class Base(BaseModel):
    """A card as it was last read or written, without its words. Changes are measured from it."""

    revision: int = 0
    versions: list[str] = []
    """Those seen of this revision, the latest last."""
    digests: dict[str, str] = {}
    links: list[Link] = []
    waiting: list[Link] = []
    """Links to what had not arrived here."""

    @classmethod
    def of(cls, memory: Memory) -> "Base":
        with suppress(ValidationError):
            return cls.model_validate(memory.metadata.get(SHARED_AS, {}))
        return cls()

    def is_later_than(self, card: Card) -> bool:
        """As on another branch."""
        seen = card.version in self.versions[:-1] and card.version != self.versions[-1]
        return card.revision < self.revision or (card.revision == self.revision and seen)

    def after(self, card: Card, waiting: Collection[Link]) -> "Base":
        earlier = self.versions if card.revision == self.revision else []
        return Base(
            revision=card.revision,
            versions=[*(v for v in earlier if v != card.version), card.version][-_VERSIONS_KEPT:],
            digests=card.digests,
            links=sorted(card.links),
            waiting=sorted(waiting),
        )


def _name(memory: Memory) -> str:
    """Each clone reads documents for itself, under its own ids, so a link names their words."""
    return f"document-{wording(memory.content)}" if EDITION in memory.metadata else memory.id


def _is_shared(memory: Memory) -> bool:
    return memory.established and memory.status != "dismissed"


class SyncState:
    def __init__(self, tx: Transaction, project_id: str) -> None:
        memories = tx.list_memories(project_id)[::-1]
        self.memories = {each.id: each for each in memories}
        self.relations = tx.list_relations(project_id)
        erased = tx.tombstones(project_id, "memory")
        self.cleared = cleared_ids(tx, project_id) if erased else set()
        self.erased = erased - self.cleared
        self.named = {_name(each): each for each in sorted(memories, key=lambda each: each.holds)}
        """By what links call them."""
        linkable = [each for each in memories if _is_shared(each) or SHARED_AS in each.metadata]
        shared = [each for each in linkable if EDITION not in each.metadata]
        names = {each.id: _name(each) for each in linkable}
        self.bases = {each.id: Base.of(each) for each in shared}
        self.frozen = {each.id for each in shared if each.holds and not each.established}
        """Shared before they became noticed. Their files are neither changed nor written anew."""
        self.cards = {
            memory_id: self._completed(card)
            for memory_id, card in cards_of(shared, self.relations, names).items()
        }
        """Not for what was read from a document: the repository has that already."""

    def _completed(self, card: Card) -> Card:
        """A link that is over or leads nowhere stays as it was, so that no file changes for it."""
        base = self.bases[card.id]

        def is_over(link: Link) -> bool:
            if (other := self.named.get(link[1])) is None:
                return True
            both_hold = other.holds and self.memories[card.id].holds
            return LINKS.get(link[0]) == "contradicts" and not both_hold

        links = {each for each in card.links if not is_over(each)}
        links.update(base.waiting, filter(is_over, base.links))
        card = replace(card, links=frozenset(links))
        unchanged = base.versions[-1:] == [card.version]
        return replace(card, revision=base.revision + (not unchanged))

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
            revision=1,
        )

    def lacking(self, cards: Sequence[Card]) -> Iterator[Card]:
        """The cards to write: new ones, changed ones, and those of memories deleted here."""
        for card in (each for each in cards if not each.deleted):
            edit = self.edit_of(card)
            if card.id in self.erased or (edit and edit.id in self.erased):
                yield Card(card.id, deleted=True)
            elif (ours := self.cards.get(card.id)) and card.id not in self.frozen:
                # Deleting a memory also takes its words out of a retraction that quoted it.
                scrubbed = ERASED in ours.content and ERASED not in card.content
                if ours.version != card.version or (scrubbed and not edit):
                    yield (
                        replace(ours, content=card.content, wording=card.wording) if edit else ours
                    )
        absent = self.cards.keys() - {each.id for each in cards}
        yield from (
            c for key, c in self.cards.items() if key in absent and _is_shared(self.memories[key])
        )
