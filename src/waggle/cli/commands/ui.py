"""The command that opens the workspace in a browser."""

import secrets
import sys
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Annotated

import typer

from waggle.cli.dispatch import team_for
from waggle.model.errors import InvalidInputError
from waggle.settings import Settings

commands = typer.Typer()


@commands.command(rich_help_panel="Run")
def ui(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="0 takes any free port.", show_default="8686 if free"),
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the link.")] = True,
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve a sample project, and never your own memory.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --demo, the address to serve.")] = "127.0.0.1",
    project: Annotated[
        str, typer.Option("--project", "-p", help="The project to open first.")
    ] = "",
) -> None:
    """See and correct what your agents believe, in a browser."""
    import webbrowser

    from waggle.clients.loaded_files import loaded_files, loading_clients
    from waggle.engine import ModelLoader, Waggle, load_model
    from waggle.web import local
    from waggle.web.brief_routes import InstructionFiles
    from waggle.web.demo import Visits, demo_app
    from waggle.web.sockets import LOOPBACK, address_of, listen

    host = LOOPBACK if host == "localhost" else host
    if host != LOOPBACK and not demo:
        raise InvalidInputError("Your own memory is served on 127.0.0.1 only. --host needs --demo.")
    settings = Settings.load()
    with ExitStack() as stack:
        listeners = local.listen_as_usual(host) if port is None else listen(host, port)
        for listener in listeners:
            stack.enter_context(listener)
        link = f"http://{address_of(listeners)}/"
        token, team = secrets.token_urlsafe(24), None
        if demo:
            models = ModelLoader(lambda: load_model(settings.model))
            app = demo_app(stack.enter_context(closing(Visits(models))))
            if host == LOOPBACK:
                local.only_loopback_names(app)
        elif team := team_for(project):
            from waggle.clients.remote.workspace import relay_app

            team, name = team.naming(project, ".")
            team = team if name in ("", ".") else replace(team, folder="", project=name)
            team.call("/api/session")  # A server that is away is reported here, not in the page.
            app = relay_app(team, token)
        else:
            settings = replace(settings, project=project or settings.project)
            waggle = stack.enter_context(Waggle(settings, actor=local.PERSON, patience=10))
            waggle.projects()  # A store that cannot be opened is reported here, not in the page.
            waggle.models.get(patience=0)
            app = local.local_app(waggle, token)
            app.state.instruction_files = InstructionFiles(loading_clients(), loaded_files)
        link += "" if demo else f"#token={token}"
        print(link, flush=True)
        print("The workspace is running. Press Ctrl+C to stop it.", file=sys.stderr)
        if settings.url and not demo:
            shown = settings.url if team else f"this machine's store, not {settings.url}"
            print(f"It shows {shown}.", file=sys.stderr)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        local.run(app, listeners)
