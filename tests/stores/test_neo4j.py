import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from tests.neo4j_support import cypher
from tests.support import say, statuses, texts
from waggle import Settings, Waggle
from waggle.embedding.base import Embedding, unit
from waggle.model.errors import SettingsError, StoreBusyError, StoreError
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.stores import open_store
from waggle.stores.neo4j import search

SHELF = IndexPartition("p", "memory")
BLOCKED = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"


@pytest.fixture
def one(neo4j_settings):
    with Waggle(neo4j_settings) as waggle:
        yield waggle


@pytest.fixture
def other(neo4j_settings):
    """A second server on the same database."""
    with Waggle(neo4j_settings, store=open_store(neo4j_settings, lock_wait=5)) as waggle:
        yield waggle


def test_memories_and_relations_are_nodes_and_relationships(one):
    (old,) = say(one, "We chose SQLite for the cache.").stored
    one.update(old.id, content="The cache is Redis")
    assert cypher(
        "MATCH (p:Project)<-[:IN_PROJECT]-(new:Memory)-[:UPDATES]->(old)-[:CITES]->(said:Message)"
        " RETURN p.name, new.content, old.status, said.text"
    ) == [["shop", "The cache is Redis", "superseded", "We chose SQLite for the cache."]]


def test_deleting_leaves_the_words_in_no_property_and_no_node_behind(one):
    (secret,) = say(one, "We chose Zanzibarium for the cache.").stored
    one.link(secret.id, "depends_on", one.remember("Caches may be lost").memory.id)
    one.propose(secret.id, "We chose Zanzibarium two")
    everything = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN properties(n), properties(r)"
    assert "anzibar" in str(cypher(everything))
    one.forget(secret.id)
    assert "anzibar" not in str(cypher(everything))
    assert cypher("MATCH (m:Memory) RETURN m.content") == [["Caches may be lost"]]


def test_racing_servers_leave_one_current_memory(one, other):
    first = one.remember("Retry limit is 0").memory
    proposal = one.propose(first.id, "Retry limit is 1")
    one.review(proposal.id, approve=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda server: server.apply(proposal.id), [one, other] * 2))
    assert statuses(other) == {"Retry limit is 0": "superseded", "Retry limit is 1": "current"}


def test_a_reader_never_mixes_the_states_before_and_after_a_correction(one, other):
    old = one.remember("Retry limit is 3").memory
    corrections = ["Retry limit is 5"]

    def work(tx):
        before = tx.list_memories(old.project_id, ["current"])
        while corrections:
            other.update(old.id, content=corrections.pop())
        return {each.content for each in before + tx.list_memories(old.project_id, ["current"])}

    assert one.read(work) == {"Retry limit is 5"}


def test_a_held_lock_lets_readers_and_other_tenants_on_and_refuses_writes(one, neo4j_settings):
    one.remember("before")
    held, done = threading.Event(), threading.Event()
    impatient = Waggle(neo4j_settings, store=open_store(neo4j_settings, lock_wait=0.1))
    with impatient, ThreadPoolExecutor(1) as pool:
        pool.submit(one.store.write, one.tenant, lambda _: (held.set(), done.wait(60)))
        held.wait(60)
        try:
            with pytest.raises(StoreBusyError, match="busy"):
                impatient.remember("during")
            assert texts(impatient.search("before")) == ["before"]
            assert impatient.store.write("another", lambda tx: tx.projects()) == []
        finally:
            done.set()
    assert set(statuses(one)) == {"before"}


def test_a_correction_does_not_deadlock_with_the_writer_behind_it(one, other, caplog):
    project = one.read(lambda tx: one.finder.choose(tx, "")).project
    one.store.write(one.tenant, lambda tx: tx.put_project(project))
    behind = []

    def rewrite(tx):
        tx.put_project(project)
        if not behind:
            behind.append(pool.submit(other.remember, "Builds use Ninja"))
            while not cypher(BLOCKED) and not behind[0].done():
                time.sleep(0.05)

    with ThreadPoolExecutor(1) as pool:
        one.store.write(one.tenant, rewrite)
        assert behind[0].result().memory.content == "Builds use Ninja"
    assert "Deadlock" not in caplog.text


