"""The command that has a language model turn stored conversations into memories."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from waggle.cli.dispatch import run_tool
from waggle.cli.options import AsJson, ProjectName, Yes
from waggle.cli.output import show
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.replies import distilling
from waggle.settings import expanded

commands = typer.Typer()


def _answer_from(file: str) -> dict[str, object]:
    with sys.stdin.buffer if file == "-" else expanded(file).open("rb") as source:
        raw = source.read(limits.CHARS_PER_CALL + 1)
    if len(raw) > limits.CHARS_PER_CALL:
        raise TooLargeError(f"An answer has at most {limits.CHARS_PER_CALL:,} bytes.")
    try:
        answer = distilling.answer_in(raw.decode(json.detect_encoding(raw)))
    except UnicodeDecodeError as error:
        raise InvalidInputError("The answer cannot be read. Save it as UTF-8.") from error
    if not answer.get("batch"):
        raise InvalidInputError('The answer needs the "batch" that `distill --next` gave.')
    return {"batch": answer["batch"]} | distilling.written_in(answer)


@commands.command(rich_help_panel="Write")
def distill(
    reader: Annotated[
        str,
        typer.Option(
            "--with",
            metavar="READER",
            help="claude, codex, gemini, or a command that reads a prompt and prints JSON.",
            show_default="the one that is installed",
        ),
    ] = "",
    yes: Yes = False,
    only_next: Annotated[
        bool, typer.Option("--next", help="Only print the next batch, for another reader.")
    ] = False,
    answer: Annotated[
        str, typer.Option(metavar="FILE", help="Store that reader's answer. - is standard input.")
    ] = "",
    token_budget: Annotated[
        int | None, typer.Option(help="The most tokens that a batch may take.")
    ] = None,
    unattended: Annotated[bool, typer.Option("--unattended", hidden=True)] = False,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Have your own agent turn past conversations into memory."""
    if sum(map(bool, (reader, only_next, answer))) > 1:
        raise InvalidInputError("Give only one of --with, --next and --answer.")
    tool = partial(run_tool, "distill_conversation", project=project)
    if only_next:
        show(tool(token_budget=token_budget), as_json)
    elif answer:
        show(tool(token_budget=limits.MAX_TOKEN_BUDGET, **_answer_from(answer)), as_json)
    else:
        from waggle.cli.reader_run import chosen_reader, read_all
        from waggle.clients.distilling import READER_BUDGET, read_unattended

        if unattended:
            read_unattended(tool, chosen_reader(reader), project or str(Path.cwd()))
        else:
            read_all(tool, reader, token_budget or READER_BUDGET, yes, as_json)
