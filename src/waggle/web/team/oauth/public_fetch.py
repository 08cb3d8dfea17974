"""Fetches a small document from an address that a stranger chose, and from no private network."""

import socket
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network

import anyio
import httpx2

from waggle.model.errors import InvalidInputError

DOCUMENT_BYTES = 16 * 2**10
FETCH_SECONDS = 5
_CONNECT_SECONDS = 2
_GLOBAL_IPV6 = ip_network("2000::/3")
# Python calls these global, in some versions at least: protocol assignments, 6to4 and its relays,
# and the address at which Azure's hosts serve their guests.
_NOT_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32"))
)


def is_public(address: str) -> bool:
    """Whether it is a host on the internet. IPv6 that wraps an IPv4 address is not."""
    host = ip_address(address)
    return (
        host.is_global
        and not host.is_multicast
        and (host.version == 4 or host in _GLOBAL_IPV6)
        and not any(host in each for each in _NOT_PUBLIC)
    )


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


async def _read(http: httpx2.AsyncClient, url: httpx2.URL, address: str) -> bytes:
    """Connects to the address that was checked, so that a second look-up cannot change it."""
    headers = {"Host": url.netloc.decode(), "Accept": "application/json"}
    async with http.stream(
        "GET",
        url.copy_with(host=address),
        headers=headers | {"Accept-Encoding": "identity"},
        extensions={"sni_hostname": url.raw_host.decode()},
    ) as response:
        if response.status_code != 200:
            raise InvalidInputError(
                f"Its address answered {response.status_code}, and redirects are not followed."
            )
        body = b""
        async for chunk in response.aiter_raw():
            if len(body := body + chunk) > DOCUMENT_BYTES:
                raise InvalidInputError(f"It is over {DOCUMENT_BYTES:,} bytes.")
        return body


async def fetch(address: str) -> bytes:
    """Gets an HTTPS address. Raises `InvalidInputError`, which says nothing of private hosts."""
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    with (
        anyio.move_on_after(FETCH_SECONDS),
        suppress(OSError, UnicodeError, httpx2.HTTPError, httpx2.InvalidURL),
    ):
        url = httpx2.URL(address)
        found = await anyio.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        async with httpx2.AsyncClient(verify=_trust(), trust_env=False, timeout=timeout) as http:
            for each in filter(is_public, (each[4][0] for each in found)):
                with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                    return await _read(http, url, each)
    raise InvalidInputError(f"No public host gave it by HTTPS within {FETCH_SECONDS} s.")
