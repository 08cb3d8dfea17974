"""How every failure reaches an HTTP caller: a status, a code, and the cause with its mend."""

from http import HTTPStatus

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as RoutingError

from waggle.model import errors
from waggle.text.quoting import one_line, shorten
from waggle.text.secrets import redact
from waggle.web import schemas

EXPECTED = (errors.WaggleError, RoutingError, RequestValidationError)
_STATUSES = (
    (errors.TooLargeError, 413),
    (errors.ForbiddenError, 403),
    (errors.NotFoundError, 404),
    (errors.StateError, 409),
    (errors.StoreError | errors.ModelUnavailableError, 503),
)
_OUTAGE_SECONDS = 2


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, retry_after: int = 0) -> None:
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if retry_after:
            headers["Retry-After"] = str(retry_after)
        # A message may repeat a name that is not valid Unicode.
        super().__init__(status, message.encode(errors="replace").decode(), headers)
        self.code = code


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RoutingError):
        refusal = Refusal(
            error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
        )
        refusal.headers = error.headers
        return refusal
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        # The name of an unknown field is the caller's own text. Broken JSON has only a position.
        names = redact(".".join(each for each in first["loc"][1:] if isinstance(each, str)))
        field = one_line(shorten(names, 60)) or "The request's body"
        return Refusal(400, errors.InvalidInputError.code, f"{field}: {first['msg']}.")
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)
    code = getattr(error, "code", errors.WaggleError.code)
    return Refusal(status, code, str(error), _OUTAGE_SECONDS if status == 503 else 0)


def failure_response(request: Request, error: Exception) -> JSONResponse:
    """Answers a failure, and leaves its code in `request.state.error` for the log."""
    refusal = refusal_for(error)
    request.state.error = refusal.code
    body = schemas.Failure(error=schemas.Cause(code=refusal.code, message=refusal.detail))
    shown = body.model_dump()
    if isinstance(error, errors.WaggleError) and error.problem:
        shown["error"]["problem"] = error.problem
    return JSONResponse(shown, refusal.status_code, refusal.headers)
