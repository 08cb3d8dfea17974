"""Puts the commands together."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from waggle import __version__
from waggle.cli import commands

_PANELS = ("Set up", "Run", "Read", "Write", "Repository", "Move")
# Within a panel, what a new user needs comes first.
_LEADING = ("setup", "doctor", "demo", "ui", "serve", "read", "write")


def _rank(name: object, order: tuple[str, ...]) -> int:
    return order.index(name) if name in order else len(order)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.registered_commands = sorted(
    (
        command
        for found in sorted(iter_modules(commands.__path__), key=lambda m: _rank(m.name, _LEADING))
        for command in import_module(
            f"{commands.__name__}.{found.name}"
        ).commands.registered_commands
    ),
    key=lambda command: _rank(command.rich_help_panel, _PANELS),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Project memory for people and AI coding agents: the decision that holds now, and why."""
