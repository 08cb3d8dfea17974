"""Whatever two teammates do between their merges, they and a new clone end up knowing the same."""

import random
from contextlib import suppress

import pytest

from tests.repo.test_team_folder import Teammate
from waggle import WaggleError
from waggle.exchange.team_folder import sync_folder

ACTIONS = ["add", "reason", "undo", "link", "forget", *["correct", "settle"] * 2]
MORE_ACTIONS = [*ACTIONS, "add", "add", "dismiss", "keep both"]
SAID_APART = [
    *("The cache is Redis", "We chose Redis for the cache", "The cache is Memcached"),
    *(f"The timeout is {each}" for each in ("5 seconds", "5 seconds.", "1 minute", "2 hours")),
]
"""Some agree, and some clash."""


def files(side):
    return {each.name: each.read_bytes() for each in side.folder.glob(".waggle/memories/*")}


def sync(side):
    done = sync_folder(side, "", lambda _: True)
    assert not done.problems
    return done


def merge(base, one, two):
    """As git does, with whole files. Where both changed one, the first side's is kept."""
    ours, theirs = files(one), files(two)
    merged = theirs | {k: v for k, v in ours.items() if k not in theirs or v != base.get(k)}
    for side in (one, two):
        check_out(side, merged)
    return merged


def check_out(side, tree):
    (folder := side.folder / ".waggle/memories").mkdir(parents=True, exist_ok=True)
    for name, data in tree.items():
        (folder / name).write_bytes(data)


def act(side, chance, words, actions):
    known = sorted(side.memories(include_superseded=True), key=lambda m: (m.content, m.valid_from))
    one, other = (chance.choice(known).id if known else "none" for _ in range(2))
    conflicts = side.conflicts()
    action = chance.choice(actions)
    with suppress(WaggleError):
        if action == "add":
            side.remember(words)
        elif action == "correct":
            side.update(one, content=words)
        elif action == "reason":
            side.update(one, reason=chance.choice(["", "Cheap", "Fast"]))
        elif action == "undo":
            side.restore(one)
        elif action == "keep both":
            side.restore(one, keep_both=True)
        elif action == "dismiss":
            side.dismiss([one])
        elif action == "link":
            side.link(one, chance.choice(["updates", "contradicts", "depends_on"]), other)
        elif action == "forget" and chance.random() < 0.5:
            side.forget(one)
        elif conflicts:
            conflict = min(conflicts, key=lambda each: (each.source.content, each.target.content))
            winner = chance.choice(["", conflict.source.id, conflict.target.id])
            side.resolve(conflict.relation.id, winner=winner)


def knowledge(side):
    """What one side dismissed is history for the other, or was never shared."""
    shared = (m for m in side.memories(include_superseded=True) if m.holds or side.file(m).exists())
    return {m.id: (m.content, m.status if m.holds else "ended", m.reason) for m in shared}


@pytest.mark.parametrize(
    ("seed", "alike"),
    [(each, False) for each in (*range(6), 12, 51, 264, 289, 331, 392)]
    + [(each, True) for each in range(8)],
)
def test_two_sides_and_a_new_clone_agree(tmp_path, seed, alike):
    chance, tree = random.Random(seed), {}
    for name in ("one", "two", "new"):
        (tmp_path / name).mkdir()
    with (
        Teammate(tmp_path / "one") as one,
        Teammate(tmp_path / "two") as two,
        Teammate(tmp_path / "new") as new,
    ):
        for words in ("Claim A", "Claim B"):
            one.remember(words)
        for week in range(5):
            for side in (one, two):
                for step in range(chance.randrange(4) if week else 0):
                    words = f"Claim {week} {step} of {side.folder.name}"
                    if alike:
                        act(side, chance, chance.choice(SAID_APART), MORE_ACTIONS)
                    else:
                        act(side, chance, words, ACTIONS)
                sync(side)
            for _ in range(6):
                tree = merge(tree, one, two)
                if not any([sync(one).outgoing, sync(two).outgoing]):
                    break
            assert files(one) == files(two) == tree
            assert knowledge(one) == knowledge(two)
        check_out(new, tree)
        assert not sync(new).outgoing
        assert knowledge(new) == knowledge(one)
