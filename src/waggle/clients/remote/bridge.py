"""Serves a client over stdio, and passes its calls to the team's server.

So no client's configuration holds the key, and the project comes from the laptop's repository.
"""

from typing import NoReturn

from waggle.clients.remote.consent import STORING_TURNS, kept_out
from waggle.clients.remote.personal import PersonalMemory
from waggle.clients.remote.routing import Router
from waggle.clients.remote.server import (
    CALL_SECONDS,
    TeamServer,
    given_folder,
    given_name,
    shared_name,
)
from waggle.engine import Withheld
from waggle.mcp.pipes import run_on_pipes
from waggle.mcp.server import Json, Methods, offered_tools
from waggle.mcp.workspace import Roots, workspace
from waggle.model.errors import WaggleError
from waggle.repo.consent import is_excluded
from waggle.settings import Settings


def build_bridge(settings: Settings, folder: str) -> Methods:
    """Builds the relay. It lists the tools itself, so a client starts while the server is away."""
    team, withheld = TeamServer(settings, CALL_SECONDS), Withheld(settings)

    personal = PersonalMemory(settings, "mcp")

    def shared(place: str) -> str:
        # The server was chosen for the folder that it started in, and this may be another.
        if is_excluded(settings, place):
            raise WaggleError("That project is excluded, so nothing of it goes to the team.")
        return place

    def call(name: str, arguments: Json, roots: Roots) -> Json:
        place, project = workspace(folder, roots), arguments.get("project")
        (arguments,) = withheld.stated(arguments.get("session_id"), arguments)
        if name in STORING_TURNS and (refused := kept_out(place, project)):
            return refused
        shared(place)
        if isinstance(project, str):
            shared(str(given_folder(project, place) or place))
            arguments["project"] = given_name(project, place)
        return Router(team, personal, place).call(name, arguments, shared_name(settings, place))

    def read(uri: str, roots: Roots) -> Json:
        project = shared_name(settings, place := shared(workspace(folder, roots)))
        return team.called_from(place).request("resources/read", {"uri": uri}, project)

    return Methods(offered_tools(settings.tools, files=False), call, read)


def serve(settings: Settings, folder: str) -> NoReturn:
    run_on_pipes(build_bridge(settings, folder))
