"""How a laptop's hooks, commands and agents reach the engine: one route for each call, all alike.

The body is `{"arguments", "answers"}`, and the query describes the laptop's folder. The reply has
the `result`, or `questions` about that checkout, or both if the result rests on assumed answers.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from waggle.engine import Waggle
from waggle.exchange.calls import OPERATIONS, Operation
from waggle.mcp.server import offered_tools
from waggle.mcp.tool import Tool
from waggle.model.errors import InvalidInputError, WaggleError
from waggle.repo.told_checkout import NOWHERE, ToldCheckout
from waggle.web.access import Access, Granted, GuardedRoute
from waggle.web.file_routes import EXPANSION
from waggle.web.team.hook_calls import HOOK_CALLS
from waggle.web.team.laptop_inputs import checked
from waggle.web.team.mcp_route import guarded
from waggle.web.team.questions import Questions, UnansweredError
from waggle.web.team.request_info import visit_of
from waggle.web.team.tenants import RemoteWaggle

router = APIRouter(prefix="/api/laptop", route_class=GuardedRoute, include_in_schema=False)

Runner: TypeAlias = Callable[[Access, Mapping[str, Any]], object]


class Call(BaseModel):
    arguments: dict[str, Any] = {}
    answers: dict[str, list[Any] | str] | None = None
    """Left out by a caller who has no checkout."""
    parts: str = ""
    """In place of the others, the digest of a body that was sent in parts."""


def _run_operation(operation: Operation, access: Access, given: Mapping[str, Any]) -> object:
    try:
        operation.signature.bind(**given)
        is_known = all(map(operation.takes, given))
    except TypeError:
        is_known = False
    if not is_known:
        raise InvalidInputError("The server takes other arguments. Give both one Waggle version.")
    arguments = operation.from_json(given, EXPANSION * access.file_bytes)
    assert isinstance(access.waggle, RemoteWaggle)
    visit = access.waggle.visit
    visit.memory_id = next(iter(arguments.get("ids", ())), arguments.get("memory_id", ""))
    if operation.function is Waggle.clear and arguments.get("session_id") is None:
        visit.require("admin:write")  # As for the tools that clear a project.
    result = operation.function(access.waggle, **{k: checked(v) for k, v in arguments.items()})
    return operation.to_json({"return": result})["return"]


def _run_tool(tool: Tool, access: Access, given: Mapping[str, Any]) -> object:
    reply = guarded(tool).run(access.waggle, tool.parse(given))
    return {"data": reply.data, "text": reply.text}


def _answer(run: Runner, access: Access, call: Call) -> dict[str, object]:
    waggle, questions = access.waggle, Questions(call.answers or {})
    assert isinstance(waggle, RemoteWaggle)
    if call.answers is not None:
        waggle.told_checkout = ToldCheckout(NOWHERE, NOWHERE, waggle.finder.place, questions.ask)
        waggle.questions = questions
    try:
        result = run(access, call.arguments)
    except (UnansweredError, WaggleError) as error:
        # A failure may come of a wrong assumption.
        if isinstance(error, WaggleError) and (questions.is_written or not questions.open):
            raise
        waggle.visit.audited, waggle.visit.error = False, ""
        return {"questions": questions.open}
    return {"result": result, "questions": {} if questions.is_written else questions.open}


def _serve(name: str, run: Runner, *, writes: bool) -> None:
    def endpoint(access: Granted, request: Request, call: Call) -> Response:
        answer: dict[str, object] = {"questions": {}}
        try:
            if not call.parts:
                answer = _answer(run, access, call)
            elif body := request.app.state.parts.take(
                visit_of(request.scope).caller.id, call.parts
            ):
                answer = _answer(run, access, Call.model_validate_json(body))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        return Response(to_json(answer), media_type="application/json")

    router.add_api_route(
        f"/{name}", endpoint, methods=["POST"], name=name, tags=["write"] if writes else []
    )


for _name, _operation in (OPERATIONS | HOOK_CALLS).items():
    _serve(_name, partial(_run_operation, _operation), writes=_operation.writes)
for _tool in offered_tools("all", files=False):
    _serve(_tool.name, partial(_run_tool, _tool), writes=_tool.effect != "reads")


@router.post("/parts/{digest}")
async def part(
    access: Granted,
    request: Request,
    digest: Annotated[str, Path(pattern="^[0-9a-f]{64}$")],
    offset: Annotated[int, Query(ge=0)] = 0,
) -> dict[str, int]:
    """The body is the next part of a call. An empty one asks for the limits, and what is held."""
    visit = visit_of(request.scope)
    visit.audited = False
    held = request.app.state.parts.add(
        visit.caller.id, digest, offset, await request.body(), access.file_bytes
    )
    return {"held": held, "part_bytes": access.body_bytes, "call_bytes": access.file_bytes}
