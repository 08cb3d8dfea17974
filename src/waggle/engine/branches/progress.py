"""How far the work has come that a branch's memory waits for.

Each write keeps the latest answer in the memory's metadata, with a digest of the refs that it rests
on. So a read asks git only after those have moved, and a caller with no checkout has an answer too.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, get_args

from waggle.capture.extract.branch_words import is_for_this_branch
from waggle.model.records import BRANCH_WORK, LANDED_FROM, SHARED_AS, Memory
from waggle.model.times import now
from waggle.repo.branch_history import Trail, Work, follow
from waggle.repo.branch_outcome import Fate, State, fate_of
from waggle.repo.branches import DETACHED, SHARED_BRANCHES, Branches
from waggle.repo.checkout import TEAM_FOLDER, stamp
from waggle.repo.landing import Landing
from waggle.repo.marks import clone_mark
from waggle.repo.refs import HEADS

DAY = 86_400
_TRUSTED_ELSEWHERE = 14 * DAY
"""For so long, a branch that another clone has seen is taken to be there still."""
_ANSWERS_KEPT = 2000


@dataclass(frozen=True, slots=True)
class BranchProgress:
    branch: str
    since: float
    commits: tuple[str, ...] = ()
    clone: str = ""
    """The mark of the clone that it was begun in."""
    file: str = ""
    """The team file that the memory came from. Then that file is all the work."""
    shared_as: str = ""
    """The team file that it was written to, which lands with the work."""
    start: str = ""
    last_made: str = ""
    state: State = "open"
    also_in: tuple[str, ...] = ()
    seen_at: float = 0.0
    gone_at: float = 0.0
    targets_digest: str = ""
    branch_digest: str = ""

    @classmethod
    def read(cls, given: object, branch: str, since: float) -> "BranchProgress":
        """Reads a stored value. Anyone's file may have brought it, so a wrong kind is left out."""
        values: dict[str, Any] = {"branch": branch, "since": since}
        for name, value in given.items() if isinstance(given, Mapping) else ():
            kind = _KINDS.get(name)
            if kind is float and type(value) in (int, float) and 0 <= value < 2**33:
                values[name] = float(value)
            elif kind is str and isinstance(value, str):
                values[name] = value
            elif kind == tuple[str, ...] and isinstance(value, list | tuple):
                values[name] = tuple(each for each in value if isinstance(each, str))
            elif name == "state" and value in get_args(State):
                values[name] = value
        return cls(**values)

    @classmethod
    def of(cls, memory: Memory) -> "BranchProgress":
        began = memory.valid_from.timestamp()
        known = cls.read(memory.metadata.get(BRANCH_WORK), memory.branch, began)
        shared_as = f"{TEAM_FOLDER}/{memory.id}.md" if SHARED_AS in memory.metadata else ""
        return known if known.shared_as == shared_as else replace(known, shared_as=shared_as)

    def as_json(self) -> dict[str, Any]:
        values = {k: v for k, v in asdict(self).items() if v and k != "branch"}
        return {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}

    def put_on(self, memory: Memory) -> Memory:
        metadata = {**memory.metadata, BRANCH_WORK: self.as_json()}
        return replace(memory, branch=self.branch, metadata=metadata)


_KINDS = {each.name: each.type for each in fields(BranchProgress) if each.name != "branch"}
_ANSWERS: dict[tuple[object, ...], BranchProgress] = {}
"""For the reads of one process between a merge and the next write."""


def without_branch(memory: Memory) -> Memory:
    metadata = {key: value for key, value in memory.metadata.items() if key != BRANCH_WORK}
    return replace(memory, branch="", metadata=metadata)


def as_landed(memory: Memory, *, replaces: bool) -> Memory:
    """The memory as the project's. "On this branch, skip the tests" is not meant for the project,
    so such words that replace nothing are only noticed until someone keeps them."""
    landed = without_branch(memory)
    if not is_for_this_branch(memory.content):
        return landed
    landed = replace(landed, metadata={**landed.metadata, LANDED_FROM: memory.branch})
    stays = replaces or memory.protected or memory.status == "disputed"
    return landed if stays else replace(landed, standing="noticed")


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


