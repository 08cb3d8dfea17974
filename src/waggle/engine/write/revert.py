"""Puts back what one logged change overwrote, and fits that to whatever has happened since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from waggle.engine.core import change_log, inputs
from waggle.engine.core.change_log import Citation, LogEntry, citation, overwritten, phase
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import heirs, is_replacement
from waggle.engine.write import standing, transitions
from waggle.model.records import Evidence, Memory, Relation

Quotes = Mapping[Citation, Sequence[Evidence]]


def replacements_of(editor: Editor, memory_id: str) -> list[Relation]:
    relations = editor.tx.relations_of([memory_id])
    return [each for each in relations if is_replacement(each) and each.target_id == memory_id]


def _earlier_evidence(memory: Memory, entry: LogEntry, quotes: Quotes) -> tuple[Evidence, ...]:
    kept = list(memory.evidence)
    for gained in entry.gained:
        if places := [at for at, each in enumerate(kept) if citation(each) == gained]:
            del kept[places[-1]]
    for lost in entry.lost:
        kept += [each for each in quotes.get(lost, ()) if each not in kept][-1:]
    return tuple(kept)


def _earlier(memory: Memory, change_id: str, undone: Collection[str], quotes: Quotes) -> Memory:
    """The memory before a change. A field that a later change has set keeps its value."""
    set_since = set[str]()
    for entry in change_log.in_force(change_log.entries(memory)):
        if entry.id == change_id:
            break
        if entry.id not in undone and not entry.undoes:
            set_since.update(entry.details, entry.marks)
    else:
        return memory
    marks = {k: v for k, v in entry.marks.items() if k in change_log.MARKS and k not in set_since}
    metadata = {k: v for k, v in {**memory.metadata, **marks}.items() if v or k not in marks}
    earlier = overwritten(
        memory, entry.details, [n for n in change_log.DETAILS if n not in set_since]
    )
    if earlier.tags != memory.tags:
        earlier = replace(earlier, tags=tuple(inputs.name(each, "A tag") for each in earlier.tags))
    earlier = replace(earlier, metadata=metadata, evidence=_earlier_evidence(memory, entry, quotes))
    if not entry.phases or entry.phases[1] != phase(memory):
        return earlier
    if (was := entry.phases[0]) == "holds":
        return replace(earlier, status="current", valid_to=entry.valid_to)
    return replace(earlier, status=was, valid_to=entry.valid_to or memory.valid_from)


def _leads_to(editor: Editor, start: str, goal: str) -> bool:
    """Whether a line of replacements leads from `start` to `goal`."""
    seen, line = {start}, [start]
    for memory_id in line:
        later = {each.source_id for each in replacements_of(editor, memory_id)} - seen
        seen |= later
        line += later
    return goal in seen


def _may_stand(editor: Editor, relation: Relation) -> bool:
    """Whether both ends exist, no other relation says the same, and it closes no cycle."""
    source_id, target_id = relation.source_id, relation.target_id
    ends = editor.tx.memories({source_id, target_id})
    if [each.project_id for each in ends.values()] != [relation.project_id] * 2:
        return False
    if not standing.is_live(relation):
        return True
    if any(
        each.id != relation.id
        and (each.relationship, each.other_end(source_id)) == (relation.relationship, target_id)
        and standing.is_live(each)
        for each in editor.tx.relations_of([source_id])
    ):
        return False
    return not is_replacement(relation) or (
        ends[source_id].status != "dismissed" and not _leads_to(editor, source_id, target_id)
    )


def _revert_relations(editor: Editor, change: LogEntry, project_id: str, note: str) -> set[str]:
    """Puts a change's relations back, and returns the ends of every one that it touched."""
    touched, earlier = [], []
    for relation in filter(None, map(editor.tx.relation, (*change.made, *change.altered))):
        if relation.project_id != project_id:
            continue
        touched.append(relation)
        if values := change.altered.get(relation.id):
            earlier.append(overwritten(relation, values, change_log.RELATION_STATE))
        elif relation.relationship != "updates":
            editor.delete_relation(relation.id)
        elif is_replacement(relation) and relation.source_id in change.added:
            standing.close_with(editor, relation, relation.source_id, note)
        elif is_replacement(relation):
            transitions.close(editor, relation, note)
    gone = (each for each in change.removed if not editor.tx.relation(each.id))
    earlier += [replace(each, project_id=project_id) for each in gone]
    for relation in sorted(earlier, key=standing.is_live):
        if _may_stand(editor, relation):
            editor.put_relation(relation)
    return {end for each in (*touched, *earlier) for end in (each.source_id, each.target_id)}


