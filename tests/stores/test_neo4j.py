import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from tests.neo4j_support import cypher
from tests.support import say, statuses, texts
from waggle import Settings, Waggle
from waggle.model.errors import SettingsError, StoreBusyError, StoreError
from waggle.stores import open_store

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


@pytest.mark.parametrize(("asks_neo4j", "limit"), [(False, 3), (True, 5)])
def test_a_reader_never_mixes_the_states_before_and_after_a_correction(
    one, other, asks_neo4j, limit
):
    old = one.remember("Retry limit is 3").memory
    one.memories()
    corrections = ["Retry limit is 5"]

    def work(tx):
        before = tx.list_memories(old.project_id, ["current"])
        while corrections:
            other.update(old.id, content=corrections.pop())
        if asks_neo4j:
            assert sum(tx.count_memories(old.project_id).values()) == 2
        return {each.content for each in before + tx.list_memories(old.project_id, ["current"])}

    assert one.read(work) == {f"Retry limit is {limit}"}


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
    cypher("DROP INDEX waggle_Passage_shelf_owner")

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


def test_a_deprecated_statement_is_reported(one, neo4j_notices):
    one.read(lambda tx: tx._db.rows("MATCH (n:Ledger) RETURN id(n)"))
    assert "deprecated" in neo4j_notices.pop()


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
