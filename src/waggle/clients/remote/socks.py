"""Lets urllib reach the team's server through a SOCKS proxy, which it cannot do by itself."""

from email.message import Message
from io import BytesIO
from typing import cast
from urllib.error import HTTPError, URLError
from urllib.request import BaseHandler, Request, getproxies, proxy_bypass

from waggle.settings import name_socks_version


class SocksHandler(BaseHandler):
    """Sends a request through the SOCKS proxy that applies, if any. It reads `most_bytes`."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes

    def default_open(self, request: Request) -> object:
        name_socks_version()
        proxies = getproxies()
        proxy = proxies.get("https") or proxies.get("all", "")
        if request.type != "https" or not proxy.startswith("socks") or proxy_bypass(request.host):
            return None
        import httpx2

        body = BytesIO()
        try:
            with httpx2.stream(
                request.get_method(),
                request.full_url,
                content=cast(bytes | None, request.data),
                headers=request.header_items(),
                proxy=proxy,
                timeout=request.timeout,
            ) as reply:
                for chunk in reply.iter_bytes():
                    if body.tell() + body.write(chunk) > self._most_bytes:
                        break
        except httpx2.HTTPError as error:
            raise URLError(f"{error}, through the SOCKS proxy") from error
        body.seek(0)
        # urllib's error is also its plainest kind of reply.
        return HTTPError(request.full_url, reply.status_code, reply.reason_phrase, Message(), body)
