"""`/mcp`: stateless Streamable HTTP, for both generations of the protocol."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import from_json
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from waggle.engine import Waggle
from waggle.mcp.sdk import Context, build_server
from waggle.mcp.tool import Tool
from waggle.replies.budget import Reply
from waggle.web.bodies import replayed
from waggle.web.team.rate_limits import RateLimits
from waggle.web.team.request_info import visit_of
from waggle.web.team.tenants import RemoteWaggle, Tenants

# One mistaken agent must not be able to erase what the whole team knows.
_FOR_ADMINS = ("clear_project", "clear_all")
_PROJECT = "The project's name, or the URL of its git remote."
_INSTRUCTIONS = "This is a team's server: always give project, as its name or its git remote."


class _RemoteTool(Tool):
    def listing(self) -> dict[str, Any]:
        listing = super().listing()
        if project := listing["inputSchema"].get("properties", {}).get("project"):
            project["description"] = _PROJECT
        return listing


def guarded(tool: Tool) -> Tool:
    def run(waggle: Waggle, arguments: Any) -> Reply:
        assert isinstance(waggle, RemoteWaggle)
        visit = waggle.visit
        visit.operation, visit.audited = f"tool.{tool.name}", True
        try:
            visit.require("graph:read" if tool.effect == "reads" else "graph:write")
            if tool.name in _FOR_ADMINS:
                visit.require("admin:write")
            reply = tool.run(waggle, arguments)
        except Exception as error:
            visit.error = getattr(error, "code", "internal_error")
            raise
        written = reply.data["id"] if reply.data.get("kind") == "memory" else ""
        visit.memory_id = getattr(arguments, "node_id", written)
        return reply

    checked = replace(tool, run=run)
    return _RemoteTool(**{each.name: getattr(checked, each.name) for each in fields(tool)})


class McpRoute:
    def __init__(self, tenants: Tenants, rates: RateLimits, tools: Sequence[Tool]) -> None:
        self._tenants, self._rates = tenants, rates
        self._writing = [each.name for each in tools if each.effect != "reads"]
        most_bytes = tenants.settings.max_payload_bytes
        server = build_server(self._waggle_for, [guarded(each) for each in tools])
        # Codex reads only the start of the instructions.
        server.instructions = f"{_INSTRUCTIONS} {server.instructions}"
        self.manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=most_bytes
        )

    def _waggle_for(self, context: Context) -> Waggle:
        assert isinstance(context.request, Request)
        visit = visit_of(context.request.scope)
        if context.method != "tools/call":
            visit.operation, visit.audited = "resource.read", True
            visit.require("graph:read")
        return self._tenants.for_visit(visit, context.request.query_params)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        visit = visit_of(scope)
        visit.operation = "mcp"
        body = await Request(scope, receive).body()
        # The SDK answers what does not parse.
        with suppress(ValueError):
            match from_json(body):
                case {"method": "tools/call", "params": {"name": name}} if name in self._writing:
                    self._rates.write(visit)
        await self.manager.handle_request(scope, replayed(body, receive), send)
