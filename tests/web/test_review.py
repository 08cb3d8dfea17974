"""The inbox, and many verdicts in one request."""

import random
from pathlib import Path

import pytest

from tests.branches.support import Repo
from tests.engine.test_undoing import state
from tests.web.standings import fill, fill_inbox, notice, wander
from waggle.model.records import PERSONAL


def waiting(client):
    return client.get("/api/review?project=shop").json()


def tend(client, *steps):
    return client.post("/api/review?project=shop", json={"steps": steps})


def step(act, *ids, **more):
    return {"act": act, "ids": ids, **more}


def undo(client, tended):
    return client.post("/api/review/undo", json={"changes": tended.json()["changes"]}).json()


def holding(waggle):
    return {each.content: each for each in waggle.memories(include_personal=True)}


def test_every_kind_waits_in_order_until_it_is_answered_and_again_after_an_undo(client, waggle):
    fill_inbox(waggle)
    listed, before = waiting(client), state(waggle)
    assert [each["kind"] for each in listed] == [
        *("challenge", "conflict", "proposal", "branch", "flagged", "promotion", "noticed")
    ]
    answers = ["keep", "settle", "approve", "keep", "confirm", "rescope", "pin"]
    steps = [
        step(act, each["memory_id" if each["earlier_id"] and act == "keep" else "id"])
        | ({"personal": True} if act == "rescope" else {})
        for act, each in zip(answers, listed, strict=True)
    ]
    tended = tend(client, *steps)
    assert (waiting(client), tended.json()["replaced"]) == ([], 1)
    assert undo(client, tended) == len(steps)
    assert waiting(client) == listed
    assert state(waggle)["relations"] == before["relations"]


def test_what_a_person_pinned_is_asked_about_first_and_a_memory_only_once(client, waggle):
    Path("ports.py").write_text("PORT = 1\n")
    pinned = waggle.remember("Staging uses port 1.", anchors=["ports.py:1-1"]).memory
    waggle.pin([pinned.id])
    doubt = notice(waggle, "Try port 2.", pinned)
    notice(waggle, "Try Fridays.", plain := waggle.remember("Ship on Mondays.").memory)
    Path("ports.py").write_text("PORT = 2\n")
    assert [each["earlier_id"] for each in waiting(client)] == [pinned.id, plain.id]
    tend(client, step("dismiss", doubt.id))
    assert [each["kind"] for each in waiting(client)] == ["challenge", "flagged"]


def test_one_refused_step_leaves_everything_as_it_was(client, waggle):
    ids, before = fill(waggle), state(waggle)
    reply = tend(client, step("dismiss", ids["noticed"]), step("pin", ids["replaced"]))
    assert (reply.status_code, state(waggle)) == (409, before)
    assert tend(client, step("dismiss")).status_code == 400


@pytest.mark.parametrize("seed", range(4))
def test_an_undo_restores_exactly_what_was_stored(client, waggle, seed):
    wander(waggle, 40 + 10 * seed)
    chance, tried = random.Random(seed), set()
    for act in ("dismiss", "keep", "pin", "unpin", "bring_back", "rescope", "confirm") * 2:
        listed = waggle.memories(include_superseded=True)
        able = [
            m.id for m in listed if (m.status == "dismissed" if act == "bring_back" else m.holds)
        ]
        chosen, before = chance.sample(able, min(len(able), 5)), state(waggle)
        tended = tend(client, step(act, *chosen, applies_to=["apps/web"]))
        if tended.is_success and tended.json()["changes"]:
            assert state(waggle) != before
            undo(client, tended)
            tried.add(act)
        assert state(waggle) == before, act
    assert tried >= {"dismiss", "pin", "rescope"}


def test_an_undo_leaves_later_changes_and_works_once(client, waggle):
    one, other = (notice(waggle, each).id for each in ("Try 8200.", "Try 8300."))
    kept = tend(client, step("keep", one, other))
    waggle.update(one, tags=["ports"])
    waggle.forget(other)
    assert (undo(client, kept), undo(client, kept)) == (1, 0)
    assert [(each.standing, each.tags) for each in waggle.memories()] == [("noticed", ("ports",))]


def test_bringing_back_leaves_the_standing_and_replaces_again(client, waggle):
    ids = fill(waggle)
    tend(client, step("dismiss", ids["noticed"]))
    back = tend(client, step("bring_back", ids["noticed"], ids["dismissed"], ids["reworded"]))
    now = holding(waggle)
    assert now["Leave the footer alone today."].standing == "noticed"
    assert {"Kafka carries the queue.", "Orders live in Postgres."} <= now.keys()
    assert (back.json()["replaced"], "Jobs wait in Redis." in now) == (1, False)


@pytest.mark.parametrize("is_known", [False, True])
def test_a_move_to_personal_memory_is_undone(client, waggle, is_known):
    if is_known:
        waggle.remember("Indent with tabs.", personal=True)
    own = waggle.remember("Indent with tabs.", personal=False, applies_to=["apps/web"]).memory
    moved = tend(client, step("rescope", own.id, personal=True))
    assert waggle.memories() == []
    undo(client, moved)
    assert [(each.id, each.applies_to) for each in waggle.memories()] == [(own.id, ("apps/web",))]
    assert len(waggle.memories(project=PERSONAL)) == is_known


def test_a_personal_memory_goes_to_the_open_project(client, waggle):
    waggle.remember("Docs use Sphinx.", project="docs")
    rule = waggle.remember("Indent with tabs.", personal=True).memory
    steps = [step("rescope", rule.id, personal=False)]
    client.post("/api/review?project=docs", json={"steps": steps})
    assert rule.id in [each.id for each in waggle.memories(project="docs")]


def test_a_memory_is_given_to_a_branch_and_back(client, waggle):
    Repo.new(Path.cwd())("branch", "spike")
    rule = waggle.remember("Jobs run on Dramatiq.").memory
    moved = tend(client, step("rescope", rule.id, branch="spike"))
    assert waggle.memories() == []
    undo(client, moved)
    assert waggle.memories()[0].branch == ""


def test_many_are_erased_after_a_dry_run(client, waggle):
    ids = [notice(waggle, f"Chore {each}").id for each in range(101)]
    assert len(tend(client, step("dismiss", *ids)).json()["changes"]) == len(ids)
    for dry_run, left in ((True, len(ids)), (False, 0)):
        erased = client.post("/api/review/erase", json={"ids": ids, "dry_run": dry_run}).json()
        assert len(erased["memories"]) == len(ids)
        assert len(waggle.memories(include_superseded=True, limit=200)) == left
