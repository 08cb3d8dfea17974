"""Serves a client over stdio, and passes its calls to the team's server.

So no client's configuration holds the key, and the project comes from the laptop's repository.
"""

from functools import partial
from typing import Any, NoReturn

from mcp import types
from mcp.server import Server
from mcp.shared.exceptions import MCPError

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
from waggle.mcp.server import Context, build_server, failure, offered_tools
from waggle.mcp.workspace import in_a_thread, workspace
from waggle.model.errors import WaggleError
from waggle.repo.consent import is_excluded
from waggle.settings import Settings


def _no_local_store(_: Context) -> NoReturn:
    raise WaggleError("This machine uses a team's server.")


def build_bridge(settings: Settings, folder: str) -> Server[Any]:
    """Builds the relay. It lists the tools itself, so a client starts while the server is away."""
    team, withheld = TeamServer(settings, CALL_SECONDS), Withheld(settings)

    personal = PersonalMemory(settings, "mcp")

    def shared(place: str) -> str:
        # The server was chosen for the folder that it started in, and this may be another.
        if is_excluded(settings, place):
            raise WaggleError("That project is excluded, so nothing of it goes to the team.")
        return place

    def call(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        place, project = workspace(folder, context), arguments.get("project")
        try:
            (arguments,) = withheld.stated(arguments.get("session_id"), arguments)
            if params.name in STORING_TURNS and (refused := kept_out(place, project)):
                return refused
            shared(place)
            if isinstance(project, str):
                shared(str(given_folder(project, place) or place))
                arguments["project"] = given_name(project, place)
            result = Router(team, personal, place).call(
                params.name, arguments, shared_name(settings, place)
            )
        except WaggleError as error:
            return failure(error)
        return types.CallToolResult.model_validate(result)

    def read(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        try:
            project = shared_name(settings, place := shared(workspace(folder, context)))
            result = team.called_from(place).request(
                "resources/read", {"uri": str(params.uri)}, project
            )
        except WaggleError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        return types.ReadResourceResult.model_validate(result)

    server = build_server(_no_local_store, offered_tools(settings.tools, files=False))
    server.add_request_handler(
        "tools/call", types.CallToolRequestParams, partial(in_a_thread, call)
    )
    server.add_request_handler(
        "resources/read", types.ReadResourceRequestParams, partial(in_a_thread, read)
    )
    return server


def serve(settings: Settings, folder: str) -> NoReturn:
    run_on_pipes(build_bridge(settings, folder))
