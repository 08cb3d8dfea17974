"""What every operation needs: the store, the model, the project and who is acting."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from pathlib import Path
from types import TracebackType
from typing import Concatenate, ParamSpec, Self, TypeVar

from waggle import pending_turns
from waggle.embedding.base import Embedder
from waggle.embedding.encoder import TextEncoder
from waggle.embedding.loader import ModelLoader, load_model
from waggle.engine.core import inputs, review_rules
from waggle.engine.core.backfill import Backfill
from waggle.engine.core.editor import ID_PREFIX, Editor, whole_id
from waggle.engine.core.projects import ProjectChoice, ProjectFinder
from waggle.engine.core.withheld import Withheld
from waggle.model.errors import ModelUnavailableError, NotFoundError
from waggle.model.records import Project
from waggle.repo.told_checkout import ToldCheckout
from waggle.settings import Settings
from waggle.stores import open_store
from waggle.stores.protocol import Store, Transaction

P = ParamSpec("P")
T = TypeVar("T")


class Engine:
    """Holds the store, the model and the default project. Safe to share between threads."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        folder: str | Path | None = ".",
        actor: str = "python",
        patience: float | None = None,
        store: Store | None = None,
        models: ModelLoader | None = None,
    ) -> None:
        """
        `folder` gives the default project; with `None`, no file or repository is ever read.
        `actor` is named in the activity log. `patience` is how many seconds after it starts to load
        the model is still waited for; by default it always is.
        """
        self.follows_config = settings is None
        """Whether a pause or an exclusion that is made later holds here too."""
        self.settings = settings = settings or Settings.load()
        self.tenant = settings.default_tenant_id
        self.actor = actor
        self.person = ""
        """On a team's server, who holds the key."""
        self.may_review = True
        """False for a team's key without `graph:review`. See `review_rules`."""
        self.told_checkout: ToldCheckout | None = None
        """On a team's server, what the calling laptop tells of its checkout."""
        self.store = store or open_store(settings)
        self.models = models or ModelLoader(lambda: load_model(settings.model))
        self.folder = None if folder is None else _existing(folder)
        self.finder = ProjectFinder(self.folder, settings.project)
        self.withheld = Withheld(settings)
        self.backfill = Backfill(self.store, self.tenant)
        self._patience = {"strict": None, "fast": 0.0, "normal": patience}[settings.startup_mode]

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self.backfill.stop()
        self.store.close()

    def at(self, folder: Path) -> Self:
        """Copies it for another working folder, with the same store and model."""
        engine = copy(self)
        engine.folder, engine.finder = folder, ProjectFinder(folder, self.settings.project)
        return engine

    def latest_settings(self) -> Settings:
        return Settings.load() if self.follows_config else self.settings

    def model(self) -> Embedder | None:
        model = self.models.get(self._patience)
        if model is None and self.settings.startup_mode == "strict":
            raise ModelUnavailableError(
                f"The embedding model could not be loaded ({self.models.failure}). Check "
                "WAGGLE_MODEL and the network, or unset WAGGLE_STARTUP_MODE to go on without it."
            )
        return model

    def read(self, work: Callable[[Transaction], T]) -> T:
        self._await_pending_turns()
        return self.store.read(self.tenant, work)

    def edit(
        self,
        work: Callable[[Editor], T],
        encoder: TextEncoder | None = None,
        agent: str = "",
        *,
        caught_up: bool = False,
    ) -> T:
        """Runs one write. What `encoder` has not prepared is embedded while the lock is held.

        A caller who has done the work of `_catch_up` within its own read says `caught_up`.
        """
        if not caught_up:
            self._await_pending_turns()
            self._catch_up()
        encoder, actor = encoder or TextEncoder(None), self._actor_for(agent)
        return self.store.write(
            self.tenant, lambda tx: work(Editor(tx, encoder, actor, self.may_review))
        )

    def run(
        self, operation: Callable[Concatenate[Self, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a function of the facade where the store is, which may be on a team's server."""
        return operation(self, *args, **kwargs)

    def require_review(self, doing: str) -> None:
        """Refuses `doing`, such as "Erasing", to a caller who may not review."""
        if not self.may_review:
            raise review_rules.refusal(doing)

    def _await_pending_turns(self) -> None:
        """Lets what follows a stop hook find its turn. Hooks have a shorter wait of their own."""
        if self.actor != "hook":
            pending_turns.wait_for(self.settings.db_path)

    def _catch_up(self) -> None:
        """Lets a subclass store what is overdue, so that a write sees what a read would."""

    def _actor_for(self, agent: str) -> str:
        return agent or self.actor

    def memory_ids(self, given: Iterable[object], field: str) -> tuple[str, ...]:
        """Checks ids from a caller, and completes those that are only the start of one."""
        ids = inputs.names(given, field)
        if not any(map(ID_PREFIX.fullmatch, ids)):
            return ids
        return self.read(lambda tx: tuple(dict.fromkeys(whole_id(tx, each) for each in ids)))

    def memory_id(self, given: object, field: str) -> str:
        return self.memory_ids([inputs.name(given, field, required=True)], field)[0]

    def choose(self, project: str = "") -> ProjectChoice:
        return self.read(lambda tx: self.finder.choose(tx, project))


def _existing(folder: str | Path) -> Path:
    try:
        return Path(os.path.abspath(folder))  # noqa: PTH100
    except FileNotFoundError:
        # The working folder was deleted. The root says nothing, so calls must name their project.
        return Path(os.sep)


def chosen_projects(engine: Engine, tx: Transaction, project: str | None) -> Sequence[Project]:
    """Finds the project, or every project for `None`. Refuses one that the store lacks."""
    if project is None:
        return tx.projects()
    choice = engine.finder.choose(tx, project)
    if not choice.exists:
        raise NotFoundError(" ".join(choice.notices) or "The store has no project yet.")
    return [choice.project]
