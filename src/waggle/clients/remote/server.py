"""Calls the team's server. It uses urllib, since hooks have no time to import more."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from waggle.clients.remote.socks import SocksHandler
from waggle.model.errors import InvalidInputError, SettingsError, StoreError
from waggle.model.scope import Place
from waggle.model.zones import ZONE_HEADER, own_zone
from waggle.repo.branches import describe_whereabouts
from waggle.repo.checkout import checkout_at
from waggle.repo.identity import Folder, folder_at, is_not_a_project, normalise_remote
from waggle.repo.places import place_in
from waggle.settings import Settings, expanded
from waggle.text.quoting import one_line, shorten

CHECK_SECONDS = 10
# Longer than the server's own limit, and shorter than Codex's.
CALL_SECONDS = 50
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DESCRIBED = "\0"
_REPLY_BYTES = 16 * 2**20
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


def place_at(folder: str) -> Place:
    """Where the folder lies in its repository, which the server cannot see."""
    return place_in(checkout_at(folder))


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


def _explanation(error: HTTPError) -> str:
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError), error:
        return one_line(shorten(str(json.loads(error.read(_REPLY_BYTES))["error"]["message"]), 400))
    return "Check that this is the Waggle server's address."


@dataclass(frozen=True)
class TeamServer:
    settings: Settings
    seconds: float
    place: Place = Place()  # noqa: RUF009 (a tuple)
    branch: str = ""
    """What `describe_whereabouts` says of the caller's folder."""

    def called_from(self, folder: str) -> "TeamServer":
        """Copies it, to tell the server the folder's place in its repository and its branch."""
        return replace(self, place=place_at(folder), branch=describe_whereabouts(folder))

    def call(self, path: str, body: object = None, project: str = "") -> dict[str, Any]:
        """Calls a route. Raises `StoreError` if it may work later, else `InvalidInputError`."""
        url, key = server_url(self.settings.url), self.settings.api_key
        if not re.fullmatch(r"\w+", key, re.ASCII):
            raise StoreError(
                f"There is no usable key for {url}. Run `waggle-mcp setup --url {url}`."
            )
        query = dict(zip(("project", "folder"), project.split(_DESCRIBED), strict=False))
        if self.place != Place():
            query |= {"here": self.place.folder, "package": self.place.package}
        query |= {"branch": self.branch} if self.branch else {}
        request = Request(
            f"{url}{path}?{urlencode(query, errors='replace')}",
            None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            {
                "Authorization": f"Bearer {key}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
                ZONE_HEADER: own_zone(),
            },
        )
        is_here = urlsplit(url).hostname in _LOOPBACK
        proxies = ProxyHandler({}) if is_here else SocksHandler(_REPLY_BYTES)
        try:
            with build_opener(_NoRedirects, proxies).open(request, timeout=self.seconds) as reply:
                answer = json.loads(reply.read(_REPLY_BYTES))
        except HTTPError as error:
            kind = InvalidInputError if error.code in (400, 413) else StoreError
            raise kind(f"{url} answered {error.code}. {_explanation(error)}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = one_line(shorten(str(getattr(error, "reason", error)), 200))
            raise StoreError(
                f"{url} gave no answer ({cause}). Check the address and the network."
            ) from None
        if not isinstance(answer, dict):
            raise StoreError(f"{url} does not answer as Waggle does. Check the address.")
        return answer

    def request(self, method: str, params: dict[str, Any], project: str) -> dict[str, Any]:
        """Sends an MCP request, and returns its result."""
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        match self.call("/mcp", body, project):
            case {"result": dict(result)}:
                return result
            case {"error": {"message": str(message)}}:
                raise InvalidInputError(one_line(shorten(message, 400)))
        raise StoreError(f"{self.settings.url} does not answer as Waggle does. Check the address.")

    def call_tool(self, name: str, arguments: dict[str, Any], project: str) -> dict[str, Any]:
        if _DESCRIBED in str(arguments.get("project")):
            project, arguments = arguments["project"], arguments | {"project": ""}
        return self.request("tools/call", {"name": name, "arguments": arguments}, project)
