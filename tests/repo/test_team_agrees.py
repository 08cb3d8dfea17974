"""Teammates who say the same have one memory, in whatever order they sync, merge and correct."""

import random
from contextlib import ExitStack

import pytest

from tests.repo.test_team_converges import check_out, files, sync
from tests.repo.test_team_folder import Teammate

WORDINGS = ["The cache is Redis", "the cache is redis.", "We chose Redis for the cache"]
CORRECTED = "Nothing is cached any more"


class Clone(Teammate):
    def __init__(self, folder):
        folder.mkdir()
        super().__init__(folder)
        self.seen = {}
        """Every version of each file that its history has."""

    def commit(self):
        for name, data in files(self).items():
            self.seen.setdefault(name, set()).add(data)

    def pull(self, other):
        """As git does, with whole files. Where both changed one, ours is kept."""
        self.commit(), other.commit()
        ours, theirs = files(self), files(other)
        behind = (k for k in theirs if k not in ours or ours[k] in other.seen[k])
        check_out(self, {k: theirs[k] for k in behind if theirs[k] not in self.seen.get(k, ())})
        for name, versions in other.seen.items():
            self.seen.setdefault(name, set()).update(versions)


@pytest.fixture
def clone(tmp_path):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Clone(tmp_path / name))


def settle(team):
    for _ in range(6):
        wrote = [sync(each).outgoing for each in team]
        for each in team[1:]:
            team[0].pull(each)
        for each in team[1:]:
            check_out(each, files(team[0]))
        if not any(wrote) and not any(sync(each).outgoing for each in team):
            return
    pytest.fail("They go on rewriting each other's files.")


def shuffle(team, chance):
    for _ in range(chance.randrange(8)):
        one, other = chance.sample(team, 2)
        sync(one) if chance.random() < 0.5 else one.pull(other)


def holding(side):
    return [(each.id, each.content, each.status) for each in side.memories()]


@pytest.mark.parametrize("seed", range(24))
def test_everyone_has_one_memory_and_anyones_correction_retires_it(clone, seed):
    chance = random.Random(seed)
    team = [clone(f"clone{number}") for number in range(chance.choice([2, 3]))]
    for each in chance.sample(team, len(team)):
        each.remember(chance.choice(WORDINGS), reason=chance.choice(["", "Fast", "Ops runs it"]))
        shuffle(team, chance)
    if chance.random() < 0.4:
        settle(team)
        assert [len(holding(each)) for each in team] == [1] * len(team)
        assert len({tuple(holding(each)) for each in team}) == 1
    corrector = chance.choice(team)
    new = corrector.update(chance.choice(corrector.memories()).id, content=CORRECTED)
    shuffle(team, chance)
    settle(team)
    check_out(newcomer := clone("new"), files(team[0]))
    assert not sync(newcomer).outgoing
    for each in (*team, newcomer):
        assert holding(each) == [(new.id, CORRECTED, "current")]


@pytest.fixture
def agreed(clone):
    team = [clone("one"), clone("two")]
    first = team[0].remember(WORDINGS[0], reason="Fast").memory
    second = team[1].remember(WORDINGS[2], reason="Ops runs it").memory
    settle(team)
    return team, first, second


def test_the_one_memory_has_both_reasons(agreed):
    team, first, _ = agreed
    for each in team:
        assert [(m.id, m.reason) for m in each.memories()] == [(first.id, "Fast; Ops runs it")]


@pytest.mark.parametrize("by_stating", [False, True])
def test_the_id_of_the_duplicate_still_corrects_it(agreed, by_stating):
    team, _, second = agreed
    if by_stating:
        team[1].remember(CORRECTED, supersedes=[second.id])
    else:
        team[1].update(second.id, content=CORRECTED)
    settle(team)
    assert [[m.content for m in each.memories()] for each in team] == [[CORRECTED]] * 2


@pytest.mark.parametrize("who", [0, 1])
def test_dismissing_it_brings_no_duplicate_back(agreed, who):
    team, first, _ = agreed
    team[who].dismiss([first.id])
    settle(team)
    assert [each.memories() for each in team] == [[], []]


def test_forgetting_it_erases_both_wordings(agreed):
    team, first, _ = agreed
    team[1].forget(first.id)
    settle(team)
    assert [each.memories(include_superseded=True) for each in team] == [[], []]
    assert b"edis" not in b"".join(files(team[0]).values())


def test_a_merge_that_is_undone_stays_undone_in_a_new_clone(agreed, clone):
    team, _, second = agreed
    team[1].undo(second.id)
    settle(team)
    check_out(newcomer := clone("new"), files(team[0]))
    assert not sync(newcomer).outgoing
    assert [len(each.memories()) for each in (*team, newcomer)] == [2, 2, 2]


def test_a_repeat_that_has_no_file_yet_needs_none_and_keeps_its_approval(clone):
    one, two = clone("one"), clone("two")
    vague = two.remember("Something is cached").memory
    proposal = two.propose(vague.id, WORDINGS[1])
    two.apply(two.review(proposal.id, approve=True).id)
    mine = two.remember("Never deploy on Fridays").memory
    shared = [one.remember(each).memory.id for each in (WORDINGS[0], "Don't deploy on Fridays")]
    sync(one), two.pull(one), sync(two)
    assert {m.id: m.origin for m in two.memories()} == {
        shared[0]: "approved",
        shared[1]: "imported",
    }
    assert not two.file(mine).exists()


def test_what_goes_back_after_a_correction_is_not_retired_by_it(clone):
    one, two = clone("one"), clone("two")
    old = one.remember(WORDINGS[0]).memory
    one.update(old.id, content="The cache is Memcached")
    two.remember(WORDINGS[0])
    settle([one, two])
    assert [[m.status for m in each.memories()] for each in (one, two)] == [["disputed"] * 2] * 2
