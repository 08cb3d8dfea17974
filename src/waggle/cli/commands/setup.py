"""The command that connects Waggle to the user's clients."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from waggle.cli import setup_report
from waggle.cli.commands.doctor import findings_json, print_findings
from waggle.cli.options import AsJson, Yes
from waggle.cli.output import print_json
from waggle.cli.prompts import agrees, can_ask
from waggle.clients.config.edits import Part
from waggle.clients.config.files import ConfigError
from waggle.clients.description import Client, SetupTarget
from waggle.clients.known import all_clients, client_named
from waggle.clients.launch import Launch
from waggle.clients.setup import Action, Step, plan
from waggle.engine import CACHE_VARIABLES
from waggle.model.errors import InvalidInputError, ModelUnavailableError, NoRuntimeError
from waggle.settings import Settings, config_path, expanded

commands = typer.Typer()

_OTHER = "other"


def _chosen(given: Sequence[str], place: SetupTarget, uninstall: bool) -> list[Client]:
    chosen: list[Client] = []
    for name in given:
        if name == "all" or (name == "auto" and uninstall):
            chosen += all_clients()
        elif name == "auto":
            chosen += [each for each in all_clients() if each.is_installed(place)]
        elif client := client_named(name):
            chosen.append(client)
        elif name != _OTHER:
            known = ", ".join(each.name for each in all_clients())
            raise InvalidInputError(
                f"No client is called {name!r}. Use auto, all, {known} or other."
            )
    return [each for each in all_clients() if each in chosen]


def _given_settings(db: str, model: str) -> dict[str, str]:
    """What this shell says, since neither clients nor hooks will start from it."""
    db = (db or os.environ.get("WAGGLE_DB_PATH", "")).strip()
    model = (model or os.environ.get("WAGGLE_MODEL", "")).strip()
    folder = expanded(model)
    values = {
        "db_path": db and str(expanded(db).absolute()),
        "model": str(folder.absolute()) if model and folder.is_dir() else model,
    }
    return {name: value for name, value in values.items() if value}


def _place(project: str, values: Mapping[str, str]) -> SetupTarget:
    folder = expanded(project).resolve() if project else None
    if folder and not folder.is_dir():
        raise InvalidInputError(f"{folder} is not a folder. Give --project the project's path.")
    # Codex passes the server almost nothing of the user's environment.
    env = {name: os.environ[name] for name in CACHE_VARIABLES if os.environ.get(name)}
    env |= {f"WAGGLE_{name.upper()}": value for name, value in values.items()}
    return SetupTarget(Launch(env=env), folder)


def _outcome(step: Step, action: Callable[[Step], Action]) -> dict[str, Any]:
    row = {
        "client": step.client.name,
        "path": str(step.path),
        "parts": [e.part for e in step.edits],
    }
    try:
        return row | {"action": action(step)}
    except ConfigError as error:
        return row | {"action": "skip", "error": str(error)}


def _auto_distill(given: bool | None, clients: Sequence[Client], may_ask: bool) -> bool | None:
    """What to save, if anything. `--yes` is no agreement to spend the person's quota."""
    readers = [each.title for each in clients if each.runs_headless]
    if given is not None or not (may_ask and readers) or Settings.load({}).auto_distill:
        return given
    print(
        f"\nWhen a conversation in {' or '.join(readers)} ends, Waggle can have that same client "
        "read it\nand write down what lasts. That uses your quota: a few hundred tokens a turn."
    )
    return agrees("Do that by itself?") or None


def _agents_may_approve(given: bool, *, may_ask: bool) -> bool:
    question = "This key may approve and erase, and your agents would too. Save it anyway?"
    return given or (may_ask and agrees(question))


def _finish(place: SetupTarget, settings: Settings, run_doctor: bool) -> list[dict[str, object]]:
    from waggle.clients.doctor import examine
    from waggle.clients.doctor.store import fetch_model

    try:
        if not settings.url:
            fetch_model(settings.model)
    except NoRuntimeError as error:
        print(f"{error}. Search uses keywords only.")
    except ModelUnavailableError as error:
        print(f"{error}\nSearch uses keywords until `waggle-mcp doctor --fix` has fetched it.")
    findings = examine(place) if run_doctor else []
    if findings:
        faults = [each for each in findings if each.status != "ok" and not each.expected]
        typer.secho("\nChecks (`waggle-mcp doctor` shows them all)", bold=True)
        print_findings([each for each in findings if each.check == "server" or each in faults])
    return findings_json(findings)


