"""Commands that move memory through files."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from waggle.cli.common import AsJson, ProjectName, open_waggle, show
from waggle.model.errors import InvalidInputError, ProjectRequiredError
from waggle.model.times import parse_time
from waggle.replies.budget import Reply
from waggle.replies.receipts import receipt_reply
from waggle.settings import Settings, waggle_home

if TYPE_CHECKING:
    from waggle.engine.api import Waggle
    from waggle.engine.bundle import Progress

commands = typer.Typer()
PANEL = "Move"
_WORTH_REPORTING = 5000

File = Annotated[Path | None, typer.Argument(metavar="FILE", show_default=False)]
Input = Annotated[Path | None, typer.Option("--input", hidden=True)]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]
PassphraseEnv = Annotated[str, typer.Option(help="The variable that holds the passphrase.")]
Signed = Annotated[bool, typer.Option("--verify-signature", help="Refuse an unsigned file.")]
PublicKey = Annotated[Path | None, typer.Option(help="Refuse a file that this key did not sign.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "--read-only", help="Change nothing.")]


def _path(*given: Path | None) -> Path:
    if (path := next(filter(None, given), None)) is None:
        raise InvalidInputError("Give the file's path.")
    return path.expanduser()


def _passphrase(variable: str, *, needed: bool = False) -> str:
    if variable and not os.environ.get(variable):
        # It is not named, in case the passphrase itself was given by mistake.
        raise InvalidInputError("The variable that --passphrase-env names is empty. Set it.")
    if variable or not needed:
        return os.environ.get(variable, "")
    if sys.stdin.isatty() and (typed := getpass("Passphrase: ")) and typed == getpass("Again: "):
        return typed
    raise InvalidInputError("Give --passphrase-env, or type one passphrase twice at a terminal.")


@contextmanager
def _progress() -> Iterator["Progress"]:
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


def _embed(waggle: "Waggle", projects: list[str], progress: "Progress") -> None:
    if (model := waggle.models.get(patience=None)) is None:
        print("The model is unavailable. Run `waggle-mcp reindex` once it is.", file=sys.stderr)
        return
    total = sum(waggle.statistics(project=each).passages_by_model.get("", 0) for each in projects)
    done = 0

    def step(count: int) -> None:
        nonlocal done
        done += count
        progress("Embedding", min(done, total), total)

    for name in projects:
        waggle.backfill.fill(waggle.choose(name).project.id, model, step)


def _has_default_project(waggle: "Waggle") -> bool:
    try:
        return bool(waggle.settings.project) or waggle.choose().exists
    except ProjectRequiredError:
        return False


@commands.command("checkpoint-context", hidden=True)
@commands.command("commit", hidden=True)
@commands.command(rich_help_panel=PANEL)
def export(
    file: File = None,
    output: Output = None,
    project: ProjectName = "",
    scope: Annotated[
        Literal["all", "project", "session", "since-date"] | None,
        typer.Option(help="`all` takes every project."),
    ] = None,
    session_id: Annotated[str, typer.Option(help="Only this session.")] = "",
    agent_id: Annotated[str, typer.Option(help="Only this agent's records.")] = "",
    since_date: Annotated[str, typer.Option(help="Only what changed from this date on.")] = "",
    messages: Annotated[bool, typer.Option(help="Include messages and quotes.")] = True,
    redact: Annotated[list[str] | None, typer.Option(help="A pattern to blank out.")] = None,
    encrypt: Annotated[bool, typer.Option("--encrypt", help="Encrypt the records.")] = False,
    passphrase_env: PassphraseEnv = "",
    sign: Annotated[bool, typer.Option("--sign", help="Sign with this machine's key.")] = False,
    signing_key_dir: Annotated[Path | None, typer.Option(help="Where the key is.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace any file.")] = False,
    include_embeddings: Annotated[bool, typer.Option(hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Write a project, with its history and evidence, to an .abhi file."""
    from waggle.engine.gather import Selection
    from waggle.exchange.operations import export_file

    if (scope == "session" and not session_id) or (scope == "since-date" and not since_date):
        raise InvalidInputError("Give --session-id or --since-date to go with that --scope.")
    passphrase = _passphrase(passphrase_env, needed=encrypt)
    since = parse_time(since_date, "--since-date") if since_date else None
    with open_waggle() as waggle, _progress() as progress:
        one = project or scope == "project" or (scope != "all" and _has_default_project(waggle))
        reply = export_file(
            waggle,
            _path(output, file, Path("memory.abhi")),
            Selection(project if one else None, session_id, agent_id, since, messages),
            redact=redact or (),
            passphrase=passphrase,
            key_folder=_path(signing_key_dir, waggle_home() / "keys") if sign else None,
            force=force,
            progress=progress,
        )
    if not one and scope != "all":
        print("This folder has no project, so the export holds every project.", file=sys.stderr)
    show(reply, as_json)


