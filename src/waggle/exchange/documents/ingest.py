"""Turns decision records, instruction files and other tools' memory files into memories."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from waggle.engine import (
    Document,
    DocumentKind,
    DocumentStatement,
    Link,
    Waggle,
    checkout_of,
    follow,
    inputs,
)
from waggle.exchange.documents import kinds, memory_files
from waggle.exchange.documents.dates import day_comes_first, read_date
from waggle.exchange.documents.file_scope import folder_of, paths_of
from waggle.exchange.documents.instruction_files import FileItems, read_instructions
from waggle.exchange.documents.items import Item, PassedOver
from waggle.exchange.documents.markdown import ended
from waggle.exchange.documents.record_files import read_records
from waggle.exchange.documents.records import DecisionRecord, name_of
from waggle.exchange.documents.replacements import successions
from waggle.exchange.documents.text_files import document_text
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Anchor
from waggle.model.times import parse_time
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import Checkout
from waggle.repo.git import git
from waggle.repo.identity import is_not_a_project
from waggle.text.quoting import one_line, shorten
from waggle.text.secrets import redact

MOST_ITEMS = 2000

_UNDECIDED = {"proposed": "Proposed, not decided", "rejected": "Rejected"}
_NO_RECORD = "It reads as a template, an index, or a page without a status and a decision."
_NO_ENTRY = "it reads as a template, an index or a note on the log"
_UNKNOWN_STATUS = (
    "Its status is not understood, so it is kept as a note. Write accepted, proposed, rejected, "
    "deprecated or superseded."
)
_UNKNOWN_PREDECESSOR = "It supersedes an entry that was not found. Name that by number or title."
_OVERRULED = "its memory was replaced or dismissed, so the file is out of date"
_EXCERPT_CHARS = 60


@dataclass
class DocumentReport:
    files: int = 0
    memories: int = 0
    superseded: int = 0
    projects: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    passed_over: list[Path] = field(default_factory=list)
    """Templates, indexes and other documents."""
    parts_passed_over: list[tuple[Path, PassedOver]] = field(default_factory=list)
    """What became no memory in the files that were read."""
    skipped: dict[Path, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def _first_seen(path: Path) -> datetime:
    added = git(path.parent, "log", "--diff-filter=A", "--format=%aI", "--", path.name)
    if added:
        return parse_time(added.splitlines()[-1], "The commit's date")
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _label(text: str) -> str:
    return inputs.label(shorten(text, limits.NAME_CHARS // 2))


def _decision(record: DecisionRecord, date: datetime | None) -> DocumentStatement:
    title, undecided = record.title.rstrip("."), _UNDECIDED.get(record.standing)
    undecided = undecided if record.status_understood else "Status unknown"

    def worded(decision: str) -> str:
        text = f"{ended(title)} {decision}" if title and decision else title or decision
        return inputs.content(f"{undecided}: {text}" if undecided else text or record.name)

    return DocumentStatement(
        "note" if undecided else "decision",
        worded(record.decision),
        _label(title),
        inputs.reason(record.reason),
        ("adr", record.standing),
        date,
        ended=record.standing in ("superseded", "deprecated"),
        wordings=(worded(record.opening),),
    )


def _statement(item: Item) -> DocumentStatement:
    return DocumentStatement(
        item.node_type,
        inputs.content(item.content),
        _label(item.heading),
        inputs.reason(item.reason),
        wordings=item.wordings,
        standing="noticed" if item.is_passing else "established",
    )


def _check_count(path: Path, count: int) -> None:
    if count > MOST_ITEMS:
        raise TooLargeError(f"{path} is over the limit of {MOST_ITEMS:,} items. Split it.")


def _has_items(path: Path) -> bool:
    """Whether it is read item by item, and not as decision records."""
    is_memory = kinds.is_memory_file(path) and not kinds.is_named_as_a_log(path)
    return is_memory or kinds.is_instruction_file(path) or kinds.is_memory_graph(path)


def _items(path: Path) -> FileItems:
    text = document_text(path)
    if kinds.is_memory_graph(path):
        return memory_files.read_memory_graph(text)
    if kinds.is_memory_file(path) and not kinds.is_instruction_file(path):
        return memory_files.read_memory_file(path, text)
    return read_instructions(path, text)


class _Reading:
    """The documents of one project."""

    def __init__(self, checkout: Checkout | None, report: DocumentReport) -> None:
        self._checkout, self._report = checkout, report
        self.documents: dict[Path, Document] = {}
        self.links: list[Link] = []

    def _add(
        self,
        path: Path,
        statements: Sequence[DocumentStatement],
        kind: DocumentKind,
        *,
        wanted: bool = True,
        applies_to: tuple[str, ...] = (),
    ) -> None:
        source = self._checkout and self._checkout.inside(path)
        target = source or Checkout.around(path.parent).inside(path) or path.name
        anchor = Anchor(inputs.name(target, "Its path"), details={} if source else {OUTSIDE: True})
        dated = all(each.date for each in statements) or not wanted
        self.documents[path] = Document(
            inputs.name(source or path.resolve().as_posix(), "Its path"),
            anchor,
            statements,
            kind,
            wanted,
            None if dated else _first_seen(path),
            applies_to,
        )

    def pass_over(self, path: Path, parts: Sequence[PassedOver]) -> None:
        for each in parts:
            excerpt = shorten(one_line(redact(each.text)), _EXCERPT_CHARS)
            self._report.parts_passed_over.append((path, each._replace(text=excerpt)))

    def _own_folder(self, path: Path) -> str:
        # By the name and not a link's target: clients read the file where they find it.
        folder = self._checkout and self._checkout.inside(path.parent)
        return folder_of(f"{folder}/{path.name}") if folder else ""

    def _read_items(self, paths: Sequence[Path]) -> None:
        """Reads these files, and those that they take in, which hold where they do."""
        waiting = [(path, self._own_folder(path)) for path in paths]
        waiting.sort(key=lambda each: len(each[1]))
        seen = set[str]()
        for path, folder in waiting:
            if (real := os.path.realpath(path)) in seen or kinds.is_written_by_setup(path):
                continue
            seen.add(real)
            try:
                if not _has_items(path) and read_records(path).records:
                    continue
                read = _items(path)
                _check_count(path, len(read.items))
                applies_to = inputs.names(paths_of(folder, read.globs), "Its globs")
                self._add(path, list(map(_statement, read.items)), "items", applies_to=applies_to)
            except InvalidInputError as error:
                self._report.skipped[path] = str(error)
                continue
            excluding = (each for each in read.globs if each.startswith("!"))
            unused = [
                PassedOver(0, each, "a memory's paths take no exclusion") for each in excluding
            ]
            self.pass_over(path, [*unused, *read.passed_over])
            waiting += [(each, self._own_folder(each) or folder) for each in read.linked]

    def read(self, paths: Sequence[Path], named: set[Path]) -> None:
        records, report = [], self._report
        self._read_items(list(filter(_has_items, paths)))
        for path in paths:
            if path in self.documents or _has_items(path):
                continue
            try:
                found = read_records(path, named=path in named)
                if found.is_log:
                    self._add_log(path, found.records)
                    self.pass_over(path, [PassedOver(0, t, _NO_ENTRY) for t in found.passed_over])
                elif found.records:
                    records += found.records
                else:
                    report.passed_over.append(path)
                    report.notices += [f"{path} was passed over. {_NO_RECORD}"] * (path in named)
            except InvalidInputError as error:
                report.skipped[path] = str(error)
        # A record's neighbours say what its references mean, and whether it was replaced.
        asked, folders = set(paths), defaultdict(list)
        for record in records:
            own_folder = name_of(record.path) != record.path.stem.lower()
            folders[record.path.parents[own_folder]].append(record)
        for folder, together in folders.items():
            for path in sorted(set(folder.iterdir()) - asked):
                if path.suffix.lower() in kinds.RECORD_SUFFIXES and not _has_items(path):
                    with suppress(InvalidInputError):
                        found = read_records(path)
                        together += [] if found.is_log else found.records
            self._add_records(together, asked)

    def _dated(
        self, record: DecisionRecord, day_first: bool | None, name: str
    ) -> DocumentStatement:
        """Makes a record's statement. Its doubts are reported under `name`, if it has one."""
        date, doubts = None, [] if record.status_understood else [_UNKNOWN_STATUS]
        try:
            date = read_date(record.date, day_first) if record.date else None
        except InvalidInputError as error:
            doubts.append(f"{error} The file's age stands in.")
        self._report.notices += [f"{name}: {each}" for each in doubts if name]
        return _decision(record, date)

    def _add_log(self, path: Path, records: Sequence[DecisionRecord]) -> None:
        _check_count(path, len(records))
        day_first = day_comes_first(each.date for each in records)
        names = {each: f"{path}, “{shorten(each.title, _EXCERPT_CHARS)}”" for each in records}
        self._add(path, [self._dated(each, day_first, names[each]) for each in records], "log")
        source, found = self.documents[path].source, successions(records)
        places = {record: (source, at) for at, record in enumerate(records)}
        self.links += [Link(places[new], places[old], full) for new, old, full in found]
        for record in (each for each in records if all(each is not s.new for s in found)):
            if any(len(each) > len("nothing") for each in record.outline.values("supersedes")):
                self._report.notices.append(f"{names[record]}: {_UNKNOWN_PREDECESSOR}")

    def _add_records(self, records: Sequence[DecisionRecord], asked: set[Path]) -> None:
        day_first = day_comes_first(each.date for each in records)
        for record in records:
            wanted = record.path in asked
            try:
                statement = self._dated(record, day_first, str(record.path) if wanted else "")
                self._add(record.path, [statement], "record", wanted=wanted)
            except InvalidInputError as error:
                self._report.skipped[record.path] = str(error)
        self.links += [
            Link((self.documents[new.path].source, 0), (self.documents[old.path].source, 0), full)
            for new, old, full in successions(records)
            if new.path in self.documents and old.path in self.documents
        ]


