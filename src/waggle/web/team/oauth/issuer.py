"""The server's addresses for OAuth clients. They come from a setting, never from a request."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import AnyHttpUrl, ValidationError

from waggle.model.errors import SettingsError

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
SCOPES = ("graph:read", "graph:write")
"""What a client is told to ask for. Only the person can add `graph:review`."""


@dataclass(frozen=True, slots=True)
class Issuer:
    url: str
    """An origin as a browser writes it."""

    @classmethod
    def of(cls, public_url: str) -> "Issuer":
        wrong = SettingsError(
            "WAGGLE_PUBLIC_URL takes the server's HTTPS address with no path, such as "
            "https://memory.example.com."
        )
        try:
            url = AnyHttpUrl(public_url)
        except ValidationError:
            raise wrong from None
        parts = urlsplit(str(url))
        origin = f"{parts.scheme}://{parts.netloc}"
        is_safe = url.scheme == "https" or url.host in LOOPBACK_HOSTS
        if not is_safe or "@" in origin or str(url) != f"{origin}/":
            raise wrong
        return cls(origin)

    @property
    def resource(self) -> str:
        return f"{self.url}/mcp"

    def is_resource(self, given: str) -> bool:
        """Whether a client's `resource` means `/mcp`. It may keep the `?project=` of its URL."""
        try:
            url = str(AnyHttpUrl(given or self.resource))
        except ValidationError:
            return False
        return "#" not in url and url.partition("?")[0].rstrip("/") in (self.resource, self.url)

    def challenge(self, *, had_token: bool) -> str:
        """The `WWW-Authenticate` header, from which a client learns where to sign in."""
        metadata = f"{self.url}/.well-known/oauth-protected-resource/mcp"
        error = ', error="invalid_token"' if had_token else ""
        return f'Bearer resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"{error}'
