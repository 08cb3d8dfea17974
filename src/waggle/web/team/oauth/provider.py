"""What the SDK's routes for registering, tokens and revoking ask of this server."""

from base64 import b64decode
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote

from anyio import CapacityLimiter, to_thread
from mcp.server.auth.middleware.client_auth import AuthenticationError
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import DEFAULT_GRANT_TYPES, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.requests import Request

from waggle.engine import Admin, grants, tenancy
from waggle.model.errors import InvalidInputError
from waggle.model.team import Grant
from waggle.web.team.oauth import clients
from waggle.web.team.oauth.client_documents import is_document_address
from waggle.web.team.tenants import hiding_store_errors

T = TypeVar("T")
_THREADS = 4


class _Code(AuthorizationCode):
    grant: Grant


class _Refresh(RefreshToken):
    grant: Grant


class _Access(AccessToken):
    grant: Grant


class Provider:
    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        # Threads of its own, so that callers without a key cannot hold up those with one.
        self._threads = CapacityLimiter(_THREADS)

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Calls `work` with the store's admin and the arguments, in a thread."""
        with hiding_store_errors():
            return await to_thread.run_sync(work, self._admin, *arguments, limiter=self._threads)

    async def register_client(self, info: OAuthClientInformationFull) -> None:
        """Puts what was accepted into `info`, which the SDK sends back."""
        secret_digest = tenancy.digest(info.client_secret) if info.client_secret else ""
        addresses = {str(each): each for each in info.redirect_uris or ()}
        try:
            client = clients.Client.checked(info.client_name or "", addresses, secret_digest)
            info.client_id = clients.id_of(client)
        except InvalidInputError as error:
            raise RegistrationError("invalid_redirect_uri", str(error)) from None
        info.redirect_uris = [addresses[each] for each in client.redirect_uris]
        info.grant_types = list(DEFAULT_GRANT_TYPES)

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        """Stands in for the SDK's `ClientAuthenticator`, which needs secrets as plain text."""
        form = await request.form()
        client_id, secret = str(form.get("client_id", "")), str(form.get("client_secret", ""))
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                client_id, secret = map(unquote, b64decode(credentials).decode().split(":", 1))
            except ValueError:
                raise AuthenticationError("The Basic credentials cannot be read.") from None
        # A client with a document has no secret, and its grant shows that the document was read.
        if not is_document_address(client_id):
            client = clients.registered(client_id)
            if not (client and client.has_secret(secret)):
                raise AuthenticationError("The client is unknown, or its secret is wrong.")
        return OAuthClientInformationFull(client_id=client_id)

    async def _grant(self, kind: grants.Kind, secret: str) -> Grant | None:
        found = await self.run(grants.find, kind, secret)
        return found[0] if found else None

    async def load_authorization_code(self, _: object, code: str) -> _Code | None:
        if not (grant := await self._grant("code", code)):
            return None
        return _Code(
            code=code,
            grant=grant,
            client_id=grant.request.client_id,
            scopes=list(grant.request.scopes),
            expires_at=grant.expires_at.timestamp(),
            code_challenge=grant.request.code_challenge,
            redirect_uri=AnyUrl(grant.request.redirect_uri),
            redirect_uri_provided_explicitly=grant.request.named_redirect_uri,
        )

    async def load_refresh_token(self, _: object, token: str) -> _Refresh | None:
        if not (grant := await self._grant("refresh", token)):
            return None
        # Some clients ask for offline_access each time. Every grant has it in effect.
        scopes = [*grant.request.scopes, "offline_access"]
        return _Refresh(token=token, grant=grant, client_id=grant.request.client_id, scopes=scopes)

    async def load_access_token(self, token: str) -> _Access | None:
        if not (grant := await self._grant("access", token)):
            return None
        return _Access(token=token, grant=grant, client_id=grant.request.client_id, scopes=[])

    async def _exchange(self, grant: Grant, secret: str, scopes: list[str]) -> OAuthToken:
        if not (tokens := await self.run(grants.exchange, grant, secret, scopes)):
            raise TokenError("invalid_grant", "It was used before, so its grant is revoked.")
        return OAuthToken(
            access_token=tokens.access,
            refresh_token=tokens.refresh,
            expires_in=grants.ACCESS_SECONDS,
            scope=" ".join(tokens.scopes),
        )

    async def exchange_authorization_code(self, _: object, code: _Code) -> OAuthToken:
        return await self._exchange(code.grant, code.code, code.scopes)

    async def exchange_refresh_token(
        self, _: object, token: _Refresh, scopes: list[str]
    ) -> OAuthToken:
        narrowed = [each for each in scopes if each != "offline_access"]
        return await self._exchange(token.grant, token.token, narrowed or token.scopes)

    async def revoke_token(self, token: _Access | _Refresh) -> None:
        await self.run(grants.revoke, token.grant.id, token.grant.key_id, "", "by_client")
