"""Every change but erasing can be taken back, to the state before it."""

import os
import random
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from tests import neo4j_support
from tests.exchange.support import exported, open_at
from tests.support import say, statuses, texts
from waggle import InvalidInputError, StaleReadError, StateError
from waggle.engine.core import change_log
from waggle.engine.core.lineage import is_replacement
from waggle.engine.write.relations import relink
from waggle.exchange.archive import import_bytes
from waggle.model.passages import IndexPartition
from waggle.model.records import CHANGE_LOG

SEEDS = range(int(os.environ.get("HISTORIES", 2 if neo4j_support.ENVIRONMENT else 6)))


def without_log(memory):
    return replace(memory, metadata={k: v for k, v in memory.metadata.items() if k != CHANGE_LOG})


def state(waggle):
    """All that is stored, but for the record of changes and of replacements that were undone."""
    project_id = waggle.choose().project.id

    def work(tx):
        memories = {each.id: without_log(each) for each in tx.list_memories(project_id)}
        owners = {"memory": memories, "message": [m.key for m in tx.scan_messages(project_id)]}
        return {
            "memories": memories,
            "relations": {
                each.id: each
                for each in tx.list_relations(project_id)
                if is_replacement(each) or each.relationship != "updates"
            },
            "proposals": {each.id: each for each in tx.list_proposals(project_id)},
            "index": {
                (each.owner, each.terms, each.retired_at)
                for kind, keys in owners.items()
                for each in tx.passages_of(IndexPartition(project_id, kind), keys)
            },
        }

    return waggle.read(work)


def assert_back_at(waggle, before):
    """Memories that came since are dismissed."""
    now = state(waggle)
    for memory_id in now["memories"].keys() - before["memories"].keys():
        assert now["memories"].pop(memory_id).status == "dismissed"
    assert now == before


