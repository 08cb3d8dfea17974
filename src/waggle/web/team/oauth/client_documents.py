"""Clients whose id is the address of a document that describes them."""

import re
import time

import anyio
from pydantic import BaseModel, ValidationError

from waggle.model.errors import InvalidInputError
from waggle.web.team.oauth.clients import CLIENT_ID_CHARS, Client, is_redirect_address
from waggle.web.team.oauth.public_fetch import fetch

FETCHES_AT_ONCE = 8
_KEPT_SECONDS, _DOCUMENTS_KEPT = 300, 256
_WITH_PATH = re.compile(r"https://[^/?]+/[^?]")
_DOT_SEGMENT = re.compile(r"/(?:\.|%2e){1,2}(?:[/?]|\Z)", re.IGNORECASE)


class _Document(BaseModel):
    client_id: str
    client_name: str
    redirect_uris: list[str]
    token_endpoint_auth_method: str = "none"
    token_endpoint_auth_methods_supported: list[str] = []
    """ChatGPT prefers `private_key_jwt`, and lists `none` here."""


def is_document_address(client_id: str) -> bool:
    return (
        len(client_id) <= CLIENT_ID_CHARS
        and bool(_WITH_PATH.match(client_id))
        and is_redirect_address(client_id)
        and not _DOT_SEGMENT.search(client_id)
    )


def _described(client_id: str, body: bytes) -> Client:
    try:
        document = _Document.model_validate_json(body)
    except ValidationError:
        raise InvalidInputError(
            "It must be JSON with client_id, client_name and redirect_uris."
        ) from None
    if document.client_id != client_id:
        raise InvalidInputError("Its client_id is not its own address.")
    methods = (document.token_endpoint_auth_method, *document.token_endpoint_auth_methods_supported)
    if "none" not in methods:
        raise InvalidInputError('It must allow the token_endpoint_auth_method "none".')
    return Client.checked(document.client_name, document.redirect_uris)


class ClientDocuments:
    """Fetches documents, and keeps the good ones for some minutes."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Client]] = {}
        self._places = anyio.Semaphore(FETCHES_AT_ONCE)

    async def client(self, client_id: str) -> Client:
        kept = self._kept.get(client_id)
        if kept and time.monotonic() - kept[0] < _KEPT_SECONDS:
            return kept[1]
        if not self._places.value:
            raise InvalidInputError("The server is fetching too many others. Reload in a moment.")
        async with self._places:
            client = _described(client_id, await fetch(client_id))
        self._kept[client_id] = time.monotonic(), client
        if len(self._kept) > _DOCUMENTS_KEPT:
            del self._kept[next(iter(self._kept))]
        return client
