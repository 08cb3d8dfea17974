"""What a store last agreed on with one file of the team folder. Changes are measured from it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from waggle.engine.core.editor import Editor
from waggle.engine.sync.team_records import Link, TeamRecord, text_digest
from waggle.model.records import SHARED_AS, Memory

_VERSIONS_KEPT = 20


class SyncBase(BaseModel):
    """A record as it was last read or written, without its words."""

    revision: int = 0
    versions: list[str] = []
    """Those seen of this revision, the latest last."""
    digests: dict[str, str] = {}
    links: list[Link] = []
    waiting: list[Link] = []
    """Links to what had not arrived here."""
    file_digest: str = ""
    wording: str = ""
    """The digest of the file's text, unless someone has edited that."""

    @classmethod
    def of(cls, memory: Memory) -> "SyncBase":
        with suppress(ValidationError):
            return cls.model_validate(memory.metadata.get(SHARED_AS, {}))
        return cls()

    def is_later_than(self, record: TeamRecord) -> bool:
        """Whether the record is an earlier version, as on another branch."""
        seen = record.version in self.versions[:-1] and record.version != self.versions[-1]
        return record.revision < self.revision or (record.revision == self.revision and seen)

    def describes(self, record: TeamRecord) -> bool:
        return (self.revision, self.versions[-1:]) == (record.revision, [record.version])

    def after(self, record: TeamRecord, waiting: Collection[Link]) -> "SyncBase":
        earlier = self.versions if record.revision == self.revision else []
        versions = [*(each for each in earlier if each != record.version), record.version]
        wording = text_digest(record.content)
        return SyncBase(
            revision=record.revision,
            versions=versions[-_VERSIONS_KEPT:],
            digests=record.digests,
            links=sorted(record.links),
            waiting=sorted(waiting),
            file_digest=record.file_digest,
            wording=wording if record.wording in ("", wording) else "",
        )


def save_base(editor: Editor, record: TeamRecord, waiting: Collection[Link]) -> None:
    """Notes that the store and the record's file agree."""
    if memory := editor.tx.memories([record.id]).get(record.id):
        base = SyncBase.of(memory).after(record, waiting)
        saved = base.model_dump(mode="json", exclude_defaults=True)
        editor.tx.put_memory(replace(memory, metadata={**memory.metadata, SHARED_AS: saved}))
