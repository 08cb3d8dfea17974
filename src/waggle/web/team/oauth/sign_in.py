"""Reads the forms on which a person gives their key."""

from starlette.datastructures import FormData
from starlette.requests import Request

from waggle.engine import key_for
from waggle.model.team import ApiKey
from waggle.model.times import now
from waggle.web.errors import Refusal
from waggle.web.team.oauth.issuer import Issuer
from waggle.web.team.oauth.provider import Provider
from waggle.web.team.rate_limits import RateLimits
from waggle.web.team.request_info import visit_of


class SignIn:
    def __init__(self, issuer: Issuer, provider: Provider, rates: RateLimits) -> None:
        self._issuer, self._provider, self._rates = issuer, provider, rates

    async def form(self, request: Request) -> FormData:
        """Refuses a form that is not from our own page. There is no cookie for one to ride on."""
        if request.headers.get("origin") != self._issuer.url:
            raise Refusal(403, "foreign_origin", f"Send this form from {self._issuer.url}.")
        return await request.form()

    async def key(self, request: Request, form: FormData) -> ApiKey | str:
        """The active key that the form holds, or the name of the text that says why not."""
        visit = visit_of(request.scope)
        visit.key = key = await self._provider.run(key_for, str(form.get("key", "")).strip())
        status = key.status_at(now()) if key else "unknown"
        if key and status == "active":
            return key
        self._rates.failure(visit)
        visit.operation, visit.audited = "api_key.refused", key is not None
        return f"key.{status}"
