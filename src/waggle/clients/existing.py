"""Counts what this machine already has for a project. It stores nothing."""

from dataclasses import dataclass
from pathlib import Path

from waggle.clients.description import SetupTarget
from waggle.clients.history import History, histories
from waggle.exchange.documents.discovery import ProjectDocuments, project_documents
from waggle.exchange.documents.kinds import is_instruction_file
from waggle.repo.checkout import Checkout
from waggle.repo.project_folders import ProjectFolders


@dataclass(frozen=True)
class Existing:
    project: ProjectFolders
    histories: list[History]
    documents: ProjectDocuments

    @property
    def conversations(self) -> int:
        return sum(each.conversations for each in self.histories)

    @property
    def transcripts(self) -> list[Path]:
        """Oldest first, so that each claim meets the ones that it may replace."""
        paths = (path for each in self.histories for path in each.transcripts)
        return sorted(paths, key=lambda each: (each.stat().st_mtime, each))

    @property
    def memory_files(self) -> list[Path]:
        kept_by_clients = (path for each in self.histories for path in each.memory_files)
        return [*self.documents.memory_files, *kept_by_clients]

    @property
    def files(self) -> list[Path]:
        own = self.documents
        return [*own.instruction_files, *own.decision_records, *self.memory_files]

    def counts(self) -> dict[str, int]:
        return {
            "conversations": self.conversations,
            "instruction_files": len(self.documents.instruction_files),
            "decision_records": len(self.documents.decision_records),
            "memory_files": len(self.memory_files),
        }


def _documents(checkout: Checkout) -> ProjectDocuments:
    if checkout.has_git:
        return project_documents(checkout.top)
    # A plain folder may be one that holds many projects, such as `~/code`.
    if not any(map(is_instruction_file, checkout.top.glob("*"))):
        return ProjectDocuments([], [], [])
    return ProjectDocuments._make(
        [path for path in paths if not Checkout.around(path.parent).has_git]
        for paths in project_documents(checkout.top)
    )


def find_existing(place: SetupTarget, checkout: Checkout) -> Existing:
    project = ProjectFolders(checkout)
    return Existing(project, histories(place, project), _documents(checkout))
