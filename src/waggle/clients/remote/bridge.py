"""Serves a client over stdio, and passes its calls to the team's server.

So no client's configuration holds the key, and the project comes from the laptop's repository.
"""

from dataclasses import replace
from typing import NoReturn

from waggle import pending_turns
from waggle.clients.remote.consent import STORING_TURNS, kept_out
from waggle.clients.remote.personal import PersonalMemory
from waggle.clients.remote.routing import Router
from waggle.clients.remote.server import CALL_SECONDS, TeamServer, given_folder
from waggle.engine import Withheld
from waggle.mcp.pipes import run_on_pipes
from waggle.mcp.server import Json, Methods, offered_tools, tool_named, tool_result
from waggle.mcp.workspace import Roots, workspace
from waggle.model.errors import WaggleError
from waggle.repo.consent import is_excluded
from waggle.settings import Settings


def build_bridge(settings: Settings, folder: str) -> Methods:
    """Builds the relay. It lists the tools itself, so a client starts while the server is away."""
    team, tools = TeamServer(settings, CALL_SECONDS), offered_tools(settings.tools)
    personal = PersonalMemory(settings, "mcp")

    def shared(place: str, project: str = "") -> str:
        # The server was chosen for the folder that it started in, and this may be another.
        if is_excluded(replace(settings, project=project or settings.project), place):
            raise WaggleError("That project is excluded, so nothing of it goes to the team.")
        return place

    def call(name: str, arguments: Json, roots: Roots) -> Json:
        place, project = workspace(folder, roots), arguments.get("project")
        tool_named(tools, name)
        pending_turns.wait_for(settings.db_path)
        if name in STORING_TURNS and (refused := kept_out(place, project)):
            # The conversation may go on after a pause, and repeat a secret that was said in it.
            Withheld(settings).stated(arguments.get("session_id"), arguments)
            return refused
        shared(place)
        if isinstance(project, str):
            shared(str(given_folder(project, place) or place), project.strip())
        reply = Router(team, personal, place).call(name, arguments)
        return tool_result(reply.data, reply.text)

    def read(uri: str, roots: Roots) -> Json:
        place = shared(workspace(folder, roots))
        return team.called_from(place).request("resources/read", {"uri": uri})

    return Methods(tools, call, read)


def serve(settings: Settings, folder: str) -> NoReturn:
    run_on_pipes(build_bridge(settings, folder))
