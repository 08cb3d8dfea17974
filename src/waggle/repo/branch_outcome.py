"""Decides what has become of a branch's work: it goes on, has landed, or was dropped."""

from typing import NamedTuple

from waggle.repo.branch_history import Trail, Work, follow
from waggle.repo.branches import DETACHED, SHARED_BRANCHES, Branches, State
from waggle.repo.landing import Landing

_HEIRS_TRIED = 4


class Fate(NamedTuple):
    state: State
    branch: str
    """The branch that carries the work now, which may be one that took it in."""
    also_in: tuple[str, ...] = ()
    """Branches such as `develop` that have taken it in, while its own goes on."""
    taken_over: bool = False


def _possible_heirs(branches: Branches, landing: Landing, trail: Trail) -> list[str]:
    """Lists the branches that were checked out last, since a squash leaves no link to follow."""
    visited = (name for each in branches.stays(branches.refs.own_head) for name in each.names)
    latest = [each for each in reversed(list(visited)) if each in branches.refs.local_branches]
    names = dict.fromkeys((*landing.branches_with(trail.made[-1])[:_HEIRS_TRIED], *latest))
    return [each for each in names if each != branches.default][: 2 * _HEIRS_TRIED]


def fate_of(branches: Branches, landing: Landing, work: Work) -> Fate:
    trail = follow(branches, work)
    if branches.is_default(trail.name or work.branch):
        return Fate("landed", work.branch)
    if (answer := landing.has_reached(work, trail, branches.default)) == "yes":
        return Fate("landed", trail.name or work.branch)

    def has_it(name: str) -> bool:
        return landing.has_reached(work, trail, name) == "yes"

    shared = (each for each in SHARED_BRANCHES if each not in (trail.name, branches.default))
    also_in = tuple(filter(has_it, shared))
    if trail.name:
        return Fate("open", trail.name, also_in)
    heirs = also_in or filter(
        has_it, _possible_heirs(branches, landing, trail) if trail.made else ()
    )
    if heir := next(iter(heirs), ""):
        return Fate("open", heir, taken_over=True)
    # To leave a detached head is not to say that its work is given up.
    unsure = answer == "maybe" or work.foreign or work.branch.startswith(DETACHED)
    return Fate("unknown" if unsure else "dropped", work.branch)
