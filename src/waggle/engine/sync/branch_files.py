"""What a branch does to the team folder counts only there, until the default branch has it."""

from dataclasses import dataclass, replace

from waggle.capture.extract.branch_words import is_for_this_branch
from waggle.engine.branches.progress import BranchProgress
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.sync.sync_base import SyncBase
from waggle.engine.sync.team_records import TeamRecord
from waggle.model.records import Memory
from waggle.repo.team_folder import Unmerged


def _is_a_branchs_own(record: TeamRecord) -> bool:
    """Whether it is like "on this branch, skip the tests", which is no rule once it has landed."""
    settles = any(name in ("supersedes", "conflicts_with") for name, _ in record.links)
    return not (settles or record.ended) and is_for_this_branch(record.content)


@dataclass(frozen=True)
class BranchFiles:
    """The team folder of one checkout, beside the default branch's."""

    viewpoint: Viewpoint
    unmerged: Unmerged

    def may_share(self, memory: Memory) -> bool:
        """Whether a branch's memory may get a file here. One that came from a file has one."""
        progress = self.viewpoint.progress(memory)
        return memory.holds and not progress.file and self.viewpoint.has(progress)

    def must_wait(self, record: TeamRecord, path: str, known: Memory | None) -> bool:
        """Whether reading the file would change a memory for every branch."""
        if path not in self.unmerged.added and path not in self.unmerged.changed:
            return False
        if known is None:
            return record.deleted or path in self.unmerged.changed
        if record.file_digest and record.file_digest == SyncBase.of(known).file_digest:
            return False
        return not (known.branch and self.viewpoint.has(self.viewpoint.progress(known)))

    def placed(self, memory: Memory, record: TeamRecord, *, is_edit: bool) -> Memory:
        """The memory of a new record, as the branch's if the default branch lacks it."""
        if record.source in self.unmerged.added:
            repository = self.viewpoint.repository
            name = (repository and repository.current) or "HEAD"
            return BranchProgress(name, memory.created_at.timestamp(), file=record.source).put_on(
                memory
            )
        if _is_a_branchs_own(record):
            return replace(memory, standing="noticed")
        is_ours = is_edit and record.source in self.unmerged.edited
        return self.viewpoint.confined(memory) if is_ours else memory