@commands.command(rich_help_panel="Set up")
def setup(
    yes: Yes = False,
    clients: Annotated[
        list[str] | None,
        typer.Option(help="auto, all, other, or names with commas.", show_default="auto"),
    ] = None,
    project: Annotated[
        str, typer.Option("--project", "-p", help="Set up only the project in this folder.")
    ] = "",
    db: Annotated[str, typer.Option(help="The database file, for every client.")] = "",
    model: Annotated[str, typer.Option(help="The embedding model, for every client.")] = "",
    url: Annotated[
        str, typer.Option(help="A team's server, for every client. `local` goes back.")
    ] = "",
    agents_may_approve: Annotated[
        bool,
        typer.Option("--agents-may-approve", help="With --url, save a key that has graph:review."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Remove what setup added. Memories stay.")
    ] = False,
    hooks: Annotated[bool, typer.Option(help="Add hooks.")] = True,
    project_instructions: Annotated[bool, typer.Option(help="Add instructions.")] = True,
    auto_distill: Annotated[
        bool | None,
        typer.Option(
            help="Have each conversation distilled by its own client when it ends, on your quota.",
            show_default="asked in a terminal, else unchanged",
        ),
    ] = None,
    ingest: Annotated[
        bool | None,
        typer.Option(
            help="Read the conversations and documents that this project already has.",
            show_default="asked in a terminal, else only counted",
        ),
    ] = None,
    run_doctor: Annotated[bool, typer.Option(help="Check the result.")] = True,
    as_json: AsJson = False,
) -> None:
    """Connect Waggle to the coding clients on this machine."""
    from waggle.cli.offer import after_setup
    from waggle.clients.config.toml import save_settings
    from waggle.clients.remote import join

    names = [name.strip().lower() for each in clients or ["auto"] for name in each.split(",")]
    values = {} if uninstall else _given_settings(db, model)
    settings = Settings() if uninstall else Settings.load()
    server = join.chosen_url(url) if url and not uninstall else settings.url
    may_approve = partial(_agents_may_approve, agents_may_approve, may_ask=not yes and can_ask())
    key = join.checked_key(server, may_approve) if url and server and not dry_run else ""
    place = _place(project, values)
    chosen = [c for c in _chosen([*filter(None, names)], place, uninstall) if c.edits(place)]
    left_out: dict[Part, bool] = {"hooks": not hooks, "instructions": not project_instructions}
    without = [part for part, out in left_out.items() if out]
    steps = plan(chosen, place, without=without, uninstall=uninstall)
    rows = [_outcome(step, Step.preview) for step in steps]
    entry = {"mcpServers": {"waggle": place.launch.entry()}}
    report: dict[str, Any] = {"dry_run": dry_run, "settings": values, "entry": entry, "url": server}

    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        setup_report.print_plan(
            chosen, [each for each in rows if not uninstall or each["action"] != "keep"]
        )
        setup_report.print_settings(values, server, settings)
        if not uninstall and (not chosen or _OTHER in names):
            print("For any other client, add:" if chosen else "No client was set up. Add to yours:")
            print_json(entry)
        changes = any(each["action"] not in ("keep", "skip") for each in rows)
        if dry_run:
            print("This was a dry run: nothing was changed.")
        else:
            must_ask = (changes or values or url or auto_distill) and not yes
            if must_ask and not agrees("Go ahead?", default=sys.stdin.isatty()):
                sys.exit("Nothing was changed. Add --yes to go ahead without being asked.")
            may_ask = hooks and not (yes or uninstall) and sys.stdin.isatty()
            if (agreed := _auto_distill(auto_distill, chosen, may_ask)) is not None:
                save_settings({"auto_distill": agreed})
                print(f"Setting auto_distill = {str(agreed).lower()} in {config_path()}")
            if values:
                save_settings(values)
            if url and not uninstall:
                join.save_server(server, key)
            rows = [_outcome(step, Step.apply) for step in steps]
            if not any("error" in each for each in rows):
                print("Done." if changes else "No client's files needed a change.")
            if uninstall:
                setup_report.print_what_stays()
            else:
                settings = replace(settings, model=values.get("model", settings.model), url=server)
                report["findings"] = _finish(place, settings, run_doctor)
                report["next_steps"] = setup_report.next_steps(chosen, without)
                setup_report.print_next_steps(report["next_steps"])
                if ingest is not False:
                    report |= after_setup(place, ingest, yes=yes)
    if as_json:
        print_json(report | {"files": rows})
    if errors := [f"Error: {each['error']}" for each in rows if "error" in each]:
        sys.exit("\n".join(errors))
