"""Calls the team's server. It uses urllib, since hooks have no time to import more."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from waggle.clients.remote.socks import SocksHandler
from waggle.model import errors
from waggle.model.errors import (
    ForbiddenError,
    InvalidInputError,
    SettingsError,
    StoreError,
    TooLargeError,
    WaggleError,
)
from waggle.model.zones import ZONE_HEADER, own_zone
from waggle.repo.branches import describe_whereabouts
from waggle.repo.checkout import Checkout, checkout_at
from waggle.repo.identity import Folder, folder_at, is_not_a_project, normalise_remote
from waggle.repo.places import place_in
from waggle.settings import Settings, expanded
from waggle.text.quoting import one_line, shorten

CHECK_SECONDS = 10
# Longer than the server's own limit, and shorter than Codex's.
CALL_SECONDS = 50
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DESCRIBED = "\0"
_REPLY_BYTES = 512 * 2**20
_ERROR_BYTES = 2**20
_LAST_CALL_SECONDS = 0.3
_WAITS = 5
_LONGEST_WAIT_SECONDS = 60
_ORIGIN = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?", re.ASCII)


def server_url(given: str) -> str:
    """The server's origin, from its address as people paste it."""
    url = given.strip().lower().rstrip("/").removesuffix("/mcp")
    if "://" not in url:
        is_here = re.sub(r":\d+\Z", "", url).strip("[]") in _LOOPBACK
        url = f"http://{url}" if is_here else f"https://{url}"
    if not _ORIGIN.fullmatch(url):
        raise SettingsError(
            "Give the server's URL like https://memory.example.com, without a key or a path."
        )
    if url.startswith("http:") and urlsplit(url).hostname not in _LOOPBACK:
        raise SettingsError(f"{url} would carry your key unencrypted. Use its https:// address.")
    return url


def shared_name(settings: Settings, place: str) -> str:
    """How the server is told which project this folder is, or nothing if it does not say."""
    if settings.project:
        return given_name(settings.project, place)
    return _name_of(folder_at(Path(place)))


def given_folder(project: str, place: str) -> Path | None:
    """The folder that `project` names, if it is written as a path. A bare word is a name."""
    path = place / expanded(project)
    is_path = project.startswith((".", "~")) or Path(project).is_absolute()
    return path if is_path and os.path.isdir(path) else None  # noqa: PTH112 (Path's may raise)


def given_name(project: str, place: str) -> str:
    """A caller's name for a project, without this machine's paths or a remote's credentials."""
    if (remote := normalise_remote(project)) and "://" in project:
        return f"https://{remote}"
    path = given_folder(project, place)
    return _name_of(folder_at(path)) if path else project


def _name_of(folder: Folder) -> str:
    """Its name, and after `_DESCRIBED` what the server needs to apply the rule for projects."""
    if is_not_a_project(folder.path):
        return ""
    name = f"https://{folder.remote}" if folder.remote else folder.names[0]
    return f"{name}{_DESCRIBED}{folder.description()}"


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """Refuses, since the key would follow to wherever it points."""


class ProxyLimitError(TooLargeError):
    """Something in front of the server takes less than it does."""


class RateLimitError(StoreError):
    def __init__(self, cause: str, seconds: int) -> None:
        super().__init__(cause)
        self.seconds = seconds


class NoAnswerError(StoreError):
    """The server is away, or could not do this in time."""


def _error_for(url: str, reply: HTTPError) -> WaggleError:
    """A `StoreError` if the same call may work later, or else the server's own kind of error."""
    code, message = "", "Check that this is the Waggle server's address."
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError), reply:
        told = json.loads(reply.read(_ERROR_BYTES))["error"]
        message, code = one_line(shorten(str(told["message"]), 2000)), str(told["code"])
    answered = f"{url} answered {reply.code}. {message}"
    if reply.code == 429:
        seconds = reply.headers.get("Retry-After", "")
        return RateLimitError(answered, int(seconds) if seconds.isdecimal() else 1)
    if reply.code > 500:
        return NoAnswerError(answered)
    if (reply.code, message) == (404, "Not Found"):
        return StoreError(f"{url} runs another version of Waggle. Give both the same.")
    if reply.code == 413 and not code:
        return ProxyLimitError(f"{url} answered 413. A proxy in front of it takes too little.")
    for kind in vars(errors).values():
        if isinstance(kind, type) and vars(kind).get("code") == code and reply.code != 401:
            return kind(f"{url}: {message}")  # type: ignore[no-any-return]
    return (InvalidInputError if reply.code in (400, 500) else StoreError)(answered)


