"""Asks a person before something is done."""

import sys
from typing import Annotated

import typer

from waggle.cli.output import print_for_person
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")]


def agrees(question: str, *, default: bool = False) -> bool:
    """Asks on standard error. No answer is a no."""
    try:
        return typer.confirm(question, default=default, err=True)
    except typer.Abort:
        return False


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm_erasing(dry_run: Reply, what: str = "it") -> None:
    """Raises unless the person agrees. It uses standard error, which leaves JSON output whole."""
    print_for_person(dry_run, err=True)
    if not agrees(f"Erase {what} for good?"):
        raise InvalidInputError("Nothing was erased.")
