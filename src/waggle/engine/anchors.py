"""Ties memories to a checkout. Anchors are checked when read, and never retire anything."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.engine.core.engine import Engine
from waggle.engine.core.project_rule import own_folder, project_of
from waggle.model.errors import InvalidInputError
from waggle.model.records import PERSONAL, Anchor, Memory, Project
from waggle.model.scope import Place
from waggle.repo import anchors
from waggle.repo.checkout import Checkout, Target
from waggle.repo.identity import Folder, is_not_a_project
from waggle.repo.places import place_in
from waggle.repo.told_checkout import ToldCheckout
from waggle.stores.protocol import WriteTransaction


def _is_callers(engine: Engine, project: Project, given: str, adopt: bool) -> bool:
    """Whether a team's project is that of the checkout from which a laptop calls."""
    if (folder := engine.finder.identity_for("")) is None:
        return given in ("", ".")
    found = project_of([project], folder)
    return found.folder is folder if found else adopt and not project.keys


def checkout_of(
    engine: Engine, project: Project, given: str = "", *, adopt: bool = False
) -> Checkout | None:
    """The caller's own worktree or clone where it is one of the project's, or else the first seen.

    With `adopt`, a project that is known only by name is taken to be about the working folder.
    """
    if engine.told_checkout:
        return engine.told_checkout if _is_callers(engine, project, given, adopt) else None
    working = engine.finder.folder
    if working is None or project.id == PERSONAL:
        return None
    named = engine.finder.folder_for(given) if given not in ("", project.name) else None
    for folder in filter(None, (named, working)):
        if is_not_a_project(folder.path):
            continue
        if (found := project_of([project], folder)) and isinstance(found.folder, Folder):
            return Checkout(found.folder.top, folder.path)
        if not project.keys and str(folder.root) == project.root:
            return Checkout.around(folder.path)
    if project.name == engine.settings.project or (adopt and not project.root):
        return None if is_not_a_project(working.path) else Checkout.around(working.path)
    own = own_folder(project)
    return Checkout.around(own.path) if own else None


def callers_place(engine: Engine, checkout: Checkout | None) -> Place:
    return place_in(checkout) if checkout else engine.finder.place


def require_checkout(engine: Engine, project: str) -> tuple[Project, Checkout]:
    chosen = engine.choose(project).project
    if checkout := checkout_of(engine, chosen, project, adopt=True):
        return chosen, checkout
    raise no_checkout(chosen)


def no_checkout(project: Project) -> InvalidInputError:
    return InvalidInputError(f"{project.name} has no folder here. Run this in its repository.")


def save_root(tx: WriteTransaction, project: Project, checkout: Checkout | None) -> Project:
    """Gives a project that was known only by name the folder that its anchors point into."""
    if checkout and not (project.root or isinstance(checkout, ToldCheckout)):
        tx.put_project(project := replace(project, root=str(checkout.top)))
    return project


def make_anchors(checkout: Checkout | None, targets: Sequence[str]) -> tuple[Anchor, ...]:
    if checkout is None:
        return tuple(Anchor(str(Target.parse(each))) for each in targets)
    places = {checkout.target(each): each for each in targets}
    return tuple(anchors.anchor_for(checkout, each) for each in places.values())


def with_anchor_states(checkout: Checkout | None, memory: Memory) -> Memory:
    if checkout is None or not memory.anchors:
        return memory
    fresh = tuple(anchors.checked(checkout, each) for each in memory.anchors)
    return memory if fresh == memory.anchors else replace(memory, anchors=fresh)


def with_states(engine: Engine, memory: Memory) -> Memory:
    """Checks the anchors of a memory that a write returns. A read's view does so itself."""
    if not memory.anchors or engine.finder.folder is None:
        return memory
    known = {each.id: each for each in engine.read(lambda tx: tx.projects())}
    owner = known.get(memory.project_id)
    return with_anchor_states(checkout_of(engine, owner) if owner else None, memory)
