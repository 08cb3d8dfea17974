"""Where hooks read and write memory: this machine's store, or a team's server."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from waggle.clients.loaded_files import loaded_files, sources_for_file
from waggle.clients.remote.personal import PersonalMemory, without_personal_rules
from waggle.model.errors import ForbiddenError, ProjectRequiredError, StoreError, WaggleError
from waggle.model.turns import Turn
from waggle.replies import injection
from waggle.replies.injection import Injection
from waggle.replies.reviewing import Delivered, delivered
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.clients.remote.server import TeamServer
    from waggle.engine import ModelLoader, Store, WhyWaggle

W = TypeVar("W", bound="WhyWaggle")
Claim: TypeAlias = Callable[[Sequence[str]], Collection[str]]
"""Marks memories as shown, and returns those that no other hook has shown."""

# Someone waits for a hook, so no fault may hold it for three seconds.
LOCK_WAIT_SECONDS = 0.7
MODEL_WAIT_SECONDS = 2.0
NETWORK_SECONDS = 2.2
_UNHURRIED_SECONDS = 15.0


class LocalSource:
    """One store and one model for any folder, each opened at its first use."""

    def __init__(
        self, settings: Settings, *, hurried: bool, models: "ModelLoader | None" = None
    ) -> None:
        self._given_models = models
        # How long a hook waits for the model is not the server's choice.
        self.settings = replace(settings, startup_mode="normal")
        self._lock_wait = LOCK_WAIT_SECONDS if hurried else _UNHURRIED_SECONDS
        self._patience = MODEL_WAIT_SECONDS if hurried else None

    @cached_property
    def _store(self) -> "Store":
        from waggle.engine import open_store

        return open_store(self.settings, lock_wait=self._lock_wait)

    @cached_property
    def _models(self) -> "ModelLoader":
        from waggle.engine import ModelLoader, load_model

        own = partial(load_model, self.settings.model, download=False)
        return self._given_models or ModelLoader(own)

    def _open(self, kind: type[W], folder: str) -> W:
        return kind(
            self.settings,
            folder=folder,
            actor="hook",
            patience=self._patience,
            store=self._store,
            models=self._models,
        )

    def brief(self, folder: str, session_id: str = "", client: str = "") -> Injection:
        from waggle.engine import ReadingWaggle

        waggle = self._open(ReadingWaggle, folder)
        return injection.brief(waggle, session_id, loaded_files(client, folder))

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        from waggle.engine import PromptWaggle

        waggle = self._open(PromptWaggle, folder)
        return injection.matches(waggle, query, shown, claim, with_nearest=with_nearest).text

    def behind(
        self, folder: str, paths: Sequence[str], shown: Collection[str], claim: Claim, client: str
    ) -> str:
        from waggle.engine import WhyWaggle

        waggle = self._open(WhyWaggle, folder)
        loaded = {each for path in paths for each in sources_for_file(client, folder, path)}
        return injection.behind_files(waggle, paths, shown, claim, loaded).text

    def prepare(self) -> None:
        """Starts to load the model, on another core."""
        self._models.get(patience=0)

    def is_ready(self) -> bool:
        """Waits a little for the model, which capture is better with. False if it still loads."""
        return bool(self._models.get(self._patience) or self._models.failure)

    def deliver(self, turn: Turn) -> Delivered:
        from waggle.engine import Waggle, deliver

        return delivered(deliver(self._open(Waggle, turn.folder), [turn]))

    def close(self) -> None:
        if "_store" in vars(self):
            self._store.close()


class TeamSource:
    """The team's server, and beside it this machine's personal memory."""

    def __init__(
        self, settings: Settings, *, hurried: bool, personal: PersonalMemory | None = None
    ) -> None:
        self.settings = settings
        self._until = time.monotonic() + NETWORK_SECONDS if hurried else None
        wait = LOCK_WAIT_SECONDS if hurried else None
        self._personal = personal or PersonalMemory(settings, "hook", wait)

    def _server(self, folder: str) -> "TeamServer":
        from waggle.clients.remote.server import CALL_SECONDS, TeamServer

        server = TeamServer(
            self.settings, CALL_SECONDS, is_patient=not self._until, until=self._until
        )
        if not (server := server.called_from(folder)).project:
            raise ProjectRequiredError("The folder does not say which project this is.")
        return server

    def _ask(self, call: str, folder: str, **arguments: object) -> Any:
        from waggle.clients.remote.calls import run_call

        return run_call(self._server(folder), call, arguments)

    def _report_branches(self, folder: str, answer: dict[str, Any]) -> bool:
        """Tells the server any news of the branches that its answer asks about."""
        if not (waiting := answer.get("branches")):
            return False
        from waggle.engine import news_for_the_server

        if not (news := news_for_the_server(folder, waiting)):
            return False
        try:
            self._ask("hook_branches", folder, branches=news)
        except (StoreError, ForbiddenError):
            return False  # A key may only read. The next hook tries again.
        return True

    def brief(self, folder: str, session_id: str = "", client: str = "") -> Injection:
        from waggle.clients.remote.instruction_files import shared_files

        asked = {"session_id": session_id, "loaded": shared_files(client, folder)}
        answer = self._ask("hook_brief", folder, **asked)
        if self._report_branches(folder, answer):
            answer = self._ask("hook_brief", folder, **asked)
        own = Injection()
        if self._personal.established_ids():
            own = injection.personal_brief(self._personal.waggle)
        return Injection(
            _joined(answer["text"], own.text),
            [*answer["ids"], *own.ids],
            answer.get("waiting_turns", 0),
        )

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        theirs = own = ""
        personal, shareable = self._personal.established_ids(), without_personal_rules(query)
        if shareable.strip():
            asked = {"query": shareable, "shown": list(set(shown) - personal)}
            answer = self._ask("hook_matches", folder, **asked, with_nearest=with_nearest)
            theirs = str(answer["text"]) if claim(answer["ids"]) or with_nearest else ""
        if not personal.issubset(shown) or (personal and shareable != query):
            waggle = self._personal.waggle
            own = injection.matches(waggle, query, shown, claim, with_nearest=with_nearest).text
        return _joined(theirs, own)

    def behind(
        self, folder: str, paths: Sequence[str], shown: Collection[str], claim: Claim, client: str
    ) -> str:
        """Asks for what is behind files, by paths from the root: which is all that leaves."""
        from waggle.repo.checkout import checkout_at

        if not (inside := list(filter(None, map(checkout_at(folder).named, paths)))):
            return ""
        loaded = {each for path in paths for each in sources_for_file(client, folder, path)}
        answer = self._ask("hook_files", folder, paths=inside, shown=shown, loaded=loaded)
        return str(answer["text"]) if claim(answer["ids"]) else ""

    def prepare(self) -> None:
        """There is nothing to load."""

    def is_ready(self) -> bool:
        return True

    def deliver(self, turn: Turn) -> Delivered:
        from waggle.clients.remote.server import NoAnswerError
        from waggle.clients.remote.turns import leaving

        sent, kept = leaving(self._personal, self._server(turn.folder).checkout, [turn])
        capture = self.settings.capture == "on"
        try:
            answer = self._ask("hook_turns", turn.folder, turns=sent, capture=capture)
        except ForbiddenError as error:
            raise StoreError(str(error)) from None  # It waits for a key that may write.
        except NoAnswerError as error:
            if self._until:
                raise
            # If the server answers this, the fault is the turn's, and the others may go first.
            self._ask("doctor_project", turn.folder)
            raise WaggleError(str(error)) from None
        self._report_branches(turn.folder, answer)
        own = delivered(next(iter(kept), None))
        return Delivered([*answer["ids"], *own.ids], _joined(answer.get("notice", ""), own.notice))

    def close(self) -> None:
        self._personal.close()


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


Source: TypeAlias = LocalSource | TeamSource


def open_source(settings: Settings, *, hurried: bool) -> Source:
    return (TeamSource if settings.url else LocalSource)(settings, hurried=hurried)


def lasting_source(settings: Settings, models: "ModelLoader | None") -> Callable[[], Source]:
    """Gives the source for each of many hooks, and keeps the store and the model between them."""
    if settings.url:
        personal = PersonalMemory(settings, "hook", LOCK_WAIT_SECONDS)
        return partial(TeamSource, settings, hurried=True, personal=personal)
    source = LocalSource(settings, hurried=True, models=models)
    return lambda: source
