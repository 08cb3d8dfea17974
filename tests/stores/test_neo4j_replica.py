"""What a server holds in memory of Neo4j is never out of date, and saves most round trips."""

import logging
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import neo4j
import numpy as np
import pytest

from tests.neo4j_support import cypher
from tests.stores.one_script import script
from tests.support import say, texts
from tests.team.conftest import Team
from waggle import Waggle
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import Evidence, Memory, Message, Project, Relation, message_key
from waggle.stores import open_store
from waggle.stores.neo4j import ledger, replica, search
from waggle.stores.neo4j.admin import Neo4jAdmin

BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
PROJECTS, SESSIONS, WORDS = "pq", "st", ["ant", "bee", "cat", "c++", "東京"]
IDS = [f"m-{n}" for n in range(6)]
KEYS = [message_key(session, name) for session in SESSIONS for name in "abc"]
SHELVES = [IndexPartition(project, "message") for project in PROJECTS]
QUERY = np.linspace(-1, 1, 8, dtype=np.float32)


class RolledBackError(Exception):
    pass


def change(tx, chance):
    """One write of any kind, which depends only on the seed and on what the store holds."""
    pick, at = chance.choice, BEGAN + timedelta(seconds=chance.randrange(10**7))
    project, shelf, key, memory_id = pick(PROJECTS), pick(SHELVES), pick(KEYS), pick(IDS)
    session, name = key.split("\x1f")
    words = " ".join(chance.choices(WORDS, k=chance.randrange(4)))
    passage = Passage(key, 0, 1, words, 5.0, pick([1.0, np.inf]), session, model=pick(["m", ""]))
    passage = passage._replace(vector=chance.randbytes(8) if passage.model else b"")
    stored = sorted(tx.passages_of(shelf, [key]), key=lambda each: each.address)[:1]
    match chance.randrange(12):
        case 0 | 1 | 2:
            tx.put_memory(
                replace(
                    Memory(memory_id, project, "fact", pick(WORDS), "stated", at, at),
                    status=pick(["current", "superseded"]),
                    evidence=(Evidence(session, name, 0, 1, "x", "user", at),),
                    branch=pick(["", "topic"]),
                    applies_to=pick([(), ("web",)]),
                )
            )
        case 3:
            for memory in tx.memories([memory_id]).values():
                tx.erase_memory(memory)
        case 4:
            ends, kind = chance.sample(IDS, 2), pick(["updates", "part_of"])
            tx.put_relation(Relation(f"r-{name}", project, *ends, kind, at))
        case 5:
            tx.delete_relation(f"r-{name}")
        case 6:
            tx.put_messages([Message(project, session, name, "user", words, at)])
        case 7:
            tx.erase_messages(project, [key])
        case 8 | 9:
            tx.add_passages(shelf, [passage] * chance.randint(1, 3))
        case 10:
            tx.replace_passages(shelf, [passage._replace(address=each.address) for each in stored])
        case 11:
            tx.drop_passages(shelf, [each.address for each in stored])
            tx.put_project(Project(project, words + project, BEGAN))


def seen(tx):
    def scored(shelf, hits):
        found = {each.address: each for each in tx.passages_at(shelf, hits.addresses.tolist())}
        pairs = zip(hits.addresses.tolist(), hits.scores.tolist(), strict=True)
        return sorted((found[address][:-1], round(score, 3)) for address, score in pairs)

    everything = [tx.relations_of(IDS), tx.memories(IDS), tx.branch_memories(), tx.projects()]
    for project, shelf in zip(PROJECTS, SHELVES, strict=True):
        everything += [
            *(tx.list_memories(project), tx.applied_paths(project), tx.messages(project, KEYS)),
            *(tx.memories_citing(project, KEYS[:3]), tx.last_messages(project, "s", 2)),
            {each.id for each in tx.memories_worded(project, "bee")},
            tx.term_counts(shelf, WORDS).holding,
            sorted(each[:-1] for each in tx.passages_of(shelf, KEYS)),
            len(tx.passages_unread_by(shelf, None, 99)),
            scored(shelf, tx.keyword_candidates(shelf, SearchFilter(), {"ant": 1, "c++": 2}, 400)),
            scored(shelf, tx.vector_candidates(shelf, SearchFilter(), "m", QUERY, 400)),
        ]
    return everything


@pytest.mark.parametrize(
    "limit",
    [(search, "_PAGE_ROWS", 4), (ledger, "CHANGES_KEPT", 1), (ledger, "_MOST_IDS", 2)],
    ids=lambda limit: limit[1],
)
def test_two_servers_see_what_sqlite_sees_whichever_wrote_or_failed(
    neo4j_settings, monkeypatch, limit
):
    monkeypatch.setattr(*limit)
    chance = random.Random(limit[1])

    def write(store, seed):
        inside, chance = [], random.Random(seed)

        def work(tx):
            for _ in range(chance.randint(1, 5)):
                change(tx, chance)
            if chance.random() < 0.5:
                inside.append(seen(tx))
            if chance.random() < 0.2:
                raise RolledBackError

        with suppress(RolledBackError):
            store.write("t", work)
        return inside

    with ExitStack() as stack:
        sqlite, *servers = (
            stack.enter_context(closing(open_store(replace(neo4j_settings, backend=backend))))
            for backend in ("sqlite", "neo4j", "neo4j")
        )
        for store in (sqlite, servers[0]):
            store.write("t", lambda tx: [tx.put_project(Project(p, p, BEGAN)) for p in PROJECTS])
        for _ in range(40):
            seed = chance.random()
            assert write(chance.choice(servers), seed) == write(sqlite, seed)
            assert chance.choice(servers).read("t", seen) == sqlite.read("t", seen)
    assert cypher("MATCH (c:Change) RETURN count(c)")[0][0] <= ledger.CHANGES_KEPT


