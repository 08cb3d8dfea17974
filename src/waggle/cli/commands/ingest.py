"""The command that reads what the user already has."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from waggle.cli.options import AsJson
from waggle.cli.output import show

commands = typer.Typer()


def _read_paths(paths: list[Path], project: str, as_json: bool) -> None:
    from waggle.cli.ingesting import read_files
    from waggle.exchange.documents.kinds import is_document
    from waggle.exchange.files import named
    from waggle.exchange.ingest_paths import files_in

    paths = [named(each) for each in paths]
    files = list(files_in(paths))
    transcripts = [each for each in files if not is_document(each)]
    outcome = read_files(transcripts, list(filter(is_document, files)), project, named=paths)
    show(outcome.reply(), as_json)
    # A folder may hold other files too, but one that was named was meant.
    if outcome.skipped and (
        not outcome.tally.files
        or any(os.path.realpath(a) == os.path.realpath(b) for a in outcome.skipped for b in paths)
    ):
        sys.exit(1)


@commands.command(rich_help_panel="Write")
def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Files or folders.",
            show_default="offer what this machine has for the project",
        ),
    ] = None,
    project: Annotated[
        str,
        typer.Option(
            "--project",
            "-p",
            help="A name or a path.",
            show_default="a transcript's own, and this folder's for documents",
        ),
    ] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="With no PATH, read all of it without asking.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Read transcripts, decision records, instruction and memory files. It is safe to repeat."""
    if paths:
        _read_paths(paths, project, as_json)
    else:
        from waggle.cli.offer import offer_project

        offer_project(project, yes=yes, as_json=as_json)
