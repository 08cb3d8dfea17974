"""Who a client is, and where it may be sent back to.

Registering stores nothing: the client's id holds its name, its addresses and its secret's digest.
The id needs no signature, since whoever could make one up could as well register it.
"""

import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import AnyHttpUrl, TypeAdapter, ValidationError

from waggle.engine import tenancy
from waggle.model.errors import InvalidInputError
from waggle.text.quoting import printable, shorten
from waggle.web.team.oauth.issuer import LOOPBACK_HOSTS

CLIENT_ID_CHARS = 2000
_NAME_CHARS = 80
_PREFIX = "c-"
_LOOPBACK = re.compile(
    rf"(http://(?:{'|'.join(map(re.escape, LOOPBACK_HOSTS))}))(?::[0-9]{{1,5}})?(?=[/?]|\Z)"
)
_HTTPS = re.compile(r"https://[\w.:\[\]-]+(?=[/?]|\Z)")
_PLAIN = re.compile(r"[^\x00-\x20#\\\x7f-\U0010ffff]+")


def _without_loopback_port(address: str) -> str:
    start = _LOOPBACK.match(address)
    return start[1] + address[start.end() :] if start else address


def is_redirect_address(address: str) -> bool:
    """Whether a code may be sent there: by HTTPS, or to the person's own machine."""
    try:
        AnyHttpUrl(address)
    except ValidationError:
        return False
    return bool(_PLAIN.fullmatch(address) and (_HTTPS.match(address) or _LOOPBACK.match(address)))


class Client(NamedTuple):
    name: str
    redirect_uris: tuple[str, ...]
    secret_digest: str = ""

    @classmethod
    def checked(cls, name: str, addresses: Iterable[str], secret_digest: str = "") -> "Client":
        """Leaves out the addresses that are not safe, and refuses a client that has no other."""
        if not (usable := tuple(filter(is_redirect_address, addresses))):
            raise InvalidInputError(
                "redirect_uris needs an https address, or an http one on localhost, with no "
                "user name or fragment."
            )
        return cls(shorten(printable(name), _NAME_CHARS), usable, secret_digest)

    def redirects_to(self, address: str) -> bool:
        """Compares exactly, but for a loopback port, which an app picks each time (RFC 8252)."""
        known = map(_without_loopback_port, self.redirect_uris)
        return is_redirect_address(address) and _without_loopback_port(address) in known

    def has_secret(self, secret: str) -> bool:
        given = tenancy.digest(secret).encode()
        return not self.secret_digest or secrets.compare_digest(self.secret_digest.encode(), given)


_CLIENT = TypeAdapter(Client)


def id_of(client: Client) -> str:
    client_id = _PREFIX + urlsafe_b64encode(_CLIENT.dump_json(client)).decode().rstrip("=")
    if len(client_id) > CLIENT_ID_CHARS:
        raise InvalidInputError(
            f"The client's id would be over {CLIENT_ID_CHARS:,} characters. Register fewer or "
            "shorter redirect_uris."
        )
    return client_id


def registered(client_id: str) -> Client | None:
    """Reads an id that registering could have given."""
    try:
        packed = urlsafe_b64decode(client_id[len(_PREFIX) : CLIENT_ID_CHARS] + "==")
        client = Client.checked(*_CLIENT.validate_json(packed))
        return client if id_of(client) == client_id else None
    except (ValueError, InvalidInputError):
        return None
