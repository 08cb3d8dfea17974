"""Loads the model in the background, so that nothing has to wait for it."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec

from waggle.embedding import files
from waggle.embedding.base import Embedder
from waggle.embedding.deterministic import DETERMINISTIC, DeterministicEmbedder
from waggle.embedding.shutdown import before_exit
from waggle.model.errors import ModelUnavailableError, NoRuntimeError

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60


def load_model(model: str, *, download: bool = True) -> Embedder:
    """Loads a model by its hub name or folder, or the stand-in for `deterministic`."""
    if model.lower() == DETERMINISTIC:
        return DeterministicEmbedder()
    if find_spec("onnxruntime") is None:
        raise NoRuntimeError(
            "ONNX Runtime is not installed, as on systems that it has no build for"
        )
    with before_exit():
        from waggle.embedding.onnx import OnnxEmbedder

    found = files.local_files(model)
    if found is None:
        if files.is_folder(model):
            raise files.incomplete(model)
        if not download:
            raise ModelUnavailableError(f"{model} is not downloaded yet")
        with before_exit():
            print(f"Waggle is fetching its embedding model, {model}.", file=sys.stderr, flush=True)
        found = files.download(model)
    with before_exit():
        return OnnxEmbedder(files.stored_name(model, found), found)


def cause_of(error: Exception) -> str:
    """Shortens an error of the hub or the runtime to its first line."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


class ModelLoader:
    """Hands out the model once it is there, and tries again a while after a failure."""

    def __init__(self, load: Callable[[], Embedder]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started_at = 0.0
        self._model: Embedder | None = None
        self.failure = ""

    def get(self, patience: float | None) -> Embedder | None:
        """Waits until `patience` seconds after loading began, or without limit for `None`."""
        if self._model is not None:
            return self._model
        with self._lock:
            if self._thread is None or (
                not self._thread.is_alive() and time.monotonic() > self._started_at + _RETRY_SECONDS
            ):
                self._started_at = time.monotonic()
                self._thread = threading.Thread(target=self._run, name="waggle-model", daemon=True)
                self._thread.start()
            thread, waited = self._thread, time.monotonic() - self._started_at
        thread.join(None if patience is None else max(0.0, patience - waited))
        return self._model

    def _run(self) -> None:
        try:
            self._model, self.failure = self._load(), ""
        except Exception as error:
            self.failure = cause_of(error)
            # A process that is ending refuses new threads, which is no fault of the model.
            if threading.main_thread().is_alive():
                logger.warning("The embedding model could not be loaded: %s", self.failure)
