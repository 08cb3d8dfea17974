"""Recall with a model that is missing, late, broken or changed."""

import threading
from dataclasses import replace

import pytest

from tests.support import say, texts
from waggle import Settings, Waggle
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.embedding.files import DEFAULT_REVISION, local_files
from waggle.embedding.loader import ModelLoader, load_model
from waggle.model.errors import ModelUnavailableError
from waggle.model.passages import IndexPartition, SearchFilter
from waggle.settings import DEFAULT_MODEL

POSTGRES = "Orders are stored in Postgres"


class Renamed(DeterministicEmbedder):
    def __init__(self, name):
        self.name = name


class Broken(DeterministicEmbedder):
    def embed(self, texts):
        raise RuntimeError("out of memory")


def test_without_a_model_writes_succeed_and_vectors_follow(open_waggle, real_model):
    without = open_waggle(None)
    without.remember(POSTGRES)
    found = without.search("postgres")
    assert texts(found) == [POSTGRES]
    assert "keywords only" in found.notices[0]
    assert texts(without.search("Which database?")) == []

    with_model = open_waggle(real_model)
    with_model.search("anything")
    with_model.backfill.stop()
    assert with_model.statistics().passages_by_model == {DEFAULT_MODEL: 1}
    assert texts(with_model.search("Which database?")) == [POSTGRES]


def test_a_query_does_not_wait_for_a_slow_model(store):
    loaded = threading.Event()
    models = ModelLoader(lambda: loaded.wait() and DeterministicEmbedder())
    waggle = Waggle(Settings(), store=store, models=models, patience=0)
    waggle.remember(POSTGRES)
    found = waggle.search("postgres")
    loaded.set()
    assert texts(found) == [POSTGRES]
    assert "not ready" in found.notices[0]


def test_a_model_that_fails_loses_nothing(open_waggle):
    waggle = open_waggle(Broken())
    say(waggle, "Releases ship on Tuesdays.")
    assert texts(waggle.search("releases")) == ["Releases ship on Tuesdays."]
    assert waggle.statistics().passages_by_model == {"": 2}


def test_vectors_of_two_models_are_never_compared(open_waggle):
    one, other = open_waggle(Renamed("a")), open_waggle(Renamed("b"))
    shelf = IndexPartition(one.remember(POSTGRES).memory.project_id, "memory")
    vector = DeterministicEmbedder().embed([[POSTGRES]])[0].vector

    def hits(model):
        return len(
            one.read(
                lambda tx: tx.vector_candidates(shelf, SearchFilter(), model, vector, 5)
            ).scores
        )

    assert (hits("a"), hits("b")) == (1, 0)
    assert other.reindex() == 1
    assert (hits("a"), hits("b")) == (0, 1)


def test_the_stand_in_model_leaves_real_vectors_alone(open_waggle, waggle):
    open_waggle(Renamed("real")).remember(POSTGRES)
    assert waggle.reindex() == 0
    assert texts(waggle.search("postgres")) == [POSTGRES]


def test_strict_mode_fails_without_the_model(tmp_path):
    settings = replace(Settings(), model=str(tmp_path), startup_mode="strict")
    with Waggle(settings) as waggle, pytest.raises(ModelUnavailableError, match=r"tokenizer\.json"):
        waggle.remember(POSTGRES)


def test_the_hub_cache_is_read_as_the_hub_writes_it(real_model):
    from huggingface_hub import try_to_load_from_cache

    files = local_files("all-MiniLM-L6-v2")
    cached = try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json", revision=DEFAULT_REVISION)
    assert str(files.tokenizer) == cached
    from_folder = load_model(str(files.tokenizer.parent))
    assert (
        from_folder.embed([[POSTGRES]])[0].vector == real_model.embed([[POSTGRES]])[0].vector
    ).all()
