"""The OAuth routes: the SDK's handlers and our two pages, behind limits of rate and size."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeAlias, cast
from urllib.parse import parse_qsl

from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.routes import (
    AUTHORIZATION_PATH,
    REGISTRATION_PATH,
    REVOCATION_PATH,
    TOKEN_PATH,
    build_metadata,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from waggle.model.errors import WaggleError
from waggle.web.bodies import read_body, replayed
from waggle.web.errors import Refusal, refusal_for
from waggle.web.team.oauth import connections
from waggle.web.team.oauth.client_documents import ClientDocuments
from waggle.web.team.oauth.consent import Consent
from waggle.web.team.oauth.issuer import SCOPES, Issuer
from waggle.web.team.oauth.pages import failure_page, texts_for
from waggle.web.team.oauth.provider import Provider
from waggle.web.team.oauth.sign_in import SignIn
from waggle.web.team.rate_limits import RateLimits
from waggle.web.team.request_info import visit_of
from waggle.web.team.tenants import Tenants

REQUEST_BYTES = 16 * 2**10
_FIELDS = 50
_PAGES = (AUTHORIZATION_PATH, "/connections")
_ERRORS = {
    400: "invalid_request",
    413: "invalid_request",
    429: "temporarily_unavailable",
    503: "temporarily_unavailable",
}

Handler: TypeAlias = Callable[[Request], Awaitable[Response]]


def _check_fields(encoded: bytes) -> None:
    if len(encoded) > REQUEST_BYTES or encoded.count(b"&") > _FIELDS:
        raise Refusal(400, "invalid_request", "The request has too many or too long parameters.")
    # A form's ticked scopes come one by one.
    names = [name for name, _ in parse_qsl(encoded.decode("latin-1"), keep_blank_values=True)]
    once = [each for each in names if each not in ("resource", "scope")]
    if len(once) != len(set(once)):
        raise Refusal(400, "invalid_request", "A parameter is given twice.")


def _failure(request: Request, refusal: Refusal) -> Response:
    response: Response
    if request.scope["path"] in _PAGES:
        response = failure_page(texts_for(request), refusal.detail, refusal.status_code)
    else:
        code = refusal.code if refusal.code == "invalid_target" else _ERRORS[refusal.status_code]
        body = {"error": code, "error_description": refusal.detail}
        response = JSONResponse(body, refusal.status_code)
    response.headers.update(refusal.headers or {})
    return response


def _limited(rates: RateLimits, path: str, handle: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        visit = visit_of(request.scope)
        visit.operation = f"oauth.{path[1:]}"
        try:
            rates.sign_in(visit)
            body = await read_body(request, REQUEST_BYTES)
            _check_fields(request.scope["query_string"])
            if request.method == "POST" and path != REGISTRATION_PATH:
                media_type = request.headers.get("content-type", "").partition(";")[0].strip()
                if media_type != "application/x-www-form-urlencoded":
                    raise Refusal(400, "invalid_request", "Send a URL-encoded form.")
                _check_fields(body)
            return await handle(Request(request.scope, replayed(body, request.receive)))
        except (Refusal, WaggleError) as error:
            refusal = refusal_for(error)
            visit.error = refusal.code
            return _failure(request, refusal)

    return Route(path, endpoint, methods=["GET", "POST"] if path in _PAGES else ["POST"])


def _metadata_routes(issuer: Issuer, *, documents: bool) -> list[Route]:
    # These settings keep the issuer without a last slash. Clients compare it letter by letter.
    url = AuthSettings(issuer_url=cast(Any, issuer.url), resource_server_url=None).issuer_url
    registration = ClientRegistrationOptions(enabled=True, valid_scopes=list(SCOPES))
    metadata = build_metadata(url, None, registration, RevocationOptions(enabled=True))
    metadata.client_id_metadata_document_supported = documents
    metadata.authorization_response_iss_parameter_supported = True
    return [
        Route("/.well-known/oauth-authorization-server", MetadataHandler(metadata).handle),
        *create_protected_resource_routes(
            AnyHttpUrl(issuer.resource), [url], list(SCOPES), "Waggle"
        ),
    ]


def oauth_routes(issuer: Issuer, tenants: Tenants, rates: RateLimits) -> list[Route]:
    provider = Provider(tenants.store.admin)
    # It has only what these three handlers call, and checks clients' secrets too.
    for_sdk: Any = provider
    sign_in = SignIn(issuer, provider, rates)
    documents = ClientDocuments() if tenants.settings.oauth_client_documents else None
    registration = ClientRegistrationOptions(enabled=True, default_scopes=list(SCOPES))

    async def token(request: Request) -> Response:
        resources = map(str, (await request.form()).getlist("resource"))
        if not all(map(issuer.is_resource, resources)):
            raise Refusal(400, "invalid_target", f"resource must be {issuer.resource}.")
        response: Response = await TokenHandler(for_sdk, for_sdk).handle(request)
        return response

    handlers: dict[str, Handler] = {
        AUTHORIZATION_PATH: Consent(issuer, provider, sign_in, documents).handle,
        "/connections": partial(connections.handle, provider, sign_in),
        REGISTRATION_PATH: RegistrationHandler(for_sdk, registration).handle,
        TOKEN_PATH: token,
        REVOCATION_PATH: RevocationHandler(for_sdk, for_sdk).handle,
    }
    return [
        *_metadata_routes(issuer, documents=documents is not None),
        *(_limited(rates, path, handle) for path, handle in handlers.items()),
    ]
