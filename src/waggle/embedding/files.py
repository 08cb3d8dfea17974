"""Finds a model's files in a folder or in the Hugging Face cache, and downloads them once."""

import os
from pathlib import Path
from typing import NamedTuple

from waggle.model.errors import ModelUnavailableError
from waggle.settings import DEFAULT_MODEL

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"


class ModelFiles(NamedTuple):
    network: Path
    tokenizer: Path


def hub_name(model: str) -> str:
    """The original's settings name the default model without its owner."""
    return DEFAULT_MODEL if model == DEFAULT_MODEL.partition("/")[2] else model


def _in_folder(folder: Path) -> ModelFiles | None:
    networks = [folder / name for name in _NETWORKS if (folder / name).exists()]
    if networks and (folder / _TOKENIZER).exists():
        return ModelFiles(networks[0], folder / _TOKENIZER)
    return None


def _hub_cache() -> Path:
    # The hub's documented layout, read directly: importing its library takes a fifth of a hook.
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or Path(caches, "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()


def local_files(model: str) -> ModelFiles | None:
    """The model's files if they are on this machine."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return _in_folder(folder)
    repository = _hub_cache() / f"models--{hub_name(model).replace('/', '--')}"
    revision = repository / "refs" / "main"
    if not revision.is_file():
        return None
    return _in_folder(repository / "snapshots" / revision.read_text(encoding="utf-8").strip())


def download(model: str) -> ModelFiles:
    """Fetches the model, with progress on standard error."""
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        raise ModelUnavailableError(f"{folder} needs {_TOKENIZER} and one of {_NETWORKS}")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # Offline this fails at once, where a download would retry for half a minute.
    get_hf_file_metadata(hf_hub_url(hub_name(model), _TOKENIZER))
    tokenizer = Path(hf_hub_download(hub_name(model), _TOKENIZER))
    for name in _NETWORKS:
        try:
            return ModelFiles(Path(hf_hub_download(hub_name(model), name)), tokenizer)
        except RemoteEntryNotFoundError:
            continue
    raise ModelUnavailableError(f"{model} has none of {_NETWORKS}")
