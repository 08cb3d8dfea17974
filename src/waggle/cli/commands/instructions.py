"""The command that gives the project's memory to agents that have no Waggle."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from waggle.cli.dispatch import open_waggle
from waggle.cli.options import AsJson, ProjectName, TokenBudget
from waggle.cli.output import print_json
from waggle.model.errors import InvalidInputError
from waggle.replies.budget import check_budget
from waggle.text.quoting import one_line

commands = typer.Typer()

SECTION_BUDGET = 4000
"""About half of the 32 KiB of instructions that Codex reads."""


def _write(path: Path, body: str) -> bool:
    """Puts the section into a file, and says whether that changed it."""
    from waggle.clients.config.files import UserFile
    from waggle.repo.checkout import Checkout
    from waggle.text.marked_section import with_section

    place = Checkout.around(path.parent.resolve())
    if place.has_git and path.is_symlink() and place.inside(path.absolute()) is None:
        raise InvalidInputError(f"{path} is a link that leaves the repository. Name its target.")
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. Name one, such as AGENTS.md.")
    if not path.exists() and path.parent.is_dir():
        path.touch()  # `UserFile` would create it for its owner alone, as befits a config.
    file = UserFile.read(path)
    try:
        text = with_section(file.text, body)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} was left untouched. {error}") from error
    if text != file.text:
        file.write(text)
    return text != file.text


@commands.command(rich_help_panel="Repository")
def instructions(
    write: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep one marked section of this file up to date."),
    ] = None,
    token_budget: TokenBudget = SECTION_BUDGET,
    project: ProjectName = "",
    as_json: AsJson = False,
) -> None:
    """Print the established, shared memories as Markdown for AGENTS.md."""
    from waggle.engine import shared_memories
    from waggle.exchange.documents.section_lines import section_of
    from waggle.exchange.files import named

    check_budget(token_budget)
    with open_waggle(project) as waggle:
        shared = waggle.run(shared_memories, project=project)
    # An empty store must not wipe what a teammate wrote.
    if write and not shared.project_exists:
        raise InvalidInputError(
            f"Nothing is known about this project, so {write} was left untouched. "
            "Run `waggle-mcp sync` first, or give --project."
        )
    section = section_of(shared.memories, token_budget)
    changed = _write(named(write), section.text) if write else False
    counts = {"memories": len(section.ids), "omitted": section.omitted, "disputed": shared.disputed}
    if as_json:
        print_json(counts | ({"changed": changed} if write else {"markdown": section.text}))
        return
    state = "Updated" if changed else "Already up to date:"
    print(one_line(f"{state} {write}. Memories: {len(section.ids):,}.") if write else section.text)
    if section.omitted:
        print(f"Left out for length: {section.omitted:,}. Raise --token-budget.", file=sys.stderr)
    if shared.disputed:
        print(
            f"Left out, in an open conflict: {shared.disputed:,}. See `waggle-mcp check`.",
            file=sys.stderr,
        )