def _project_of(engine: Waggle, folder: Path) -> str:
    """The working folder's project, unless only the file lies in a repository."""
    working, own = engine.finder.folder, Checkout.around(folder)
    in_repository = working and Checkout.around(working.path).has_git
    return "" if in_repository or engine.settings.project or not own.has_git else str(own.top)


def ingest_documents(
    engine: Waggle, paths: Sequence[Path], project: str = "", named: Sequence[Path] = ()
) -> DocumentReport:
    """Stores documents, or follows their edits. `named` are files that a person picked."""

    def placed(path: Path) -> Path:
        return Path(os.path.realpath(path.parent), path.name)

    report, by_project = DocumentReport(), defaultdict(list)
    picked = set(map(placed, named))
    for path in sorted(set(map(placed, paths))):
        if project or not memory_files.is_kept_by_a_client(path):
            by_project[project or _project_of(engine, path.parent)].append(path)
        elif (folder := memory_files.remembered_folder(path)) and not is_not_a_project(folder):
            by_project[str(folder)].append(path)
        elif not picked.isdisjoint((path, path.parent)):
            by_project[""].append(path)
        else:
            report.skipped[path] = "Its folder names no project on this machine. Give --project."
    for name, files in by_project.items():
        try:
            chosen = engine.choose(name).project
        except InvalidInputError as error:
            if project:
                raise
            report.skipped |= dict.fromkeys(files, str(error))
            continue
        checkout = checkout_of(engine, chosen, name, adopt=True)
        reading = _Reading(checkout, report)
        reading.read(files, picked)
        if documents := list({each.source: each for each in reading.documents.values()}.values()):
            added, ended, overruled = engine.run(follow, name, documents, reading.links)
            files_by_source = {each.source: path for path, each in reading.documents.items()}
            for source, content in overruled:
                reading.pass_over(files_by_source[source], [PassedOver(0, content, _OVERRULED)])
            report.files += sum(each.wanted for each in documents)
            report.memories += added
            report.superseded += ended
            report.projects[chosen.name] += added
    return report
