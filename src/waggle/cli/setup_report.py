"""What setup tells the user."""

from collections.abc import Mapping, Sequence
from typing import Any

import typer

from waggle.clients.config.edits import Part
from waggle.clients.description import Client
from waggle.settings import Settings, config_path, waggle_home


def print_plan(clients: Sequence[Client], rows: Sequence[Mapping[str, Any]]) -> None:
    for client in clients:
        if own := [each for each in rows if each["client"] == client.name]:
            typer.secho(client.title, bold=True)
        for row in own:
            print(f"  {row['action']:<7} {row['path']} ({', '.join(row['parts'])})")


def print_settings(values: Mapping[str, str], server: str, before: Settings) -> None:
    for name, value in values.items():
        print(f"Setting {name} = {value} in {config_path()}")
    if server:
        print(f"Every project on this machine will keep its memory and its turns on {server}.")
        print("To keep a project away from it, run `waggle-mcp exclude` there.")
    if server and not before.url and before.db_path.exists():
        print("What this machine remembers stays here. To share a project, run in its folder")
        print("`WAGGLE_URL=local waggle-mcp export FILE.abhi`, then `waggle-mcp import FILE.abhi`.")
    elif before.url and not server:
        print(f"This machine will use its own store again. What is on {before.url} stays there.")


def next_steps(clients: Sequence[Client], without: Sequence[Part]) -> list[str]:
    steps = [f"Restart {', '.join(each.title for each in clients)}."] if clients else []
    if "hooks" not in without:
        steps += [f"{each.title}: {each.advice}" for each in clients if each.advice]
    return steps


def print_next_steps(steps: Sequence[str]) -> None:
    if steps:
        typer.secho("\nStill to do", bold=True)
        print("\n".join(f"  {each}" for each in steps))


def print_what_stays() -> None:
    print("A folder that was set up with --project needs --uninstall with the same --project.")
    print(f"Your memories and settings are still in {waggle_home()}.")
    print("To remove the program too: `pipx uninstall waggle-memory`, or the same with `uv tool`.")
