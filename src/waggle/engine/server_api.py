"""The engine on a team's server, which cannot see its callers' folders."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self

from waggle.engine.api import Waggle
from waggle.engine.core import inputs
from waggle.engine.core.project_rule import project_of
from waggle.engine.core.projects import ProjectChoice, ProjectFinder, is_path, named, of_folder
from waggle.engine.core.withheld import Withheld
from waggle.model import limits
from waggle.model.errors import ProjectRequiredError, ProtectedError
from waggle.model.records import Memory, Project
from waggle.model.results import Remembered
from waggle.model.scope import ROOT, Place, checked_paths
from waggle.repo.branches import Whereabouts
from waggle.repo.identity import Identity
from waggle.stores.protocol import Transaction
from waggle.text.quoting import one_line, shorten


def _described(description: str) -> Identity:
    folder = Identity.from_description(description)
    for each in (folder, *folder.enclosing):
        is_named = each is folder or each.is_repository
        each.names = [inputs.name(name, "project", required=is_named) for name in each.names]
    return folder


class _NamedProjects(ProjectFinder):
    """Takes names, remotes and descriptions. A path would give each laptop its own project."""

    keeps_personal = False

    def __init__(self, query: Mapping[str, str]) -> None:
        super().__init__(None, "")
        self._default, self._description = query.get("project", "").strip(), query.get("folder", "")
        self._standing = [query.get(each, "") for each in ("here", "package")]
        self._branch = query.get("branch", "")

    @property
    def place(self) -> Place:
        paths = (checked_paths([inputs.name(each, "here")]) for each in self._standing)
        return Place(*(each[0] if each else ROOT for each in paths))

    def whereabouts(self, project: Project) -> Whereabouts:
        """The caller's branch, unless they name another project, of which it says nothing."""
        folder = self.identity_for("")
        is_theirs = project_of([project], folder) if folder else named([project], self._default)
        told = self._branch if is_theirs else ""
        return Whereabouts.from_description(told) if told else Whereabouts()

    def identity_for(self, given: str) -> Identity | None:
        return _described(self._description) if self._description and not given else None

    def choose(self, tx: Transaction, given: str) -> ProjectChoice:
        given = "" if given == "." else given  # A laptop says so for the folder that it describes.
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
                    return ProjectChoice(replace(each, keys=choice.project.keys), choice.known)
        return choice


class ServerWaggle(Waggle):
    def for_caller(self, actor: str, query: Mapping[str, str], withheld: Withheld) -> Self:
        """Copies it for one request, whose `query` names its project, folder and place."""
        waggle = copy(self)
        waggle.actor, waggle.finder, waggle.withheld = actor, _NamedProjects(query), withheld
        return waggle

    def remember(self, content: str, **given: Any) -> Remembered:
        with self._or_proposing(content, given):
            return super().remember(content, **given)

    def update(self, memory_id: str, **given: Any) -> Memory:
        with self._or_proposing(given.get("content"), given):
            return super().update(memory_id, **given)

    @contextmanager
    def _or_proposing(self, content: str | None, given: Mapping[str, Any]) -> Iterator[None]:
        """Keeps new words that may not replace a memory as a proposal, and says so."""
        try:
            yield
        except ProtectedError as error:
            target = self.history(error.memory_id, max_depth=0).memory
            if not content or content.strip() == target.content:
                raise
            reason, agent_id = given.get("reason") or "", given.get("agent_id", "")
            proposal = self.propose(target.id, content, reason=reason, agent_id=agent_id)
            message = f"{error} Your words wait for a person as the proposal {proposal.id}."
            raise ProtectedError(message, target.id) from None

    def _actor_for(self, agent: str) -> str:
        """Names the key's holder in the activity log too, since a caller chooses `agent`."""
        if agent and agent != f"{self.actor} agent":
            agent = shorten(f"{self.actor} ({agent})", limits.NAME_CHARS)
        return agent or self.actor