@commands.command("import", rich_help_panel=PANEL)
def import_(
    file: File = None,
    input_: Input = None,
    dry_run: DryRun = False,
    restore_deleted: Annotated[
        bool, typer.Option("--restore-deleted", help="Bring back what was deleted here.")
    ] = False,
    into: Annotated[
        str, typer.Option("--project", "--namespace", help="Put everything in this project.")
    ] = "",
    merge_strategy: Annotated[
        Literal["skip-existing", "overwrite", "branch"],
        typer.Option(help="For a known id with other words: keep ours, replace it, or dispute."),
    ] = "skip-existing",
    passphrase_env: PassphraseEnv = "",
    signed: Signed = False,
    public_key: PublicKey = None,
    embed: Annotated[bool, typer.Option(help="Make vectors now, not on first use.")] = True,
    reembed_on_mismatch: Annotated[bool, typer.Option(hidden=True)] = True,
    as_json: AsJson = False,
) -> None:
    """Add an .abhi file, or a database of the original Waggle, to the store."""
    from waggle.engine.admission import Policy
    from waggle.exchange.operations import import_file

    with open_waggle() as waggle:
        with _progress() as progress:
            receipt = import_file(
                waggle,
                _path(file, input_),
                Policy(restore_deleted, merge_strategy),
                passphrase=_passphrase(passphrase_env),
                into=into,
                signed=signed,
                public_key=public_key,
                dry_run=dry_run,
                progress=progress,
            )
        show(receipt_reply(receipt, most=None), as_json)
        if embed and not dry_run:
            with _progress() as progress:
                _embed(waggle, list(receipt.projects), progress)


@commands.command("fsck", hidden=True)
@commands.command(rich_help_panel=PANEL)
def validate(
    file: File = None,
    input_: Input = None,
    passphrase_env: PassphraseEnv = "",
    signed: Signed = False,
    public_key: PublicKey = None,
    as_json: AsJson = False,
) -> None:
    """Check that an .abhi file is whole and can be imported."""
    from waggle.exchange.operations import validate_file

    path, passphrase = _path(file, input_), _passphrase(passphrase_env)
    try:
        reply = validate_file(path, passphrase, signed=signed, public_key=public_key)
    except InvalidInputError as error:
        if as_json:
            print(json.dumps({"valid": False, "errors": [str(error)]}, ensure_ascii=False))
        raise
    show(reply, as_json)


