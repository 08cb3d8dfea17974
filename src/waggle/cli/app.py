"""Puts the commands together."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer
from typer.models import CommandInfo

from waggle import __version__
from waggle.cli import commands
from waggle.cli.help import EVERYDAY, PANELS, Command, Group

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _place(command: CommandInfo) -> tuple[int, int]:
    """By panel, and in a panel the everyday commands first."""
    name = command.name or getattr(command.callback, "__name__", "")
    return PANELS.index(str(command.rich_help_panel)), (*EVERYDAY, name).index(name)


for _module in iter_modules(commands.__path__):
    _own = import_module(f"{commands.__name__}.{_module.name}").commands
    for _command in _own.registered_commands:
        _command.cls = Command
        app.registered_commands.append(_command)
app.registered_commands.sort(key=_place)


def _print_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        print(__version__)
        raise typer.Exit


def _print_all_commands(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        context.meta["all"] = True
        typer.echo(context.get_help())
        raise typer.Exit


@app.callback()
def _options(
    help_all: Annotated[
        bool, typer.Option("--help-all", callback=_print_all_commands, help="List every command.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Project memory for people and AI coding agents: the decision that holds now, and why."""