class Changes:
    """Each `do_` makes one change, and returns the ids with which it can be undone."""

    def __init__(self, waggle, seed):
        self.waggle, self.random, self.numbers = waggle, random.Random(seed), count()
        self.kinds = [name for name in dir(self) if name.startswith("do_")]

    def furnish(self):
        waggle = self.waggle
        for subject in ("Staging", "Billing"):
            waggle.remember(f"{subject} uses port 8100", reason=self.words(), tags=[subject])
            say(waggle, f"Which port has {subject}?", f"{subject} uses port 8100.")
            say(waggle, f"{subject} uses port 8200")
        say(waggle, "We chose SQLite for the cache, because it needs no server.")
        for _ in range(4):
            waggle.remember(self.words(), reason=self.words())
        for _ in range(4):
            waggle.propose(self.one(), self.words())

    def words(self):
        return f"Claim {next(self.numbers)}"

    def among(self, records):
        if not records:
            raise StateError("There is none to pick.")
        return self.random.choice(records)

    def one(self, status=("current", "disputed")):
        memories = sorted(self.waggle.memories(include_superseded=True), key=lambda m: m.content)
        return self.among([each.id for each in memories if each.status in status])

    def relation(self, fits=lambda each: not each.resolved_at):
        stored = state(self.waggle)["relations"].values()
        return self.among([each for each in stored if fits(each)])

    def proposal(self, status):
        stored = state(self.waggle)["proposals"].values()
        return self.among([each.id for each in stored if each.status == status])

    def make(self):
        """Returns `None` if the change was refused."""
        with suppress(StateError, InvalidInputError):
            return getattr(self, self.random.choice(self.kinds))()

    def do_correct(self):
        return [old := self.one(), self.waggle.update(old, content=self.words()).id]

    def do_supersede(self):
        old = list({self.one(): None, self.one(): None})
        return [*old, self.waggle.remember(self.words(), supersedes=old).memory.id]

    def do_edit(self):
        edits = [{"reason": self.words()}, {"reason": ""}, {"label": self.words()}]
        edits += [{"tags": [self.words()]}, {"node_type": self.random.choice(["goal", "fact"])}]
        return [self.waggle.update(self.one(), **self.random.choice(edits)).id]

    def do_repeat(self):
        known = self.waggle.history(self.one()).memory
        return [self.waggle.remember(known.content, reason=self.words()).memory.id]

    def do_anchor(self):
        return [self.waggle.confirm(self.one(), anchors=[f"src/{next(self.numbers)}.py"]).id]

    def do_link(self):
        kind = self.random.choice(["updates", "depends_on", "relates_to", "contradicts"])
        made = self.waggle.link(self.one(), kind, self.one(), weight=self.random.random())
        return [made.id, made.source_id, made.target_id]

    def do_dispute(self):
        return [self.waggle.link(self.one(), "contradicts", self.one()).id]

    def do_unlink(self):
        gone = self.waggle.unlink(self.relation().id)
        return [m.id for m in self.waggle.memories() if m.id in (gone.source_id, gone.target_id)]

    def do_relink(self):
        return [relink(self.waggle, self.relation().id, self.one(), "part_of", self.one()).id]

    def do_resolve(self):
        doubt = self.relation(lambda each: each.is_open_conflict or each.is_open_challenge)
        ends = [doubt.source_id, doubt.target_id]
        self.waggle.resolve(doubt.id, winner=self.random.choice(["", *ends]), note=self.words())
        return [doubt.id, *ends]

    def do_merge(self):
        self.waggle.merge(kept := self.one(), [other := self.one()])
        return [kept, other]

    def do_verdict(self):
        verdict = self.random.choice(["keep", "dismiss", "pin", "unpin"])
        return [self.waggle.give_verdict(verdict, [self.one()]).memories[0].id]

    def do_keep_a_dismissed_one(self):
        return [self.waggle.keep([self.one(["dismissed"])]).memories[0].id]

    def do_review(self):
        approve, apply = self.random.random() < 0.7, self.random.random() < 0.3
        return [self.waggle.review(self.proposal("pending"), approve=approve, apply=apply).id]

    def do_apply(self):
        applied = self.waggle.apply(self.proposal("approved"))
        return [applied.id, applied.memory_id, applied.result_memory_id]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_changes_are_undone_one_by_one_to_the_state_before_each(waggle, seed):
    changes, done = Changes(waggle, seed), []
    changes.furnish()
    for _ in range(45):
        before, ids = state(waggle), changes.make()
        if state(waggle) == before:
            continue
        if not ids:
            done.clear()  # Both ends of the removed link are history, so no id names it.
        elif changes.random.random() < 0.3:
            assert waggle.undo(changes.random.choice(ids)).action
            assert_back_at(waggle, before)
        else:
            done.append((before, ids))
    assert done
    for before, ids in reversed(done):
        assert waggle.undo(changes.random.choice(ids)).action
        assert_back_at(waggle, before)


def assert_consistent(waggle):
    now = state(waggle)
    memories, relations = now["memories"], now["relations"].values()
    replaced = {each.target_id for each in relations if is_replacement(each)}
    conflicts = [(r.source_id, r.target_id) for r in relations if r.is_open_conflict]
    assert len(set(map(frozenset, conflicts))) == len(conflicts)
    for memory in memories.values():
        assert (memory.valid_to is None) == memory.holds
        assert (memory.status == "disputed") == any(memory.id in ends for ends in conflicts)
        assert memory.established or memory.status != "disputed"
        if memory.status != "dismissed":
            assert (memory.id in replaced) == (memory.status == "superseded")
            assert any(each.holds for each in waggle.history(memory.id, max_depth=0).versions)
    for each in (each for each in relations if each.is_open_challenge):
        assert memories[each.source_id].holds and memories[each.target_id].holds


@pytest.mark.parametrize("seed", SEEDS)
def test_undoing_in_any_order_leaves_a_consistent_project(waggle, seed):
    changes = Changes(waggle, seed)
    changes.furnish()
    for _ in range(60):
        if (chance := changes.random.random()) < 0.6:
            changes.make()
            continue
        memory = waggle.history(
            changes.one(["current", "disputed", "superseded", "dismissed"])
        ).memory
        if chance < 0.63:
            waggle.forget(memory.id)
        else:
            undone = waggle.undo(memory.id, keep_both=chance > 0.95)
            assert memory.holds or undone.memory.status != memory.status
        assert_consistent(waggle)


