"""Which branch a caller is on, and which branches' memories hold there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from waggle.engine.anchors import checkout_of
from waggle.engine.branches.progress import BranchProgress
from waggle.engine.branches.tracker import Tracker, tracker_at
from waggle.engine.core.engine import Engine
from waggle.model.errors import InvalidInputError
from waggle.model.records import Memory, Message, Position, Project
from waggle.model.times import now
from waggle.repo.branches import Branches, Whereabouts
from waggle.repo.identity import Folder, Identity
from waggle.repo.refs import is_branch_name
from waggle.text.quoting import brief_name

_NAMES_LISTED = 8


def end_of_turn(said: Message, messages: Sequence[Message]) -> datetime:
    """The time of its reply, by which a branch that the turn started was there."""
    later = (
        m for m in messages if m.session_id == said.session_id and m.timestamp > said.timestamp
    )
    reply = next(later, said)
    return reply.timestamp if reply.role == "assistant" else said.timestamp


class _Repository:
    """A project's repository, which is looked for at the first need."""

    def __init__(
        self, engine: Engine, project: Project, given: str, adopt: bool, found_by: Identity | None
    ) -> None:
        self._engine, self._project, self._given, self._adopt = engine, project, given, adopt
        self._found_by = found_by
        self.has_caller = False
        """Whether the caller works in it, and does not only name its project."""

    @cached_property
    def tracker(self) -> Tracker | None:
        if isinstance(folder := self._found_by, Folder):
            self.has_caller = True
            return tracker_at(folder.top) if folder.is_repository else None
        checkout = checkout_of(self._engine, self._project, self._given, adopt=self._adopt)
        if not (checkout and checkout.has_git):
            return None
        finder = self._engine.finder
        named = finder.folder_for(self._given) if self._given else None
        self.has_caller = any(
            each and each.path == checkout.here for each in (finder.folder, named)
        )
        return tracker_at(checkout.top)


@dataclass(frozen=True)
class _Said:
    position: Position
    at: float
    is_visit: bool = False
    """Nothing was said: a person looks at a branch that is not checked out."""


