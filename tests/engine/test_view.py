"""Every read takes its memories from the view, and so shows the same about each."""

import re
from pathlib import Path

import pytest

from tests.repo.support import commit, write
from tests.support import repository
from waggle.engine import read
from waggle.engine.read import browsing, survey

READS = {
    "search": lambda w, _: [each.record for each in w.search("retries wait").results],
    "brief": lambda w, _: w.brief().memories["decision"],
    "list": lambda w, _: w.memories(),
    "changes": lambda w, _: survey.changes(w, "1h").added,
    "why": lambda w, _: w.why("retry.py").memories,
    "check": lambda w, _: w.check().changed,
    "history": lambda w, memory_id: [w.history(memory_id).memory],
    "nearest": lambda w, _: w.bearing_on("retries wait two seconds", 3),
    "inbox": lambda w, _: [target for _, target in w.inbox().proposals],
    "proposals": lambda w, _: [target for _, target in browsing.proposals(w, "")],
}


@pytest.mark.parametrize("name", READS)
def test_every_read_shows_what_was_replaced_and_that_the_code_changed(name, waggle):
    folder = repository(Path.cwd())
    write("retry.py", "wait = 2\n")
    commit(folder)
    old = waggle.remember("Retries wait one second.").memory
    new = waggle.remember(
        "Retries wait two seconds.", supersedes=[old.id], anchors=["retry.py:1"]
    ).memory
    waggle.propose(new.id, "Retries wait three seconds.")
    write("retry.py", "wait = 30\n")
    shown = {each.id: each for each in READS[name](waggle, new.id)}[new.id]
    assert (shown.supersedes, shown.anchors[0].state) == ((old.id,), "changed")


def test_no_read_goes_around_the_view():
    loads = re.compile(
        r"tx\.(memories|memories_citing|list_memories|weightiest_memories|count_memories"
        r"|relations_of|list_relations)\("
    )
    modules = Path(read.__file__).parent.glob("*.py")
    assert [each.name for each in modules if loads.search(each.read_text())] == ["view.py"]


def test_a_stale_proposal_waits_for_nobody(waggle):
    memory = waggle.remember("Retries wait one second.").memory
    waggle.propose(memory.id, "Retries wait two seconds.")
    assert (len(waggle.brief().notices), len(waggle.inbox().proposals)) == (1, 1)
    waggle.update(memory.id, content="Retries wait three seconds.")
    assert (waggle.brief().notices, waggle.inbox().proposals) == ((), ())
    assert [each.status for each, _ in browsing.proposals(waggle, "")] == ["stale"]
