"""Any order of saying, moving, correcting, undoing and erasing leaves each project whole."""

import random
from contextlib import suppress

import pytest

from tests.exchange.support import open_at
from tests.scope.support import exported_text
from tests.support import say
from waggle import WaggleError
from waggle.engine import Selection
from waggle.exchange.archive import export_bytes, import_bytes
from waggle.model.passages import IndexPartition
from waggle.model.records import PERSONAL

THINGS = ["semicolons", "emoji", "barrel files", "default exports"]
PROJECTS = ["shop", "blog"]


def records(tx):
    return [each for project in tx.projects() for each in tx.list_memories(project.id)]


def step(waggle, chance, number):
    rule = f"{chance.choice(['always', 'never'])} use {chance.choice(THINGS)} in source files"
    project, known = (
        chance.choice(PROJECTS),
        sorted(waggle.read(records), key=lambda m: m.created_at),
    )
    memory_id = chance.choice(known).id if known else "m-000000000000"
    other_id = chance.choice(known).id if known else "m-000000000000"
    opening = chance.choice(["In all my projects, ", "From now on, "])
    chance.choice(
        [
            *[
                lambda: say(
                    waggle, f"Step {number}. {opening}{rule}.", f"I will {rule}.", project=project
                )
            ]
            * 3,
            *[lambda: waggle.update(memory_id, personal=chance.random() < 0.5)] * 3,
            *[lambda: waggle.undo(memory_id)] * 3,
            lambda: waggle.remember(rule, personal=chance.random() < 0.5, project=project),
            lambda: waggle.update(memory_id, content=f"{rule} {number}"),
            lambda: waggle.link(memory_id, chance.choice(["contradicts", "depends_on"]), other_id),
            lambda: waggle.dismiss([memory_id]),
            lambda: waggle.erase([memory_id]),
        ]
    )()


def check(tx):
    memories = {each.id: each for each in records(tx)}
    for relation in tx.relations_of(memories):
        homes = {memories[end].project_id for end in (relation.source_id, relation.target_id)}
        assert homes == {relation.project_id}
    for memory in memories.values():
        for project in tx.projects():
            indexed = bool(tx.passages_of(IndexPartition(project.id, "memory"), [memory.id]))
            assert indexed == (project.id == memory.project_id and memory.status != "dismissed")
        for each in memory.evidence:
            said = tx.messages(memory.project_id, [each.message_key])[each.message_key]
            assert said.text[each.start : each.end] == each.quote
        in_conflict = any(each.is_open_conflict for each in tx.relations_of([memory.id]))
        assert in_conflict == (memory.status == "disputed")


@pytest.mark.parametrize("seed", range(12))
def test_records_stay_in_one_project_with_their_words(waggle, tmp_path, seed):
    chance = random.Random(seed)
    waggle.remember("Answer briefly", personal=True)
    waggle.remember("Orders are stored in Postgres")
    for number in range(30):
        with suppress(WaggleError):
            step(waggle, chance, number)
        waggle.read(check)

    shared = exported_text(waggle, None)
    assert '"transcript_text":' in shared
    assert f'"project":"{PERSONAL}"' not in shared
    with open_at(tmp_path / "other.db") as other:
        for project in (None, PERSONAL):
            import_bytes(other, export_bytes(waggle, Selection(project)).data)
        other.read(check)
