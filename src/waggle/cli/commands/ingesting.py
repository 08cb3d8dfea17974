"""The command that reads what the user already has."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from waggle.cli.common import AsJson, open_waggle, show
from waggle.model.errors import InvalidInputError, NotFoundError, ProjectRequiredError
from waggle.replies.budget import Reply
from waggle.text.quoting import one_line

if TYPE_CHECKING:
    from waggle.engine.api import Waggle
    from waggle.exchange.transcripts.ingest import Ingested

commands = typer.Typer()

Importer: TypeAlias = Callable[["Waggle", Path, str, "Ingested", Callable[[int], None]], None]
_SKIPPED_SHOWN = 10


def _importers() -> Mapping[str, Importer]:
    """By the suffix of the files that each reads."""
    from waggle.exchange.transcripts.ingest import ingest_transcript

    return {".jsonl": ingest_transcript}


def _files(paths: Sequence[Path], suffixes: Sequence[str]) -> Iterator[Path]:
    for path in paths:
        if path.is_file():
            yield path
        elif not path.is_dir():
            raise NotFoundError(f"{path} does not exist. Give a file or a folder.")
        elif found := [f for f in path.rglob("*") if f.suffix.lower() in suffixes and f.is_file()]:
            # Oldest first, so that each claim meets the ones that it may replace.
            yield from sorted(found, key=lambda each: (each.stat().st_mtime, each))
        else:
            raise NotFoundError(f"{path} holds no {' or '.join(suffixes)} files. Check the path.")


def _reply(tally: "Ingested", skipped: Mapping[Path, str]) -> Reply:
    counts = {
        "Files read": tally.files,
        "New messages": tally.messages,
        "New memories": tally.memories,
        "Memories replaced by later ones": tally.superseded,
        "Messages that were already stored": tally.already_stored,
        "Messages withheld (excluded or paused)": tally.withheld,
        "Lines that could not be read": tally.unreadable_lines,
    }
    lines = [f"{name}: {n:,}" for at, (name, n) in enumerate(counts.items()) if n or at < 3]
    if tally.projects:
        lines.append(f"Projects: {', '.join(tally.projects)}")
    lines += [f"Skipped {path}: {why}" for path, why in list(skipped.items())[:_SKIPPED_SHOWN]]
    if len(skipped) > _SKIPPED_SHOWN:
        lines.append(f"And {len(skipped) - _SKIPPED_SHOWN:,} more were skipped. --json lists them.")
    data = vars(tally) | {
        "skipped": [{"path": str(p), "reason": why} for p, why in skipped.items()]
    }
    return Reply(data, "\n".join(map(one_line, lines)))


@commands.command(rich_help_panel="Write")
def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    project: Annotated[
        str,
        typer.Option("--project", "-p", help="A name or a path.", show_default="each file's own"),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Read past Claude Code and Codex transcripts. It is safe to repeat."""
    from rich.console import Console
    from rich.progress import Progress

    from waggle.exchange.transcripts.ingest import Ingested, ingest_transcript

    importers, tally, skipped = _importers(), Ingested(), dict[Path, str]()
    paths = [each.expanduser() for each in paths]
    sizes = {each: each.stat().st_size for each in _files(paths, list(importers))}
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with open_waggle() as waggle, bar:
        task, done = bar.add_task("Reading", total=sum(sizes.values())), 0

        def progress(position: int) -> None:
            bar.update(task, completed=done + position, description=f"{tally.messages:,} messages")

        for path, size in sizes.items():
            importer = importers.get(path.suffix.lower(), ingest_transcript)
            try:
                importer(waggle, path, project, tally, progress)
            except ProjectRequiredError:
                skipped[path] = "Its folder names no project. Give --project."
            except (InvalidInputError, OSError) as error:
                skipped[path] = str(error)
            done += size
            progress(0)
    show(_reply(tally, skipped), as_json)
    # A folder may hold other files too, but one that was named was meant.
    if skipped and (not tally.files or not skipped.keys().isdisjoint(paths)):
        sys.exit(1)
