"""The command that clients start, and that runs a team's server."""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated, Literal

import typer

from waggle.model.errors import SettingsError
from waggle.settings import Settings

commands = typer.Typer()


def _serve_http(host: str, port: int | None) -> None:
    if not (find_spec("limits") and find_spec("prometheus_client")):
        raise SettingsError(
            "The HTTP server needs the `server` extra. In Waggle's checkout, run: "
            'pip install ".[server]"'
        )
    from waggle.web.team.run import serve

    # Hosting services choose the port through PORT.
    settings = Settings.load(log_level="info", http_port=os.environ.get("PORT", ""))
    port = settings.http_port if port is None else port
    serve(replace(settings, http_host=host or settings.http_host, http_port=port))


@commands.command(rich_help_panel="Run")
def serve(
    transport: Annotated[
        Literal["stdio", "http"] | None,
        typer.Option(help="stdio for one client, http for a team.", show_default="stdio"),
    ] = None,
    host: Annotated[str, typer.Option(help="With http.", show_default="127.0.0.1")] = "",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With http.", show_default="8080")
    ] = None,
    folder: Annotated[
        str, typer.Option(help="With stdio, the project's folder.", show_default="this one")
    ] = "",
) -> None:
    """Run the MCP server."""
    settings = Settings.load()
    if (transport or settings.transport) == "http":
        _serve_http(host, port)
    elif host or port is not None:
        raise SettingsError("--host and --port are for a team's server. Add --transport http.")
    else:
        from waggle.clients.serve import serve_client

        serve_client(settings, folder)
