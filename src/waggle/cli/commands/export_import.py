"""Commands that export a project and import one."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from waggle.cli.dispatch import open_waggle, team_for
from waggle.cli.file_options import (
    PANEL,
    File,
    Input,
    Output,
    PassphraseEnv,
    PublicKey,
    Signed,
    new_passphrase,
    path_of,
    progress_shown,
    unlocked,
)
from waggle.cli.options import AsJson, ProjectName
from waggle.cli.output import show
from waggle.model.errors import InvalidInputError, ModelUnavailableError
from waggle.model.records import PERSONAL
from waggle.model.times import parse_time
from waggle.replies.receipts import receipt_reply
from waggle.settings import waggle_home

if TYPE_CHECKING:
    from waggle.engine import Receipt, Waggle
    from waggle.model.batches import Progress

commands = typer.Typer()


def _embed(waggle: "Waggle", projects: Sequence[str], progress: "Progress") -> None:
    if (model := waggle.models.get(patience=None)) is None:
        raise ModelUnavailableError("The model is unavailable.")
    total = sum(waggle.statistics(project=each).passages_by_model.get("", 0) for each in projects)
    done = 0

    def step(count: int) -> None:
        nonlocal done
        done += count
        progress("Embedding", min(done, total), total)

    for name in projects:
        waggle.backfill.fill(waggle.choose(name).project.id, model, step)


@commands.command(rich_help_panel=PANEL)
def export(
    file: File = None,
    output: Output = None,
    project: ProjectName = "",
    scope: Annotated[
        Literal["all", "project", "session", "since-date"] | None,
        typer.Option(help="`all` takes every project."),
    ] = None,
    personal: Annotated[
        bool, typer.Option("--personal", help="Your personal memory, which no other export has.")
    ] = False,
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
    as_json: AsJson = False,
) -> None:
    """Write a project, with its history and evidence, to an .abhi file."""
    from waggle.engine import Selection
    from waggle.exchange.operations import export_file

    if (scope == "session" and not session_id) or (scope == "since-date" and not since_date):
        raise InvalidInputError("Give --session-id or --since-date to go with that --scope.")
    if personal and (project or scope == "all"):
        raise InvalidInputError("Personal memory is exported by itself. Leave out the project.")
    project = PERSONAL if personal else project
    passphrase = new_passphrase(passphrase_env) if encrypt or passphrase_env else ""
    since = parse_time(since_date, "--since-date", typed=True) if since_date else None
    with open_waggle(project) as waggle, progress_shown() as progress:
        one = project or scope != "all"
        reply = export_file(
            waggle,
            path_of(output, file, Path("memory.abhi")),
            Selection(project if one else None, session_id, agent_id, since, messages),
            patterns=redact or (),
            passphrase=passphrase,
            key_folder=path_of(signing_key_dir, waggle_home() / "keys") if sign else None,
            force=force,
            progress=progress,
        )
        if not one and waggle.choose(PERSONAL).exists:
            print("Personal memory is not in it: `export --personal` writes that.", file=sys.stderr)
    show(reply, as_json)


@commands.command("import", rich_help_panel=PANEL)
def import_(
    file: File = None,
    input_: Input = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "--read-only", help="Change nothing.")
    ] = False,
    restore_deleted: Annotated[
        bool, typer.Option("--restore-deleted", help="Bring back what was deleted here.")
    ] = False,
    into: Annotated[
        str,
        typer.Option(
            "--project", "--namespace", help="Put everything in this project, copying if need be."
        ),
    ] = "",
    personal: Annotated[
        bool, typer.Option("--personal", help="Refuse a file that is not personal memory.")
    ] = False,
    merge_strategy: Annotated[
        Literal["skip-existing", "overwrite", "branch"],
        typer.Option(help="For a known id with other words: keep ours, replace it, or dispute."),
    ] = "skip-existing",
    passphrase_env: PassphraseEnv = "",
    signed: Signed = False,
    public_key: PublicKey = None,
    embed: Annotated[bool, typer.Option(help="Make vectors now, not on first use.")] = True,
    as_json: AsJson = False,
) -> None:
    """Add an .abhi file, or a database of the original Waggle, to the store."""
    from waggle.engine import Policy
    from waggle.exchange.operations import import_file

    if personal and into:
        raise InvalidInputError("Give --personal or --project, not both.")
    path, policy = path_of(file, input_), Policy(restore_deleted, merge_strategy)

    def work(passphrase: str) -> "Receipt":
        with progress_shown() as progress:
            return import_file(
                waggle,
                path,
                policy,
                passphrase=passphrase,
                into=PERSONAL if personal else into,
                signed=signed,
                public_key=public_key,
                dry_run=dry_run,
                progress=progress,
            )

    with open_waggle(PERSONAL if personal else into) as waggle:
        receipt = unlocked(passphrase_env, work)
        show(receipt_reply(receipt, most=None), as_json)
        # A team's server makes its own vectors.
        if embed and not (dry_run or team_for(PERSONAL if personal else into)):
            try:
                with progress_shown() as progress:
                    _embed(waggle, receipt.projects, progress)
            except ModelUnavailableError as error:
                mend = "Keywords find what was imported. Run `waggle-mcp reindex` later."
                print(f"{error} {mend}", file=sys.stderr)