def test_a_large_shelf_gets_an_index_that_honours_scope_and_own_writes(one, monkeypatch):
    monkeypatch.setattr(search, "INDEXED_FROM", 300)
    vectors = unit(np.random.default_rng(0).normal(size=(402, 64)).astype(np.float32))
    query = vectors[0]
    vectors[1:400] = unit(query + vectors[1:400])
    vectors[400], vectors[401] = -query, query
    stored = [Embedding(each, each, each, each).stored_vector() for each in vectors]
    passages = [Passage(str(n), 0, 1, "x", n, model="m", vector=v) for n, v in enumerate(stored)]

    def nearest(tx, limit=1, **scope):
        hits = tx.vector_candidates(SHELF, SearchFilter(**scope), "m", query, limit)
        return {each.owner for each in tx.passages_at(SHELF, hits.addresses.tolist())}

    one.store.write("t", lambda tx: tx.add_passages(SHELF, passages[:401]))
    exact = one.store.read("t", lambda tx: nearest(tx, 5))
    for _ in range(600):
        if names := cypher("MATCH (s:Shelf) RETURN s.vector_indexes")[0][0]:
            break
        time.sleep(0.1)
    indexed = "CALL db.index.vector.queryNodes($name, 9, $query) YIELD node RETURN node.owner"
    assert ["0"] in cypher(indexed, name=f"waggle_{names[0]}", query=query.tolist())
    assert one.store.read("t", lambda tx: nearest(tx, 5)) == exact
    assert one.store.read("t", lambda tx: nearest(tx, since=400)) == {"400"}
    assert one.store.read("u", nearest) == set()

    def add_and_search(tx):
        tx.add_passages(SHELF, passages[401:])
        return nearest(tx, 2)

    assert one.store.write("t", add_and_search) == {"0", "401"}
    one.store.clear()
    assert cypher("SHOW VECTOR INDEXES YIELD name") == []


@pytest.mark.parametrize(
    ("version", "cause"), [(99, "Upgrade Waggle"), (None, "another program's data")]
)
def test_a_database_that_is_not_ours_is_left_untouched(one, version, cause):
    ((ours,),) = cypher("MATCH (s:WaggleSchema) RETURN s.version")
    cypher("MATCH (s:WaggleSchema) SET s.version = $version CREATE (:Recipe)", version=version)
    try:
        with pytest.raises(StoreError, match=cause):
            one.remember("x")
        assert cypher("MATCH (n) RETURN count(n)") == [[2]]
    finally:
        cypher("MATCH (s:WaggleSchema) SET s.version = $version", version=ours)


def test_racing_servers_migrate_together(neo4j_settings):
    cypher("MATCH (s:WaggleSchema) SET s.version = 0")
    cypher("DROP INDEX waggle_memory_keywords")

    def write(number):
        with Waggle(neo4j_settings) as waggle:
            waggle.remember(f"note {number}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    with Waggle(neo4j_settings) as waggle:
        assert len(waggle.search("note").results) == 3


@pytest.mark.parametrize(
    ("wrong", "mend"),
    [({"neo4j_password": "wrong"}, "NEO4J_PASSWORD"), ({"neo4j_database": "nope"}, "DATABASE")],
)
def test_a_wrong_setting_is_named(neo4j_settings, wrong, mend):
    with Waggle(replace(neo4j_settings, **wrong)) as waggle, pytest.raises(StoreError, match=mend):
        waggle.remember("x")


def test_an_outage_is_a_clear_error():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        uri = f"neo4j://127.0.0.1:{silent.getsockname()[1]}"
        store = open_store(Settings(backend="neo4j", neo4j_uri=uri))
        with closing(store), pytest.raises(StoreBusyError, match="cannot be reached"):
            store.admin.key("k")


@pytest.mark.parametrize(
    "uri", ["", "localhost:7687", "http://localhost:7474", "neo4j://me:secret@db", "bolt://db:x"]
)
def test_an_address_that_cannot_work_is_refused_and_not_repeated(uri):
    with pytest.raises(SettingsError, match="WAGGLE_NEO4J_URI") as refusal:
        open_store(Settings(backend="neo4j", neo4j_uri=uri))
    assert "secret" not in str(refusal.value)