class Tracker:
    """Brings progress up to date with one repository, as it stands."""

    def __init__(self, branches: Branches) -> None:
        self.branches, self._now = branches, now().timestamp()
        self._branch_digests: dict[str, str] = {}

    @cached_property
    def landing(self) -> Landing:
        return Landing(self.branches)

    @cached_property
    def clone(self) -> str:
        return clone_mark(self.branches.refs.shared) or ""

    @cached_property
    def _targets_digest(self) -> str:
        branches = self.branches
        shared = [branches.tips(each) for each in SHARED_BRANCHES]
        is_shallow = stamp(f"{branches.refs.shared}/shallow")
        return _digest(self.clone, branches.default, branches.default_tips, shared, is_shallow)

    def _branch_digest(self, name: str) -> str:
        if name not in self._branch_digests:
            refs, tips = self.branches.refs, self.branches.tips(name)
            logs = refs.heads if name.startswith(DETACHED) else [HEADS + name]
            stamps = [stamp(str(refs.log_file(each))) for each in logs if tips or "HEAD" in each]
            # The work of one that is gone may come back under any name.
            others = () if refs.commit(HEADS + name) else list(refs.local_branches)
            self._branch_digests[name] = _digest(name, tips, stamps, others, self._now // DAY)
        return self._branch_digests[name]

    def _work(self, known: BranchProgress) -> Work:
        seen = (known.start, known.last_made, bool(known.gone_at), known.clone != self.clone)
        return Work(known.branch, known.commits, known.since, *seen)

    def trail(self, known: BranchProgress) -> Trail:
        return follow(self.branches, self._work(known))

    def latest(self, known: BranchProgress) -> BranchProgress:
        digests = (self._targets_digest, "" if known.file else self._branch_digest(known.branch))
        if known.state == "landed" or digests == (known.targets_digest, known.branch_digest):
            return known
        if (key := (known, *digests)) not in _ANSWERS:
            found = self._look_up(known)
            found = replace(
                found, branch_digest="" if known.file else self._branch_digest(found.branch)
            )
            if len(_ANSWERS) >= _ANSWERS_KEPT:
                _ANSWERS.clear()
            _ANSWERS[key] = found = replace(found, targets_digest=self._targets_digest)
            return found
        return _ANSWERS.get(key) or self.latest(known)

    def _look_up(self, known: BranchProgress) -> BranchProgress:
        file, moved = known.file or known.shared_as, known.targets_digest != self._targets_digest
        if file and moved and self.landing.default_has(file):
            return replace(known, state="landed")
        return known if known.file else self._of_work(known)

    def _of_work(self, known: BranchProgress) -> BranchProgress:
        work, trail = self._work(known), self.trail(known)
        if trail.name == known.branch and known.targets_digest == self._targets_digest:
            fate = Fate("open", trail.name, known.also_in)
        else:
            fate = fate_of(self.branches, self.landing, work)
        if fate.taken_over:
            commits = self.branches.position(fate.branch).commits
            return BranchProgress(
                *(fate.branch, self._now, commits, self.clone),
                last_made=commits[0],
                seen_at=self._now,
            )
        last_made = trail.made[-1] if trail.made else ""
        found = replace(known, start=trail.start, last_made=last_made, also_in=fate.also_in)
        if fate.state in ("open", "landed"):
            return replace(found, branch=fate.branch, state=fate.state, seen_at=self._now)
        # What arrives later may show that it landed, and otherwise says nothing new.
        if known.state == "dropped":
            return known
        if work.foreign:
            is_recent = self._now - (known.seen_at or known.since) < _TRUSTED_ELSEWHERE
            return known if is_recent and known.clone else replace(known, state="unknown")
        return replace(found, state=fate.state, gone_at=known.gone_at or self._now)
