"""Finds a model's files in a folder or in the Hugging Face cache, and downloads them once."""

import hashlib
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from waggle.embedding.shutdown import before_exit
from waggle.model.errors import ModelUnavailableError
from waggle.settings import DEFAULT_MODEL, expanded, name_socks_version

# Capture and the ranking were fitted on exactly these weights.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
CACHE_VARIABLES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME")
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_SAMPLES, _SAMPLE_BYTES = 64, 4096


class ModelFiles(NamedTuple):
    network: Path
    tokenizer: Path


def _hub_name(model: str) -> str:
    """Adds the default model's owner, which the original's settings leave out."""
    return DEFAULT_MODEL if model == DEFAULT_MODEL.partition("/")[2] else model


def stored_name(model: str, files: ModelFiles) -> str:
    """Names what its vectors are stored under. Other weights get another name."""
    if _hub_name(model) == DEFAULT_MODEL:
        return DEFAULT_MODEL
    # Samples, since every hook would otherwise hash hundreds of megabytes.
    size = files.network.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with files.network.open("rb") as network:
        for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
            network.seek(offset)
            digest.update(network.read(_SAMPLE_BYTES))
    return f"{model}@{digest.hexdigest()[:8]}"


def _in_folder(folder: Path, networks: tuple[str, ...] = _NETWORKS) -> ModelFiles | None:
    found = [folder / name for name in networks if (folder / name).exists()]
    if found and (folder / _TOKENIZER).exists():
        return ModelFiles(found[0], folder / _TOKENIZER)
    return None


def _hub_cache() -> Path:
    # The hub's documented layout, read directly: importing its library takes a fifth of a hook.
    below = ("", "", "hub", "huggingface/hub")
    for variable, rest in zip(CACHE_VARIABLES, below, strict=True):
        if given := os.environ.get(variable):
            return expanded(given) / rest
    return Path.home() / ".cache" / below[-1]


def local_files(model: str) -> ModelFiles | None:
    """The model's files if they are on this machine. The hub shows a file only once it is whole."""
    if (folder := expanded(model)).is_dir():
        return _in_folder(folder)
    repository = _hub_cache() / f"models--{_hub_name(model).replace('/', '--')}"
    if _hub_name(model) == DEFAULT_MODEL:
        return _in_folder(repository / "snapshots" / DEFAULT_REVISION, _NETWORKS[:1])
    revision = repository / "refs" / "main"
    if not revision.is_file():
        return None
    return _in_folder(repository / "snapshots" / revision.read_text(encoding="utf-8").strip())


def is_folder(model: str) -> bool:
    return expanded(model).is_dir() or expanded(model).is_absolute() or model.startswith(".")


def download(model: str) -> ModelFiles:
    """Fetches the model, with progress on standard error."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Xet has a network client and threads of its own. Plain HTTP takes the same proxy throughout.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    name_socks_version()
    with before_exit():
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub.errors import RemoteEntryNotFoundError

        from waggle.embedding.progress import DownloadBar

    name = _hub_name(model)
    # The default model is public, so the user's token for the hub is not sent.
    revision, token = (DEFAULT_REVISION, False) if name == DEFAULT_MODEL else (None, None)
    # Offline this fails at once, where a download would retry for half a minute.
    get_hf_file_metadata(hf_hub_url(name, _TOKENIZER, revision=revision), token=token)
    fetch = partial(hf_hub_download, name, revision=revision, token=token, tqdm_class=DownloadBar)
    tokenizer = Path(fetch(_TOKENIZER))
    for network in _NETWORKS:
        try:
            return ModelFiles(Path(fetch(network)), tokenizer)
        except RemoteEntryNotFoundError:
            continue
    raise incomplete(model)


def incomplete(model: str) -> ModelUnavailableError:
    return ModelUnavailableError(f"{model} needs {_TOKENIZER} and one of {', '.join(_NETWORKS)}")
