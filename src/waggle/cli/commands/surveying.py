"""Commands that look over a project, tidy it, or carry it to and from a Markdown vault."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from waggle.cli.common import AnyProject, AsJson, MemoryId, ProjectName, open_waggle, show
from waggle.model.errors import InvalidInputError
from waggle.model.limits import MAX_TOKEN_BUDGET
from waggle.replies.receipts import receipt_reply

commands = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Folder = Annotated[Path | None, typer.Argument(metavar="FOLDER", show_default=False)]
RootPath = Annotated[Path | None, typer.Option("--root-path", hidden=True)]


@commands.command("inspect-node", hidden=True)
@commands.command(rich_help_panel="Read")
def related(
    memory_id: MemoryId,
    max_depth: Annotated[int, typer.Option(help="How many relations to follow.")] = 2,
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Show the memories around one."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.related(waggle, memory_id, max_depth, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Read")
def timeline(
    query: Annotated[str, typer.Option(help="Only memories about this.")] = "",
    node_id: Annotated[str, typer.Option(help="Only memories around this one.")] = "",
    limit: Annotated[int, typer.Option(help="How many.")] = 25,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """List memories by date, with those that were replaced."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.timeline(waggle, project, node_id, query, limit, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Read")
def changes(
    since: Annotated[str, typer.Option(help="A date, or a span such as 7d.")] = "24h",
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Show what was added and replaced lately."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.changes(waggle, since, project, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Read")
def scopes(
    project: Annotated[str, typer.Option(help="Only this project.")] = "", as_json: AsJson = False
) -> None:
    """List the projects, agents and sessions that hold memory."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.scopes(waggle, project, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Read")
def topics(project: ProjectName = "", as_json: AsJson = False) -> None:
    """Group the project's memories by subject."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.topics(waggle, project, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Read")
def duplicates(
    threshold: Annotated[float, typer.Option(help="The least similarity.")] = 0.85,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """List memories that are worded alike."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.duplicates(waggle, threshold, project, MAX_TOKEN_BUDGET), as_json)


@commands.command(rich_help_panel="Write")
def merge_duplicates(
    keep: Annotated[str, typer.Argument(help="Id of the memory that stays.")],
    others: Annotated[list[str], typer.Argument(help="Ids of those that say the same.")],
    project: AnyProject = "",
    as_json: AsJson = False,
) -> None:
    """Merge memories into one. The others stay as its history."""
    from waggle.replies import surveys

    with open_waggle() as waggle:
        show(surveys.merged(waggle, keep, others), as_json)


def _clear(project: str | None, session_id: str | None, yes: bool, as_json: bool) -> None:
    from waggle.replies import surveys

    with open_waggle() as waggle:
        what = "every project" if project is None else repr(waggle.choose(project).project.name)
        what = f"the session {session_id!r} of {what}" if session_id else what
        sure = yes or (sys.stdin.isatty() and typer.confirm(f"Erase {what} for good?", err=True))
        show(surveys.cleared(waggle, project, session_id, sure), as_json)


@commands.command(rich_help_panel="Write")
def clear_session(
    session_id: Annotated[str, typer.Option(help="`scopes` lists them.")],
    project: ProjectName = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase a session's messages, and the memories that came only from it."""
    _clear(project, session_id, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_project(project: ProjectName = "", yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase a project's memories and messages."""
    _clear(project, None, yes, as_json)


@commands.command(rich_help_panel="Write")
def clear_all(yes: Yes = False, as_json: AsJson = False) -> None:
    """Erase every project's memories and messages."""
    _clear(None, None, yes, as_json)


def _root(given: Path | None) -> Path:
    if given is None:
        raise InvalidInputError("Give the vault's folder.")
    return given.expanduser()


@commands.command(rich_help_panel="Move")
def export_markdown_vault(
    folder: Folder = None,
    root_path: RootPath = None,
    project: ProjectName = "",
    session_id: Annotated[str, typer.Option(help="Only this session.")] = "",
    agent_id: Annotated[str, typer.Option(help="Only this agent's records.")] = "",
    as_json: AsJson = False,
) -> None:
    """Write the project as linked notes that Obsidian opens."""
    from waggle.engine.gather import Selection
    from waggle.exchange.vault import export_vault

    with open_waggle() as waggle:
        show(
            export_vault(
                waggle, _root(folder or root_path), Selection(project, session_id, agent_id)
            ),
            as_json,
        )


@commands.command(rich_help_panel="Move")
def import_markdown_vault(
    folder: Folder = None,
    root_path: RootPath = None,
    project: ProjectName = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import a vault. An edited note corrects its memory, and a new note is a new memory."""
    from waggle.engine.admission import Policy
    from waggle.exchange.vault import import_vault

    with open_waggle() as waggle:
        receipt = import_vault(
            waggle, _root(folder or root_path), project, Policy(), dry_run=dry_run
        )
    show(receipt_reply(receipt, most=None), as_json)
