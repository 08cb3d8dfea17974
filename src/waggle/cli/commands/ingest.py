"""The command that reads what the user already has."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.dispatch import open_waggle
from waggle.cli.options import AsJson
from waggle.cli.output import show
from waggle.model.errors import InvalidInputError, ProjectRequiredError
from waggle.replies.budget import Reply
from waggle.text.quoting import one_line

if TYPE_CHECKING:
    from waggle.exchange.documents.ingest import DocumentReport
    from waggle.exchange.transcripts.ingest import Ingested

commands = typer.Typer()

_SKIPPED_SHOWN = 10
_PASSED_OVER_SHOWN = 20


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _passed_over(documents: "DocumentReport") -> list[str]:
    lines = [
        f"Passed over {_shown(path)}{f':{part.line}' * bool(part.line)}, “{part.text}”: {part.why}."
        for path, part in documents.parts_passed_over
    ]
    lines += [f"Passed over {_shown(path)}: no record or rules." for path in documents.passed_over]
    more = len(lines) - _PASSED_OVER_SHOWN
    rest = [f"And {more:,} more were passed over. --json lists them."] * (more > 0)
    return lines[:_PASSED_OVER_SHOWN] + rest


def _reply(tally: "Ingested", skipped: Mapping[Path, str], documents: "DocumentReport") -> Reply:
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
    lines += [*documents.notices, *_passed_over(documents)]
    data = vars(tally) | {
        "passed_over": list(map(str, documents.passed_over)),
        "parts_passed_over": [
            {"path": str(path), "line": part.line or None, "text": part.text, "reason": part.why}
            for path, part in documents.parts_passed_over
        ],
        "notices": documents.notices,
        "skipped": [{"path": str(p), "reason": why} for p, why in skipped.items()],
    }
    return Reply(data, "\n".join(map(one_line, lines)))


@commands.command(rich_help_panel="Write")
def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    project: Annotated[
        str,
        typer.Option(
            "--project",
            "-p",
            help="A name or a path.",
            show_default="a transcript's own, and this folder's for documents",
        ),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Read transcripts, decision records, instruction and memory files. It is safe to repeat."""
    from rich.console import Console
    from rich.progress import Progress

    from waggle.exchange.documents.ingest import ingest_documents
    from waggle.exchange.documents.kinds import is_document
    from waggle.exchange.files import named
    from waggle.exchange.ingest_paths import files_in
    from waggle.exchange.transcripts.ingest import Ingested, ingest_transcript

    tally, skipped = Ingested(), dict[Path, str]()
    paths = [named(each) for each in paths]
    files = list(files_in(paths))
    sizes = {each: each.stat().st_size for each in files if not is_document(each)}
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with open_waggle() as waggle, bar:
        task, done = bar.add_task("Reading", total=sum(sizes.values())), 0

        def progress(position: int) -> None:
            bar.update(task, completed=done + position, description=f"{tally.messages:,} messages")

        for path, size in sizes.items():
            try:
                ingest_transcript(waggle, path, project, tally, progress)
            except ProjectRequiredError:
                skipped[path] = "Its folder names no project. Give --project."
            except (InvalidInputError, OSError) as error:
                skipped[path] = str(error)
            done += size
            progress(0)
        documents = ingest_documents(waggle, list(filter(is_document, files)), project, paths)
    tally.files += documents.files
    tally.memories += documents.memories
    tally.superseded += documents.superseded
    tally.projects.update(documents.projects)
    skipped |= documents.skipped
    show(_reply(tally, skipped, documents), as_json)
    # A folder may hold other files too, but one that was named was meant.
    if skipped and (
        not tally.files
        or any(os.path.realpath(a) == os.path.realpath(b) for a in skipped for b in paths)
    ):
        sys.exit(1)
