"""Random histories, held against a model that is too plain to share the engine's mistakes."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pytest import raises

from tests import neo4j_support
from tests.exchange.support import exported
from waggle import Settings, Waggle
from waggle.exchange.archive import import_bytes
from waggle.exchange.team_folder import sync_folder
from waggle.model.errors import ProposalStaleError, StateError

picks = st.integers(0, 30)
SYNC_BOTH = [(0, "sync", 0), (1, "sync", 0)]


def pick(among, number):
    among = list(among)
    return among[number % len(among)]


@dataclass
class Model:
    """A memory is its words, which no two share."""

    holds: dict = field(default_factory=dict)
    replaced: set = field(default_factory=set)
    """Pairs of the new and the old."""
    conflicts: set = field(default_factory=set)
    proposals: dict = field(default_factory=dict)

    @property
    def current(self):
        return [words for words, holds in self.holds.items() if holds]

    @property
    def history(self):
        return [words for words, holds in self.holds.items() if not holds]

    def rivals(self, words):
        return {other for pair in self.conflicts if words in pair for other in pair} - {words}

    def replace(self, old, new):
        inherited = {frozenset((new, each)) for each in self.rivals(old) - {new}}
        self.conflicts = {pair for pair in self.conflicts if old not in pair} | inherited
        self.holds |= {old: False, new: True}
        self.replaced.add((new, old))

    def restore(self, words):
        self.holds[words] = True
        self.replaced = {(new, old) for new, old in self.replaced if old != words}

    def delete(self, words):
        later = [new for new, old in self.replaced if old == words]
        earlier = [old for new, old in self.replaced if new == words]
        self.replaced = {pair for pair in self.replaced if words not in pair}
        self.replaced |= {(new, old) for new in later for old in earlier}
        self.conflicts = {pair for pair in self.conflicts if words not in pair}
        self.proposals = {k: v for k, v in self.proposals.items() if v[0] != words}
        for old in earlier if self.holds.pop(words) else ():
            self.holds[old] = all(old != each for _, each in self.replaced)

    def view(self):
        def status(words):
            if not self.holds[words]:
                return "superseded"
            return "disputed" if self.rivals(words) else "current"

        return {words: status(words) for words in self.holds}, self.replaced, self.conflicts


def view(waggle):
    memories = waggle.memories(include_superseded=True)
    words = {each.id: each.content for each in memories}
    assert len(set(words.values())) == len(memories)
    assert all((each.valid_to is None) == each.holds for each in memories)
    return (
        {each.content: each.status for each in memories},
        {(each.content, words[old]) for each in memories for old in each.supersedes},
        {frozenset((m.content, words[other])) for m in memories for other in m.conflicts_with},
    )


def id_of(waggle, words):
    return next(m.id for m in waggle.memories(include_superseded=True) if m.content == words)


class Rules(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.numbers, self.model, self.exports = folder, count(), Model(), []
        (folder / "shop").mkdir(parents=True)
        ours = replace(Settings.load(), db_path=folder / "ours.db", default_tenant_id=folder.name)
        self.waggle = Waggle(ours, folder=folder / "shop")
        self.teammate = self.another_store()

    def another_store(self):
        path = self.folder / f"{next(self.numbers)}.db"
        return Waggle(Settings(db_path=path, model="deterministic"), folder=self.folder / "shop")

    def teardown(self):
        self.waggle.close()
        self.teammate.close()

    def new_words(self):
        return f"Claim {next(self.numbers)}"

    def id(self, words):
        return id_of(self.waggle, words)

    @initialize()
    def start(self):
        for _ in range(3):
            self.record()

    @rule()
    def record(self):
        words = self.new_words()
        assert self.waggle.remember(words).created
        self.model.holds[words] = True

    @precondition(lambda self: self.model.current)
    @rule(which=picks)
    def repeat(self, which):
        assert not self.waggle.remember(pick(self.model.current, which).upper() + ".").created

    @precondition(lambda self: self.model.current)
    @rule(which=picks, by_naming=st.booleans())
    def correct(self, which, by_naming):
        old, new = pick(self.model.current, which), self.new_words()
        if by_naming:
            self.waggle.remember(new, supersedes=[self.id(old)])
        else:
            self.waggle.update(self.id(old), content=new)
        self.model.replace(old, new)

    @precondition(lambda self: self.model.history)
    @rule(which=picks)
    def correct_history(self, which):
        with raises(StateError):
            self.waggle.update(self.id(pick(self.model.history, which)), content="Never stored")

    @precondition(lambda self: self.model.history)
    @rule(which=picks)
    def undo(self, which):
        self.waggle.restore(self.id(words := pick(self.model.history, which)), keep_both=True)
        self.model.restore(words)

    @precondition(lambda self: len(self.model.current) > 1)
    @rule(first=picks, second=picks)
    def dispute(self, first, second):
        one = pick(self.model.current, first)
        other = pick((each for each in self.model.current if each != one), second)
        self.waggle.link(self.id(one), "contradicts", self.id(other))
        self.model.conflicts.add(frozenset((one, other)))

    @precondition(lambda self: self.model.conflicts)
    @rule(which=picks, side=st.sampled_from([0, 1, None]))
    def resolve(self, which, side):
        pair = pick(sorted(map(sorted, self.model.conflicts)), which)
        (conflict,) = (
            each.relation
            for each in self.waggle.conflicts()
            if {each.source.content, each.target.content} == set(pair)
        )
        self.waggle.resolve(conflict.id, winner="" if side is None else self.id(pair[side]))
        self.model.conflicts.remove(frozenset(pair))
        if side is not None:
            self.model.replace(pair[1 - side], pair[side])

    @precondition(lambda self: self.model.current)
    @rule(which=picks)
    def propose(self, which):
        target, words = pick(self.model.current, which), self.new_words()
        self.model.proposals[self.waggle.propose(self.id(target), words).id] = target, words

    @precondition(lambda self: self.model.proposals)
    @rule(which=picks, approve=st.booleans())
    def review(self, which, approve):
        target, words = self.model.proposals.pop(key := pick(self.model.proposals, which))
        if not self.model.holds[target]:
            with raises(ProposalStaleError):
                self.waggle.review(key, approve=approve)
            return
        self.waggle.review(key, approve=approve)
        if approve:
            assert self.waggle.apply(key) == self.waggle.apply(key)
            self.model.replace(target, words)

    @precondition(lambda self: len(self.model.holds) > 1)
    @rule(which=picks)
    def delete(self, which):
        self.waggle.forget(self.id(words := pick(self.model.holds, which)))
        self.model.delete(words)

    @rule()
    def export(self):
        self.exports.append(exported(self.waggle))
        with self.another_store() as empty:
            import_bytes(empty, self.exports[-1])
            assert view(empty) == self.model.view()

    @precondition(lambda self: self.exports)
    @rule(which=picks)
    def import_an_old_export(self, which):
        import_bytes(self.waggle, pick(self.exports, which))

    @rule(change=st.sampled_from([None, "record", "correct", "delete"]), which=picks)
    def sync(self, change, which):
        """The teammate takes our state, changes it, and hands it back."""
        for each in (self.waggle, self.teammate):
            assert not sync_folder(each, "", lambda _: True).problems
        assert view(self.teammate) == self.model.view()
        if change == "record":
            self.model.holds[self.teammate.remember(self.new_words()).memory.content] = True
        elif change == "correct" and self.model.current:
            old, new = pick(self.model.current, which), self.new_words()
            self.teammate.update(self.id(old), content=new)
            self.model.replace(old, new)
        elif change == "delete" and len(self.model.holds) > 1:
            self.teammate.forget(self.id(words := pick(self.model.holds, which)))
            self.model.delete(words)
        for each in (self.teammate, self.waggle):
            assert not sync_folder(each, "", lambda _: True).problems

    @rule()
    def reopen(self):
        self.waggle.close()
        self.waggle = Waggle(self.waggle.settings, folder=self.folder / "shop")

    @invariant()
    def agrees_with_the_model(self):
        assert view(self.waggle) == self.model.view()
        found = self.waggle.search("claim", limit=100, mode="graph").results
        assert {each.record.content for each in found} == set(self.model.current)


def test_any_history_agrees_with_a_plain_model(store, tmp_path):
    """HISTORIES in the environment asks for a longer run."""
    usual = 4 if neo4j_support.ENVIRONMENT else 20
    runs, examples = count(), int(os.environ.get("HISTORIES", usual))
    run_state_machine_as_test(
        lambda: Rules(tmp_path / f"run-{next(runs)}"),
        settings=settings(max_examples=examples, stateful_step_count=25),
    )


def change(waggle, kind, which, words):
    """Returns the words that it deleted, if any."""
    everything = sorted(waggle.memories(include_superseded=True), key=lambda each: each.content)
    current = [each for each in everything if each.holds]
    if kind == "correct" and current:
        waggle.update(pick(current, which).id, content=words)
    elif kind == "dispute" and len(current) > 1:
        waggle.link(pick(current, which).id, "contradicts", pick(current, which + 1).id)
    elif kind == "delete" and everything:
        return waggle.forget(pick(everything, which).id).content
    else:
        waggle.remember(words)
    return None


changes = st.sampled_from(["correct", "correct", "dispute", "delete", "sync"])


@settings(max_examples=int(os.environ.get("HISTORIES", 10)))
@given(steps=st.lists(st.tuples(st.integers(0, 1), changes, picks), min_size=4, max_size=12))
def test_two_stores_that_change_at_once_come_to_agree_and_lose_nothing(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("team")
    with ExitStack() as opened:
        sides = [
            opened.enter_context(
                Waggle(Settings(db_path=folder / name, model="deterministic"), folder=folder)
            )
            for name in ("ours.db", "theirs.db")
        ]
        stored = {sides[0].remember(f"Start {number}").memory.content for number in range(2)}
        deleted = set()
        for number, (side, kind, which) in enumerate([*SYNC_BOTH, *steps, *SYNC_BOTH * 2]):
            if kind == "sync":
                assert not sync_folder(sides[side], "", lambda _: True).problems
            else:
                deleted.add(change(sides[side], kind, which, f"Claim {number}"))
                stored.update(view(sides[side])[0])
        assert view(sides[0])[0] == view(sides[1])[0]
        assert set(view(sides[0])[0]) == stored - deleted
