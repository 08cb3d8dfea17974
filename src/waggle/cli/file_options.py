"""What the commands that read and write files share: options, passphrases and progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from waggle.exchange.errors import PassphraseError
from waggle.model.errors import InvalidInputError

if TYPE_CHECKING:
    from waggle.model.batches import Progress

T = TypeVar("T")
PANEL = "Move"
_WORTH_REPORTING = 5000

File = Annotated[Path | None, typer.Argument(metavar="FILE", show_default=False)]
Input = Annotated[Path | None, typer.Option("--input", hidden=True)]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]
PassphraseEnv = Annotated[str, typer.Option(help="The variable that holds the passphrase.")]
Signed = Annotated[bool, typer.Option("--verify-signature", help="Refuse an unsigned file.")]
PublicKey = Annotated[Path | None, typer.Option(help="Refuse a file that this key did not sign.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Change nothing.")]


def path_of(*given: Path | None) -> Path:
    """The first that is given. The original names a file with a flag, and we also without one."""
    from waggle.exchange.files import named

    if (path := next(filter(None, given), None)) is None:
        raise InvalidInputError("Give the path. --help shows how.")
    return named(path)


def _from_environment(variable: str) -> str:
    if not os.environ.get(variable):
        # It is not named, in case the passphrase itself was given by mistake.
        raise InvalidInputError("The variable that --passphrase-env names is empty. Set it.")
    return os.environ[variable]


def new_passphrase(variable: str) -> str:
    if variable:
        return _from_environment(variable)
    if sys.stdin.isatty() and (typed := getpass("Passphrase: ")) and typed == getpass("Again: "):
        return typed
    raise InvalidInputError("Give --passphrase-env, or type one passphrase twice at a terminal.")


def unlocked(variable: str, work: Callable[[str], T]) -> T:
    """Runs `work` with the passphrase. At a terminal it is asked for, once a file needs it."""
    try:
        return work(variable and _from_environment(variable))
    except PassphraseError:
        if variable or not sys.stdin.isatty():
            raise
    return work(getpass("Passphrase: "))


@contextmanager
def progress_shown() -> Iterator["Progress"]:
    """A status line at a terminal. Elsewhere, a line for each quarter of a long stage."""
    from rich.console import Console

    console, reported = Console(stderr=True), set()
    with console.status("Working") as status:

        def report(stage: str, done: int, total: int) -> None:
            status.update(line := f"{stage}: {done / max(total, 1):.0%}")
            quarter = (stage, 4 * done // max(total, 1))
            long = total > _WORTH_REPORTING and done < total
            if long and not console.is_terminal and quarter not in reported:
                reported.add(quarter)
                print(line, file=sys.stderr)

        yield report
