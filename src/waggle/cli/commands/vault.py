"""Commands that carry a project to and from a Markdown vault."""

from pathlib import Path
from typing import Annotated

import typer

from waggle.cli.dispatch import open_waggle
from waggle.cli.file_options import PANEL, DryRun, path_of
from waggle.cli.options import AsJson, ProjectName
from waggle.cli.output import show
from waggle.replies.receipts import receipt_reply

commands = typer.Typer()

Folder = Annotated[Path | None, typer.Argument(metavar="FOLDER", show_default=False)]
RootPath = Annotated[Path | None, typer.Option("--root-path", hidden=True)]


@commands.command(rich_help_panel=PANEL)
def export_markdown_vault(
    folder: Folder = None,
    root_path: RootPath = None,
    project: ProjectName = "",
    session_id: Annotated[str, typer.Option(help="Only this session.")] = "",
    agent_id: Annotated[str, typer.Option(help="Only this agent's records.")] = "",
    as_json: AsJson = False,
) -> None:
    """Write the project as linked notes that Obsidian opens."""
    from waggle.engine import Selection
    from waggle.exchange.vault import export_vault

    root, chosen = path_of(folder, root_path), Selection(project, session_id, agent_id)
    with open_waggle(project) as waggle:
        show(export_vault(waggle, root, chosen), as_json)


@commands.command(rich_help_panel=PANEL)
def import_markdown_vault(
    folder: Folder = None,
    root_path: RootPath = None,
    project: ProjectName = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Import a vault. An edited note corrects its memory, and a new note is a new memory."""
    from waggle.engine import Policy
    from waggle.exchange.vault import import_vault

    with open_waggle(project) as waggle:
        receipt = import_vault(
            waggle, path_of(folder, root_path), project, Policy(), dry_run=dry_run
        )
    show(receipt_reply(receipt, most=None), as_json)
