"""Takes in a team's cards: what changed on a card since its base is changed here too."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.sync.cards import DETAILS, LINKS, Card, Link, link_name
from waggle.engine.sync.sync_state import Base, SyncState
from waggle.engine.transfer.forks import FORK, STANDOFF, forks, later_first
from waggle.engine.write import transitions
from waggle.engine.write.erasing import Eraser
from waggle.engine.write.forget import run_erasure
from waggle.engine.write.memories import fold
from waggle.engine.write.standing import vouch_for
from waggle.model.records import SHARED_AS, Memory, Relation
from waggle.model.results import Erasure

_UNDONE = "A teammate undid it."


@dataclass(frozen=True, slots=True)
class Arrivals:
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    elsewhere: Sequence[str] = ()
    """Sources of cards whose id another project of this store has."""


def _note(editor: Editor, card: Card, waiting: Collection[Link]) -> None:
    if memory := editor.tx.memories([card.id]).get(card.id):
        base = Base.of(memory).after(card, waiting).model_dump(mode="json", exclude_defaults=True)
        editor.tx.put_memory(replace(memory, metadata={**memory.metadata, SHARED_AS: base}))


def _settle_forks(editor: Editor, held: SyncState) -> None:
    """No card states a fork, so every store must work out the same ones from the cards."""
    known = {
        frozenset((each.source_id, each.target_id)): each
        for each in held.relations
        if each.is_open_conflict and each.why == FORK
    }
    stated = [each for each in held.relations if not (each.is_open_conflict and each.why == FORK)]
    beside = [
        (card.id, held.named[other].id)
        for card in held.cards.values()
        for name, other in card.links
        if name == "holds_beside" and other in held.named
    ]
    for later, earlier in forks(held.memories, stated, beside):
        if not known.pop(frozenset((later.id, earlier.id)), None):
            transitions.dispute(editor, later, earlier, FORK, automatic=True)
    # What they both replaced is gone or holds again, so from now on a card has to say it.
    for conflict in known.values():
        editor.tx.put_relation(replace(conflict, why=""))


class _Intake:
    def __init__(self, editor: Editor, project_id: str, cards: Sequence[Card]) -> None:
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self._held = held = SyncState(editor.tx, project_id)
        live = {each.id: each for each in cards if not each.deleted and each.id not in held.erased}
        edits = {edit.id: edit for each in live.values() if (edit := held.edit_of(each))}
        self._buried = {*held.erased, *(each.id for each in cards if each.deleted)}
        offered = edits | live
        unknown = offered.keys() - self._buried - held.memories.keys()
        foreign = {*self._tx.memories(unknown), *self._tx.erased_ids(unknown - held.cleared)}
        self._elsewhere = [live[each].source for each in sorted(foreign & live.keys())]
        self._new = {each: offered[each] for each in unknown - foreign}
        self._ids = {name: each.id for name, each in held.named.items()}
        self._ids.update({each: each for each in self._new})
        self._deferred = {
            each.target_id
            for each in filter(is_replacement, held.relations)
            if each.source_id in self._buried and held.memories[each.source_id].holds
        }
        """They hold again once a teammate's deletion is agreed to, and their news waits for it."""
        self._changed = [
            e for e in live.values() if e.id not in self._deferred and self._has_news(e)
        ]

    def _has_news(self, card: Card) -> bool:
        base = self._held.bases.get(card.id)
        if base is None or base.is_later_than(card):
            return False
        same = (base.revision, base.versions[-1:]) == (card.revision, [card.version])
        return not same or any(other in self._ids for _, other in base.waiting)

    def _must_wait(self, link: Link) -> bool:
        other = self._ids.get(link[1])
        return other is None or (LINKS[link[0]] == "contradicts" and other in self._deferred)

    def _fresh(self, memory_id: str) -> Memory:
        return require_memory(self._tx, memory_id)

    def _between(self, one: str, other: str) -> list[Relation]:
        return [each for each in self._tx.relations_of([one]) if each.other_end(one) == other]

    def _take_details(self, card: Card) -> None:
        """Where both sides changed one, nothing is dropped."""
        editor, ours, base = self._editor, self._held.cards[card.id], self._held.bases[card.id]
        new, own, old = card.digests, ours.digests, base.digests
        names = {name for name in DETAILS if new[name] not in (old.get(name), own[name])}
        taken = {name for name in names - {"ended"} if own[name] == old.get(name)}
        memory = self._fresh(card.id)
        if names - {"ended"}:
            origin = "imported" if memory.origin == "approved" else memory.origin
            after = replace(memory, origin=origin, **{name: getattr(card, name) for name in taken})
            theirs = replace(after, **{name: getattr(card, name) for name in names - {"ended"}})
            with editor.recording("edited", card.id):
                memory = fold(editor, editor.change(memory, after), theirs)
            editor.log(self._project_id, "edited", card.id)
        if "ended" in names and card.ended and memory.holds:
            transitions.end(editor, memory, card.ended)
        elif "ended" in names and ours.ended:
            transitions.reinstate(editor, memory, _UNDONE)

    def _undo(self, replacement: Relation, note: str) -> None:
        transitions.close(self._editor, replacement, note)
        old = replacement.target_id
        if not any(is_replacement(r) and r.target_id == old for r in self._tx.relations_of([old])):
            transitions.reinstate(self._editor, self._fresh(old), note)

    def _unlink(self, source: str, name: str, target: str) -> None:
        for relation in self._between(source, target):
            this_way = relation.source_id == source or relation.relationship == "contradicts"
            if not this_way or link_name(relation) != name:
                continue
            if is_replacement(relation):
                self._undo(relation, _UNDONE)
            else:
                self._tx.delete_relation(relation.id)
                for side in (source, target):
                    transitions.refresh_status(self._editor, side)

    def _way_up(self, start: str, goal: str) -> Relation | None:
        """The replacement of `start` from which a line of replacements leads to `goal`."""
        first: dict[str, Relation] = {}
        line = [start]
        for old in line:
            for each in filter(is_replacement, self._tx.relations_of([old])):
                if each.target_id == old and each.source_id not in first:
                    first[each.source_id] = first.get(old, each)
                    line.append(each.source_id)
        return first.get(goal)

    def _replace(self, new: Memory, old: Memory) -> None:
        """Replacements in a circle would leave nothing that holds, so they become a conflict."""
        if new.holds or (opposite := self._way_up(new.id, old.id)) is None:
            transitions.supersede(self._editor, new, old)
            return
        self._undo(opposite, STANDOFF)
        self._dispute(*later_first(self._fresh(new.id), self._fresh(old.id)), STANDOFF)

    def _dispute(self, one: Memory, other: Memory, why: str = "") -> Relation | None:
        both_hold = all(each.holds and each.established for each in (one, other))
        return transitions.dispute(self._editor, one, other, why) if both_hold else None

    def _link(self, source: str, name: str, target: str) -> None:
        one, other = self._fresh(source), self._fresh(target)
        if name == "supersedes":
            self._replace(one, other)
        elif LINKS[name] != "contradicts":
            self._editor.relate(one, LINKS[name], other)
        elif name == "conflicts_with":
            if (conflict := self._dispute(one, other)) and conflict.why == FORK:
                # Stated by a card, it is no longer one that each store works out.
                self._tx.put_relation(replace(conflict, why=""))
        elif conflict := self._dispute(one, other):
            transitions.close(self._editor, conflict, "A teammate let both hold.")

    def _resolved(self, card: Card, links: Iterable[Link]) -> list[tuple[str, str, str]]:
        ids = ((name, self._ids.get(other, card.id)) for name, other in sorted(links))
        return [(card.id, name, other) for name, other in ids if other != card.id]

    def _take_links(self, cards: Sequence[Card]) -> None:
        added, removed = [], []
        for card in cards:
            base = self._held.bases.get(card.id, Base())
            applied = set(base.links).difference(base.waiting)
            added += self._resolved(card, card.links - applied)
            removed += self._resolved(card, applied - card.links)
        for source, name, target in removed:
            if target not in self._buried:
                self._unlink(source, name, target)
        # Conflicts come last, since they stand only between memories that hold.
        for link in sorted(added, key=lambda each: LINKS[each[1]] == "contradicts"):
            self._link(*link)

    def run(self) -> Arrivals:
        editor = self._editor
        new = sorted(self._new.values(), key=lambda each: (each.date or editor.now, each.id))
        for card in new:
            editor.add(card.memory(self._project_id, editor.now))
        for card in self._changed:
            if (
                card.id in self._held.frozen
                and card.version != self._held.bases[card.id].versions[-1]
            ):
                vouch_for(editor, card.id)  # A teammate has worked on it.
            self._take_details(card)
        self._take_links(cards := [*new, *self._changed])
        for card in cards:
            _note(editor, card, list(filter(self._must_wait, card.links)))
        _settle_forks(editor, SyncState(self._tx, self._project_id) if cards else self._held)
        ours = self._held.cards
        updated = [each.id for each in self._changed if each.version != ours[each.id].version]
        return Arrivals([each.id for each in new], updated, self._elsewhere)


def take_in(engine: Engine, project_id: str, cards: Sequence[Card]) -> Arrivals:
    """Adds and updates in one transaction, and erases nothing."""
    return engine.edit(lambda editor: _Intake(editor, project_id, cards).run())


def note_written(engine: Engine, held: SyncState, cards: Sequence[Card]) -> None:
    def work(editor: Editor) -> None:
        for card in cards:
            _note(editor, card, [each for each in card.links if each[1] not in held.named])

    engine.edit(work)


def erase_deleted(
    engine: Engine, project_id: str, ids: Collection[str], *, dry_run: bool = False
) -> Erasure:
    def work(editor: Editor) -> list[Eraser]:
        eraser, found = Eraser(editor, project_id), editor.tx.memories(ids)
        eraser.memories(
            each for each in ids if each in found and found[each].project_id == project_id
        )
        editor.tx.put_tombstones(project_id, "memory", set(ids) - found.keys())
        _settle_forks(editor, SyncState(editor.tx, project_id))
        return [eraser]

    erasure, _ = run_erasure(engine, work, dry_run=dry_run)
    # Their files are what asked for it.
    return replace(erasure, left=tuple(each for each in erasure.left if each.kind != "team_file"))
