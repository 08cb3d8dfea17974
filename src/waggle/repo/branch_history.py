"""Follows a branch through git's logs, from the moment when something was said on it.

A name is not enough, since branches are renamed, and their names are used again.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from waggle.repo.branches import CREATED, DETACHED, RENAMED, SHARED_BRANCHES, Branches, Stay
from waggle.repo.marks import folder_mark, made_at
from waggle.repo.refs import COMMIT_ID, HEADS, ReflogEntry

_RESET = "branch: Reset to "
# A move that made a commit. A pick is left out: it may have brought one from the default branch.
_MADE = re.compile(
    r"commit|revert|am\b|[^:]*\((?:pick|continue|squash|fixup|reword|edit)\):|[^:]*: Merge made"
)
_REBASED = re.compile(r"[^:]*(?:\(finish\)|finished): \S+ onto (\w+)")


class Work(NamedTuple):
    """What is done on a branch from one moment on."""

    branch: str
    commits: tuple[str, ...]
    """As in a `Position`."""
    since: float
    start: str = ""
    """The commit that the branch was started at, if an earlier look found it."""
    last_made: str = ""
    """The branch's latest commit of its own at that look."""
    ended: bool = False
    """The branch was gone at that look."""
    foreign: bool = False
    """It was begun in another clone, of which the logs here say nothing."""


class Trail(NamedTuple):
    name: str
    """What the branch is called now. Nothing if it is gone."""
    tips: tuple[str, ...]
    """Where it stands or last stood, and then where its remotes do."""
    made: tuple[str, ...]
    """Commits of the branch's own that carry the work, oldest first."""
    start: str
    is_whole: bool
    """False if the branch may have had later commits, of which no log is left."""


class _Life(NamedTuple):
    """A branch's log from its creation on."""

    name: str
    entries: Sequence[ReflogEntry]
    start: str


def _is_later(branches: Branches, name: str, entry: ReflogEntry, since: float) -> bool:
    """Whether it came later. A log counts whole seconds, so within one its file's birth decides."""
    if entry.at != int(since) or not entry.message.startswith(CREATED):
        return entry.at > since
    born = made_at(folder_mark(branches.refs.log_file(HEADS + name)) or "0") / 1e9
    return since < born < entry.at + 1


def _local_life(branches: Branches, name: str, work: Work) -> _Life | None:
    """The part of a local branch's log that the work belongs to."""
    if not (tip := branches.refs.commit(HEADS + name)):
        return None
    log = branches.refs.log(HEADS + name) or [ReflogEntry(tip, 0, "")]
    births = [at for at, each in enumerate(log) if each.message.startswith((CREATED, _RESET))]
    later = [at for at in births if _is_later(branches, name, log[at], work.since)]
    end = later[0] if later and not work.foreign else len(log)
    if end == 0:
        return None
    first = max((at for at in births if at < end), default=0)
    source = log[first].message.removeprefix(CREATED)
    # A branch that follows its remote had its own commits from the start.
    is_new = first in births and branches.as_branch(source) != name
    return _Life(name if end == len(log) else "", log[first:end], log[first].commit * is_new)


def _renamed_life(branches: Branches, work: Work) -> _Life | None:
    for name in branches.refs.local_branches:
        for entry in branches.refs.log(HEADS + name):
            renamed = RENAMED.fullmatch(entry.message)
            is_ours = renamed and renamed[1] == work.branch and entry.at >= int(work.since)
            if is_ours and (life := _local_life(branches, name, work)):
                return life
    return None


def _detached_life(branches: Branches, work: Work) -> _Life | None:
    for stays in map(branches.stays, branches.refs.heads):
        for stay, after in zip(stays, [*stays[1:], None], strict=False):
            if stay.detached_name != work.branch:
                continue
            first, last = stay.entries[0], stay.entries[-1]
            log = branches.refs.log(HEADS + after.names[-1]) if after else ()
            # `git switch -c` gives the work a name.
            if after and log and log[0].commit == last.commit and log[0].at >= last.at:
                named = log[0].message == f"{CREATED}HEAD" and not branches.is_default(
                    after.names[-1]
                )
                if named:
                    return _Life(after.names[-1], [*stay.entries, *log], first.commit)
            return _Life("" if after else work.branch, stay.entries, first.commit)
    return None