def _fit_status(editor: Editor, memory: Memory, was: Memory, had_replacement: bool) -> None:
    """Makes it history exactly while something replaces it, or if it ended by itself."""
    replacements = replacements_of(editor, memory.id)
    if memory.holds and replacements:
        ended = was.valid_to or max(editor.now, memory.valid_from)
        editor.change(memory, replace(memory, status="superseded", valid_to=ended))
    elif memory.status == "superseded" and not replacements and had_replacement:
        editor.change(memory, replace(memory, status="current", valid_to=None))
    elif memory.status == "dismissed" != was.status and any(
        map(standing.is_live, editor.tx.relations_of([memory.id]))
    ):
        standing.dismiss(editor, memory)


def _fit_doubt(editor: Editor, relation: Relation, note: str) -> None:
    """Passes a conflict or challenge whose side has changed to what holds in its place."""
    source, target = (
        require_memory(editor.tx, e) for e in (relation.source_id, relation.target_id)
    )
    sure = source.established and target.established
    fits = sure if relation.is_open_conflict else not source.established
    if fits and source.holds and target.holds:
        return
    transitions.close(editor, relation, note)
    holding = heirs(editor.tx, [source, target])
    for later in holding[source.id] if relation.is_open_conflict else ():
        for earlier in (each for each in holding[target.id] if each.id != later.id):
            transitions.dispute(editor, later, earlier, relation.why, automatic=relation.automatic)


def _dispute_forks(editor: Editor, memory: Memory, back: Collection[str]) -> None:
    """Opens a conflict between a replacement that stands again and one made meanwhile."""
    replacements = replacements_of(editor, memory.id)
    sources = editor.tx.memories({each.source_id for each in replacements})
    holding = heirs(editor.tx, sources.values())
    ours = {m.id: m for r in replacements if r.id in back for m in holding[r.source_id]}
    theirs = {m.id: m for r in replacements if r.id not in back for m in holding[r.source_id]}
    for one in ours.values():
        for other in (each for each in theirs.values() if each.id not in ours):
            transitions.dispute(editor, other, one, f"Both replace {memory.id}.", automatic=True)


def settle(editor: Editor, memory_ids: Collection[str], note: str) -> None:
    for relation in editor.tx.relations_of(memory_ids):
        if relation.is_open_conflict or relation.is_open_challenge:
            _fit_doubt(editor, relation, note)
    for memory_id in memory_ids:
        transitions.refresh_status(editor, memory_id)


def revert(
    editor: Editor, lead: Memory, change: LogEntry, undone: Collection[str], note: str
) -> None:
    """Takes back `change`, the lead's entry. `undone` has the ids of changes that go with it."""
    tx = editor.tx

    def stored(ids: Collection[str]) -> list[Memory]:
        found = tx.memories(ids).values()
        return sorted((m for m in found if m.project_id == lead.project_id), key=lambda m: m.id)

    members = {each.id: each for each in stored(change.members)}
    replaced = {each.target_id for each in tx.relations_of(members) if is_replacement(each)}
    quotes: dict[Citation, list[Evidence]] = defaultdict(list)
    for evidence in (each for memory in members.values() for each in memory.evidence):
        quotes[citation(evidence)].append(evidence)
    for memory in members.values():
        if (earlier := _earlier(memory, change.id, undone, quotes)) != memory:
            editor.change(memory, earlier)
    reached = _revert_relations(editor, change, lead.project_id, note) | members.keys()
    for proposal_id, values in change.proposals.items():
        if (proposal := tx.proposal(proposal_id)) and proposal.memory_id in {lead.id, *members}:
            editor.put_proposal(overwritten(proposal, values, change_log.VERDICT))
    back = {*change.altered, *(each.id for each in change.removed)}
    for memory_id in members:
        memory, was = require_memory(tx, memory_id), members[memory_id]
        _fit_status(editor, memory, was, memory_id in replaced or was.holds)
        if was.status == "superseded":
            _dispute_forks(editor, memory, back)
    for memory_id in (each.id for each in stored(change.added)):
        if (memory := require_memory(tx, memory_id)).holds:
            standing.dismiss(editor, memory)
    for memory in stored(members):
        if members[memory.id].established and not memory.established:
            standing.demote(editor, memory.id, note)
        if memory.holds and not members[memory.id].holds:
            editor.log(memory.project_id, "restored", memory.id)
    settle(editor, [each.id for each in stored(reached)], note)
