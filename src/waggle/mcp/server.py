"""Binds the tools, resources and prompt to the SDK's server, for any transport."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.shared.exceptions import MCPError

from waggle import __version__
from waggle.mcp.default_tools import DEFAULT_TOOLS
from waggle.mcp.guidance import INSTRUCTIONS, POLICY_PROMPT, RESOURCES
from waggle.mcp.tool import Tool
from waggle.mcp.workspace import RootsWantedError, in_a_thread, in_workspace
from waggle.model.errors import NotFoundError, WaggleError
from waggle.text.quoting import one_line, shorten

if TYPE_CHECKING:
    from waggle.engine import Waggle

logger = logging.getLogger(__name__)
Context = ServerRequestContext[Any]


def _result(data: dict[str, Any], text: str, *, failed: bool = False) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
    return types.CallToolResult(content=content, structured_content=data, is_error=failed)


def failure(error: Exception) -> types.CallToolResult:
    if not isinstance(error, WaggleError):
        logger.error("A tool failed.", exc_info=error)
        error = WaggleError(f"Waggle failed with {type(error).__name__}. Its log has the details.")
    data = {"error": str(error), "error_type": type(error).__name__, "error_code": error.code}
    return _result(data, str(error), failed=True)


def offered_tools(which: str, *, files: bool = True) -> Sequence[Tool]:
    """The tools for a value of `WAGGLE_TOOLS`. A remote server passes `files=False`."""
    if which != "all":
        return DEFAULT_TOOLS
    from waggle.mcp.file_tools import FILE_TOOLS
    from waggle.mcp.more_tools import MORE_TOOLS

    every = (*DEFAULT_TOOLS, *MORE_TOOLS, *FILE_TOOLS)
    return [each for each in every if files or not each.touches_files]


def build_server(
    waggle_for: Callable[[Context], "Waggle"],
    tools: Sequence[Tool] = DEFAULT_TOOLS,
    on_listed: Callable[[], None] = lambda: None,
) -> Server[Any]:
    """Builds the server. `waggle_for` runs in a worker thread, `on_listed` after the handshake."""
    by_name = {each.name: each for each in tools}

    @cache
    def listings() -> list[types.Tool]:
        return [each.listing() for each in tools]

    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        result = types.ListToolsResult(tools=listings())
        on_listed()
        return result

    def call(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if (tool := by_name.get(params.name)) is None:
                name = one_line(shorten(params.name, 60))
                raise NotFoundError(
                    f"There is no tool named {name}. List the tools to see them. A server offers "
                    "more than the default ones only with WAGGLE_TOOLS=all."
                )
            arguments = tool.parse(params.arguments or {})
            reply = tool.run(in_workspace(waggle_for(context), context), arguments)
        except RootsWantedError:
            raise
        except Exception as error:
            return failure(error)
        return _result(reply.data, reply.text)

    async def list_resources(_: Context, __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    uri=uri,
                    name=uri.partition("//")[2],
                    description=each.description,
                    mime_type="text/plain",
                )
                for uri, each in RESOURCES.items()
            ]
        )

    def read(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if (resource := RESOURCES.get(str(params.uri))) is None:
            raise MCPError(
                types.INVALID_PARAMS,
                f"The resources are {', '.join(RESOURCES)}.",
                {"uri": str(params.uri)},
            )
        try:
            text = resource.read(in_workspace(waggle_for(context), context))
        except WaggleError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])

    return Server(
        "waggle",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=partial(in_a_thread, call),
        on_list_resources=list_resources,
        on_list_resource_templates=_no_templates,
        on_read_resource=partial(in_a_thread, read),
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _no_templates(_: Context, __: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _list_prompts(_: Context, __: object) -> types.ListPromptsResult:
    prompt = types.Prompt(
        name=POLICY_PROMPT,
        description="When to read and write this project's memory.",
        arguments=[
            types.PromptArgument(name=name) for name in ("project", "agent_id", "session_id")
        ],
    )
    return types.ListPromptsResult(prompts=[prompt])


async def _get_prompt(_: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name != POLICY_PROMPT:
        raise MCPError(types.INVALID_PARAMS, f"The only prompt is {POLICY_PROMPT}.")
    scope = [
        f"Pass {name}={one_line(shorten(value, 200))!r} to the tools that write."
        for name, value in (params.arguments or {}).items()
        if value and name in ("project", "agent_id", "session_id")
    ]
    content = types.TextContent(type="text", text="\n".join([INSTRUCTIONS, *scope]))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
