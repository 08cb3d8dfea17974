"""Reads transcripts and documents with a progress bar, and reports what came of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from waggle.cli.dispatch import open_waggle
from waggle.exchange.documents.ingest import DocumentReport, ingest_documents
from waggle.exchange.transcripts.ingest import Ingested, ingest_transcript
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.replies.receipts import counted
from waggle.text.quoting import one_line

_SKIPPED_SHOWN = 10
_PASSED_OVER_SHOWN = 20


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _passed_over(documents: DocumentReport) -> list[str]:
    lines = [
        f"Passed over {_shown(path)}{f':{part.line}' * bool(part.line)}, “{part.text}”: {part.why}."
        for path, part in documents.parts_passed_over
    ]
    lines += [f"Passed over {_shown(path)}: no record or rules." for path in documents.passed_over]
    more = len(lines) - _PASSED_OVER_SHOWN
    rest = [f"And {more:,} more were passed over. --json lists them."] * (more > 0)
    return lines[:_PASSED_OVER_SHOWN] + rest


def _reply(tally: Ingested, skipped: Mapping[Path, str], documents: DocumentReport) -> Reply:
    counts = {
        "Files read": tally.files,
        "New messages": tally.messages,
        "New memories": tally.memories,
        "Memories replaced by later ones": tally.superseded,
        "Messages that were already stored": tally.already_stored,
        "Messages withheld (excluded or paused)": tally.withheld,
        "Files that are neither records nor rules": len(documents.passed_over),
        "Lines that could not be read": tally.unreadable_lines,
    }
    lines = [f"{name}: {n:,}" for at, (name, n) in enumerate(counts.items()) if n or at < 3]
    if tally.projects:
        lines.append(f"Projects: {', '.join(tally.projects)}")
    lines += [
        f"Skipped: {why}" if str(path) in why else f"Skipped {path}: {why}"
        for path, why in list(skipped.items())[:_SKIPPED_SHOWN]
    ]
    if len(skipped) > _SKIPPED_SHOWN:
        lines.append(f"And {len(skipped) - _SKIPPED_SHOWN:,} more were skipped. --json lists them.")
    lines += [*tally.notices, *documents.notices, *_passed_over(documents)]
    data = vars(tally) | {
        "passed_over": list(map(str, documents.passed_over)),
        "parts_passed_over": [
            {"path": str(path), "line": part.line or None, "text": part.text, "reason": part.why}
            for path, part in documents.parts_passed_over
        ],
        "notices": [*tally.notices, *documents.notices],
        "skipped": [{"path": str(p), "reason": why} for p, why in skipped.items()],
    }
    return Reply(data, "\n".join(map(one_line, lines)))


@dataclass(frozen=True)
class Outcome:
    tally: Ingested
    skipped: dict[Path, str]
    documents: DocumentReport

    def reply(self) -> Reply:
        return _reply(self.tally, self.skipped, self.documents)


def read_files(
    transcripts: Sequence[Path],
    documents: Sequence[Path],
    project: str,
    *,
    named: Sequence[Path] = (),
    only: Callable[[str], bool] | None = None,
) -> Outcome:
    """With `only`, it takes the conversations of those folders, each to its folder's project."""
    tally, skipped = Ingested(), dict[Path, str]()
    sizes = {each: each.stat().st_size for each in transcripts}
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with open_waggle(project) as waggle, bar:
        task, done = bar.add_task("Reading", total=sum(sizes.values())), 0

        def progress(position: int) -> None:
            bar.update(task, completed=done + position, description=f"{tally.messages:,} messages")

        for path, size in sizes.items():
            try:
                ingest_transcript(waggle, path, "" if only else project, tally, progress, only)
            except (InvalidInputError, OSError) as error:
                skipped[path] = str(error)
            done += size
            progress(0)
        bar.remove_task(task)
        bar.add_task(counted({"document": len(documents)}), total=None, visible=bool(documents))
        report = ingest_documents(waggle, documents, project, named)
    tally.files += report.files
    tally.memories += report.memories
    tally.superseded += report.superseded
    tally.projects.update(report.projects)
    return Outcome(tally, skipped | report.skipped, report)
