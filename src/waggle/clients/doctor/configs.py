"""Whether each client's files hold what setup would write."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from waggle.clients.config.edits import Edit, Server
from waggle.clients.config.files import ConfigError, UserFile
from waggle.clients.description import Client, SetupTarget
from waggle.clients.doctor.finding import RUN_FIX, Finding
from waggle.clients.hooks.state import State
from waggle.clients.known import all_clients
from waggle.clients.setup import Step, is_present, naming_the_file
from waggle.model.times import local, parse_time
from waggle.settings import Settings, expanded, hooks_path


def _setup_command(client: Client, place: SetupTarget) -> str:
    project = " --project ." if place.project else ""
    return f"Run `waggle-mcp setup --clients {client.name}{project}`."


def _other_store(edit: Server, text: str, settings: Settings) -> str | None:
    match edit.found(text):
        case {"env": {"WAGGLE_DB_PATH": str(path)}} | {
            "environment": {"WAGGLE_DB_PATH": str(path)}
        } if path.strip():
            return path if expanded(path) != settings.db_path else None
    return None


def _faults(
    client: Client, place: SetupTarget, edit: Edit, settings: Settings | None
) -> Iterator[Finding]:
    text = UserFile.read(edit.path).text
    with naming_the_file(edit.path):
        if edit.remove(text) == text:
            return
        current, programs = edit.install(text) == text, edit.programs(text)
    others = [each for each in programs if Path(each) != Path(place.launch.program[0])]
    rewrite = Step(client, [edit], place).apply
    if missing := [each for each in others if not shutil.which(each)]:
        message = f"{edit.path} starts {missing[0]}, which does not exist."
        yield Finding(client.name, "problem", message, RUN_FIX, rewrite)
    elif foreign := [each for each in others if not place.launch.is_started_by(each)]:
        message = f"{edit.path} starts {foreign[0]}, not this installation."
        yield Finding(client.name, "warning", message, _setup_command(client, place))
    elif not current and not others:
        message = f"{edit.path} differs from what setup writes for the {edit.part}."
        yield Finding(client.name, "warning", message, RUN_FIX, rewrite)
    if isinstance(edit, Server) and settings and (other := _other_store(edit, text, settings)):
        message = f"The server in {edit.path} uses {other}, but hooks use {settings.db_path}."
        mend = "Remove WAGGLE_DB_PATH from that entry, or run setup with --db."
        yield Finding(client.name, "warning", message, mend)


def _last_run(client: Client) -> str | None:
    # A state file that cannot be read is a finding of its own.
    with suppress(OSError, sqlite3.Error):
        if hooks_path().exists():
            with closing(State()) as state:
                return state.last_runs().get(client.name)
    return None


def _summary(client: Client, place: SetupTarget, present: Sequence[Edit]) -> Iterator[Finding]:
    parts = list(dict.fromkeys(edit.part for edit in present))
    ran, setup = _last_run(client), _setup_command(client, place)
    if "server" not in parts:
        plugin = " Its hooks have run, so a plugin may serve it." if ran else ""
        message = f"{client.title} has no Waggle entry.{plugin}"
        yield Finding(client.name, "warning", message, setup, expected=True)
        return
    scope = "this project" if place.project else "this user"
    last = f" Hooks last ran at {local(parse_time(ran, 'at')):%Y-%m-%d %H:%M}." if ran else ""
    yield Finding(client.name, "ok", f"Set up for {scope}: {', '.join(parts)}.{last}")
    if "hooks" in parts and not ran:
        mend = f"Restart {client.title}. {client.advice}".strip()
        yield Finding(client.name, "warning", "Its hooks have not run yet.", mend, expected=True)
    elif "hooks" not in parts and any(edit.part == "hooks" for edit in client.edits(place)):
        message = "It has no hooks, so it remembers only what the agent stores."
        yield Finding(client.name, "warning", message, setup, expected=True)


def _of_client(client: Client, place: SetupTarget, settings: Settings | None) -> Iterator[Finding]:
    edits, unreadable = client.edits(place), set()
    for edit in edits:
        try:
            yield from _faults(client, place, edit, settings)
        except ConfigError as error:
            if edit.path not in unreadable:
                yield Finding(client.name, "problem", str(error), f"Edit {edit.path}.")
            unreadable.add(edit.path)
    if not unreadable:
        yield from _summary(client, place, [edit for edit in edits if is_present(edit)])


def _is_set_up(client: Client, place: SetupTarget) -> bool:
    parts = {edit.part for edit in client.edits(place) if is_present(edit)}
    # Clients share a project's server file, so that alone does not show who uses it.
    return "hooks" in parts or ("server" in parts and client.is_installed(place))


def clients(place: SetupTarget, settings: Settings | None) -> Iterator[Finding]:
    """Checks each client's setup, for the user and for the project in the working folder."""
    places = [place] if Path.cwd() == place.home else [place, replace(place, project=Path.cwd())]
    for client in all_clients():
        used = [each for each in places if _is_set_up(client, each)]
        for each in used or ([place] if client.is_installed(place) else []):
            yield from _of_client(client, each, settings)
