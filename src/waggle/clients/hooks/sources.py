"""Where hooks read and write memory: this machine's store, or a team's server."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from waggle.clients.loaded_files import loaded_files, sources_for_file
from waggle.clients.remote.personal import PersonalMemory, without_personal_rules
from waggle.model.errors import ProjectRequiredError, StoreError
from waggle.model.turns import Turn
from waggle.replies import injection
from waggle.replies.injection import Injection
from waggle.replies.reviewing import Delivered, delivered
from waggle.settings import Settings

if TYPE_CHECKING:
    from waggle.engine import ModelLoader, ReadingWaggle, Store

W = TypeVar("W", bound="ReadingWaggle")
Claim: TypeAlias = Callable[[Sequence[str]], Collection[str]]
"""Marks memories as shown, and returns those that no other hook has shown."""

# Someone waits for a hook, so no fault may hold it for three seconds.
LOCK_WAIT_SECONDS = 0.7
MODEL_WAIT_SECONDS = 2.0
NETWORK_SECONDS = 2.2
_LAST_CALL_SECONDS = 0.3
_UNHURRIED_SECONDS = 15.0


class LocalSource:
    """One store and one model for any folder, each opened at its first use."""

    is_remote = False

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

    def _reading(self, folder: str) -> "ReadingWaggle":
        from waggle.engine import ReadingWaggle

        return self._open(ReadingWaggle, folder)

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
        return injection.brief(self._reading(folder), session_id, loaded_files(client, folder))

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        waggle = self._reading(folder)
        return injection.matches(waggle, query, shown, claim, with_nearest=with_nearest).text

    def behind(
        self, folder: str, paths: Sequence[str], shown: Collection[str], claim: Claim, client: str
    ) -> str:
        loaded = {each for path in paths for each in sources_for_file(client, folder, path)}
        return injection.behind_files(self._reading(folder), paths, shown, claim, loaded).text

    def prepare(self, folder: str) -> None:
        """Starts on what a search needs, for a hook that has to wait anyway."""
        self._reading(folder).models.get(patience=0)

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

    is_remote = True

    def __init__(
        self, settings: Settings, *, hurried: bool, personal: PersonalMemory | None = None
    ) -> None:
        self.settings = settings
        self._until = time.monotonic() + NETWORK_SECONDS if hurried else None
        wait = LOCK_WAIT_SECONDS if hurried else None
        self._personal = personal or PersonalMemory(settings, "hook", wait)

    def _ask(self, route: str, folder: str, body: object) -> dict[str, Any]:
        from waggle.clients.remote.server import CALL_SECONDS, TeamServer, shared_name

        if not (project := shared_name(self.settings, folder)):
            raise ProjectRequiredError("The folder does not say which project this is.")
        left = self._until - time.monotonic() if self._until else CALL_SECONDS
        server = TeamServer(self.settings, max(left, _LAST_CALL_SECONDS)).called_from(folder)
        return server.call(f"/api/hooks/{route}", body, project)

    def _report_branches(self, folder: str, answer: dict[str, Any]) -> bool:
        """Tells the server any news of the branches that its answer asks about."""
        if not (waiting := answer.get("branches")):
            return False
        from waggle.engine import news_for_the_server

        if not (news := news_for_the_server(folder, waiting)):
            return False
        try:
            self._ask("branches", folder, {"branches": news})
        except StoreError:
            return False  # A key may only read. The next hook tries again.
        return True

    def brief(self, folder: str, session_id: str = "", client: str = "") -> Injection:
        """Asks for the brief. A team's server gives no handoff, so it is not told the session."""
        answer = self._ask("brief", folder, {})
        if self._report_branches(folder, answer):
            answer = self._ask("brief", folder, {})
        own = Injection()
        if self._personal.established_ids():
            own = injection.personal_brief(self._personal.waggle)
        return Injection(
            _joined(answer["text"], own.text),
            [*answer["ids"], *own.ids],
            answer.get("waiting_turns", 0),
            answer.get("has_more_for_files", False),
        )

    def matches(
        self, folder: str, query: str, shown: Collection[str], claim: Claim, with_nearest: bool
    ) -> str:
        theirs = own = ""
        personal, shareable = self._personal.established_ids(), without_personal_rules(query)
        if shareable.strip():
            asked = {"query": shareable, "shown": list(set(shown) - personal)}
            answer = self._ask("matches", folder, asked | {"with_nearest": with_nearest})
            theirs = str(answer["text"]) if claim(answer["ids"]) or with_nearest else ""
        if not personal.issubset(shown) or (personal and shareable != query):
            waggle = self._personal.waggle
            own = injection.matches(waggle, query, shown, claim, with_nearest=with_nearest).text
        return _joined(theirs, own)

    def behind(
        self, folder: str, paths: Sequence[str], shown: Collection[str], claim: Claim, client: str
    ) -> str:
        """Asks for what is behind files, by paths from the root: the server has no checkout."""
        from waggle.repo.checkout import checkout_at

        if not (inside := list(filter(None, map(checkout_at(folder).named, paths)))):
            return ""
        answer = self._ask("files", folder, {"paths": inside, "shown": list(shown)})
        return str(answer["text"]) if claim(answer["ids"]) else ""

    def prepare(self, folder: str) -> None:
        """There is nothing to load."""

    def is_ready(self) -> bool:
        return True

    def deliver(self, turn: Turn) -> Delivered:
        texts, kept = self._personal.hold_back(said := turn.messages(), agent_id=turn.client)
        sides = {message.role: text for message, text in zip(said, texts, strict=True)}
        turn = replace(turn, prompt=sides.get("user", ""), reply=sides.get("assistant", ""))
        # This machine's paths are nobody else's business.
        body = {key: each for key, each in asdict(turn).items() if key not in ("folder", "edited")}
        times = {"asked_at": turn.asked_at.isoformat(), "answered_at": turn.answered_at.isoformat()}
        capture = {"capture": self.settings.capture == "on"}
        answer = self._ask("turns", turn.folder, body | times | capture)
        self._report_branches(turn.folder, answer)
        own = delivered(kept)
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
