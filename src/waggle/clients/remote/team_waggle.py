"""The engine as a command gets it on a laptop that uses a team's server. It has no store."""

import hashlib
import platform
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, NoReturn, Self, TypeVar, cast

from waggle.clients.remote.calls import run_call
from waggle.clients.remote.paths import with_root_paths
from waggle.clients.remote.personal import PersonalMemory
from waggle.clients.remote.server import TeamServer
from waggle.clients.remote.turns import leaving
from waggle.engine import (
    Bundle,
    Document,
    Link,
    ProjectChoice,
    Store,
    Transaction,
    Waggle,
    after_clearing,
    after_erasing,
    deliver,
    follow,
    import_bundle,
    redacted_bundle,
    states_a_personal_rule,
)
from waggle.exchange.calls import OPERATIONS, chosen_project
from waggle.model.errors import InvalidInputError, NotFoundError, StateError
from waggle.model.records import PERSONAL, Memory, Project
from waggle.model.results import Erasure, Observation
from waggle.model.turns import Turn
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import checkout_at
from waggle.repo.consent import is_excluded
from waggle.text.secrets import redact

T = TypeVar("T")
_NAMING_A_PROJECT = ("project", "into")


@dataclass(frozen=True)
class _NoStore:
    """Stands for the store and its transactions. Only the list of projects can be read."""

    url: str
    projects: Callable[[], list[Project]]

    def __getattr__(self, name: str) -> NoReturn:
        raise StateError(
            f"This needs the store itself, and this machine's memory is on {self.url}. "
            "Set WAGGLE_URL=local to use this machine's own store."
        )


@dataclass(frozen=True)
class _ServersChoice(ProjectChoice):
    told: tuple[str, ...] = ()

    @property
    def notices(self) -> tuple[str, ...]:
        return self.told


def _shareable(documents: Sequence[Document], links: Sequence[Link]) -> dict[str, object]:
    """Documents without this machine's paths, and without rules for all of a person's projects."""

    def name_elsewhere(path: str) -> str:
        # Two teammates may have other files at one path, as in containers.
        digest = hashlib.sha256(ascii((platform.node(), path)).encode()).hexdigest()
        return f"elsewhere-{digest[:12]}/{PurePath(path).name}"

    outside = (each.source for each in documents if each.anchor.details.get(OUTSIDE))
    names = {each: name_elsewhere(each) for each in outside}

    def shareable(document: Document) -> Document:
        said = [
            each._replace(wordings=tuple(map(redact, each.wordings)))
            for each in document.statements
            if document.kind != "items"
            or not any(map(states_a_personal_rule, (each.content, *each.wordings)))
        ]
        return replace(
            document, source=names.get(document.source, document.source), statements=said
        )

    def place(source: str, at: int) -> tuple[str, int]:
        return names.get(source, source), at

    return {
        "documents": list(map(shareable, documents)),
        "links": [Link(place(*each.new), place(*each.old), each.full) for each in links],
    }


def _is_personal(value: object) -> bool:
    if isinstance(value, Bundle):
        return PERSONAL in {m.project_id for m in value.memories} | {
            m.project_id for m in value.messages
        }
    return isinstance(value, str) and value.strip().casefold() == PERSONAL


class TeamWaggle(Waggle):
    """Has the server run the operations of `OPERATIONS`, and refuses all others."""

    def __init__(self, server: TeamServer, personal: PersonalMemory, folder: str) -> None:
        super().__init__(
            server.settings, folder=folder, store=cast(Store, _NoStore(server.url, self.projects))
        )
        self._server, self._personal = server, personal

    def close(self) -> None:
        self._personal.close()

    def read(self, work: Callable[[Transaction], T]) -> T:
        return work(cast(Transaction, self.store))

    def at(self, folder: Path) -> Self:
        waggle = super().at(folder)
        waggle._server = self._server.called_from(str(folder))
        return waggle

    def run(self, operation: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if (served := OPERATIONS.get(operation.__name__)) is None:
            return operation(self, *args, **kwargs)
        given = dict(served.signature.bind(*args, **kwargs).arguments)
        ids = [*given.get("ids", ()), given.get("memory_id")]
        homes = (given.get(each) for each in (*_NAMING_A_PROJECT, "bundle"))
        if any(map(_is_personal, homes)) or self._personal.has(ids):
            return operation(self._personal.waggle, **given)
        server, here = self._server, str(self.folder)
        for field in (each for each in _NAMING_A_PROJECT if given.get(each)):
            server, given[field] = server.naming(given[field], here)
        if (selection := given.get("selection")) and selection.project:
            server, name = server.naming(selection.project, here)
            given["selection"] = replace(selection, project=name)
        if server.folder and is_excluded(self.settings, server.folder):
            raise InvalidInputError("That project is excluded, so nothing of it goes to the team.")
        own = self._keep_back(operation, server, given)
        sent = served.to_json(with_root_paths(checkout_at(server.folder or here), given))
        result = served.from_json({"return": run_call(server, operation.__name__, sent)})["return"]
        return _with_personal(result, own) if result and own else result

    def _keep_back(
        self, operation: Callable[..., Any], server: TeamServer, given: dict[str, Any]
    ) -> list[Observation]:
        """Takes out of the arguments what must not leave. Returns what was stored here."""
        if operation is follow:
            given |= _shareable(given["documents"], given["links"])
        elif operation is import_bundle:
            given["bundle"] = redacted_bundle(given["bundle"])
        elif operation is deliver:
            turns: Sequence[Turn] = given["turns"]
            given["turns"], own = leaving(self._personal, server.checkout, turns)
            given["capture"] = given.get("capture", True) and self.settings.capture == "on"
            return own
        return []

    def erase(self, ids: Sequence[str], **asked: Any) -> Erasure:
        erasure: Erasure = self.run(Waggle.erase, ids, **asked)
        return after_erasing(self, erasure)

    def clear(
        self, project: str | None, session_id: str | None = None, *, dry_run: bool = False
    ) -> Erasure:
        name = self.choose(project or "").project.name
        erasure: Erasure = self.run(Waggle.clear, project, session_id, dry_run=dry_run)
        if session_id and self._personal.memories():
            with suppress(NotFoundError):
                erasure += self._personal.waggle.clear(PERSONAL, session_id, dry_run=dry_run)
        return after_clearing(self, erasure, name, session_id or "")

    def choose(self, project: str = "") -> ProjectChoice:
        if _is_personal(project):
            return self._personal.choice()
        chosen, known, notices = self.run(chosen_project, project)
        return _ServersChoice(chosen, known, told=notices)

    def memories(self, *, include_personal: bool = False, **asked: Any) -> list[Memory]:
        listed: list[Memory] = self.run(Waggle.memories, **asked)
        if include_personal and self._personal.memories():
            asked["project"] = PERSONAL
            listed += self._personal.waggle.memories(**asked)
        return sorted(listed, key=lambda each: each.valid_from, reverse=True)


def _with_personal(seen: Observation, own: Sequence[Observation]) -> Observation:
    return replace(
        seen,
        stored=(*seen.stored, *(memory for each in own for memory in each.stored)),
        superseded=(*seen.superseded, *(memory for each in own for memory in each.superseded)),
    )


def _forwarded(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: self.run(operation, *args, **kwargs)


for _name, _served in OPERATIONS.items():
    if getattr(TeamWaggle, _name, None) is _served.function:
        setattr(TeamWaggle, _name, _forwarded(_served.function))