@commands.command("show", hidden=True)
@commands.command(rich_help_panel=PANEL)
def inspect(
    file: File = None,
    input_: Input = None,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Say what an .abhi file holds."""
    from waggle.exchange.operations import inspect_file

    show(inspect_file(_path(file, input_), _passphrase(passphrase_env)), as_json)


@commands.command("load-chunks", hidden=True)
@commands.command("grep", hidden=True)
@commands.command(rich_help_panel=PANEL)
def query(
    file: File = None,
    words: Annotated[list[str] | None, typer.Argument(help="A question or keywords.")] = None,
    input_: Input = None,
    query_text: Annotated[str, typer.Option(hidden=True)] = "",
    limit: Annotated[int, typer.Option(help="How many results.")] = 10,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Search an .abhi file without importing it."""
    from waggle.exchange.operations import query_file

    text = " ".join([query_text, *([str(file)] if file and input_ else []), *(words or ())])
    show(query_file(_path(input_, file), text, _passphrase(passphrase_env), limit=limit), as_json)


@commands.command(rich_help_panel=PANEL)
def diff(
    before: File = None,
    after: File = None,
    file_a: Annotated[Path | None, typer.Option(hidden=True)] = None,
    file_b: Annotated[Path | None, typer.Option(hidden=True)] = None,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Show what was added, removed and changed between two .abhi files."""
    from waggle.exchange.operations import diff_files

    paths = _path(before, file_a), _path(after, file_b)
    show(diff_files(*paths, _passphrase(passphrase_env), most=None), as_json)


@commands.command(rich_help_panel=PANEL)
def merge(
    left: File = None,
    right: File = None,
    *,
    left_: Annotated[Path | None, typer.Option("--left", hidden=True)] = None,
    right_: Annotated[Path | None, typer.Option("--right", hidden=True)] = None,
    base: Annotated[Path | None, typer.Option(help="The file that both started from.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    merge_strategy: Annotated[
        Literal["prefer_right", "prefer_left", "last_write_wins"],
        typer.Option(help="Who wins where both edited the same field."),
    ] = "prefer_right",
    dry_run: DryRun = False,
    passphrase_env: PassphraseEnv = "",
    as_json: AsJson = False,
) -> None:
    """Combine the changes of two .abhi files that share a base."""
    from waggle.exchange.operations import merge_files

    sources, passphrase = (
        (base, _path(left, left_), _path(right, right_)),
        _passphrase(passphrase_env),
    )
    show(merge_files(sources, output, merge_strategy, passphrase, dry_run=dry_run), as_json)


@commands.command(rich_help_panel=PANEL)
def migrate(file: File = None, as_json: AsJson = False) -> None:
    """Convert a database of the original Waggle in place, after a backup."""
    from waggle.exchange import original_database

    settings = Settings.load()
    path, elsewhere = _path(file, settings.db_path), waggle_home() / "memory.db"
    if not file and not path.exists() and elsewhere.exists():
        raise InvalidInputError(f"There is no {path}. Run `waggle-mcp import {elsewhere}`.")
    with _progress() as progress:
        kept, receipts = original_database.migrate(settings, path, progress)
    replies = {tenant: receipt_reply(each) for tenant, each in receipts.items()}
    data = {"backup": str(kept), "tenants": {name: each.data for name, each in replies.items()}}
    text = [*(each.text for each in replies.values()), f"The old database is kept as {kept}."]
    show(Reply(data, "\n".join(text)), as_json)


@commands.command(rich_help_panel=PANEL)
def backup(file: File = None, output: Output = None, as_json: AsJson = False) -> None:
    """Copy the whole store to one file, while it is in use."""
    from waggle.exchange import backups, transfer

    settings = Settings.load()
    path = _path(output, file, backups.dated_beside(settings.db_path, "backup"))
    if settings.backend == "sqlite":
        backups.back_up(settings.db_path, path)
    else:
        with _progress() as progress:
            transfer.back_up_neo4j(settings, path, progress)
    show(Reply({"output_path": str(path)}, f"Backed up to {path}."), as_json)


def _kept(earlier: Path | None) -> str:
    return f" What it held before is in {earlier}." if earlier else ""


@commands.command(rich_help_panel=PANEL)
def restore(
    file: File = None,
    input_: Input = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make the store equal to a backup. Its present state is kept beside it."""
    from waggle.exchange import backups, transfer

    path, settings = _path(file, input_), Settings.load()
    store = settings.db_path if settings.backend == "sqlite" else "Neo4j"
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Replace everything in {store} with {path}?", abort=True, err=True)
    if settings.backend == "sqlite":
        earlier = backups.restore(path, settings.db_path)
    else:
        with _progress() as progress:
            _, earlier = transfer.restore_neo4j(settings, path, progress)
    data = {"restored": str(path), "earlier_state": earlier and str(earlier)}
    show(Reply(data, f"Restored {store} from {path}.{_kept(earlier)}"), as_json)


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
    from waggle.exchange import transfer

    settings = Settings.load()
    with _progress() as progress:
        counts, earlier = transfer.move(settings, to, replace=replace, progress=progress)
    store = settings.db_path if to == "sqlite" else "Neo4j"
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    advice = "" if settings.backend == to else f" Set WAGGLE_BACKEND={to} to use it."
    data = {"to": to, "copied": counts, "earlier_state": earlier and str(earlier)}
    show(Reply(data, f"Copied to {store}: {listed}.{_kept(earlier)}{advice}"), as_json)
