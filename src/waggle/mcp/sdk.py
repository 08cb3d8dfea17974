"""Binds the methods to the MCP SDK's server, which brings the HTTP transport."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from anyio import to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.shared.exceptions import MCPError

from waggle import __version__
from waggle.mcp.default_tools import DEFAULT_TOOLS
from waggle.mcp.guidance import INSTRUCTIONS
from waggle.mcp.server import ProtocolError, store_methods
from waggle.mcp.tool import Tool

if TYPE_CHECKING:
    from waggle.engine import Waggle

Context = ServerRequestContext[Any]
R = TypeVar("R", bound=types.Result)


def build_server(
    waggle_for: Callable[[Context], "Waggle"], tools: Sequence[Tool] = DEFAULT_TOOLS
) -> Server[Any]:
    """Builds the server. `waggle_for` runs in a worker thread."""

    async def answer(shape: type[R], context: Context, _: object) -> R:
        methods = store_methods(lambda _: waggle_for(context), tools)
        work = partial(methods.answer, context.method, context.params or {}, roots=list)
        try:
            # A write is one transaction, so a call that nobody waits for may be left to itself.
            return shape.model_validate(await to_thread.run_sync(work, abandon_on_cancel=True))
        except ProtocolError as error:
            raise MCPError(error.code, str(error), error.data) from error

    return Server(
        "waggle",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=partial(answer, types.ListToolsResult),
        on_call_tool=partial(answer, types.CallToolResult),
        on_list_resources=partial(answer, types.ListResourcesResult),
        on_list_resource_templates=partial(answer, types.ListResourceTemplatesResult),
        on_read_resource=partial(answer, types.ReadResourceResult),
        on_list_prompts=partial(answer, types.ListPromptsResult),
        on_get_prompt=partial(answer, types.GetPromptResult),
    )
