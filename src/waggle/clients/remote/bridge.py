"""Serves a client over stdio, and passes its calls to the team's server.

So no client's configuration holds the key, and the project comes from the laptop's repository.
"""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NoReturn

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from waggle.clients.remote.server import TeamServer, shared_name, without_credentials
from waggle.mcp.server import Context, build_server, offered_tools
from waggle.model.errors import WaggleError
from waggle.settings import Settings

# Longer than the server's own limit, and shorter than Codex's.
_CALL_SECONDS = 50


def _no_local_store(_: Context) -> NoReturn:
    raise WaggleError("This machine uses a team's server.")


def build_bridge(settings: Settings, folder: str) -> Server[Any]:
    """It lists its tools itself, so a client starts at once, even while the server is away."""
    team = TeamServer(settings, _CALL_SECONDS)
    own_project = cache(lambda: shared_name(settings, folder))

    def forward(method: str, params: dict[str, Any]) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = team.call("/mcp", request, own_project())
        if "error" in answer:
            raise MCPError(answer["error"]["code"], answer["error"]["message"])
        return answer["result"]

    def call(params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        if isinstance(project := arguments.get("project"), str):
            path = os.path.join(folder, os.path.expanduser(project))  # noqa: PTH111, PTH118
            # A bare word stays a name, even beside a folder that is called the same.
            if (project.startswith((".", "~")) or os.path.isabs(project)) and os.path.isdir(path):  # noqa: PTH112, PTH117
                project = shared_name(replace(settings, project=""), path)
            arguments["project"] = without_credentials(project)
        try:
            result = forward("tools/call", {"name": params.name, "arguments": arguments})
        except WaggleError as error:
            return types.CallToolResult(
                content=[types.TextContent(type="text", text=str(error))],
                structured_content={"error": str(error), "error_code": error.code},
                is_error=True,
            )
        return types.CallToolResult.model_validate(result)

    async def call_tool(_: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await to_thread.run_sync(call, params, abandon_on_cancel=True)

    async def read(_: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        try:
            result = await to_thread.run_sync(forward, "resources/read", {"uri": str(params.uri)})
        except WaggleError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        return types.ReadResourceResult.model_validate(result)

    server = build_server(_no_local_store, offered_tools(settings.tools, files=False))
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.add_request_handler("resources/read", types.ReadResourceRequestParams, read)
    return server


def serve(settings: Settings, folder: str) -> NoReturn:
    server = build_bridge(settings, folder)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            try:
                await server.run(incoming, outgoing, server.create_initialization_options())
            finally:
                # Threads may wait for the network or for input, and cannot be interrupted.
                os._exit(0)

    with suppress(KeyboardInterrupt):
        anyio.run(run)
    os._exit(0)
