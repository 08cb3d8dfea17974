"""Brings the progress of branches' memories up to date with a repository."""

import hashlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from waggle.engine.branches.progress import DAY, BranchProgress
from waggle.model.times import now
from waggle.repo.branches import DETACHED, SHARED_BRANCHES, Branches
from waggle.repo.marks import clone_mark
from waggle.repo.refs import HEADS

# These are imported once a ref has moved. Until then a hook need not wait for them.
if TYPE_CHECKING:
    from waggle.repo.branch_history import Trail, Work
    from waggle.repo.landing import Landing

_TRUSTED_ELSEWHERE = 14 * DAY
"""For so long, a branch that another clone has seen is taken to be there still."""
_CHECKOUTS_KEPT, _ANSWERS_KEPT = 16, 10_000


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


def _today() -> float:
    return now().timestamp() // DAY


class Tracker:
    """Answers for one checkout, for as long as its refs stay as they are."""

    def __init__(self, branches: Branches) -> None:
        self.branches, self._day = branches, _today()
        self._branch_digests: dict[str, str] = {}
        self._answers: dict[BranchProgress, BranchProgress] = {}

    @property
    def is_current(self) -> bool:
        is_small = len(self._answers) < _ANSWERS_KEPT
        return is_small and self._day == _today() and self.branches.refs.are_current()

    @cached_property
    def landing(self) -> "Landing":
        from waggle.repo.landing import Landing

        return Landing(self.branches)

    @cached_property
    def clone(self) -> str:
        return clone_mark(self.branches.refs.shared) or ""

    @cached_property
    def _targets_digest(self) -> str:
        branches = self.branches
        shared = [branches.tips(each) for each in SHARED_BRANCHES]
        is_shallow = branches.refs.watch(branches.refs.shared / "shallow")
        return _digest(self.clone, branches.default, branches.default_tips, shared, is_shallow)

    def _branch_digest(self, progress: BranchProgress) -> str:
        if progress.file:
            return ""
        if (name := progress.branch) not in self._branch_digests:
            refs, tips = self.branches.refs, self.branches.tips(name)
            logs = refs.heads if name.startswith(DETACHED) else [HEADS + name] * bool(tips)
            stamps = [refs.watch(refs.log_file(each)) for each in logs]
            # The work of one that is gone may come back under any name.
            others = () if refs.commit(HEADS + name) else list(refs.local_branches)
            self._branch_digests[name] = _digest(name, tips, stamps, others, self._day)
        return self._branch_digests[name]

    def _work(self, known: BranchProgress) -> "Work":
        from waggle.repo.branch_history import Work

        seen = (known.start, known.last_made, bool(known.gone_at), known.clone != self.clone)
        return Work(known.branch, known.commits, known.since, *seen)

    def trail(self, known: BranchProgress) -> "Trail":
        from waggle.repo.branch_history import follow

        return follow(self.branches, self._work(known))

    def latest(self, known: BranchProgress) -> BranchProgress:
        digests = (self._targets_digest, self._branch_digest(known))
        if known.state == "landed" or digests == (known.targets_digest, known.branch_digest):
            return known
        if known not in self._answers:
            found = self._look_up(known)
            self._answers[known] = replace(
                found, targets_digest=self._targets_digest, branch_digest=self._branch_digest(found)
            )
        return self._answers[known]

    def _look_up(self, known: BranchProgress) -> BranchProgress:
        file, moved = known.file or known.shared_as, known.targets_digest != self._targets_digest
        if file and moved and self.landing.default_has(file):
            return replace(known, state="landed")
        return known if known.file else self._of_work(known)

    def _of_work(self, known: BranchProgress) -> BranchProgress:
        from waggle.repo.branch_outcome import Fate, fate_of

        moment = now().timestamp()
        work, trail = self._work(known), self.trail(known)
        if trail.name == known.branch and known.targets_digest == self._targets_digest:
            fate = Fate("open", trail.name, known.also_in)
        else:
            fate = fate_of(self.branches, self.landing, work)
        if fate.taken_over:
            commits = self.branches.position(fate.branch).commits
            return BranchProgress(
                *(fate.branch, moment, commits, self.clone),
                last_made=commits[0],
                seen_at=moment,
            )
        last_made = trail.made[-1] if trail.made else ""
        found = replace(known, start=trail.start, last_made=last_made, also_in=fate.also_in)
        if fate.state in ("open", "landed"):
            return replace(found, branch=fate.branch, state=fate.state, seen_at=moment)
        # What arrives later may show that it landed, and otherwise says nothing new.
        if known.state == "dropped":
            return known
        if work.foreign:
            is_recent = moment - (known.seen_at or known.since) < _TRUSTED_ELSEWHERE
            return known if is_recent and known.clone else replace(known, state="unknown")
        return replace(found, state=fate.state, gone_at=known.gone_at or moment)


_TRACKERS: dict[Path, Tracker] = {}


def tracker_at(top: Path) -> Tracker:
    """The same one again, with all its answers, while no file that it has read has changed."""
    if not ((tracker := _TRACKERS.get(top)) and tracker.is_current):
        if len(_TRACKERS) >= _CHECKOUTS_KEPT:
            _TRACKERS.clear()
        tracker = _TRACKERS[top] = Tracker(Branches(top))
    return tracker
