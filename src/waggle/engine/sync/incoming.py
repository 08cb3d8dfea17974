"""Takes in a team folder's records: what changed in a file since its base is changed here too."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.sync.left_out import let_in
from waggle.engine.sync.reconcile import reconcile
from waggle.engine.sync.sync_base import save_base
from waggle.engine.sync.sync_state import SyncState
from waggle.engine.sync.team_records import DETAILS, LINKS, Link, TeamRecord, link_name
from waggle.engine.transfer.comparison import merge_repeat
from waggle.engine.transfer.forks import STANDOFF, later_first
from waggle.engine.write import transitions
from waggle.engine.write.eraser import Eraser
from waggle.engine.write.forget import run_erasure
from waggle.engine.write.memories import fold
from waggle.engine.write.standing import vouch_for
from waggle.model.records import Memory, Relation
from waggle.model.results import Erasure
from waggle.model.scope import same_scope
from waggle.text.assertions import agreement_key

_UNDONE = "A teammate undid it."


@dataclass(frozen=True, slots=True)
class Arrivals:
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    merged: Sequence[str] = ()
    """Memories that said what another says or said, and went its way."""
    conflicts: Sequence[str] = ()
    elsewhere: Sequence[str] = ()
    """Paths of files whose id another project of this store has."""


def has_news(state: SyncState, folder: Sequence[TeamRecord]) -> bool:
    """Whether `take_in` may have anything to do."""

    def is_read(record: TeamRecord) -> bool:
        base = state.base(record.id)
        same = base.describes(record) and record.file_digest in ("", base.file_digest)
        can_link = any(other in state.named for _, other in base.waiting)
        return record.id in state.memories and (base.is_later_than(record) or same) and not can_link

    live = [each for each in folder if not (each.deleted or state.is_erased(each.id))]
    edits = filter(None, map(state.edit_of, live))
    unread = (e for e in edits if not (e.id in state.memories or state.is_erased(e.id)))
    return not all(map(is_read, live)) or any(unread)


class _Intake:
    def __init__(self, editor: Editor, state: SyncState, folder: Sequence[TeamRecord]) -> None:
        self._editor, self._tx, self._state = editor, editor.tx, state
        live = {e.id: e for e in folder if not (e.deleted or state.is_erased(e.id))}
        edits = {edit.id: edit for each in live.values() if (edit := state.edit_of(each))}
        self._deleted = {*(state.tombstones - state.cleared), *(e.id for e in folder if e.deleted)}
        offered, self._edits = edits | live, edits.keys() - live.keys()
        unknown = offered.keys() - self._deleted - state.memories.keys()
        foreign = {*self._tx.memories(unknown), *self._tx.erased_ids(unknown - state.cleared)}
        self._elsewhere = [live[each].source for each in sorted(foreign & live.keys())]
        self._new = {each: offered[each] for each in unknown - foreign}
        self._ids = {name: each.id for name, each in state.named.items()}
        self._ids.update({each: each for each in self._new})
        self._deferred = {
            each.target_id
            for each in filter(is_replacement, state.relations)
            if each.source_id in self._deleted and state.memories[each.source_id].holds
        }
        """They hold again once a teammate's deletion is agreed to, and their news waits for it."""
        self._changed = [
            each
            for each in live.values()
            if state.is_shared(each.id) and each.id not in self._deferred and self._is_news(each)
        ]

    def _is_news(self, record: TeamRecord) -> bool:
        base = self._state.base(record.id)
        if base.is_later_than(record):
            return False
        same = base.describes(record) and record.file_digest in ("", base.file_digest)
        return not same or any(other in self._ids for _, other in base.waiting)

    def _must_wait(self, link: Link) -> bool:
        other = self._ids.get(link[1])
        return other is None or (LINKS[link[0]] == "contradicts" and other in self._deferred)

    def _fresh(self, memory_id: str) -> Memory:
        return require_memory(self._tx, memory_id)

    def _between(self, one: str, other: str) -> list[Relation]:
        return [each for each in self._tx.relations_of([one]) if each.other_end(one) == other]

    def _changes(self, record: TeamRecord, name: str) -> bool:
        """Whether the file has changed this field, and to something else than the store has."""
        ours, base = self._state.record(record.id), self._state.base(record.id)
        return record.digests.get(name) not in (base.digests.get(name), ours.digests.get(name))

    def _take_details(self, record: TeamRecord) -> None:
        """Takes each field that the file changed. Where both sides did, nothing is dropped."""
        editor, memory = self._editor, self._fresh(record.id)
        own, old = self._state.record(record.id).digests, self._state.base(record.id).digests
        if names := {name for name in DETAILS if self._changes(record, name)}:
            taken = {
                name: getattr(record, name) for name in names if own.get(name) == old.get(name)
            }
            if "applies_to" in names - taken.keys() and memory.applies_to:
                both = sorted({*memory.applies_to, *record.applies_to})
                taken["applies_to"] = tuple(both) if record.applies_to else ()
            origin = "imported" if memory.origin == "approved" else memory.origin
            after = replace(memory, origin=origin, **taken)
            theirs = replace(after, **{name: getattr(record, name) for name in names})
            with editor.recording("edited", record.id):
                fold(editor, editor.change(memory, after), theirs)
            editor.log(memory.project_id, "edited", record.id)

    def _take_end(self, record: TeamRecord) -> None:
        memory = self._fresh(record.id)
        if record.ended and memory.holds and self._changes(record, "ended"):
            transitions.end(self._editor, memory, record.ended)

    def _take_return(self, record: TeamRecord) -> None:
        if not record.ended and self._changes(record, "ended"):
            transitions.reinstate(self._editor, self._fresh(record.id), _UNDONE)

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
        if not new.holds and (opposite := self._way_up(new.id, old.id)):
            self._undo(opposite, STANDOFF)
            self._dispute(*later_first(self._fresh(new.id), self._fresh(old.id)), STANDOFF)
        elif _is_merged_into(old, new):
            merge_repeat(self._editor, new, old, with_details=False)
        else:
            transitions.supersede(self._editor, new, old)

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
            if (conflict := self._dispute(one, other)) and conflict.automatic:
                self._tx.put_relation(replace(conflict, automatic=False))
        elif conflict := self._dispute(one, other):
            transitions.close(self._editor, conflict, "A teammate let both hold.")

    def _resolved(self, record: TeamRecord, links: Iterable[Link]) -> list[tuple[str, str, str]]:
        ids = ((name, self._ids.get(other, record.id)) for name, other in sorted(links))
        return [(record.id, name, other) for name, other in ids if other != record.id]

    def _take_links(self, records: Sequence[TeamRecord]) -> None:
        added, removed = [], []
        for record in records:
            base = self._state.base(record.id)
            applied = set(base.links).difference(base.waiting)
            added += self._resolved(record, record.links - applied)
            removed += self._resolved(record, applied - record.links)
        for source, name, target in removed:
            if target not in self._deleted:
                self._unlink(source, name, target)
        # What lost its replacement may have ended by itself.
        for record in self._changed:
            self._take_end(record)
        # Conflicts come last, since they stand only between memories that hold.
        for link in sorted(added, key=lambda each: LINKS[each[1]] == "contradicts"):
            self._link(*link)

    def run(self) -> Arrivals:
        editor, state = self._editor, self._state
        new = sorted(self._new.values(), key=lambda each: (each.date or editor.now, each.id))
        for record in new:
            memory = record.memory(state.project_id, editor.now)
            editor.add(state.branch.placed(memory, record, is_edit=record.id in self._edits))
        for record in self._changed:
            if state.is_frozen(record.id) and record.version != state.base(record.id).versions[-1]:
                vouch_for(editor, record.id)  # A teammate has worked on it.
            self._take_details(record)
            self._take_return(record)
        self._take_links(records := [*new, *self._changed])
        for record in records:
            save_base(editor, record, list(filter(self._must_wait, record.links)))
        updated = [
            each.id
            for each in self._changed
            if each.version != state.record(each.id).version
            and (state.base(each.id).waiting or not state.base(each.id).describes(each))
        ]
        found = reconcile(editor, state.renewed(self._tx) if records else state)
        return Arrivals([each.id for each in new], updated, *found, self._elsewhere)