def _past_life(branches: Branches, work: Work) -> _Life | None:
    """Rebuilds a deleted branch's log from those of the worktrees that it was checked out in."""
    lives: list[tuple[list[ReflogEntry], str]] = []
    names = {work.branch}
    visits: list[tuple[Stay, str]] = []
    for stays in map(branches.stays, branches.refs.heads):
        before = ["", *(each.entries[-1].commit for each in stays)]
        visits += zip(stays, before, strict=False)
    for stay, came_from in sorted(visits, key=lambda each: each[0].entries[0].at):
        if names.isdisjoint(stay.names):
            continue
        names.update(each for each in stay.names if not COMMIT_ID.fullmatch(each))
        arrival = stay.entries[0].commit
        starts_here = arrival == came_from or arrival in work.commits[1:]
        if not lives or (starts_here and arrival != lives[-1][0][-1].commit):
            lives.append(([], arrival * starts_here))
        lives[-1][0].extend(stay.entries)
    namesake = {each.commit for each in branches.refs.log(HEADS + work.branch)[1:]}
    for (entries, start), later in zip(lives, [*lives[1:], None], strict=False):
        ours = [each for each in entries if each.commit not in namesake]
        known = filter(None, (*work.commits[:1], work.last_made))
        in_time = entries[0].at <= work.since and not (later and later[0][0].at < int(work.since))
        if ours and in_time and {each.commit for each in ours}.issuperset(known):
            return _Life("", ours, work.start or start)
    return None


def _made_a_commit(entry: ReflogEntry) -> bool:
    rebased = _REBASED.match(entry.message)
    return rebased[1] != entry.commit if rebased else bool(_MADE.match(entry.message))


def _made(work: Work, life: _Life, default: str) -> tuple[str, ...]:
    """The commit that it stood at, if it had any of its own, and those made on it since."""

    def is_own(entry: ReflogEntry) -> bool:
        gathers = work.branch in SHARED_BRANCHES and entry is not life.entries[0]
        return _made_a_commit(entry) or (gathers and not (default and default in entry.message))

    before = [at for at, each in enumerate(life.entries) if each.at <= work.since]
    if work.commits:
        same = [at for at, each in enumerate(life.entries) if each.commit == work.commits[0]]
        before = [at for at in same if at in before] or same[:1] or before
    stood_at = work.commits[0] if work.commits else before and life.entries[before[-1]].commit
    since = life.entries[before[-1] + 1 :] if before else life.entries
    until = life.entries[: len(life.entries) - len(since)]
    # One that has only caught up with the branch that it was started from has none.
    had_own = any(map(is_own, until)) if life.start and until else stood_at != life.start
    made = [stood_at] if stood_at and had_own else []
    made += [each.commit for each in since if is_own(each)]
    known = [work.last_made] if work.last_made and work.last_made not in made else []
    return tuple(dict.fromkeys((*known, *made) if life.entries else (*made, *known)))


def follow(branches: Branches, work: Work) -> Trail:
    """What has become of the branch."""
    if work.branch.startswith(DETACHED) and not branches.tips(work.branch):
        life = _detached_life(branches, work)
    else:
        life = None if work.ended else _local_life(branches, work.branch, work)
        if not (life or work.foreign or work.ended):
            life = _renamed_life(branches, work) or _past_life(branches, work)
    is_whole = life is not None
    life = life or _Life("", (), work.start)
    made = _made(work, life, branches.default)
    last = [each.commit for each in life.entries[-1:]] or made[-1:] or work.commits[:1]
    # It lives on at a remote, unless its name has gone to another branch here.
    remote_name = life.name or ("" if branches.refs.commit(HEADS + work.branch) else work.branch)
    pushed = branches.remote_tips(remote_name) if remote_name and not work.ended else []
    name = life.name or (work.branch if pushed else "")
    return Trail(name, tuple(dict.fromkeys((*last, *pushed))), made, life.start, is_whole)