class Viewpoint:
    """A caller of one project. One who works in none of its checkouts is on the default branch."""

    def __init__(
        self,
        engine: Engine,
        project: Project,
        given: str = "",
        *,
        adopt: bool = False,
        found_by: Identity | None = None,
    ) -> None:
        """`given` is the caller's `project`, which may be a path. `adopt` is `checkout_of`'s.

        `found_by` is the caller's folder if that gave the project, which spares a second look.
        """
        self.engine, self.project = engine, project
        self._repository = _Repository(engine, project, given, adopt, found_by)
        self._said: _Said | None = None
        self._others: dict[_Said, Viewpoint] = {}

    def at(self, position: Position, moment: datetime, *, is_visit: bool = False) -> "Viewpoint":
        """The viewpoint of someone who spoke there and then."""
        said = _Said(position, moment.timestamp(), is_visit)
        if said not in self._others:
            other = self._others[said] = Viewpoint(self.engine, self.project)
            other._repository, other._said = self._repository, said
        return self._others[said]

    def on(self, branch: str | None) -> "Viewpoint":
        """The viewpoint of a branch that the caller names. The default one is the project's."""
        if branch is None or (branch and branch == self.position.branch):
            return self
        repository = self.repository
        if not branch:
            return self.at(Position(), now())
        if repository and (repository.tips(branch) or branch == repository.default):
            return self.at(repository.position(branch), now())
        if branch == self._told.default:
            return self.at(Position(branch), now())
        raise self._unknown(branch)

    def visiting(self, branch: str, branch_memories: Sequence[Memory]) -> "Viewpoint":
        """Like `on`, for a read. Without a repository, a branch is known by its memories."""
        made_there = (BranchProgress.of(m).commits for m in branch_memories if m.branch == branch)
        if not self.repository and (commits := next(made_there, ())):
            return self.at(Position(branch, commits), now())
        there = self.on(branch)
        return self if there is self else self.at(there.position, now(), is_visit=True)

    def _unknown(self, branch: str) -> InvalidInputError:
        shown = brief_name(branch)
        if self.repository:
            local = list(map(brief_name, self.repository.refs.local_branches))
            more = f" and {len(local) - _NAMES_LISTED} more" * (len(local) > _NAMES_LISTED)
            cause = "Fetch or create it, or give" if is_branch_name(branch) else "Give"
            return InvalidInputError(
                f"This repository has no branch {shown}. {cause} one of: "
                f"{', '.join(local[:_NAMES_LISTED]) or 'none yet'}{more}."
            )
        return InvalidInputError(
            f"No checkout of this project here has a branch {shown}. Work in a checkout that is "
            "on that branch, or leave the branch out."
        )

    @property
    def repository(self) -> Branches | None:
        """The project's repository, also for a caller who only names it."""
        tracker = self._repository.tracker
        return tracker.branches if tracker else None

    @property
    def checked_out(self) -> Branches | None:
        """The repository, if the caller works in it."""
        return self.repository if self.repository and self._repository.has_caller else None

    @cached_property
    def _told(self) -> Whereabouts:
        return self.engine.finder.whereabouts(self.project)

    @cached_property
    def position(self) -> Position:
        if self._said:
            return self._said.position
        if self.checked_out:
            return self.checked_out.position()
        return self._told.position

    @cached_property
    def work(self) -> BranchProgress | None:
        """What a memory that is made here waits for. Nothing on the default branch."""
        position, tracker = self.position, self._repository.tracker
        since = self._said.at if self._said else now().timestamp()
        if tracker is None:
            begun = BranchProgress(position.branch, since, position.commits, self._told.clone)
            return begun if position.commits else None
        if not position.branch or tracker.branches.is_default(position.branch):
            return None
        return tracker.latest(
            BranchProgress(position.branch, since, position.commits, tracker.clone)
        )

    @property
    def is_on_a_branch(self) -> bool:
        name, repository = self.position.branch, self.repository
        return bool(
            name and not repository.is_default(name) if repository else self.position.commits
        )

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two viewpoints from which the same records look the same."""
        tracker = self._repository.tracker
        return tracker or self._told, self._repository.has_caller, self._said

    def saw_made(self, memory: Memory) -> bool:
        """Whether the memory is younger than this stay on the branch, as far as that is known."""
        began = self.checked_out.checked_out_at if self.checked_out else 0
        return memory.created_at.timestamp() >= began

    def confined(self, memory: Memory) -> Memory:
        """The memory as this branch's. A personal one holds on all."""
        return self.work.put_on(memory) if not memory.personal and self.work else memory

    def progress(self, memory: Memory) -> BranchProgress:
        tracker, known = self._repository.tracker, BranchProgress.of(memory)
        return tracker.latest(known) if tracker else known

    @cached_property
    def _lineage(self) -> frozenset[str]:
        if not self.is_on_a_branch:
            return frozenset()
        name, repository = self.position.branch, self.repository
        if repository is None:
            told = self._told
            return frozenset({name, *(told.parents if told.position.branch == name else ())})
        renamed = self.work.branch if self._said and self.work else name
        return frozenset({name, *repository.lineage(renamed)})

    @cached_property
    def _commits(self) -> set[str]:
        """The commits of this branch that the default branch lacks."""
        tracker, commits = self._repository.tracker, self.position.commits
        if not (tracker and commits) or commits[0] in commits[1:]:
            return set()
        return tracker.landing.unlanded(commits[0])

    def has(self, progress: BranchProgress) -> bool:
        """Whether this is the branch of the work, was started from it or has taken it in."""
        tracker = self._repository.tracker
        if progress.file and tracker and self._said and self._said.is_visit:
            return tracker.landing.has_file(self.position.commits[:1], progress.file)
        if progress.file:
            return bool(
                (here := self.checked_out) and here.refs.watch(f"{here.top}/{progress.file}")
            )
        if not self.is_on_a_branch:
            return False
        if progress.state != "open":
            # A turn that is read late saw what was said on its branch, though that is gone now.
            is_past = self._said and self.work and self.work.state != "open"
            return bool(is_past) and progress.branch == self.position.branch
        if not self._lineage.isdisjoint((progress.branch, *progress.also_in)):
            return True
        if not (tracker and tracker.branches.may_have_merged(self.position.branch)):
            return False
        return bool(self._commits and self._commits.intersection(tracker.trail(progress).made))
