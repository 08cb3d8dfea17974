"""SQLite and Neo4j side by side: the same answers, and moving between them."""

import random
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.exchange.support import contents, exported, fill, open_at
from tests.neo4j_support import ENVIRONMENT, cypher
from tests.stores.one_script import answers, script
from tests.support import run, run_json, texts
from waggle import Waggle
from waggle.exchange import store_copy
from waggle.exchange.archive import import_bytes
from waggle.exchange.errors import BadFileError
from waggle.model.errors import InvalidInputError
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import Project
from waggle.model.team import ApiKey, AuditEvent, Tenant
from waggle.model.times import now
from waggle.stores import open_store


def test_one_script_gives_the_same_memories_and_answers(neo4j_settings, tmp_path):
    with open_at(tmp_path / "a.db") as sqlite, Waggle(neo4j_settings) as neo4j:
        seen = script(neo4j)
        assert seen == script(sqlite)
        with open_at(tmp_path / "b.db") as copy:
            import_bytes(copy, exported(neo4j))
            assert contents(copy) == contents(neo4j)
            assert answers(copy)["statuses"] == seen["statuses"]
    assert (seen["now"][0], seen["then"][0]) == ("Orders live in Postgres", "Orders live in MySQL")
    assert "Orders are frozen" in set(seen["then"]) - set(seen["now"])
    assert (seen["review"], seen["deleted"]) == (["Back up orders with mysqldump"], [])


def test_keyword_scores_are_equal_whatever_other_tenants_hold(neo4j_settings):
    chance, shelf = random.Random(0), IndexPartition("p", "message")
    words = ["a/b.py", "c++", "c#", "or", 'x"y', "a\\b", "k:v", "-", "*", "東京", "é", "1.5", "e@f"]
    passages = [
        Passage(str(n), 0, 1, " ".join(chance.choices(words, k=chance.randrange(9))), n)._replace(
            retired_at=chance.choice([float("inf"), 5.0, 50.0]), session_id=chance.choice("st")
        )
        for n in range(60)
    ]
    scopes = [
        SearchFilter(),
        SearchFilter(since=20, until=40),
        SearchFilter(retired_by=10),
        SearchFilter(session_id="s"),
    ]
    asked = [({w: 1.0, chance.choice(words): 0.5}, chance.choice(scopes)) for w in words]

    def work(tx):
        tx.put_project(Project("p", "shop", now()))
        tx.add_passages(shelf, passages)
        first, second = tx.passages_of(shelf, ["1"]) + tx.passages_of(shelf, ["2"])
        tx.drop_passages(shelf, [first.address])
        tx.replace_passages(shelf, [second._replace(terms="c++ c++")])

    def rework(tx):
        stored = tx.passages_of(shelf, [str(n) for n in range(20)])
        tx.drop_passages(shelf, [each.address for each in stored[:10]])
        tx.replace_passages(shelf, [each._replace(terms="c# 東京") for each in stored[10:]])
        tx.add_passages(shelf, passages[30:40])
        return tx

    def ask(tx):
        found = [tx.keyword_candidates(shelf, scope, terms, 8) for terms, scope in asked]
        ranked = [
            sorted(h.scores[h.retired == kind].tolist()) for h in found for kind in (True, False)
        ]
        return tx.term_counts(shelf, words), [score for each in ranked for score in each]

    results = []
    for backend in ("sqlite", "neo4j"):
        with closing(open_store(replace(neo4j_settings, backend=backend))) as store:
            store.write("t", work)
            store.write("crowd", work)
            store.write("crowd", lambda tx: tx.add_passages(shelf, [passages[3]] * 200))
            results.append([store.read("t", ask), store.write("t", lambda tx: ask(rework(tx)))])
    for (counts, scores), (our_counts, our_scores) in zip(*results, strict=True):
        assert len(scores) > 50
        assert (our_counts, our_scores) == (counts, pytest.approx(scores, rel=1e-4))


def fill_team(settings):
    for tenant in ("local-default", "acme"):
        with Waggle(replace(settings, default_tenant_id=tenant)) as waggle:
            fill(waggle)
            waggle.forget(waggle.remember(f"A mistake of {tenant}").memory.id)
            admin = waggle.store.admin
            admin.put_tenant(Tenant(tenant, tenant.title(), now(), retention_days=7))
            admin.put_key(ApiKey(f"k-{tenant}", tenant, "ci", "digest", ("graph:read",), now()))
            admin.put_events([AuditEvent(tenant, tenant, now(), "x", "me", details={"n": 1})])


def everything(settings):
    def of_project(tx, project):
        messages, memories = list(tx.scan_messages(project.id)), tx.list_memories(project.id)
        passages = [
            *tx.passages_of(IndexPartition(project.id, "message"), [each.key for each in messages]),
            *tx.passages_of(IndexPartition(project.id, "memory"), [each.id for each in memories]),
        ]
        lists = (tx.list_relations, tx.list_proposals, tx.list_activity)
        return [
            *(project, messages, memories, *(each(project.id) for each in lists)),
            {each._replace(address=0) for each in passages},
            [tx.tombstones(project.id, kind) for kind in ("memory", "message", "relation")],
        ]

    with closing(open_store(settings)) as store:
        admin = store.admin
        return {
            tenant: [
                *(admin.tenant(tenant), admin.keys(tenant), admin.events(tenant)),
                store.read(tenant, lambda tx: [of_project(tx, each) for each in tx.projects()]),
            ]
            for tenant in admin.tenant_ids()
        }


def test_a_store_moves_to_neo4j_and_back_whole(neo4j_settings, tmp_path):
    sqlite = replace(neo4j_settings, backend="sqlite")
    with pytest.raises(InvalidInputError, match="nothing to move"):
        store_copy.move(sqlite, "neo4j")
    fill_team(sqlite)
    before = everything(sqlite)

    moved = run_json("move-store", "--to", "neo4j", **ENVIRONMENT)
    assert (moved["copied"]["tenants"], moved["copied"]["keys"]) == (2, 2)
    assert everything(neo4j_settings) == everything(sqlite) == before

    with pytest.raises(InvalidInputError, match="--replace"):
        store_copy.move(sqlite, "sqlite")
    elsewhere = replace(sqlite, db_path=tmp_path / "back.db")
    store_copy.move(elsewhere, "sqlite")
    assert everything(elsewhere) == before


def test_a_backup_restores_after_changes_and_after_a_total_loss(neo4j_settings, tmp_path):
    fill_team(neo4j_settings)
    before, file = everything(neo4j_settings), tmp_path / "backup.db"
    run("backup", file, **ENVIRONMENT)

    with Waggle(neo4j_settings) as running:
        running.remember("Said after the backup")
        changed = everything(neo4j_settings)
        (junk := tmp_path / "junk.db").write_text("not a backup")
        with pytest.raises(BadFileError):
            store_copy.restore_neo4j(neo4j_settings, junk)
        earlier = Path(run_json("restore", file, "--yes", **ENVIRONMENT)["earlier_state"])
        assert everything(neo4j_settings) == before
        assert "Retry limit is 5" in texts(running.search("retry limit", mode="graph"))
    assert everything(replace(neo4j_settings, backend="sqlite", db_path=earlier)) == changed

    cypher("MATCH (n) WHERE NOT n:WaggleSchema DETACH DELETE n")
    store_copy.restore_neo4j(neo4j_settings, file)
    assert everything(neo4j_settings) == before
