"""Calls the team's server. It uses urllib, since hooks have no time to import more."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from waggle.model.errors import InvalidInputError, SettingsError, StoreError
from waggle.repo.identity import Folder, normalise_remote, says_nothing
from waggle.settings import Settings
from waggle.text.quoting import one_line, shorten

CHECK_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REPLY_BYTES = 16 * 2**20
_ORIGIN = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?", re.ASCII)


def server_url(given: str) -> str:
    """The server's origin, from its address as people paste it."""
    url = given.strip().lower().rstrip("/").removesuffix("/mcp")
    url = url if "://" in url else f"https://{url}"
    if not _ORIGIN.fullmatch(url):
        raise SettingsError(
            "Give the server's URL like https://memory.example.com, without a key or a path."
        )
    if url.startswith("http:") and urlsplit(url).hostname not in _LOOPBACK:
        raise SettingsError(f"{url} would carry your key unencrypted. Use its https:// address.")
    return url


def shared_name(settings: Settings, place: str) -> str:
    """What every teammate calls the project in this folder, or nothing if it does not say."""
    if settings.project:
        return without_credentials(settings.project)
    folder = Folder(Path(place))
    if says_nothing(folder.path):
        return ""
    return f"https://{folder.remote}" if folder.remote else folder.names[0]


def without_credentials(project: str) -> str:
    remote = normalise_remote(project) if "://" in project else None
    return f"https://{remote}" if remote else project


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """The key would follow to wherever it points."""


def _explanation(error: HTTPError) -> str:
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError), error:
        return one_line(shorten(str(json.loads(error.read(_REPLY_BYTES))["error"]["message"]), 400))
    return "Check that this is the Waggle server's address."


@dataclass(frozen=True)
class TeamServer:
    settings: Settings
    seconds: float

    def call(self, path: str, body: object = None, project: str = "") -> Any:
        """Raises `StoreError` if the same call may work later, and `InvalidInputError` if not."""
        url, key = server_url(self.settings.url), self.settings.api_key
        if not re.fullmatch(r"\w+", key, re.ASCII):
            raise StoreError(
                f"There is no usable key for {url}. Run `waggle-mcp setup --url {url}`."
            )
        request = Request(
            f"{url}{path}?{urlencode({'project': project}, errors='replace')}",
            None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            {
                "Authorization": f"Bearer {key}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
            },
        )
        proxies = ProxyHandler({} if urlsplit(url).hostname in _LOOPBACK else None)
        try:
            with build_opener(_NoRedirects, proxies).open(request, timeout=self.seconds) as reply:
                return json.loads(reply.read(_REPLY_BYTES))
        except HTTPError as error:
            kind = InvalidInputError if error.code in (400, 413) else StoreError
            raise kind(f"{url} answered {error.code}. {_explanation(error)}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = one_line(shorten(str(getattr(error, "reason", error)), 200))
            raise StoreError(
                f"{url} gave no answer ({cause}). Check the address and the network."
            ) from None
