"""The command that has a language model turn stored conversations into memories."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.dispatch import run_tool
from waggle.cli.options import AsJson, ProjectName, Yes
from waggle.cli.output import show
from waggle.cli.prompts import agrees
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.replies import distilling
from waggle.replies.budget import Reply
from waggle.replies.receipts import counted
from waggle.settings import expanded

if TYPE_CHECKING:
    from waggle.clients.distilling import DistillTool
    from waggle.clients.headless import HeadlessReader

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


def _reader(name: str) -> "HeadlessReader":
    from waggle.clients.headless import installed_readers, reader_named

    if name:
        return reader_named(name)
    if len(installed := installed_readers()) == 1:
        return reader_named(installed[0])
    choices = " or ".join(installed) or "claude, codex or gemini, none of which is installed"
    raise InvalidInputError(f"Say who reads: --with {choices}, or --with COMMAND.")


def _read_all(tool: "DistillTool", name: str, budget: int, yes: bool, as_json: bool) -> None:
    from rich.console import Console
    from rich.progress import Progress

    from waggle.clients.distilling import estimate, read_batches

    totals: dict[str, list[object]] = {
        "stored": [],
        "superseded": [],
        "proposals": [],
        "refused": [],
    }
    if not (first := tool(token_budget=budget)).data.get("batch"):
        show(Reply(totals | {"turns": 0, "remaining": 0}, first.text), as_json)
        return
    reader, (turns, tokens) = _reader(name), estimate(first)
    plan = f"{counted({'turn': turns})} to read with {reader.title}: about {tokens:,} tokens."
    print(plan, file=sys.stderr)
    if not (yes or agrees("Send them?")):
        sys.exit("Nothing was sent. Add --yes to go ahead without being asked.")
    console, done = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=turns)
        for count, answer in read_batches(tool, reader, partial(tool, token_budget=budget)):
            done += count
            bar.update(task, completed=done)
            for key, listed in totals.items():
                listed += answer.data[key]
            if not as_json:
                show(answer, as_json=False)
            elif not console.is_terminal:
                print(f"Read {done:,} of {turns:,} turns.", file=sys.stderr)
    summary = (
        f"Read {counted({'turn': done})}: {len(totals['stored']):,} stored, "
        f"{len(totals['superseded']):,} replaced, {len(totals['refused']):,} refused. "
        "`waggle-mcp brief` shows the result, and `waggle-mcp dismiss ID` takes a memory back."
    )
    show(Reply(totals | {"turns": done, "remaining": 0} if as_json else {}, summary), as_json)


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
        from waggle.clients.distilling import READER_BUDGET, read_unattended

        if unattended:
            read_unattended(tool, _reader(reader), project or str(Path.cwd()))
        else:
            _read_all(tool, reader, token_budget or READER_BUDGET, yes, as_json)