@pytest.fixture
def corrected(waggle):
    old = waggle.remember("The cache is SQLite", reason="it needs no server").memory
    return old, waggle.update(old.id, content="The cache is MySQL")


def forget_the_log(waggle):
    """As in a store of the release."""
    for memory in waggle.memories(include_superseded=True):
        waggle.edit(lambda editor, memory=memory: editor.tx.put_memory(without_log(memory)))


@pytest.mark.parametrize("logged", [True, False])
def test_undoing_an_early_version_dismisses_all_that_followed(waggle, corrected, logged):
    old, new = corrected
    last = waggle.update(new.id, content="The cache is Redis")
    if not logged:
        forget_the_log(waggle)
    waggle.undo(old.id)
    assert [(each.id, each.needs_review) for each in waggle.memories()] == [(old.id, ())]
    assert statuses(waggle)[new.content] == statuses(waggle)[last.content] == "dismissed"


def test_a_settled_conflict_of_an_older_store_opens_again(waggle):
    tabs, spaces = (waggle.remember(text).memory for text in ("Use tabs", "Use spaces"))
    waggle.resolve(waggle.link(tabs.id, "contradicts", spaces.id).id, winner=tabs.id)
    forget_the_log(waggle)
    assert waggle.undo(spaces.id).action == "resolved"
    assert set(statuses(waggle).values()) == {"disputed"}


def test_an_undo_is_taken_back_by_undoing_what_it_dismissed(waggle, corrected):
    old, new = corrected
    before = state(waggle)
    waggle.undo(old.id)
    assert waggle.undo(new.id).action == "undone"
    assert state(waggle) == before
    waggle.undo(old.id)
    assert statuses(waggle) == {old.content: "current", new.content: "dismissed"}


def test_a_memory_that_nothing_changed_stays(waggle, corrected):
    old, _ = corrected
    waggle.undo(old.id)
    assert (waggle.undo(old.id).action, statuses(waggle)[old.content]) == (None, "current")


def test_a_captured_replacement_is_undone_and_no_other_claim_of_its_turn(waggle):
    old = waggle.remember("Orders are in MySQL").memory
    say(waggle, "We're moving orders from MySQL to Postgres. Never log card numbers.")
    waggle.undo(old.id)
    assert {m.content for m in waggle.memories()} == {old.content, "Never log card numbers."}


def test_a_claim_stored_again_to_supersede_goes_with_the_undo(waggle):
    old, new = (waggle.remember(f"The cache is {name}").memory for name in ("SQLite", "MySQL"))
    waggle.remember(new.content, supersedes=[old.id])
    waggle.undo(old.id)
    assert statuses(waggle) == {old.content: "current", new.content: "dismissed"}


def test_the_history_names_each_change_and_the_undo_with_who_made_them(waggle, corrected):
    _, new = corrected
    for reason in ("ops runs it", "it replicates"):
        waggle.update(new.id, reason=reason)
    waggle.undo(new.id)
    assert [(c.action, c.actor, c.before, c.undone) for c in waggle.history(new.id).changes] == [
        ("replaced", "python", {}, False),
        ("edited", "python", {"reason": ""}, False),
        ("edited", "python", {"reason": "ops runs it"}, True),
        ("undone", "python", {"reason": "it replicates"}, False),
    ]
    assert texts(waggle.search("replicates")) == []


def test_changes_are_undone_after_an_export_and_an_import(waggle, tmp_path):
    changes, done = Changes(waggle, 1), []
    changes.furnish()
    for make in (changes.do_edit, changes.do_dispute, changes.do_resolve, changes.do_merge):
        done.append((waggle.memories(include_superseded=True), make()[0]))

    def seen(memories):
        return {(m.id, m.status, m.reason, m.label, m.tags, m.evidence) for m in memories}

    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, exported(waggle))
        for before, record_id in reversed(done):
            assert other.undo(record_id).action
            assert seen(other.memories(include_superseded=True)) == seen(before)


