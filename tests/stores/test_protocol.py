"""What every store must do, beyond what the engine's tests ask of it."""

import numpy as np
import pytest

from waggle.embedding.base import Embedding, unit
from waggle.model.errors import StoreError
from waggle.model.passages import IndexPartition, Passage, SearchFilter
from waggle.model.records import Project
from waggle.model.times import now

SHELF = IndexPartition("p", "message")


def add(store, passages, tenant="t"):
    def work(tx):
        tx.put_project(Project("p", "shop", now()))
        tx.add_passages(SHELF, passages)

    store.write(tenant, work)


def owners(store, search, tenant="t"):
    return store.read(
        tenant, lambda tx: {p.owner for p in tx.passages_at(SHELF, search(tx).addresses.tolist())}
    )


def zebras(tx):
    return tx.keyword_candidates(SHELF, SearchFilter(), {"zebra": 1.0}, 5)


def test_tenants_see_nothing_of_each_other(store):
    add(store, [Passage("ours", 0, 1, "zebra", 0.0)])
    add(store, [Passage("theirs", 0, 1, "zebra", 0.0)], tenant="u")
    assert (owners(store, zebras), owners(store, zebras, "u"), owners(store, zebras, "v")) == (
        {"ours"},
        {"theirs"},
        set(),
    )


def test_a_failed_write_leaves_no_trace_in_later_searches(store):
    add(store, [Passage("kept", 0, 1, "zebra", 0.0)])

    def fail(tx):
        tx.add_passages(SHELF, [Passage("lost", 0, 1, "zebra", 0.0)])
        assert len(zebras(tx).scores) == 2
        raise StoreError("injected")

    with pytest.raises(StoreError):
        store.write("t", fail)
    add(store, [Passage("later", 0, 1, "lion", 0.0)])
    assert owners(store, zebras) == {"kept"}


def test_neighbours_in_a_session_have_neighbouring_addresses(store):
    for owner in ("a1", "b1", "a2"):
        add(store, [Passage(owner, 0, 1, "x", 0.0, session_id=owner[0])])
    first, second = store.read("t", lambda tx: tx.passages_of(SHELF, ["a1", "a2"]))
    assert second.address == first.address + 1


def test_the_nearest_vectors_are_found_among_many_and_within_the_scope(store):
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(3000, 384)).astype(np.float32))
    query = vectors[0]
    vectors[:300] = unit(query + 1.2 * vectors[:300])
    vectors[2999] = unit(query + 2.5 * vectors[2999])
    stored = [Embedding(each, each, each, each).stored_vector() for each in vectors]
    add(
        store,
        [Passage(str(n), 0, 1, "x", float(n), model="m", vector=v) for n, v in enumerate(stored)],
    )
    assert owners(
        store, lambda tx: tx.vector_candidates(SHELF, SearchFilter(since=300), "m", query, 1)
    ) == {"2999"}
