"""Commands that work on .abhi files, and leave the store alone."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from waggle.cli.file_options import (
    PANEL,
    DryRun,
    File,
    Input,
    PassphraseEnv,
    PublicKey,
    Signed,
    path_of,
    unlocked,
)
from waggle.cli.options import AsJson, OptionalBudget
from waggle.cli.output import print_json, show
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import DEFAULT_BUDGET

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def validate(
    file: File = None,
    input_: Input = None,
    passphrase_env: PassphraseEnv = "",
    signed: Signed = False,
    public_key: PublicKey = None,
    as_json: AsJson = False,
) -> None:
    """Check that an .abhi file is whole and can be imported."""
    from waggle.exchange.operations import validate_file

    work = partial(validate_file, path_of(file, input_), signed=signed, public_key=public_key)
    try:
        reply = unlocked(passphrase_env, work)
    except InvalidInputError as error:
        if as_json:
            print_json({"valid": False, "errors": [str(error)]})
        raise
    show(reply, as_json, budget=DEFAULT_BUDGET)


@commands.command(rich_help_panel=PANEL)
def inspect(
    file: File = None,
    input_: Input = None,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Say what an .abhi file holds."""
    from waggle.exchange.operations import inspect_file

    show(
        unlocked(passphrase_env, partial(inspect_file, path_of(file, input_))),
        as_json,
        budget=DEFAULT_BUDGET,
    )


@commands.command(rich_help_panel=PANEL)
def query(
    file: File = None,
    words: Annotated[list[str] | None, typer.Argument(help="A question or keywords.")] = None,
    input_: Input = None,
    query_text: Annotated[str, typer.Option(hidden=True)] = "",
    limit: Annotated[int, typer.Option(help="How many results.")] = 10,
    passphrase_env: PassphraseEnv = "",
    token_budget: OptionalBudget = None,
    as_json: AsJson = False,
) -> None:
    """Search an .abhi file without importing it."""
    from waggle.exchange.operations import query_file

    text = " ".join([query_text, *([str(file)] if file and input_ else []), *(words or ())])
    work = partial(query_file, path_of(input_, file), text, limit=limit)
    show(unlocked(passphrase_env, work), as_json, budget=token_budget)


@commands.command(rich_help_panel=PANEL)
def diff(
    before: File = None,
    after: File = None,
    file_a: Annotated[Path | None, typer.Option(hidden=True)] = None,
    file_b: Annotated[Path | None, typer.Option(hidden=True)] = None,
    passphrase_env: PassphraseEnv = "",
    token_budget: OptionalBudget = None,
    as_json: AsJson = False,
) -> None:
    """Show what was added, removed and changed between two .abhi files."""
    from waggle.exchange.operations import diff_files

    paths = path_of(before, file_a), path_of(after, file_b)
    show(unlocked(passphrase_env, partial(diff_files, *paths)), as_json, budget=token_budget)


@commands.command(rich_help_panel=PANEL)
def merge(
    left: File = None,
    right: File = None,
    *,
    left_: Annotated[Path | None, typer.Option("--left", hidden=True)] = None,
    right_: Annotated[Path | None, typer.Option("--right", hidden=True)] = None,
    base: Annotated[Path | None, typer.Option(help="The file that both started from.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    merge_strategy: Annotated[
        Literal["prefer_right", "prefer_left", "last_write_wins"],
        typer.Option(help="Who wins where both edited the same field."),
    ] = "prefer_right",
    dry_run: DryRun = False,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Combine the changes of two .abhi files that share a base."""
    from waggle.exchange.operations import merge_files

    sources = (base and path_of(base), path_of(left, left_), path_of(right, right_))
    work = partial(merge_files, sources, path_of(output), merge_strategy, dry_run=dry_run)
    show(unlocked(passphrase_env, work), as_json)
