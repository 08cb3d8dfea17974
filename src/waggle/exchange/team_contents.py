"""Reads all the files of a team folder, and parses only those that have changed."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from waggle.engine import TeamRecord, derived_id
from waggle.exchange.team_files import file_digest, file_name, read_record
from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import TEAM_FOLDER

_BYTES_DIGESTED = 65_536


@dataclass
class Contents:
    records: dict[str, TeamRecord] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """The name of each record's file."""
    broken: set[str] = field(default_factory=set)
    """Names of files that must be left alone."""
    problems: list[str] = field(default_factory=list)

    def path_of(self, memory_id: str) -> str:
        return f"{TEAM_FOLDER}/{self.names[memory_id]}"

    def names_for(self, records: Sequence[TeamRecord]) -> dict[str, str]:
        """Where to write each. A person may have given the file of its own name another id."""
        taken = set(self.names.values())
        own = {each.id: file_name(each.id) for each in records}
        return {
            key: self.names.get(key)
            or (file_name(derived_id("m", name)) if name in taken else name)
            for key, name in own.items()
        }


def _digest(entry: os.DirEntry[str]) -> str:
    """Digests a file. One that is large or cannot be read gets none, and is parsed each time."""
    try:
        if not entry.is_file(follow_symlinks=False):
            return ""
        with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path is slow to build)
            data = file.read(_BYTES_DIGESTED)
    except OSError:
        return ""
    return file_digest(entry.name, data) if len(data) < _BYTES_DIGESTED else ""


def read_contents(
    files: Sequence[os.DirEntry[str]], unchanged: Mapping[str, TeamRecord]
) -> Contents:
    """Reads the folder. `unchanged` has the records known already, by their files' digests."""
    found, contents = [], Contents()
    for entry in files:
        digest = _digest(entry)
        try:
            record = unchanged.get(digest) if digest else None
            found.append((record or replace(read_record(Path(entry)), file_digest=digest), entry))
        except InvalidInputError as error:
            contents.problems.append(str(error))
            contents.broken.add(entry.name)
    # Of two files with one id a deletion counts, and then the one that is named after the id.
    found.sort(key=lambda each: (not each[0].deleted, each[1].name != file_name(each[0].id)))
    for record, entry in found:
        first = contents.records.setdefault(record.id, record)
        contents.names.setdefault(record.id, entry.name)
        if first is not record and not first.deleted and _differ(first, record):
            contents.problems.append(
                f"{TEAM_FOLDER}/{entry.name} has the id of {contents.path_of(first.id)}. If it is "
                "a copy that says something new, remove its id and wording."
            )
    return contents


def _differ(one: TeamRecord, other: TeamRecord) -> bool:
    return (one.content, one.version) != (other.content, other.version)