def _is_merged_into(old: Memory, new: Memory) -> bool:
    """Whether it was merged: a merge keeps the earlier memory, a new spelling the later."""
    kept = (
        old.holds
        and old.branch == new.branch
        and same_scope(old, new)
        and later_first(old, new)[0] is old
    )
    return kept and agreement_key(old.content) == agreement_key(new.content)


def take_in(engine: Engine, state: SyncState, folder: Sequence[TeamRecord]) -> Arrivals:
    """Adds, updates and compares in one transaction, and erases nothing."""

    def work(editor: Editor) -> Arrivals:
        # Someone else has shared it, so it has a file to keep in step with.
        if with_files := state.left_out.intersection(each.id for each in folder):
            let_in(editor, state.project_id, with_files)
        return _Intake(editor, state.renewed(editor.tx), folder).run()

    return engine.edit(work)


def note_written(engine: Engine, state: SyncState, records: Sequence[TeamRecord]) -> None:
    def work(editor: Editor) -> None:
        for record in records:
            save_base(editor, record, [e for e in record.links if e[1] not in state.named])

    engine.edit(work)


def erase_deleted(
    engine: Engine, state: SyncState, ids: Collection[str], *, dry_run: bool = False
) -> Erasure:
    """Erases what teammates deleted, and keeps the ids of what never arrived."""
    project_id = state.project_id

    def work(editor: Editor) -> list[Eraser]:
        eraser, found = Eraser(editor, project_id), editor.tx.memories(ids)
        eraser.memories(
            each for each in ids if each in found and found[each].project_id == project_id
        )
        editor.tx.put_tombstones(project_id, "memory", set(ids) - found.keys())
        return [eraser]

    erasure, _ = run_erasure(engine, work, dry_run=dry_run)
    # Their files are what asked for it.
    return replace(erasure, left=tuple(each for each in erasure.left if each.kind != "team_file"))
