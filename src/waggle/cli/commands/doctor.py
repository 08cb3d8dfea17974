"""The command that checks an installation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from waggle.cli.options import AsJson
from waggle.cli.output import print_json
from waggle.text.quoting import one_line

if TYPE_CHECKING:
    from waggle.clients.doctor.finding import Finding

commands = typer.Typer()

_COLOURS = {"ok": "green", "fixed": "green", "warning": "yellow", "problem": "red"}


def print_findings(findings: Sequence["Finding"]) -> None:
    for each in findings:
        status = typer.style(f"{each.status:<8}", fg=_COLOURS[each.status])
        typer.echo(f"{status} {each.check:<14} {one_line(each.message)}")
        if each.mend:
            typer.echo(f"{'':<23} → {one_line(each.mend)}")


def findings_json(findings: Sequence["Finding"]) -> list[dict[str, object]]:
    return [
        {"check": each.check, "status": each.status, "message": each.message}
        | ({"mend": each.mend, "fixable": each.fix is not None} if each.mend else {})
        for each in findings
    ]


@commands.command(rich_help_panel="Set up")
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Fix what can be fixed safely.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the command, clients, hooks, server, store and model."""
    from waggle.clients.description import SetupTarget
    from waggle.clients.doctor import examine

    findings = examine(SetupTarget(), fix=fix)
    sound = all(each.status != "problem" for each in findings)
    if as_json:
        print_json({"ok": sound, "findings": findings_json(findings)})
    else:
        print_findings(findings)
    raise typer.Exit(0 if sound else 1)
