"""Help pages: the everyday commands first, the rest one step away, and no Python types."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from waggle.cli.team_commands import check_may_run

PANELS = ("Set up", "Run", "Read", "Write", "Repository", "Move", "Host a team")
EVERYDAY = (
    *("setup", "doctor", "ui"),
    *("brief", "search", "list", "history", "changes"),
    *("remember", "correct", "undo", "review", "dismiss", "forget", "distill"),
    *("why", "check", "sync", "export", "import"),
)
"""What `--help` lists: at most twenty."""

_PLACEHOLDERS = {"str": "TEXT", "int": "N", "float": "N", "path": "PATH"}
_PYTHON_TYPE = re.compile(r"<(?:list\[)?(\w+)(?: range)?\]?>")


def _name(argument: Any) -> str:
    name: str = argument.metavar or argument.name.upper()
    return name + "..." * (argument.nargs < 0 and "..." not in name)


def usage_of(command: Any) -> list[str]:
    """The arguments of a command, with brackets around those that may be left out."""
    arguments = (each for each in command.params if each.param_type_name == "argument")
    return [_name(each) if each.required else f"[{_name(each)}]" for each in arguments]


def _section(formatter: Any, title: str, rows: Sequence[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(typer.style(title, bold=True)):
            formatter.write_dl([(typer.style(term, fg="cyan"), text) for term, text in rows])


def _options(command: Any, context: Any) -> Iterator[tuple[str, str]]:
    for each in command.get_params(context):
        if each.param_type_name == "option" and (record := each.get_help_record(context)):
            term = _PYTHON_TYPE.sub(lambda m: _PLACEHOLDERS.get(m[1].lower(), "TEXT"), record[0])
            yield term, record[1]


class Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        check_may_run(self.name or "")
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *usage_of(self)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        given: list[Any] = [each for each in self.params if each.param_type_name == "argument"]
        _section(formatter, "Arguments", [(_name(each), each.help) for each in given if each.help])
        _section(formatter, "Options", list(_options(self, ctx)))


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        shown = list(commands if ctx.meta.get("all") else EVERYDAY)
        width = max(map(len, shown))
        for panel in PANELS:
            rows = [
                (name.ljust(width), commands[name].help.partition(". ")[0].rstrip("."))
                for name in shown
                if commands[name].rich_help_panel == panel
            ]
            _section(formatter, panel, rows)
        _section(formatter, "Options", list(_options(self, ctx)))
        formatter.write_paragraph()
        more = f"--help-all lists {len(commands) - len(shown)} more commands. "
        formatter.write_text(f"{more * (len(commands) > len(shown))}COMMAND --help explains one.")
