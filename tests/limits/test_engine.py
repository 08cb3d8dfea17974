"""Writing, reading, capture and distilling."""

import shlex
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.exchange.support import edge, foreign, node
from tests.limits.rows import FULL, prose, refused, row, value
from tests.support import in_memory, say, texts
from waggle import NewMessage, Settings, Waggle
from waggle.capture.extract.clauses import own_clauses
from waggle.clients.headless import reader_named
from waggle.clients.headless.run import ReaderError
from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.backfill import is_behind
from waggle.engine.read import survey
from waggle.engine.write import tending
from waggle.exchange.archive import import_bytes
from waggle.model import limits
from waggle.model.errors import StoreBusyError
from waggle.stores.sqlite import SqliteStore

SHAPES = {
    "prose": prose,
    "one word": lambda length: "a" * length,
    "spaces": lambda length: "a" + " " * (length - 2) + "b",
    "lines": lambda length: ("a\n" * length)[:length],
    "Japanese": lambda length: ("注文はデータベースに保存する、" * length)[:length],
    "openings": lambda length: ("`<a [(\"'*_" * length)[:length],
    "assignments": lambda length: ("key=a://b:" * length)[:length],
}


def many(waggle, count, edges=()):
    import_bytes(waggle, foreign([node(f"n{n}", f"Crate {n}") for n in range(count)], edges))


