"""The engine as a remote caller gets it: one tenant, no files, and errors that tell no secrets."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TypeVar

from waggle.embedding.base import Embedder
from waggle.embedding.loader import ModelLoader
from waggle.embedding.reading import Reader
from waggle.engine import (
    Choice,
    Editor,
    ProjectFinder,
    Waggle,
    Withheld,
    inputs,
    is_path,
    of_folder,
)
from waggle.model import limits
from waggle.model.errors import ModelUnavailableError, ProjectRequiredError, StoreError
from waggle.model.scope import ROOT, Place, checked_paths
from waggle.repo.identity import Identity
from waggle.settings import Settings
from waggle.stores.protocol import Database, Transaction
from waggle.text.quoting import one_line, shorten
from waggle.web.team.request_info import RequestInfo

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


class _ErrorHidingStore:
    def __init__(self, store: Database) -> None:
        self._store = store

    def read(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        with hiding_store_errors():
            return self._store.read(tenant, work)

    def write(self, tenant: str, work: Callable[[Transaction], T]) -> T:
        with hiding_store_errors():
            return self._store.write(tenant, work)

    def close(self) -> None:
        """The server closes it."""


def _described(description: str) -> Identity:
    folder = Identity.from_description(description)
    for each in (folder, *folder.enclosing):
        is_named = each is folder or each.is_repository
        each.names = [inputs.name(name, "project", required=is_named) for name in each.names]
    return folder


class _NamedProjects(ProjectFinder):
    """A path would give each laptop a project of its own, so the caller is asked for a name."""

    keeps_personal = False

    def __init__(self, query: Mapping[str, str]) -> None:
        super().__init__(None, "")
        self._default, self._description = query.get("project", "").strip(), query.get("folder", "")
        self._standing = [query.get(each, "") for each in ("here", "package")]

    @property
    def place(self) -> Place:
        paths = (checked_paths([inputs.name(each, "here")]) for each in self._standing)
        return Place(*(each[0] if each else ROOT for each in paths))

    def identity_for(self, given: str) -> Identity | None:
        return _described(self._description) if self._description and not given else None

    def choose(self, tx: Transaction, given: str) -> Choice:
        if folder := self.identity_for(given.strip()):
            return of_folder(tx.projects(), folder)
        given = given.strip() or self._default
        choice = super().choose(tx, given) if given else None
        if choice is None or (not choice.exists and is_path(given)):
            names = one_line(shorten(", ".join(each.name for each in tx.projects()[::-1]), 600))
            raise ProjectRequiredError(
                "This is a team's server, which cannot see your folders. Give `project`: its name, "
                f"or the URL of its git remote. Known projects: {names or 'none yet'}."
            )
        if not choice.exists and choice.project.keys:
            # A teammate may have started the project by name before anyone sent its remote.
            name = choice.project.keys[0].rpartition("/")[2]
            for each in choice.known:
                if not each.keys and each.name.casefold() == name:
                    return Choice(replace(each, keys=choice.project.keys), choice.known)
        return choice


class RemoteWaggle(Waggle):
    visit: RequestInfo

    def edit(self, work: Callable[[Editor], T], reader: Reader | None = None, agent: str = "") -> T:
        """A caller chooses `agent` freely, so the activity log names the key's holder too."""
        if agent and agent != f"{self.actor} agent":
            agent = shorten(f"{self.actor} ({agent})", limits.NAME_CHARS)
        return super().edit(work, reader, agent)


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
                    store=_ErrorHidingStore(self.store),
                    models=self.models,
                )
            return self._opened[tenant_id]

    def for_visit(self, visit: RequestInfo, query: Mapping[str, str]) -> RemoteWaggle:
        """`query` has the default project, a laptop's description of its folder, and its place."""
        key = visit.caller
        waggle = copy(self.open(key.tenant_id))
        waggle.visit, waggle.actor = visit, key.name or key.id
        waggle.finder = _NamedProjects(query)
        with self._lock:
            waggle.withheld = self._withheld[key.id]
        return waggle

    def close(self) -> None:
        for waggle in list(self._opened.values()):
            waggle.close()
        self.store.close()
