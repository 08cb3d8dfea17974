"""What is known of one request, for its log line, its metrics and its audit event."""

import secrets
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Scope

from waggle.model.errors import ForbiddenError
from waggle.model.team import ApiKey, KeyScope
from waggle.web.errors import Refusal, failure_response


@dataclass(slots=True)
class RequestInfo:
    """One request. No field but `memory_id` ever holds text that the caller chose."""

    address: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    key: ApiKey | None = None
    grant_id: str = ""
    """If the caller came with an OAuth token. Then `key` has only the token's scopes."""
    operation: str = "other"
    audited: bool = False
    status: int = 500
    error: str = ""
    memory_id: str = ""

    @property
    def caller(self) -> ApiKey:
        if self.key is None:
            raise Refusal(401, "unauthorized", "This route needs a key.")
        return self.key

    def require(self, scope: KeyScope) -> None:
        if scope not in self.caller.scopes:
            self.error = ForbiddenError.code
            raise ForbiddenError(f"This key lacks the {scope} scope. Ask for one that has it.")


def visit_of(scope: Scope) -> RequestInfo:
    visit: RequestInfo = scope["waggle.visit"]
    return visit


def refusal_response(scope: Scope, refusal: Refusal) -> JSONResponse:
    if scope["path"] != "/mcp":
        return failure_response(Request(scope), refusal)
    visit_of(scope).error = refusal.code
    # MCP clients show the message only if it comes as a JSON-RPC error.
    error = {"code": -32000, "message": refusal.detail, "data": {"code": refusal.code}}
    body = {"jsonrpc": "2.0", "id": None, "error": error}
    return JSONResponse(body, refusal.status_code, refusal.headers)
