"""The engine as a remote caller gets it: one tenant, no files, and errors that tell no secrets."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from waggle.engine import (
    Database,
    Embedder,
    ModelLoader,
    ServerWaggle,
    Transaction,
    Withheld,
    WriteTransaction,
)
from waggle.model.errors import ModelUnavailableError, StoreError
from waggle.settings import Settings
from waggle.web.team.questions import Questions
from waggle.web.team.request_info import RequestInfo
from waggle.web.team.shared_records import shared_records

T = TypeVar("T")
logger = logging.getLogger(__name__)

_MODEL_PATIENCE_SECONDS = 10.0


@contextmanager
def hiding_store_errors() -> Iterator[None]:
    """Logs a store's error, which names its file or address, and raises one that does not."""
    try:
        yield
    except StoreError as error:
        logger.error("%s", error)
        raise StoreError(
            "The server's database is not answering. Try again in a moment: "
            "repeating a write is safe."
        ) from None


def _load_hiding_errors(load: Callable[[], Embedder]) -> Embedder:
    """Loads the model, and keeps a failure's cause, which may name folders, for the log."""
    try:
        return load()
    except Exception as error:
        logger.error("%s", error)
        raise ModelUnavailableError("the server's log has the cause") from None


class _ServedStore:
    """The store without personal memory, and with errors that do not say where it is."""

    def __init__(self, store: Database) -> None:
        self._store = store

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        with hiding_store_errors():
            return self._store.read(tenant, lambda tx: work(shared_records(tx)))

    def write(self, tenant: str, work: Callable[[WriteTransaction], T]) -> T:
        with hiding_store_errors():
            return self._store.write(tenant, lambda tx: work(shared_records(tx)))

    def close(self) -> None:
        """The server closes it."""


class RemoteWaggle(ServerWaggle):
    visit: RequestInfo
    questions: Questions | None = None

    def edit(self, work: Callable[[Any], T], *given: Any, **named: Any) -> T:
        """Commits nothing that rests on an assumption about the laptop's checkout."""
        if (questions := self.questions) is None:
            return super().edit(work, *given, **named)

        def answered(editor: Any) -> T:
            questions.require_answers()
            result = work(editor)
            questions.require_answers()
            return result

        result = super().edit(answered, *given, **named)
        questions.is_written = True
        return result


class Tenants:
    """Every tenant shares one store and one model."""

    def __init__(self, settings: Settings, store: Database, load: Callable[[], Embedder]) -> None:
        self.settings, self.store = settings, store
        self.models = ModelLoader(partial(_load_hiding_errors, load))
        self._opened: dict[str, RemoteWaggle] = {}
        # One for each key, so that nobody can test guesses at a teammate's password.
        self._withheld: dict[str, Withheld] = defaultdict(lambda: Withheld(None))
        self._lock = threading.Lock()

    def open(self, tenant_id: str) -> RemoteWaggle:
        with self._lock:
            if tenant_id not in self._opened:
                self._opened[tenant_id] = RemoteWaggle(
                    replace(self.settings, default_tenant_id=tenant_id, project=""),
                    folder=None,
                    patience=_MODEL_PATIENCE_SECONDS,
                    store=_ServedStore(self.store),
                    models=self.models,
                )
            return self._opened[tenant_id]

    def for_visit(self, visit: RequestInfo, query: Mapping[str, str]) -> RemoteWaggle:
        key = visit.caller
        with self._lock:
            withheld = self._withheld[key.id]
        waggle = self.open(key.tenant_id).for_caller(key.name or key.id, query, withheld)
        waggle.person = key.name or key.id
        waggle.visit, waggle.may_review = visit, "graph:review" in key.scopes
        return waggle

    def close(self) -> None:
        for waggle in list(self._opened.values()):
            waggle.close()
        self.store.close()