@dataclass
class OwnKey:
    """A person's own key, for what the saved one may not do. It is asked for once, never saved."""

    ask: Callable[[str], str]
    """Takes the refusal and returns a key, or raises."""
    secret: str = field(default="", repr=False)


@dataclass(frozen=True)
class TeamServer:
    settings: Settings
    seconds: float
    folder: str = ""
    """Where the caller stands, if that is in a project."""
    project: str = ""
    """What `shared_name` says of it."""
    is_patient: bool = False
    """Whether it waits when the key's rate is used up."""
    own_key: OwnKey | None = None
    until: float | None = None
    """On the monotonic clock, when all of a hook's requests together should be done."""

    @property
    def url(self) -> str:
        return server_url(self.settings.url)

    @property
    def checkout(self) -> Checkout | None:
        return checkout_at(self.folder) if self.folder else None

    def called_from(self, folder: str) -> "TeamServer":
        """Copies it, to tell the server the folder's project, its place in that and its branch."""
        inside = "" if is_not_a_project(Path(os.path.realpath(folder))) else folder
        return replace(self, folder=inside, project=shared_name(self.settings, folder))

    def naming(self, project: str, place: str) -> tuple["TeamServer", str]:
        """Takes a caller's `project`. A path is called from, and named `.`"""
        if path := given_folder(project, place):
            return replace(self.called_from(str(path)), project=_name_of(folder_at(path))), "."
        return self, given_name(project, place)

    def query(self, **more: object) -> str:
        """The query of a call, which describes the caller's folder."""
        query = dict(zip(("project", "folder"), self.project.split(_DESCRIBED), strict=False))
        if checkout := self.checkout:
            place, branch = place_in(checkout), describe_whereabouts(self.folder)
            query |= {"here": place.folder, "package": place.package}
            query |= {"branch": branch} if branch else {}
        return urlencode(query | more, errors="replace")

    def open(self, request: Request) -> HTTPResponse:
        """Sends a request as it is, through the proxy that applies. It follows no redirect."""
        is_here = urlsplit(self.url).hostname in _LOOPBACK
        proxies = ProxyHandler({}) if is_here else SocksHandler(_REPLY_BYTES)
        left = max(self.until - time.monotonic(), _LAST_CALL_SECONDS) if self.until else None
        try:
            reply: HTTPResponse = build_opener(_NoRedirects, proxies).open(
                request, timeout=left or self.seconds
            )
        except HTTPError:
            raise
        except (OSError, HTTPException, ValueError) as error:
            raise self._no_answer(error) from None
        return reply

    def _no_answer(self, error: Exception) -> NoAnswerError:
        cause = one_line(shorten(str(getattr(error, "reason", error)), 200))
        return NoAnswerError(
            f"{self.url} gave no answer ({cause}). Check the address and the network."
        )

    def _call_once(self, address: str, body: bytes | None) -> dict[str, Any]:
        key = (self.own_key and self.own_key.secret) or self.settings.api_key
        if not re.fullmatch(r"\w+", key, re.ASCII):
            raise StoreError(
                f"There is no usable key for {self.url}. Run `waggle-mcp setup --url {self.url}`."
            )
        headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            ZONE_HEADER: own_zone(),
        }
        try:
            with self.open(Request(address, body, headers)) as reply:
                answer = json.loads(reply.read(_REPLY_BYTES))
        except HTTPError as error:
            raise _error_for(self.url, error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise self._no_answer(error) from None
        if not isinstance(answer, dict):
            raise StoreError(f"{self.url} does not answer as Waggle does. Check the address.")
        return answer

    def call(self, path: str, body: object = None, **query: object) -> dict[str, Any]:
        """Calls a route with JSON or bytes. Raises `StoreError` if the same may work later."""
        address = f"{self.url}{path}?{self.query(**query)}"
        if not isinstance(body, bytes | None):
            body = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        for _ in range(_WAITS):
            try:
                return self._call_once(address, body)
            except RateLimitError as error:
                if not self.is_patient:
                    raise
                time.sleep(min(error.seconds, _LONGEST_WAIT_SECONDS))
            except ForbiddenError as error:
                if not (own := self.own_key) or own.secret:
                    raise
                own.secret = own.ask(str(error))
        return self._call_once(address, body)

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """Sends an MCP request, and returns its result."""
        match self.call("/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}):
            case {"result": dict(result)}:
                return result
            case {"error": {"message": str(message)}}:
                raise InvalidInputError(one_line(shorten(message, 400)))
        raise StoreError(f"{self.url} does not answer as Waggle does. Check the address.")
