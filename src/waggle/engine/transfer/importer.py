"""Takes a bundle into the store: in one transaction, safe to repeat, and undoing nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import is_replacement
from waggle.engine.observe.rejudge import rejudge
from waggle.engine.transfer.bundle import IMPLIED, Bundle, moved_to, realigned
from waggle.engine.transfer.comparison import Comparison, compare, settle
from waggle.engine.transfer.copies import as_copies
from waggle.engine.transfer.forks import FORK, HeirIndex, forks
from waggle.engine.transfer.import_plan import ImportPlan, Policy
from waggle.engine.transfer.personal_files import check_personal_import
from waggle.engine.transfer.redaction import redacted_bundle
from waggle.engine.write import standing, transitions
from waggle.engine.write.forget import erase
from waggle.model.batches import Progress, batches, silently
from waggle.model.imports import Skipped
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import Evidence, Memory
from waggle.stores.protocol import Transaction

_MARKED_AT_ONCE = 50
# Capture's own estimate does not travel. A passage that a memory quotes did state a claim.
_QUOTED_CLAIM = 0.9


@dataclass(frozen=True, slots=True)
class Receipt:
    """What an import did. Counts are by kind: `memory`, `relation`, `message` and `proposal`."""

    projects: Sequence[str]
    added: Mapping[str, int]
    updated: Mapping[str, int]
    unchanged: Mapping[str, int]
    superseded: Sequence[str]
    """Ids of memories that held here, and that the bundle replaces."""
    skipped: Sequence[Skipped]
    dry_run: bool
    notices: Sequence[str] = ()
    merged: Sequence[str] = ()
    """Ids of memories that say what one on the other side says or said, and go its way."""
    disputed: Sequence[str] = ()
    """Ids of memories that clash with one on the other side."""

    def noting(self, notices: Sequence[str]) -> "Receipt":
        return replace(self, notices=[*notices, *self.notices])


def _receipt(plan: ImportPlan, compared: Sequence[Comparison], dry_run: bool) -> Receipt:
    clashes = (pair for each in compared for pair in each.clashes)
    return Receipt(
        projects=list(dict.fromkeys(each.name for each in plan.projects.values())),
        added={
            "memory": len(plan.memories) + len(plan.variants),
            "relation": sum(IMPLIED not in each.metadata for each in plan.relations),
            "message": len(plan.messages),
            "proposal": len(plan.proposals),
        },
        updated={
            "memory": len(plan.changed) + len(plan.retired),
            "relation": len(plan.resolved),
            "message": len(plan.restored_messages),
        },
        unchanged=plan.unchanged,
        superseded=[each.id for each in plan.retired],
        skipped=plan.skipped,
        dry_run=dry_run,
        notices=plan.notices,
        merged=[m.id for each in compared for _, m in (*each.outdated, *each.repeats)],
        disputed=list(dict.fromkeys(memory.id for pair in clashes for memory in pair)),
    )


def _by_message(memories: Sequence[Memory]) -> dict[tuple[str, str], list[Evidence]]:
    quotes = defaultdict(list)
    for memory in memories:
        for each in memory.evidence:
            quotes[memory.project_id, each.message_key].append(each)
    return dict(quotes)


def _add_records(editor: Editor, plan: ImportPlan, progress: Progress) -> None:
    tx, quotes = editor.tx, _by_message(plan.memories)
    for messages in batches(plan.messages, "Storing messages", progress):
        # A reader keeps what it has read, so each batch gets its own.
        editor.encoder = TextEncoder(None)
        tx.put_messages(messages)
        for project_id, group in groupby(messages, lambda each: each.project_id):
            passages = [
                passage._replace(claim=_QUOTED_CLAIM)
                if any(
                    each.start < passage.end and each.end > passage.start
                    for each in quotes.get((project_id, passage.owner), ())
                )
                else passage
                for message in group
                for passage in editor.message_passages(message)
            ]
            tx.add_passages(IndexPartition(project_id, "message"), passages)
    for memories in batches(plan.memories, "Storing memories", progress):
        editor.encoder = TextEncoder(None)
        by_project: dict[str, list[Passage]] = defaultdict(list)
        for memory in memories:
            tx.put_memory(memory)
            editor.log(memory.project_id, "imported", memory.id)
            by_project[memory.project_id] += editor.memory_passages(memory)
        for project_id, passages in by_project.items():
            tx.add_passages(IndexPartition(project_id, "memory"), passages)
    for relations in batches([*plan.relations, *plan.resolved], "Storing relations", progress):
        for relation in relations:
            tx.put_relation(relation)
    for proposal in plan.proposals:
        tx.put_proposal(proposal)


def _restore_messages(editor: Editor, plan: ImportPlan) -> None:
    for message in plan.restored_messages:
        editor.tx.put_messages([message])
        partition = IndexPartition(message.project_id, "message")
        editor.reindex(partition, message.key, editor.message_passages(message))
        for memory in editor.tx.memories_citing(message.project_id, [message.key]):
            evidence = tuple(
                realigned(each, message.text) if each.message_key == message.key else each
                for each in memory.evidence
            )
            editor.change(memory, replace(memory, evidence=evidence))


def _erase_deleted_words(editor: Editor, plan: ImportPlan) -> None:
    new = {(each.project_id, each.key) for each in plan.messages}
    stand_ins = {each.project_id: each for each in plan.deleted.values()}
    for (project_id, key), evidence in _by_message(list(plan.deleted.values())).items():
        if (project_id, key) in new:
            erase(editor, replace(stand_ins[project_id], evidence=tuple(evidence)))


def _mark_history(editor: Editor, plan: ImportPlan) -> None:
    ended = [each for each in (*plan.memories, *plan.here.values()) if not each.holds]
    for project_id, places in groupby(sorted(_by_message(ended)), lambda place: place[0]):
        for keys in batches([key for _, key in places], size=_MARKED_AT_ONCE):
            editor.mark_messages(project_id, keys)


def _revise_known(editor: Editor, plan: ImportPlan, policy: Policy) -> None:
    tx = editor.tx
    sources = {each.target_id: each.source_id for each in plan.relations if is_replacement(each)}
    for theirs in plan.retired:
        ours = require_memory(tx, theirs.id)
        if theirs.id in sources:
            new = require_memory(tx, sources[theirs.id])
            transitions.supersede(editor, new, ours, at=theirs.valid_to)
            continue
        if theirs.status == "dismissed":
            standing.dismiss(editor, ours)
        else:
            transitions.end(editor, ours, theirs.valid_to or editor.now)
    for ours, variant in plan.variants:
        editor.add(variant)
        if policy.strategy == "overwrite":
            transitions.supersede(editor, variant, ours, "An import reworded it.", at=editor.now)
        else:
            transitions.dispute(editor, variant, ours, "An import words it differently.")
    conflicts = (r for r in (*plan.relations, *plan.resolved) if r.relationship == "contradicts")
    for end in {end for r in conflicts for end in (r.source_id, r.target_id)} & plan.here.keys():
        transitions.refresh_status(editor, end)


def _dispute_forks(editor: Editor, plan: ImportPlan) -> None:
    """Opens a conflict where the bundle and the store each replaced the same memory."""
    tx, arrived = editor.tx, {each.id for each in plan.memories}
    targets = (plan.here.get(each.target_id) for each in plan.relations if is_replacement(each))
    for project_id in {each.project_id for each in targets if each and not each.holds}:
        memories = {each.id: each for each in tx.list_memories(project_id)}
        for later, earlier in forks(memories, tx.list_relations(project_id)):
            others = {later.id, earlier.id} - arrived
            if len(others) == 1 and others.isdisjoint(plan.here):
                transitions.dispute(editor, later, earlier, FORK, automatic=True)


def _compared(tx: Transaction, plan: ImportPlan, *, stored: bool) -> list[Comparison]:
    """Compares what the bundle brings with what it did not know of, and changes nothing."""
    arrived, found = {each.id: each for each in plan.memories}, []

    def are_strangers(*pair: Memory) -> bool:
        ours = [each.id for each in pair if each.id not in arrived]
        return len(ours) == 1 and ours[0] not in plan.here

    for project_id in {each.project_id for each in plan.memories}:
        planned = {m.id: m for m in plan.memories if m.project_id == project_id}
        known = sum(each.project_id == project_id for each in plan.here.values())
        # An import into an empty project, or of a later export, has nothing to compare with.
        if sum(tx.count_memories(project_id).values()) > known + len(planned) * stored:
            memories = planned | {each.id: each for each in tx.list_memories(project_id)}
            memories |= {each.id: each for each in plan.retired if each.id in memories}
            relations = {r.id: r for r in (*plan.relations, *tx.list_relations(project_id))}
            found.append(compare(HeirIndex(memories, relations.values()), are_strangers))
    return found


def import_bundle(
    engine: Engine,
    bundle: Bundle,
    policy: Policy = Policy(),  # noqa: B008 (frozen)
    *,
    into: str = "",
    dry_run: bool = False,
    progress: Progress = silently,
) -> Receipt:
    """Imports a bundle. It keeps ids, and project names unless `into` names one for all.

    That project gets copies of what another one here has. What is added is found by keywords until
    it is embedded.
    """
    engine.require_review("Importing a file, which can pin, approve and replace,")
    check_personal_import(engine, bundle, into, vouched=policy.keep_approvals)
    if into:
        bundle = moved_to(bundle, engine.choose(into).project)
    bundle = redacted_bundle(bundle, progress=progress)

    def planned(tx: Transaction) -> ImportPlan:
        if not into:
            return ImportPlan(tx, bundle, policy)
        project = engine.finder.choose(tx, into).project
        return ImportPlan(tx, as_copies(tx, bundle, project.id), policy, project)

    def preview(tx: Transaction) -> Receipt:
        plan = planned(tx)
        return _receipt(plan, _compared(tx, plan, stored=False), dry_run=True)

    if dry_run:
        return engine.read(preview)

    def work(editor: Editor) -> Receipt:
        plan = planned(editor.tx)
        for project in plan.new_projects:
            editor.tx.put_project(project)
        for memory in plan.changed.values():
            editor.change(plan.here[memory.id], memory)
            editor.log(memory.project_id, "imported", memory.id)
        _add_records(editor, plan, progress)
        _restore_messages(editor, plan)
        _erase_deleted_words(editor, plan)
        _revise_known(editor, plan, policy)
        _mark_history(editor, plan)
        rejudge(editor, [each for each in plan.memories if each.standing == "unjudged"])
        for each in (compared := _compared(editor.tx, plan, stored=True)):
            settle(editor, each)
        _dispute_forks(editor, plan)
        return _receipt(plan, compared, dry_run=False)

    return engine.edit(work)
