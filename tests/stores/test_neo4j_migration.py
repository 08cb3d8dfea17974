"""Format 1 becomes format 2 whole, however the servers that migrate it are stopped or overlap."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.formats import graph, records
from tests.formats.test_released import assert_recalls, assert_whole
from tests.neo4j_support import cypher
from waggle import Waggle
from waggle.stores.neo4j import schema

SAMPLE = records.HERE / "neo4j-1"


class KilledError(Exception):
    pass


def assert_migrated(settings):
    with Waggle(settings) as waggle:
        assert_whole(records.of_store(waggle.store), SAMPLE)
        assert_recalls(waggle)


def test_a_migration_that_stops_half_way_shuts_old_servers_out_and_goes_on(
    neo4j_settings, monkeypatch
):
    graph.load(SAMPLE / "graph.jsonl")
    cypher(schema.MIGRATIONS[0][-1])
    cypher("CREATE VECTOR INDEX waggle_vector_0a_1b FOR (p:Passage) ON p.vector_0a_1b")
    vectors = (
        "MATCH (p:Passage) RETURN p[coalesce(p.vector_property, 'vector')]"
        " ORDER BY p.shelf, p.address"
    )
    before, change = cypher(vectors), schema.change

    def change_a_few(session, statement):
        if statement.startswith(match := "MATCH (n:MemoryPassage|MessagePassage)"):
            change(session, statement.replace(match, f"{match} WITH n LIMIT 5"))
            raise KilledError
        change(session, statement)

    with monkeypatch.context() as patch, Waggle(neo4j_settings) as waggle:
        patch.setattr(schema, "change", change_a_few)
        with pytest.raises(KilledError):
            waggle.store.admin.tenant_ids()
    assert cypher("MATCH (p:Passage) RETURN count(p.terms), count(p) > 5") == [[5, True]]
    assert cypher(f"RETURN {schema.VERSION}") == [[2]]

    with Waggle(neo4j_settings) as waggle:
        waggle.store.admin.tenant_ids()
    assert cypher(vectors) == before
    assert cypher("SHOW INDEXES YIELD type WHERE type IN ['VECTOR', 'FULLTEXT']") == []
    assert_migrated(neo4j_settings)


def test_servers_that_start_together_migrate_it_once(neo4j_settings):
    graph.load(SAMPLE / "graph.jsonl")

    def start(_):
        with Waggle(neo4j_settings) as waggle:
            return waggle.store.admin.tenant_ids()

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(start, range(3)))
    assert_migrated(neo4j_settings)
