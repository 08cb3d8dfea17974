"""Puts the commands together."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from waggle import __version__
from waggle.cli import commands

_PANELS = {
    name: at for at, name in enumerate(("Set up", "Run", "Read", "Write", "Repository", "Move"))
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.registered_commands = sorted(
    (
        command
        for found in iter_modules(commands.__path__, f"{commands.__name__}.")
        for command in import_module(found.name).commands.registered_commands
    ),
    key=lambda command: _PANELS.get(str(command.rich_help_panel), len(_PANELS)),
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
