"""The command that clients start."""

from typing import Annotated, Literal

import typer

from waggle.settings import Settings

commands = typer.Typer()


@commands.command(rich_help_panel="Run")
def serve(
    transport: Annotated[Literal["stdio"], typer.Option(help="How clients connect.")] = "stdio",
) -> None:
    """Run the MCP server."""
    from waggle.mcp import stdio

    stdio.serve(Settings.load())
