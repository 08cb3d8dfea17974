"""`/authorize`: the page on which a person lets a client in.

Its form is sent to the same address, whose request is checked again. So nothing is stored before
a person has given a key, and any server can take the form.
"""

import json
import re
from typing import Any, cast
from urllib.parse import parse_qs, urlsplit
from xml.etree.ElementTree import Element

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import AuthorizationParams, AuthorizeError, construct_redirect_uri
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from waggle.engine import grants
from waggle.model.errors import InvalidInputError
from waggle.model.team import GrantRequest
from waggle.web.errors import Refusal
from waggle.web.team.oauth import clients
from waggle.web.team.oauth.client_documents import ClientDocuments, is_document_address
from waggle.web.team.oauth.issuer import LOOPBACK_HOSTS, SCOPES, Issuer
from waggle.web.team.oauth.pages import facts, failure_page, key_field, page, tag, texts_for
from waggle.web.team.oauth.provider import Provider
from waggle.web.team.oauth.sign_in import SignIn
from waggle.web.team.oauth.texts import Texts

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class _Check:
    """The provider for one run of the SDK's handler. It keeps the request if that is valid."""

    def __init__(self, issuer: Issuer, query: QueryParams, addresses: list[str]) -> None:
        self._issuer, self._query, self._addresses = issuer, query, addresses
        self.valid: AuthorizationParams | None = None

    async def get_client(self, client_id: str) -> OAuthClientInformationFull:
        # Clients ask for scopes of other services too. Those are left out later, not refused.
        return OAuthClientInformationFull(
            client_id=client_id,
            redirect_uris=list(map(AnyUrl, self._addresses)),
            scope=self._query.get("scope"),
        )

    async def authorize(self, _: object, params: AuthorizationParams) -> str:
        if not all(map(self._issuer.is_resource, self._query.getlist("resource"))):
            raise AuthorizeError("invalid_target", f"resource must be {self._issuer.resource}.")
        is_hashed = "code_challenge_method" in self._query  # Without it, PKCE means "plain".
        if not (is_hashed and _CHALLENGE.fullmatch(params.code_challenge)):
            raise AuthorizeError("invalid_request", "code_challenge must be made with S256.")
        self.valid = params
        return "/"


def _choice(t: Texts, scope: str, *, checked: bool, fixed: bool = False) -> Element:
    box = tag("input", type="checkbox", name="scope", value=scope, checked=checked, disabled=fixed)
    return tag("label", box, t(scope))


def _offered(params: AuthorizationParams) -> tuple[str, ...]:
    """The scopes besides reading. None for a client that asks only to read."""
    asked = {each for each in params.scopes or () if each.startswith("graph:")}
    return () if asked == {"graph:read"} else ("graph:write", "graph:review")


class Consent:
    def __init__(
        self, issuer: Issuer, provider: Provider, sign_in: SignIn, documents: ClientDocuments | None
    ) -> None:
        self._issuer, self._provider, self._sign_in = issuer, provider, sign_in
        self._documents = documents

    async def _client(self, client_id: str) -> clients.Client:
        if self._documents and is_document_address(client_id):
            try:
                return await self._documents.client(client_id)
            except InvalidInputError as error:
                cause = f"The client's metadata document cannot be used. {error}"
                raise Refusal(400, "invalid_client", cause) from None
        if client := clients.registered(client_id):
            return client
        raise Refusal(400, "invalid_client", "client_id is not known here. Register the client.")

    def _invalid(self, t: Texts, answer: Response) -> Response:
        """Shows the SDK's refusal. Anyone can register an address, so it is only a link."""
        if not (address := answer.headers.get("location")):
            return failure_page(t, json.loads(bytes(answer.body))["error_description"], 400)
        parts, back = urlsplit(address), construct_redirect_uri(address, iss=self._issuer.url)
        link = tag("p", tag("a", t("failure.back", host=parts.netloc), href=back))
        return failure_page(t, parse_qs(parts.query)["error_description"][-1], 400, link)

    def _page(
        self,
        t: Texts,
        asked: GrantRequest,
        offered: tuple[str, ...],
        problem: str = "",
    ) -> Response:
        is_loopback = AnyUrl(asked.redirect_uri).host in LOOPBACK_HOSTS
        publisher = urlsplit(asked.client_id).netloc if is_document_address(asked.client_id) else ""
        scopes = tag(
            "fieldset",
            tag("legend", t("consent.scopes")),
            _choice(t, "graph:read", checked=True, fixed=True),
            *(_choice(t, each, checked=each in asked.scopes) for each in offered),
        )
        buttons = tag(
            "div",
            tag("button", t("consent.allow"), name="answer", value="allow", class_="primary"),
            tag("button", t("consent.deny"), name="answer", value="deny", formnovalidate=True),
            class_="buttons",
        )
        return page(
            t,
            "consent.title",
            facts(
                (t("consent.name"), asked.client_name or t("unnamed")),
                (t("consent.publisher"), publisher),
                (t("consent.host"), asked.host),
                (t("consent.server"), urlsplit(self._issuer.url).netloc),
            ),
            tag(
                "p",
                t("consent.loopback" if is_loopback else "consent.check", host=asked.host),
                class_="note",
            ),
            tag("form", scopes, key_field(t, "key.hint", problem), buttons, method="post"),
            tag("p", tag("a", t("consent.later"), href="/connections")),
            status=403 if problem else 200,
        )

    async def handle(self, request: Request) -> Response:
        t, query = texts_for(request), request.query_params
        form = await self._sign_in.form(request) if request.method == "POST" else None
        client = await self._client(query.get("client_id", ""))
        addresses = query.getlist("redirect_uri") or list(client.redirect_uris)
        if not all(map(client.redirects_to, addresses)):
            raise Refusal(400, "invalid_request", "redirect_uri is not one of the client's.")
        check = _Check(self._issuer, query, addresses)
        as_asked = Request({**request.scope, "method": "GET"})
        answer = await AuthorizationHandler(cast(Any, check)).handle(as_asked)
        if (params := check.valid) is None:
            return self._invalid(t, answer)

        offered = _offered(params)
        ticked = SCOPES if form is None else form.getlist("scope")
        asked = GrantRequest(
            client_id=query["client_id"],
            client_name=client.name,
            redirect_uri=str(params.redirect_uri),
            named_redirect_uri=params.redirect_uri_provided_explicitly,
            code_challenge=params.code_challenge,
            resource=self._issuer.resource,
            scopes=("graph:read", *(each for each in offered if each in ticked)),
        )
        if form is None:
            return self._page(t, asked, offered)
        outcome = {"error": "access_denied"}
        if form.get("answer") == "allow":
            key = await self._sign_in.key(request, form)
            if isinstance(key, str) or "graph:read" not in key.scopes:
                return self._page(t, asked, offered, key if isinstance(key, str) else "key.narrow")
            outcome = {"code": await self._provider.run(grants.create, key, asked)}
        back = construct_redirect_uri(
            asked.redirect_uri, **outcome, state=params.state, iss=self._issuer.url
        )
        # 303, since after a 307 the browser would send the key on to the client.
        return RedirectResponse(back, 303)