@row("A message or a memory", "model.limits.TEXT_CHARS")
@pytest.mark.parametrize("shape", SHAPES)
def test_a_text(waggle, shape):
    most = limits.TEXT_CHARS
    for store in (waggle.remember, lambda text: say(waggle, text)):
        with refused(most):
            store(SHAPES[shape](most + 1))
    text = SHAPES[shape](most if FULL else most // 50)
    assert waggle.remember(text).created
    assert say(waggle, text).stored_messages == 1
    assert waggle.brief()


@row("A reason or a note", "model.limits.REASON_CHARS")
@row("An id, name, label or tag", "model.limits.NAME_CHARS")
@row("Tags, anchors, paths or ids in one list", "model.limits.LIST_ITEMS")
@pytest.mark.parametrize(
    ("field", "most", "of_size"),
    [
        ("reason", limits.REASON_CHARS, prose),
        *((each, limits.NAME_CHARS, prose) for each in ("label", "project", "session_id")),
        ("tags", limits.NAME_CHARS, lambda size: [prose(size)]),
        ("applies_to", limits.LIST_ITEMS, lambda size: [f"p{n}" for n in range(size)]),
        ("tags", limits.LIST_ITEMS, lambda size: [f"t{n}" for n in range(size)]),
    ],
)
def test_a_field(waggle, field, most, of_size):
    with refused(most):
        waggle.remember("The cache is Redis.", **{field: of_size(most + 1)})
    assert waggle.remember("The cache is Redis.", **{field: of_size(most)}).created


@row("Memories that are kept, dismissed, pinned or erased at once", "model.limits.REVIEWED_AT_ONCE")
def test_memories_at_once(waggle):
    most, one = limits.REVIEWED_AT_ONCE, [waggle.remember("The cache is Redis.").memory.id]

    def tend(ids):
        return tending.tend(waggle, [tending.Step("dismiss", ids)])

    for verdict in (waggle.keep, tend, waggle.erase):
        with refused(most):
            verdict(one * (most + 1))
        assert verdict(one * most)


@row("Messages in one call", "model.limits.MESSAGES_PER_CALL")
def test_many_messages(waggle, lowered):
    most = lowered("model.limits.MESSAGES_PER_CALL", 50)
    said = [NewMessage("user", f"We decided that queue {n} is on h{n}.") for n in range(most + 1)]
    with refused(most):
        waggle.observe(said)
    assert waggle.observe(said[1:]).stored_messages == most


@row("Text in one call", "model.limits.CHARS_PER_CALL")
def test_much_text(waggle, lowered):
    most = lowered("model.limits.CHARS_PER_CALL", 32_000)
    said = [NewMessage("user", f"{n:2}{prose(most // 16 - 2)}") for n in range(16)]
    with refused(most):
        waggle.observe([*said, NewMessage("user", "a")])
    assert waggle.observe(said).stored_messages == 16


@row("Passages embedded as a text is written", "embedding.encoder._PASSAGES_EMBEDDED_AT_ONCE")
def test_passages_follow_later(waggle):
    project_id = waggle.remember(text := prose(45_000)).memory.project_id
    model = waggle.model()
    passages = len(TextEncoder(None).read("memory", text).parts)
    assert waggle.backfill.fill(project_id, model) == passages - 48
    assert not waggle.read(lambda tx: is_behind(tx, project_id, model))


@row("Waiting for another process's write", "stores.protocol.LOCK_WAIT_SECONDS")
def test_a_lock_is_not_waited_for_for_ever(db_path):
    store = SqliteStore(db_path) if FULL else SqliteStore(db_path, lock_wait=0.01)
    with Waggle(Settings.load(), store=store) as waggle:
        waggle.remember("Before")
        with closing(sqlite3.connect(db_path)) as other, pytest.raises(StoreBusyError):
            other.execute("BEGIN IMMEDIATE")
            waggle.remember("During")


@row("A query", "model.limits.QUERY_CHARS")
def test_a_query(waggle):
    waggle.remember("The cache is Redis.")
    for shape in SHAPES.values():
        with refused(limits.QUERY_CHARS):
            waggle.search(shape(limits.QUERY_CHARS + 1))
        assert len(waggle.search(shape(limits.QUERY_CHARS)).results) <= 1


@row("Words of a query", "recall.query._MOST_WORDS")
def test_the_words_of_a_query(waggle):
    waggle.remember("The cache is Redis.")
    filler = "the " * (value("recall.query._MOST_WORDS") - 1)
    assert texts(waggle.search(f"{filler}Redis"))
    assert not texts(waggle.search(f"zebra {filler}Redis"))


@row("Results of a search", "model.limits.RESULTS")
@row("Relations followed", "model.limits.DEPTH")
def test_results_and_depth(waggle):
    count = limits.RESULTS + 1
    pairs = [(n, (n * 7 + step) % count) for n in range(count) for step in (1, 2, 3)]
    links = [edge(f"e{a}-{b}", f"n{a}", "depends_on", f"n{b}") for a, b in pairs if a < b]
    many(waggle, count, links)
    most = {"limit": limits.RESULTS, "max_depth": limits.DEPTH}
    assert len(waggle.search("crate", **most).results) == limits.RESULTS
    for name, each in most.items():
        with refused(each):
            waggle.search("crate", **{name: each + 1})


@row("`token_budget`", "model.limits.MIN_TOKEN_BUDGET", "model.limits.MAX_TOKEN_BUDGET")
@row("A batch's least `token_budget`", "replies.distilling.LEAST_BUDGET")
@row("Memories in one listing", "model.limits.LISTED")
@pytest.mark.anyio
async def test_budgets_and_listings(waggle):
    from waggle.mcp.server import offered_tools

    many(waggle, limits.LISTED + 1 if FULL else 20)
    async with in_memory(waggle, tools=offered_tools("all")) as tools:
        for tool, name, most, step in [
            ("prime_context", "token_budget", limits.MIN_TOKEN_BUDGET, -1),
            ("prime_context", "token_budget", limits.MAX_TOKEN_BUDGET, 1),
            ("distill_conversation", "token_budget", value("replies.distilling.LEAST_BUDGET"), -1),
            ("aggregate_graph", "max_nodes", limits.LISTED, 1),
        ]:
            assert await tools(tool, **{name: most})
            assert str(most) in (await tools.error(tool, **{name: most + step})).replace(",", "")


@row("Memories compared for duplicates", "engine.read.survey.COMPARED")
def test_duplicates(waggle, lowered):
    many(waggle, (most := lowered("engine.read.survey.COMPARED", 20)) + 1)
    waggle.reindex()
    assert survey.duplicates(waggle, threshold=0.5)[1] == most


@row("Versions in one history", "engine.read.overview._LONGEST_HISTORY")
def test_a_long_history_still_ends_in_what_holds(waggle, lowered):
    count = (most := lowered("engine.read.overview._LONGEST_HISTORY", 20)) + 10
    many(waggle, count, [edge(f"e{n}", f"n{n + 1}", "updates", f"n{n}") for n in range(count - 1)])
    versions = [each.id for each in waggle.history("n0").versions]
    assert most <= len(versions) <= most + 2
    assert f"n{count - 1}" in versions


@row("Clauses of a message that the tagger reads", "capture.extract.clauses._MOST_CLAUSES")
@row("Plain statements from a message", "capture.thresholds.MOST_CLAIMS_A_MESSAGE")
@row("Other claims from a message", "capture.thresholds.MOST_NOTICED_A_MESSAGE")
def test_what_capture_leaves_is_stored_for_a_reader(waggle):
    talk = "We should keep it. " * 500
    assert len(own_clauses("user", TextEncoder(None).read("message", talk)).clauses) == 400
    rules = " ".join(f"Never deploy service{n} on host{n}." for n in range(60))
    assert 30 < len(say(waggle, rules).stored) <= 40 + 4
    hints = " ".join(f"I think queue{n} is probably best on broker{n}." for n in range(12))
    assert 0 < len([each for each in say(waggle, hints).stored if not each.established]) <= 4
    assert waggle.turns_to_distill() == 2
    assert texts(waggle.search("service59"))


@row("Messages in a batch", "model.limits.BATCH_MESSAGES")
@row("Memories in a reader's answer", "model.limits.MEMORIES_AN_ANSWER")
@row("The content of each", "model.limits.DISTILLED_CHARS")
def test_a_batch_and_its_answer(waggle, lowered):
    size = lowered("model.limits.BATCH_MESSAGES", 10)
    most = lowered("model.limits.MEMORIES_AN_ANSWER", 5)
    said = [NewMessage("user", f"Use crate {n}", f"t{n}") for n in range(size + 1)]
    waggle.observe(said, capture=False)
    batch = waggle.next_batch(tokens=limits.MAX_TOKEN_BUDGET)
    assert (len(batch.turns), batch.remaining) == (size, 1)
    lengths = [limits.DISTILLED_CHARS + 1, *[limits.DISTILLED_CHARS] * most]
    answer = [
        {"content": f"Use crate {n}. {prose(2001)}"[:length], "message_ids": [f"t{n}"]}
        for n, length in enumerate(lengths)
    ]
    with refused(most):
        waggle.answer_batch(batch.id, answer)
    done = waggle.answer_batch(batch.id, answer[:most])
    assert list(done.refused) == [0] and "2,000" in done.refused[0]


@row("A reader's time for one prompt", "clients.headless.run.ANSWER_SECONDS")
@row("A reader's output", "clients.headless.run.OUTPUT_BYTES")
def test_a_reader_that_never_ends(monkeypatch):
    def ask(code):
        reader_named(shlex.join([sys.executable, "-Sc", code])).ask("")

    with pytest.raises(ReaderError, match="16,000,000"):
        ask("while True: print('a' * 100_000)")
    monkeypatch.setattr("waggle.clients.headless.run.ANSWER_SECONDS", 0)
    with pytest.raises(ReaderError, match="timed out"):
        ask("import time; time.sleep(9999)")