def test_a_full_log_drops_old_changes_before_old_reasons(waggle, monkeypatch):
    monkeypatch.setattr(change_log, "MOST_CHANGES", 6)
    memory = waggle.remember("Use tabs", reason="screen readers").memory
    waggle.update(memory.id, reason="smaller files")
    for number in range(9):
        waggle.update(memory.id, tags=[str(number)])
    changes = waggle.history(memory.id).changes
    assert (len(changes), changes[0].before) == (6, {"reason": "screen readers"})
    assert waggle.undo(memory.id).memory.tags == ("7",)


@pytest.mark.parametrize(
    "spoil",
    [
        {"details": {"node_type": "rumour"}},
        {"details": {"tags": ["a\nb"]}},
        {"details": {"content": "Use spaces", "project_id": "other", "status": "dismissed"}},
        {"at": "2026-01-01T00:00:00"},
        {"lead": "m-000000000000"},
        {"altered": {"r-1": {"source_id": 5}}, "made": ["r-1"], "details": {}},
        {"members": 7},
    ],
)
def test_a_log_that_someone_else_wrote_cannot_spoil_the_memory(waggle, spoil):
    memory = waggle.update(waggle.remember("Use tabs").memory.id, reason="screen readers")
    (entry,) = memory.metadata[CHANGE_LOG]
    spoiled = replace(memory, metadata={CHANGE_LOG: ["text", entry | spoil]})
    waggle.edit(lambda editor: editor.tx.put_memory(spoiled))
    with suppress(StateError, InvalidInputError):
        waggle.undo(memory.id)
    assert without_log(waggle.history(memory.id).memory) == without_log(memory)


@pytest.mark.parametrize("new", ["Never use Redis", "Use Redis only for sessions", "Use Valkey"])
def test_a_new_decision_does_not_get_the_old_reason(waggle, new):
    old = waggle.remember("Use Redis", reason="it is fast").memory
    assert waggle.update(old.id, content=new).reason == ""
    assert waggle.undo(old.id).memory.reason == "it is fast"
    proposal = waggle.review(waggle.propose(old.id, new).id, approve=True, apply=True)
    assert waggle.history(proposal.result_memory_id).memory.reason == ""


def test_a_new_spelling_keeps_the_reason(waggle):
    old = waggle.remember("use redis", reason="it is fast").memory
    assert waggle.update(old.id, content="Use Redis.").reason == "it is fast"


def test_superseding_what_was_replaced_meanwhile_is_refused(waggle, corrected):
    old, new = corrected
    with pytest.raises(StaleReadError, match=new.id):
        waggle.remember("The cache is Redis", supersedes=[old.id])
    with pytest.raises(StateError, match=new.id):
        waggle.update(old.id, content=new.content, reason="another reason")
    assert waggle.remember(new.content, supersedes=[old.id]).memory.id == new.id
    assert statuses(waggle) == {old.content: "superseded", new.content: "current"}


def test_an_agent_may_supersede_what_capture_just_replaced_in_the_same_way(waggle):
    old = waggle.remember("Orders are in MySQL").memory
    say(waggle, "We're moving orders from MySQL to Postgres")
    with pytest.raises(StaleReadError):
        waggle.remember("Orders are in DynamoDB", supersedes=[old.id])
    new = waggle.remember("Postgres stores all orders", supersedes=[old.id]).memory
    assert [each.id for each in waggle.memories()] == [new.id]


def test_settling_a_conflict_whose_side_was_corrected_meanwhile_is_refused(waggle):
    tabs, spaces = (waggle.remember(text).memory for text in ("Use tabs", "Use spaces"))
    conflict = waggle.link(tabs.id, "contradicts", spaces.id)
    waggle.update(spaces.id, content="Use four spaces")
    with pytest.raises(StaleReadError):
        waggle.resolve(conflict.id)


def test_a_proposal_waits_again_once_its_target_holds_again(waggle):
    old = waggle.remember("Store files in S3").memory
    proposal = waggle.propose(old.id, "Store files in R2")
    waggle.update(old.id, content="Store files on disk")
    assert waggle.inbox().proposals == ()
    waggle.undo(old.id)
    assert [each.id for each, _ in waggle.inbox().proposals] == [proposal.id]
