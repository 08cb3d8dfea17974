"""Answers MCP's requests for tools, resources and the prompt as plain JSON, on any transport."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from waggle.mcp.default_tools import DEFAULT_TOOLS
from waggle.mcp.guidance import INSTRUCTIONS, POLICY_PROMPT, RESOURCES
from waggle.mcp.tool import Tool
from waggle.mcp.workspace import Roots, RootsWantedError
from waggle.model.errors import NotFoundError, WaggleError
from waggle.text.quoting import one_line, shorten

if TYPE_CHECKING:
    from waggle.engine import Waggle

logger = logging.getLogger(__name__)
Json: TypeAlias = dict[str, Any]

METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32601, -32602, -32603
SLOW_METHODS = ("tools/call", "resources/read")
"""These open the store, so they belong in a worker thread."""
_PROMPT_ARGUMENTS = ("project", "agent_id", "session_id")


class ProtocolError(Exception):
    """Becomes a JSON-RPC error. A tool's own failure is a result instead."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


def tool_result(data: Mapping[str, Any], text: str, *, failed: bool = False) -> Json:
    content = [{"type": "text", "text": text}]
    return {"content": content, "structuredContent": data, "isError": failed}


def failure(error: Exception) -> Json:
    if not isinstance(error, WaggleError):
        logger.error("A tool failed.", exc_info=error)
        error = WaggleError(f"Waggle failed with {type(error).__name__}. Its log has the details.")
    data = {"error": str(error), "error_type": type(error).__name__, "error_code": error.code}
    return tool_result(data, str(error), failed=True)


def offered_tools(which: str, *, files: bool = True) -> Sequence[Tool]:
    """The tools for a value of `WAGGLE_TOOLS`. A remote server passes `files=False`."""
    if which != "all":
        return DEFAULT_TOOLS
    from waggle.mcp.file_tools import FILE_TOOLS
    from waggle.mcp.more_tools import MORE_TOOLS

    every = (*DEFAULT_TOOLS, *MORE_TOOLS, *FILE_TOOLS)
    return [each for each in every if files or not each.touches_files]


def tool_named(tools: Sequence[Tool], name: str) -> Tool:
    if (tool := next((each for each in tools if each.name == name), None)) is None:
        raise NotFoundError(
            f"There is no tool named {one_line(shorten(name, 60))}. List the tools to see them. "
            "A server offers more than the default ones only with WAGGLE_TOOLS=all."
        )
    return tool


@dataclass(frozen=True)
class Methods:
    """What a server offers. A store is behind `call` and `read`, or a team's server is."""

    tools: Sequence[Tool]
    call: Callable[[str, Json, Roots], Json]
    """Takes a tool's name and arguments."""
    read: Callable[[str, Roots], Json]
    """Takes a resource's address."""

    def answer(self, method: str, params: Mapping[str, Any], roots: Roots) -> Json:
        arguments = {} if params.get("arguments") is None else params["arguments"]
        match method, params, arguments:
            case "tools/call", {"name": str(name)}, dict():
                try:
                    return self.call(name, arguments, roots)
                except RootsWantedError:
                    raise
                except Exception as error:
                    return failure(error)
            case "resources/read", {"uri": str(uri)}, _:
                return self._resource(uri, roots)
            case "prompts/get", {"name": str(name)}, dict():
                return _prompt(name, arguments)
            case (("tools/call" | "resources/read" | "prompts/get"), _, _):
                raise ProtocolError(INVALID_PARAMS, f"The parameters of {method} are malformed.")
            case "tools/list", _, _:
                return {"tools": [each.listing() for each in self.tools]}
        if method not in _LISTS:
            raise ProtocolError(METHOD_NOT_FOUND, "Method not found", shorten(method, 60))
        return _LISTS[method]

    def _resource(self, uri: str, roots: Roots) -> Json:
        if uri not in RESOURCES:
            message = f"The resources are {', '.join(RESOURCES)}."
            raise ProtocolError(INVALID_PARAMS, message, {"uri": uri})
        try:
            return self.read(uri, roots)
        except WaggleError as error:
            raise ProtocolError(INTERNAL_ERROR, str(error)) from error


def store_methods(waggle_for: Callable[[Roots], "Waggle"], tools: Sequence[Tool]) -> Methods:
    """The methods of a server that has the store itself."""

    def call(name: str, arguments: Json, roots: Roots) -> Json:
        tool = tool_named(tools, name)
        given = tool.parse(arguments)
        reply = tool.run(waggle_for(roots), given)
        return tool_result(reply.data, reply.text)

    def read(uri: str, roots: Roots) -> Json:
        text = RESOURCES[uri].read(waggle_for(roots))
        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": text}]}

    return Methods(tools, call, read)


def _prompt(name: str, arguments: Json) -> Json:
    if name != POLICY_PROMPT:
        raise ProtocolError(INVALID_PARAMS, f"The only prompt is {POLICY_PROMPT}.")
    scope = [
        f"Pass {each}={one_line(shorten(str(value), 200))!r} to the tools that write."
        for each, value in arguments.items()
        if value and each in _PROMPT_ARGUMENTS
    ]
    content = {"type": "text", "text": "\n".join([INSTRUCTIONS, *scope])}
    return {"messages": [{"role": "user", "content": content}]}


_LISTS: Mapping[str, Json] = {
    "resources/list": {
        "resources": [
            {
                "uri": uri,
                "name": uri.partition("//")[2],
                "description": each.description,
                "mimeType": "text/plain",
            }
            for uri, each in RESOURCES.items()
        ]
    },
    "resources/templates/list": {"resourceTemplates": []},
    "prompts/list": {
        "prompts": [
            {
                "name": POLICY_PROMPT,
                "description": "When to read and write this project's memory.",
                "arguments": [{"name": each} for each in _PROMPT_ARGUMENTS],
            }
        ]
    },
}
