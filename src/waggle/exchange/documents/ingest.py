"""Turns decision records and instruction files into memories."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from waggle.engine import Document, DocumentStatement, Engine, Link, checkout_of, follow, inputs
from waggle.exchange.documents.dates import day_comes_first, read_date
from waggle.exchange.documents.markdown import as_markdown, blocks_of, ended
from waggle.exchange.documents.outline import Outline
from waggle.exchange.documents.records import DecisionRecord, name_of, read_record
from waggle.exchange.documents.replacements import successions
from waggle.exchange.documents.rules import is_instruction_file, read_rules
from waggle.exchange.front_matter import (
    plain_spaces,
    refuse_merge_markers,
    split_front_matter,
    without_front_matter,
)
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Anchor
from waggle.model.times import parse_time
from waggle.repo.anchors import OUTSIDE
from waggle.repo.checkout import Checkout, read_text
from waggle.repo.git import git
from waggle.text.quoting import shorten

MOST_BYTES = 1_000_000
MOST_LINES = 20_000
MOST_RULES = 2000

_SUFFIXES = (".md", ".markdown", ".mdx", ".adoc", ".rst")
_UNDECIDED = {"proposed": "Proposed, not decided", "rejected": "Rejected"}
_OUR_OWN = "waggle"
_NO_RECORD = "It reads as a template, an index, or a page without a status and a decision."
_UNKNOWN_STATUS = (
    "Its status is not understood, so it is kept as a note. Write accepted, proposed, rejected, "
    "deprecated or superseded."
)


@dataclass
class DocumentReport:
    files: int = 0
    memories: int = 0
    superseded: int = 0
    projects: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    passed_over: list[Path] = field(default_factory=list)
    """Templates, indexes and other documents."""
    skipped: dict[Path, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def is_document(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES or is_instruction_file(path)


def _text(path: Path) -> str:
    place = Checkout.around(path.parent)
    if place.has_git and place.inside(path) is None:
        raise InvalidInputError(f"{path} is a link that leaves the repository. Copy the file in.")
    refuse_merge_markers(text := read_text(path, MOST_BYTES), path)
    if text.count("\n") > MOST_LINES:
        raise TooLargeError(f"{path} is over the limit of {MOST_LINES:,} lines. Split it.")
    return plain_spaces(text)


def _record(path: Path, *, named: bool) -> DecisionRecord | None:
    front, body = split_front_matter(_text(path), path)
    blocks = list(blocks_of(as_markdown(body, path.suffix.lower())))
    return read_record(path, Outline(front, blocks), named=named)


def _first_seen(path: Path) -> datetime:
    added = git(path.parent, "log", "--diff-filter=A", "--format=%aI", "--", path.name)
    if added:
        return parse_time(added.splitlines()[-1], "The commit's date")
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _statement(record: DecisionRecord, date: datetime | None) -> DocumentStatement:
    title, undecided = record.title.rstrip(".") or record.name, _UNDECIDED.get(record.standing)
    undecided = undecided if record.status_understood else "Status unknown"
    content = f"{ended(title)} {record.decision}" if record.decision else title
    return DocumentStatement(
        "note" if undecided else "decision",
        inputs.content(f"{undecided}: {content}" if undecided else content),
        inputs.label(shorten(title, limits.NAME_CHARS // 2)),
        inputs.reason(record.reason),
        ("adr", record.standing),
        date,
        ended=record.standing in ("superseded", "deprecated"),
    )


def _rules(path: Path) -> list[DocumentStatement]:
    # Cursor's own front matter is not YAML (`globs: *.ts`), and nothing in it is needed.
    rules = list(islice(read_rules(without_front_matter(_text(path))), MOST_RULES + 1))
    if len(rules) > MOST_RULES:
        raise TooLargeError(f"{path} is over the limit of {MOST_RULES:,} rules. Split it.")
    return [
        DocumentStatement(kind, inputs.content(content), inputs.label(heading))
        for kind, content, heading in rules
    ]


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
        *,
        is_record: bool,
        wanted: bool = True,
    ) -> None:
        source = self._checkout and self._checkout.inside(path)
        target = source or Checkout.around(path.parent).inside(path) or path.name
        anchor = Anchor(inputs.name(target, "Its path"), details={} if source else {OUTSIDE: True})
        dated = all(each.date for each in statements) or not wanted
        self.documents[path] = Document(
            inputs.name(source or path.resolve().as_posix(), "Its path"),
            anchor,
            statements,
            is_record,
            wanted,
            None if dated else _first_seen(path),
        )

    def read(self, paths: Sequence[Path], named: set[Path]) -> None:
        records, report = [], self._report
        for path in paths:
            try:
                if not is_instruction_file(path):
                    record = _record(path, named=path in named)
                    records += [record] if record else []
                    report.passed_over += [] if record else [path]
                    if path in named and not record:
                        report.notices.append(f"{path} was passed over. {_NO_RECORD}")
                elif path.stem != _OUR_OWN:
                    self._add(path, _rules(path), is_record=False)
            except InvalidInputError as error:
                report.skipped[path] = str(error)
        # A record's neighbours say what its references mean, and whether it was replaced.
        asked, folders = set(paths), defaultdict(list)
        for record in records:
            own_folder = name_of(record.path) != record.path.stem.lower()
            folders[record.path.parents[own_folder]].append(record)
        for folder, found in folders.items():
            for path in sorted(folder.iterdir()):
                if path not in asked and path.suffix.lower() in _SUFFIXES:
                    with suppress(InvalidInputError):
                        found += filter(None, [_record(path, named=False)])
            self._add_records(found, asked)

    def _add_records(self, records: Sequence[DecisionRecord], asked: set[Path]) -> None:
        day_first = day_comes_first(each.date for each in records)
        for record in records:
            date, wanted = None, record.path in asked
            doubts = [] if record.status_understood else [_UNKNOWN_STATUS]
            try:
                date = read_date(record.date, day_first) if record.date else None
            except InvalidInputError as error:
                doubts.append(f"{error} The file's age stands in.")
            self._report.notices += [f"{record.path}: {each}" for each in doubts if wanted]
            try:
                self._add(record.path, [_statement(record, date)], is_record=True, wanted=wanted)
            except InvalidInputError as error:
                self._report.skipped[record.path] = str(error)
        self.links += [
            Link(self.documents[new.path].source, self.documents[old.path].source, full)
            for new, old, full in successions(records)
            if new.path in self.documents and old.path in self.documents
        ]


def _project_of(engine: Engine, folder: Path) -> str:
    """The working folder's project, unless only the file lies in a repository."""
    working, own = engine.finder.folder, Checkout.around(folder)
    in_repository = working and Checkout.around(working.path).has_git
    return "" if in_repository or engine.settings.project or not own.has_git else str(own.top)


def ingest_documents(
    engine: Engine, paths: Sequence[Path], project: str = "", named: Sequence[Path] = ()
) -> DocumentReport:
    """Stores documents, or follows their edits. `named` are files that a person picked."""

    def placed(path: Path) -> Path:
        return Path(os.path.realpath(path.parent), path.name)

    report, by_project = DocumentReport(), defaultdict(list)
    for path in sorted(set(map(placed, paths))):
        by_project[project or _project_of(engine, path.parent)].append(path)
    for name, files in by_project.items():
        chosen = engine.choose(name).project
        checkout = checkout_of(engine, chosen, name, adopt=True)
        reading = _Reading(checkout, report)
        reading.read(files, set(map(placed, named)))
        if documents := list({each.source: each for each in reading.documents.values()}.values()):
            added, ended = follow(engine, name, checkout, documents, reading.links)
            report.files += sum(each.wanted for each in documents)
            report.memories += added
            report.superseded += ended
            report.projects[chosen.name] += added
    return report
