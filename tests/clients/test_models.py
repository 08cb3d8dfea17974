"""Finding the model, and what happens to vectors when it changes."""

import shutil

import pytest

from tests.clients.support import added, turn, write
from tests.support import texts
from waggle import Settings, Waggle
from waggle.clients.doctor import store
from waggle.embedding import files
from waggle.embedding.loader import load_model
from waggle.settings import DEFAULT_MODEL

CACHED = f"models--{DEFAULT_MODEL.replace('/', '--')}"


def findings(settings):
    return [each for each in store.model_and_store(settings) if each.status != "ok"]


@pytest.fixture
def folder(tmp_path, real_model):
    found = files.local_files(DEFAULT_MODEL)
    (tmp_path / "model").mkdir()
    shutil.copy(found.network, tmp_path / "model/model.onnx")
    shutil.copy(found.tokenizer, tmp_path / "model")
    return tmp_path / "model"


def test_other_weights_in_the_same_folder_are_never_compared(folder, db_path):
    settings = Settings(model=str(folder))
    with Waggle(settings) as waggle:
        waggle.remember("Invoices are paid by bank transfer.")
    assert findings(settings) == []

    # An empty doc_string field: another file, with the same dimension.
    write(folder / "model.onnx", (folder / "model.onnx").read_bytes() + b"\x32\x00")
    (mismatch,) = findings(settings)
    assert f"have vectors of {folder}@" in mismatch.message
    with Waggle(Settings(model=str(folder / "gone"))) as waggle:
        assert texts(waggle.search("invoices"))
        assert not texts(waggle.search("billing payment method"))
    mismatch.fix()
    assert findings(settings) == []
    with Waggle(settings) as waggle:
        assert texts(waggle.search("billing payment method"))


def test_hooks_never_download_and_work_without_the_model(tmp_path, monkeypatch, db_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("WAGGLE_MODEL", DEFAULT_MODEL)
    turn("We chose SQLite for the cache.")
    assert "SQLite" in added("start", session="two")
    assert not (tmp_path / "empty").exists()
    assert [each.check for each in findings(Settings.load())] == ["model", "vectors"]


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("HF_HUB_CACHE", "cache"),
        ("HUGGINGFACE_HUB_CACHE", "cache"),
        ("HF_HOME", "cache/hub"),
        ("XDG_CACHE_HOME", "cache/huggingface/hub"),
        ("NONE", ".cache/huggingface/hub"),
    ],
)
def test_the_default_model_is_its_pinned_revision_in_the_hubs_cache(
    home, monkeypatch, variable, below
):
    for name in files.CACHE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, "~/cache")
    snapshot = home / below / CACHED / "snapshots" / files.DEFAULT_REVISION
    write(home / below / CACHED / "refs/main", "a later revision that another program fetched")
    write(snapshot / "tokenizer.json", "{}")
    assert files.local_files(DEFAULT_MODEL) is None
    network = write(snapshot / "onnx/model_quantized.onnx", "cut short")
    assert files.local_files(DEFAULT_MODEL).network == network
    (broken,) = findings(Settings())
    assert (broken.status, str(home / below / CACHED) in broken.mend) == ("problem", True)


@pytest.mark.parametrize("name", ["./missing", "~/missing"])
def test_a_folder_without_a_model_is_not_looked_for_on_the_hub(name):
    with pytest.raises(Exception, match=r"needs tokenizer\.json"):
        load_model(name)
