"""Stores and files for the tests of exchange."""

import io
import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

from tests.support import say
from waggle import Settings, Waggle
from waggle.engine.transfer.exporter import Selection, export_bundle
from waggle.exchange.abhi.pack import pack
from waggle.exchange.archive import export_bytes

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["files"]
EVERYTHING = Selection(project=None)
AT = "2026-01-05T10:00:00+00:00"


def open_at(path):
    return Waggle(Settings(db_path=path, model="deterministic"))


def exported(waggle, **options):
    return export_bytes(waggle, EVERYTHING, **options).data


def contents(waggle):
    """All that a store holds, in a form that is equal for equal stores."""
    bundle = export_bundle(waggle, EVERYTHING)
    kinds = (bundle.memories, bundle.relations, bundle.proposals)
    by_session = sorted(bundle.messages, key=lambda each: (each.project_id, each.session_id))
    return [*({each.id: each for each in kind} for kind in kinds), by_session]


def entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in members.items():
            archive.writestr(name, body)
    return b"WGL\x01" + buffer.getvalue()


def node(id, content="A claim.", **more):
    required = {"label": id, "node_type": "fact", "created_at": AT, "updated_at": AT}
    return {"id": id, "content": content, "project": "shop"} | required | more


def edge(id, source, relationship, target, **more):
    ends = {"source_id": source, "target_id": target}
    return {"id": id, "relationship": relationship, "created_at": AT} | ends | more


def foreign(nodes, edges=(), transcripts=()):
    return pack({}, {"nodes": nodes, "edges": edges, "transcripts": transcripts})[0]


def tangled(seed, size):
    """A foreign file whose nodes replace each other at random, in groups of five."""
    chance = random.Random(seed)
    pairs = {(n, n // 5 * 5 + chance.randrange(5)): 0 for n in chance.choices(range(size), k=size)}
    times = [f"2026-02-0{chance.randint(1, 9)}T10:00:00+00:00" for _ in pairs]
    edges = [
        edge(f"e{a}-{b}", f"n{a}", "updates", f"n{b}", created_at=at)
        for (a, b), at in zip(pairs, times, strict=True)
    ]
    return foreign([node(f"n{n}", f"Claim {n}") for n in range(size)], edges)


def quoted(waggle, claim, around="{}", session_id="s1", **options):
    """A memory with a message as its evidence, whatever capture makes of the words."""
    from waggle.model.passages import IndexPartition
    from waggle.model.records import Evidence, Message, new_id

    memory = waggle.remember(claim, session_id=session_id, **options).memory
    text = around.format(claim)
    message = Message(memory.project_id, session_id, new_id("t"), "user", text, memory.valid_from)
    start = text.index(claim)
    span = (start, start + len(claim))
    evidence = Evidence(session_id, message.id, *span, claim, "user", message.timestamp)

    def work(editor):
        editor.tx.put_messages([message])
        shelf = IndexPartition(memory.project_id, "message")
        editor.tx.add_passages(shelf, editor.message_passages(message))
        return editor.change(memory, replace(memory, evidence=(evidence,)))

    return waggle.edit(work)


def fill(waggle):
    """One of everything that a store can hold."""
    say(waggle, "We chose SQLite for the cache.", "Noted.", "2026-03-10T00:30+09:00")
    old = quoted(waggle, "Retry limit is 3", reason="Flaky network", tags=["z", "a"])
    new = waggle.update(old.id, content="Retry limit is 5")
    rule = waggle.remember(
        "Never log\u2028request bodies", node_type="constraint", anchors=["src/log.py:1-4"]
    ).memory
    goal = waggle.remember(
        "速さが目標", node_type="goal", depends_on=[rule.id], label="目標"
    ).memory
    waggle.link(new.id, "contradicts", goal.id, weight=0.5)
    undone = waggle.remember("Deploy on Fridays").memory
    waggle.update(undone.id, content="Deploy on Mondays")
    waggle.restore(undone.id, keep_both=True)
    waggle.propose(rule.id, "Never log bodies or headers", reason="Cookies")
    waggle.remember("Posts are Markdown", project="blog")