def test_a_server_sees_a_database_that_was_put_back_and_written_as_often(neo4j_settings):
    with Waggle(neo4j_settings) as one:
        one.remember("Builds use Ninja")
        assert texts(one.search("builds")) == ["Builds use Ninja"]
        cypher("MATCH (n) WHERE NOT n:WaggleSchema DETACH DELETE n")
        with Waggle(neo4j_settings) as other:
            other.remember("Builds use Bazel")
            assert texts(one.search("builds")) == ["Builds use Bazel"]
            other.store.clear()
        assert one.projects() == []


def test_a_long_write_neither_holds_up_its_own_servers_readers_nor_shows(neo4j_settings):
    held, done = threading.Event(), threading.Event()
    with Waggle(neo4j_settings) as waggle, ThreadPoolExecutor(1) as pool:
        memory = waggle.remember("Builds use Ninja").memory

        def work(tx):
            tx.put_memory(replace(memory, content="Builds use Bazel"))
            held.set()
            done.wait(60)

        writing = pool.submit(waggle.store.write, waggle.tenant, work)
        held.wait(60)
        try:
            assert texts(waggle.search("builds")) == ["Builds use Ninja"]
        finally:
            done.set()
        writing.result()
        assert texts(waggle.search("builds")) == ["Builds use Bazel"]


def test_a_long_read_holds_up_neither_readers_nor_writers(neo4j_settings):
    held, done = threading.Event(), threading.Event()
    with Waggle(neo4j_settings) as waggle, ThreadPoolExecutor(1) as pool:
        waggle.remember("Builds use Ninja")
        reading = pool.submit(waggle.read, lambda tx: (tx.projects(), held.set(), done.wait()))
        held.wait(60)
        try:
            waggle.remember("Orders live in Postgres")
            assert "Builds use Ninja" in texts(waggle.search("builds"))
        finally:
            done.set()
        reading.result()
        assert "Orders live in Postgres" in texts(waggle.search("orders"))


def test_a_full_server_drops_other_tenants_and_projects(neo4j_settings, monkeypatch):
    monkeypatch.setattr(replica, "MOST_BYTES", 1)
    with Waggle(neo4j_settings) as waggle:
        waggle.store.read("another", lambda tx: tx.memories(["m-1"]))
        for project in "abcda":
            waggle.remember(f"Builds use Ninja in {project}", project=project)
            assert len(waggle.search("builds", project=project).results) == 1
        (kept,) = waggle.store._replicas._kept.values()
        assert len(kept.shelves) <= 4
        assert len(kept.memories.projects) <= 2


def test_the_round_trips_of_a_team_servers_calls(neo4j_settings, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "neo4j.io")
    # These are saved in the background, several requests' at once.
    monkeypatch.setattr(Neo4jAdmin, "put_events", lambda *_: None)
    with closing(open_store(neo4j_settings)) as store, ExitStack() as stack:
        stack.callback((team := Team(store)).stop)
        key = team.key()

        def trips(tool, expected, **arguments):
            caplog.clear()
            assert expected in str(team.call(key, tool, project="shop", **arguments))
            return len(re.findall(r"C: (BEGIN|RUN|COMMIT|ROLLBACK)\b", "\n".join(caplog.messages)))

        for cache, queue in (("Redis", "Kafka"), ("Postgres", "Celery")):
            turn = {
                "user_message": f"We decided to use {cache} for the {queue} dashboard.",
                "assistant_response": f"The {cache} panel flickers on Mondays.",
            }
            asked = {"query": f"{cache} panel flickers", "retrieval_mode": "verbatim"}
            counts = {
                "turn": trips("observe_conversation", cache, **turn),
                "store": trips("store_node", "m-", content=f"Jobs go through {queue}"),
                "query": trips("query_graph", "Mondays", **asked),
                "query again": trips("query_graph", "Mondays", **asked),
            }
    assert counts == {"turn": 8, "store": 5, "query": 4, "query again": 2}


def test_no_statement_of_everyday_work_scans_a_label(neo4j_settings, monkeypatch):
    statements = {}

    def noting(run):
        def noted(runner, statement, values=None, **more):
            statements[statement] = (values or {}) | more
            return run(runner, statement, values, **more)

        return noted

    def operators(plan):
        yield plan["operatorType"], plan["args"].get("Details", "")
        for child in plan.get("children", ()):
            yield from operators(child)

    with Waggle(neo4j_settings) as waggle:
        waggle.projects()
        with monkeypatch.context() as patch:
            for runner in (neo4j.Session, neo4j.ManagedTransaction):
                patch.setattr(runner, "run", noting(runner.run))
            say(waggle, "We chose SQLite for the cache.")
            script(waggle)
        with waggle.store._connection.session() as session:
            scans = [
                (statement, details)
                for statement, values in statements.items()
                for plan in [session.run(f"EXPLAIN {statement}", values).consume().plan]
                for operator, details in operators(plan)
                if "Scan" in operator and "WaggleSchema" not in details
            ]
    assert len(statements) > 15
    assert scans == []
