"""Which branch a caller is on."""

from dataclasses import dataclass
from functools import cached_property

from waggle.engine.anchors import checkout_of
from waggle.engine.core.engine import Engine
from waggle.model.records import Position, Project
from waggle.repo.branches import Branches, branches_of


@dataclass(frozen=True)
class Viewpoint:
    """A caller of one project. Nothing is looked up before it is asked for."""

    engine: Engine
    project: Project
    given: str = ""
    """The caller's `project`, which may be a path."""

    @cached_property
    def _found(self) -> tuple[Branches | None, bool]:
        checkout = checkout_of(self.engine, self.project, self.given)
        if checkout is None:
            return None, False
        finder = self.engine.finder
        folders = (finder.folder, finder.folder_for(self.given) if self.given else None)
        return branches_of(checkout), any(each and each.path == checkout.here for each in folders)

    @property
    def repository(self) -> Branches | None:
        """The project's, also for a caller who only names it."""
        return self._found[0]

    @property
    def checked_out(self) -> Branches | None:
        """The repository, if the caller works in it. Anyone else is on the default branch."""
        repository, works_there = self._found
        return repository if works_there else None

    @cached_property
    def position(self) -> Position:
        return self.checked_out.position() if self.checked_out else Position()
