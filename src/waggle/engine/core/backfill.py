"""Gives vectors to passages that were written without the model, or with another one."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from waggle.embedding.base import Embedder
from waggle.embedding.deterministic import DETERMINISTIC
from waggle.embedding.encoder import embed_understood, with_embedding
from waggle.engine.core.editor import memory_text
from waggle.model.errors import ModelUnavailableError, WaggleError
from waggle.model.passages import IndexPartition, Passage
from waggle.stores.protocol import Store, Transaction, WriteTransaction

logger = logging.getLogger(__name__)

_BATCH = 64
_WAIT_SECONDS = 1.5


def partitions(project_id: str) -> tuple[IndexPartition, IndexPartition]:
    return IndexPartition(project_id, "memory"), IndexPartition(project_id, "message")


def _unread(
    tx: Transaction, partition: IndexPartition, model: Embedder, limit: int
) -> list[Passage]:
    # The stand-in model must not overwrite a real model's work.
    return tx.passages_unread_by(
        partition, None if model.name == DETERMINISTIC else model.name, limit
    )


def is_behind(tx: Transaction, project_id: str, model: Embedder) -> bool:
    return any(_unread(tx, each, model, 1) for each in partitions(project_id))


def _batch(
    partition: IndexPartition, model: Embedder, tx: Transaction
) -> list[tuple[Passage, str]]:
    passages = _unread(tx, partition, model, _BATCH)
    owners = {each.owner for each in passages}
    texts: Mapping[str, str]
    if partition.kind == "memory":
        texts = {key: memory_text(each) for key, each in tx.memories(owners).items()}
    else:
        texts = {key: each.text for key, each in tx.messages(partition.project_id, owners).items()}
    return [(each, texts.get(each.owner, "")[each.start : each.end]) for each in passages]


def _save(
    partition: IndexPartition, filled: Sequence[tuple[Passage, Passage]], tx: WriteTransaction
) -> None:
    # A passage that changed or was erased while the model ran is left for the next round.
    stored = set(tx.passages_at(partition, [before.address for before, _ in filled]))
    tx.replace_passages(partition, [after for before, after in filled if before in stored])


class Backfill:
    def __init__(self, store: Store, tenant: str) -> None:
        self._store, self._tenant = store, tenant
        self._threads: dict[str, threading.Thread] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def fill(
        self, project_id: str, model: Embedder, progress: Callable[[int], None] = lambda _: None
    ) -> int:
        """Embeds what the model has not read of a project, and returns how many passages."""
        done = 0
        for partition in partitions(project_id):
            while not self._stopping.is_set() and (
                batch := self._store.read(self._tenant, partial(_batch, partition, model))
            ):
                embeddings = embed_understood(model, [[text] for _, text in batch])
                if embeddings is None:
                    raise ModelUnavailableError(f"The model {model.name} failed on stored text.")
                filled = [
                    (passage, with_embedding(passage, model.name, embedding))
                    for (passage, _), embedding in zip(batch, embeddings, strict=True)
                ]
                self._store.write(self._tenant, partial(_save, partition, filled))
                done += len(batch)
                progress(len(batch))
        return done

    def catch_up(self, project_id: str, model: Embedder) -> bool:
        """Starts filling in the background if there is need, and returns whether it still runs.

        The call that starts it waits a little, which often suffices.
        """
        if not self._store.read(self._tenant, lambda tx: is_behind(tx, project_id, model)):
            return False
        with self._lock:
            if (running := self._threads.get(project_id)) and running.is_alive():
                return True
            thread = threading.Thread(
                target=self._fill_quietly, args=(project_id, model), daemon=True
            )
            self._threads[project_id] = thread
            thread.start()
        thread.join(_WAIT_SECONDS)
        return thread.is_alive()

    def stop(self) -> None:
        self._stopping.set()
        for thread in list(self._threads.values()):
            thread.join(_WAIT_SECONDS)

    def _fill_quietly(self, project_id: str, model: Embedder) -> None:
        try:
            self.fill(project_id, model)
        except WaggleError as error:
            logger.warning("Vectors could not be filled in: %s", error)
