"""Shows a person what an erasure would take, and asks them."""

import sys
from typing import Annotated

import typer

from waggle.cli.common import agrees
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.text.quoting import wrap

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")]


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm_erasing(dry_run: Reply, what: str = "it") -> None:
    """Raises unless the person agrees. It uses standard error, which leaves JSON output whole."""
    wrapper = wrap([]).splitlines()
    typer.echo(
        "\n".join(each for each in dry_run.text.splitlines() if each not in wrapper), err=True
    )
    if not agrees(f"Erase {what} for good?"):
        raise InvalidInputError("Nothing was erased.")
