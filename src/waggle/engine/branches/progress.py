"""How far the work has come that a branch's memory waits for.

Each write keeps the latest answer in the memory's metadata, with a digest of the refs that it rests
on. So a read asks git only after those have moved, and a caller with no checkout has an answer too.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, get_args

from waggle.model.records import BRANCH_WORK, LANDED_FROM, SHARED_AS, Memory
from waggle.repo.branches import State
from waggle.repo.checkout import TEAM_FOLDER

DAY = 86_400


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


def without_branch(memory: Memory) -> Memory:
    metadata = {key: value for key, value in memory.metadata.items() if key != BRANCH_WORK}
    return replace(memory, branch="", metadata=metadata)


def as_landed(memory: Memory, *, replaces: bool) -> Memory:
    """The memory as the project's. "On this branch, skip the tests" is not meant for the project,
    so such words that replace nothing are only noticed until someone keeps them."""
    from waggle.capture.extract.branch_words import is_for_this_branch

    landed = without_branch(memory)
    if not is_for_this_branch(memory.content):
        return landed
    landed = replace(landed, metadata={**landed.metadata, LANDED_FROM: memory.branch})
    stays = replaces or memory.protected or memory.status == "disputed"
    return landed if stays else replace(landed, standing="noticed")
