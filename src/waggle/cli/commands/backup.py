"""Commands that convert, copy and bring back the whole store."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from waggle.cli.file_options import (
    PANEL,
    File,
    Output,
    path_of,
    progress_shown,
)
from waggle.cli.options import AsJson, Yes
from waggle.cli.output import show
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import Reply
from waggle.replies.receipts import receipt_reply
from waggle.settings import Settings, waggle_home

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def migrate(file: File = None, as_json: AsJson = False) -> None:
    """Convert a database of the original Waggle in place, after a backup."""
    from waggle.exchange import original_database

    settings = Settings.load()
    path, elsewhere = path_of(file, settings.db_path), waggle_home() / "memory.db"
    if not file and not path.exists() and elsewhere.exists():
        raise InvalidInputError(f"There is no {path}. Run `waggle-mcp import {elsewhere}`.")
    with progress_shown() as progress:
        kept, receipts = original_database.migrate(settings, path, progress)
    replies = {tenant: receipt_reply(each) for tenant, each in receipts.items()}
    data = {"backup": str(kept), "tenants": {name: each.data for name, each in replies.items()}}
    text = [*(each.text for each in replies.values()), f"The old database is kept as {kept}."]
    show(Reply(data, "\n".join(text)), as_json)


@commands.command(rich_help_panel=PANEL)
def backup(file: File = None, output: Output = None, as_json: AsJson = False) -> None:
    """Copy the whole store to one file, while it is in use."""
    from waggle.exchange import backups, store_copy

    settings = Settings.load()
    path = path_of(output, file, backups.dated_beside(settings.db_path, "backup"))
    if settings.backend == "sqlite":
        backups.back_up(settings.db_path, path)
    else:
        with progress_shown() as progress:
            store_copy.back_up_neo4j(settings, path, progress)
    show(Reply({"output_path": str(path)}, f"Backed up to {path}."), as_json)


def _kept(earlier: Path | None) -> str:
    return f" What it held before is in {earlier}." if earlier else ""


@commands.command(rich_help_panel=PANEL)
def restore(
    file: File = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make the store equal to a backup. Its present state is kept beside it."""
    from waggle.exchange import backups, revoked_keys, store_copy

    path, settings = path_of(file), Settings.load()
    store = settings.db_path if settings.backend == "sqlite" else "Neo4j"
    backups.check(path)
    if not yes:
        if not sys.stdin.isatty():
            raise InvalidInputError(
                f"This replaces everything in {store}, and there is no terminal to ask on. "
                "Nothing was changed. Add --yes to go ahead."
            )
        typer.confirm(f"Replace everything in {store} with {path}?", abort=True, err=True)
    if settings.backend == "sqlite":
        earlier = backups.restore(path, settings.db_path)
    else:
        with progress_shown() as progress:
            _, earlier = store_copy.restore_neo4j(settings, path, progress)
    revoked_keys.revoke_again(settings, earlier)
    data = {"restored": str(path), "earlier_state": earlier and str(earlier)}
    show(Reply(data, f"Restored {store} from {path}.{_kept(earlier)}"), as_json)


@commands.command(rich_help_panel=PANEL)
def salvage(as_json: AsJson = False) -> None:
    """Rebuild a damaged store from all that can still be read. The damaged file is kept."""
    from waggle.engine import salvage
    from waggle.replies.salvage import salvage_reply

    show(salvage_reply(salvage(Settings.load())), as_json)


@commands.command(rich_help_panel=PANEL)
def move_store(
    to: Annotated[
        Literal["neo4j", "sqlite"], typer.Option(case_sensitive=False, help="The store to fill.")
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Back up and replace what that store holds.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Copy everything from the SQLite file to Neo4j, or back. The source stays as it is."""
    from waggle.exchange import store_copy

    settings = Settings.load()
    with progress_shown() as progress:
        counts, earlier = store_copy.move(settings, to, replace=replace, progress=progress)
    store = settings.db_path if to == "sqlite" else "Neo4j"
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    advice = "" if settings.backend == to else f" Set WAGGLE_BACKEND={to} to use it."
    data = {"to": to, "copied": counts, "earlier_state": earlier and str(earlier)}
    show(Reply(data, f"Copied to {store}: {listed}.{_kept(earlier)}{advice}"), as_json)
