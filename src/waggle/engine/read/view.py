"""The one place where a read gets its memories: it applies status, standing, scope and anchors."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from waggle.engine.anchors import checkout_of, with_anchor_states
from waggle.engine.branches.overlay import seen_from, seen_in_a_read
from waggle.engine.branches.progress import BranchProgress
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core.editor import require_memory
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe
from waggle.engine.core.projects import ProjectChoice
from waggle.model.records import (
    HOLDING,
    PERSONAL,
    Memory,
    NodeType,
    Project,
    Proposal,
    Relation,
    RelationKind,
    Standing,
    Status,
)
from waggle.model.results import Conflict
from waggle.model.scope import cover
from waggle.repo.checkout import Checkout, Target
from waggle.repo.moves import present_paths
from waggle.repo.places import folder_in
from waggle.stores.protocol import Transaction

T = TypeVar("T")


class View:
    """One project as the caller sees it, within one transaction.

    Reads load memories and relations here and never from `tx`, and return what `show` gives.
    """

    def __init__(
        self,
        engine: Engine,
        tx: Transaction,
        choice: ProjectChoice,
        given: str = "",
        *,
        as_of: datetime | None = None,
        adopt: bool = False,
    ) -> None:
        """`given` is the caller's `project`, which may be a path. `adopt` is `checkout_of`'s."""
        self.engine, self.choice, self.as_of = engine, choice, as_of
        self.viewpoint = Viewpoint(engine, choice.project, given, found_by=choice.folder)
        if branch := engine.finder.asked_branch:
            self.viewpoint = self.viewpoint.visiting(branch, tx.branch_memories(choice.project.id))
        self.tx = seen_in_a_read(self.viewpoint, tx)
        self.project_id, self._stored = choice.project.id, tx
        self._given, self._adopt = given, adopt

    @cached_property
    def checkout(self) -> Checkout | None:
        return checkout_of(self.engine, self.choice.project, self._given, adopt=self._adopt)

    @cached_property
    def folder(self) -> str:
        """Where the caller stands, from the repository's root."""
        finder = self.engine.finder
        return finder.asked_folder or (
            folder_in(self.checkout) if self.checkout else finder.place.folder
        )

    @cached_property
    def applied_paths(self) -> dict[str, tuple[str, ...]]:
        """The paths of each established memory that has some, by its id."""
        return self.tx.applied_paths(self.project_id, established=True)

    def applies_here(self, paths: Sequence[str]) -> bool:
        return not paths or cover(paths, self.folder)

    def applying_here(self) -> list[Memory]:
        """The established memories whose paths cover where the caller stands."""
        here = set(filter(self.applies_here, set(self.applied_paths.values())))
        found = self.memories([key for key, paths in self.applied_paths.items() if paths in here])
        return [each for each in found.values() if self.holds(each)]

    def personal_memories(
        self, statuses: Collection[Status] = HOLDING, standing: Standing | None = None
    ) -> list[Memory]:
        """The memories that follow the person into this project, the latest first."""
        if not self.choice.has_personal:
            return []
        return self.tx.list_memories(PERSONAL, statuses, (), None, standing)

    def without_branches(self) -> Transaction:
        """The records as they hold for everyone: with the work that has landed, and no other."""
        return seen_from(self.viewpoint, self._stored, landed_only=True)

    def of(self, project: Project) -> "View":
        """Another project, in the same transaction."""
        return View(self.engine, self._stored, ProjectChoice(project, self.choice.known))

    def holds(self, memory: Memory) -> bool:
        """Whether it holds for this caller: now, or at `as_of`."""
        return memory.holds if self.as_of is None else memory.held_at(self.as_of)

    def was_tried(self, memory: Memory) -> bool:
        """Whether it is of a branch that is gone, and has not landed as far as git can tell."""
        gone = memory.never_held and memory.branch_state in ("", "dropped", "unknown")
        return gone and self.as_of is None and not BranchProgress.of(memory).file

    def branch_memories(self) -> list[Memory]:
        """The memories of branches that are open or lately gone, whether they hold here or not."""
        return self.tx.branch_memories(self.project_id)

    def memories(self, ids: Collection[str]) -> dict[str, Memory]:
        return self.tx.memories(ids)

    def memories_citing(self, project_id: str, message_keys: Collection[str]) -> list[Memory]:
        return self.tx.memories_citing(project_id, message_keys)

    def list_memories(
        self,
        statuses: Collection[Status] = HOLDING,
        node_types: Collection[NodeType] = (),
        limit: int | None = None,
        standing: Standing | None = None,
        *,
        without_paths: bool = False,
    ) -> list[Memory]:
        """Lists the latest first. An empty filter lets everything through."""
        return self.tx.list_memories(
            self.project_id, statuses, node_types, limit, standing, without_paths=without_paths
        )

    def weightiest_memories(self, limit: int) -> list[Memory]:
        return self.tx.weightiest_memories(self.project_id, limit)

    def count_memories(self) -> dict[tuple[NodeType, Status, Standing], int]:
        return self.tx.count_memories(self.project_id)

    def relations_of(self, memory_ids: Collection[str]) -> list[Relation]:
        return self.tx.relations_of(memory_ids)

    def list_relations(
        self, relationship: RelationKind | None = None, limit: int | None = None
    ) -> list[Relation]:
        return self.tx.list_relations(self.project_id, relationship, limit)

    def show(self, memories: Iterable[Memory]) -> list[Memory]:
        """Fills in what relations add to each, and its anchors' states as the code stands now."""
        memories = describe(self, memories)
        paths = {Target.parse(each.target).path for m in memories for each in m.anchors}
        if not (paths and self.checkout):
            return memories
        # Asked together, the files that are gone cost a few calls to git in all.
        present_paths(self.checkout, paths)
        return [with_anchor_states(self.checkout, each) for each in memories]

    def show_by_id(self, ids: Collection[str]) -> dict[str, Memory]:
        return {each.id: each for each in self.show(self.memories(ids).values())}

    def with_ends(self, relations: Sequence[Relation]) -> list[Conflict]:
        """Gives each conflict or challenge the two memories that it is between."""
        ends = self.show_by_id({end for r in relations for end in (r.source_id, r.target_id)})
        return [Conflict(each, ends[each.source_id], ends[each.target_id]) for each in relations]

    def proposals(self, *, only_pending: bool = False) -> list[tuple[Proposal, Memory]]:
        """Lists each proposal, as it stands now, with its target. The newest come first."""
        listed = self.tx.list_proposals(self.project_id)
        listed = [each for each in listed if each.status == "pending" or not only_pending]
        targets = self.show_by_id({each.memory_id for each in listed})
        pairs = (
            (p.against(target), target) for p in listed if (target := targets.get(p.memory_id))
        )
        return [each for each in pairs if each[0].status == "pending" or not only_pending]

    def conflicts(self, *, include_resolved: bool = False) -> list[Conflict]:
        relations = self.list_relations("contradicts")
        return self.with_ends([r for r in relations if include_resolved or r.is_open_conflict])


def read_project(
    engine: Engine,
    project: str,
    work: Callable[[View], T],
    *,
    as_of: datetime | None = None,
    adopt: bool = False,
) -> T:
    """Runs `work` on a view of the project that the caller means, in one transaction."""

    def run(tx: Transaction) -> T:
        choice = engine.finder.choose(tx, project)
        return work(View(engine, tx, choice, project, as_of=as_of, adopt=adopt))

    return engine.read(run)


def read_memory(engine: Engine, memory_id: str, work: Callable[[View, Memory], T]) -> T:
    """Runs `work` on a memory and a view of the project that has it, in one transaction."""

    def run(tx: Transaction) -> T:
        owner = require_memory(tx, memory_id).project_id
        known = tx.projects()
        view = View(
            engine, tx, ProjectChoice(next(each for each in known if each.id == owner), known)
        )
        return work(view, view.memories([memory_id])[memory_id])

    return engine.read(run)
